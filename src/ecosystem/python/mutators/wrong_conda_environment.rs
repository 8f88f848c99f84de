//! Activates a conda environment by another name than it was created with.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "wrong-conda-environment",
    error_type: ErrorType::E2,
    field_kinds: &["wrong-environment-name"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let word = site
        .call
        .operands()
        .nth(1)
        .filter(|_| site.call.is("conda", "activate"))?;
    let right = &word.value;
    let wrong = right
        .strip_suffix("-dev")
        .or(right.strip_suffix("-env"))
        .map_or_else(|| format!("{right}-dev"), str::to_owned);
    let proposal = site.change(
        word,
        right,
        &wrong,
        format!("The conda environment is created as `{right}` but activated as `{wrong}`."),
    )?;
    let creation = setup.before(site).find(|earlier| {
        earlier
            .call
            .value_of(&["-n", "--name"])
            .is_some_and(|name| name.value == *right)
    });
    Some(proposal.also_at(creation))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "conda activate kelp"),
            ["conda activate kelp-dev"]
        );
        assert_eq!(proposed(&MUTATOR, "conda activate"), [""; 0]);
    }
}
