//! Moves a step down, past the first command that needs it.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "step-too-late",
    error_type: ErrorType::E6,
    field_kinds: &["steps-out-of-order"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let (needer, what) = setup
        .dependent(site)
        .filter(|(needer, _)| needer.step > site.step + 1)?;
    let following = setup.after(needer).next()?;
    let description = format!(
        "`{}` comes after `{}`, which therefore runs without {what}.",
        site.text, needer.text
    );
    site.postpone(setup.after(site).next()?, needer, following, description)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "mkdir out\necho a\ncd out\nmake"),
            ["echo a\ncd out\nmkdir out\nmake"]
        );
        assert_eq!(proposed(&MUTATOR, "mkdir out\ncd out\nmake"), [""; 0]);
    }

    #[test]
    fn the_fix_puts_the_step_back_where_it_stood() {
        let facts = crate::ecosystem::Facts::default();
        let setup = crate::ecosystem::setup(
            ["mkdir out", "cp a ./o*", "cd out", "make"].into_iter(),
            &facts,
        );
        let proposal = propose(
            &setup.sites[0],
            &setup,
            &mut crate::fault::seeded(0, "", ""),
        )
        .unwrap();
        assert_eq!(
            (proposal.places[0].step(), &*proposal.fix),
            (1, "mkdir out\ncp a ./o*")
        );
    }
}
