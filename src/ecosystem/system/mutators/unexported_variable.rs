//! Sets a variable for the shell alone, so that programs do not see it.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "unexported-variable",
    error_type: ErrorType::E8,
    field_kinds: &["missing-env-var"],
    propose,
};

fn propose(site: &Site<'_>, _: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let (name, _) = site
        .call
        .verb()
        .split_once('=')
        .filter(|(name, _)| site.call.tool == "export" && *name != "PATH")?;
    let description =
        format!("`{name}` is set without `export`, so the programs of later steps do not see it.");
    Some(site.remove(&site.call.program, &site.call.program, description))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(proposed(&MUTATOR, "export MODE=dev"), ["MODE=dev"]);
        assert_eq!(proposed(&MUTATOR, "export PATH=bin:$PATH"), [""; 0]);
    }
}
