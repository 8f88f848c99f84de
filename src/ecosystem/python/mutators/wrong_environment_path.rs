//! Activates an environment by another name than it was created with.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "wrong-environment-path",
    error_type: ErrorType::E4,
    field_kinds: &["wrong-environment-name", "wrong-file-path"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let path = site.call.intent.activates.as_deref()?;
    let right = path.rsplit('/').next()?;
    let usual = ["venv", ".venv"]
        .into_iter()
        .find(|usual| *usual != right)?;
    let wrong = if path.contains('/') {
        format!("{right}-dev")
    } else {
        usual.to_owned()
    };
    let description = format!(
        "The environment is created as `{right}` but activated as `{wrong}`, which does not exist."
    );
    let proposal = site.change(
        site.call.arguments.first()?,
        &format!("{right}/bin/"),
        &format!("{wrong}/bin/"),
        description,
    )?;
    let creation = setup
        .before(site)
        .find(|earlier| earlier.call.intent.created_environment() == Some(path));
    Some(proposal.also_at(creation))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "source .venv/bin/activate"),
            ["source venv/bin/activate"]
        );
        assert_eq!(proposed(&MUTATOR, "source ~/.profile"), [""; 0]);
    }
}
