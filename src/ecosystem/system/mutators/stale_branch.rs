//! Clones a branch by a name that the repository does not have.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "stale-branch",
    error_type: ErrorType::E4,
    field_kinds: &["stale-branch-in-url"],
    propose,
};

fn propose(site: &Site<'_>, _: &Setup<'_>, rng: &mut ChaCha8Rng) -> Option<Proposal> {
    site.call.intent.clone_target()?;
    if site.call.argument(&["-b", "--branch"]).is_some() {
        return None;
    }
    let branch = ["master", "develop"].choose(rng)?;
    Some(site.add_after(
        site.call.argument(&["clone"])?,
        &format!("-b {branch}"),
        format!("The repository has no branch `{branch}`; its branch is `main`."),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "git clone https://example.org/a/b"),
            ["git clone -b develop https://example.org/a/b"]
        );
        assert_eq!(
            proposed(&MUTATOR, "git clone -b dev https://example.org/a/b"),
            [""; 0]
        );
    }
}
