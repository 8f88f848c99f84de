//! Calls a make target by a name that the Makefile does not have.

use crate::ecosystem::c::targets;
use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "unknown-target",
    error_type: ErrorType::E2,
    field_kinds: &["nonexistent-target"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    if site.call.tool != "make" {
        return None;
    }
    let targets = targets(setup.facts);
    // make is content with a target that names a folder.
    let is_unknown = |name: &String| !targets.contains(name) && !setup.facts.has_folder(name);
    let target = match &site.call.arguments[..] {
        [] => {
            let wrong = ["build", "release"]
                .map(str::to_owned)
                .into_iter()
                .find(is_unknown)?;
            let description =
                format!("There is no make target `{wrong}`; plain `make` builds the project.");
            return Some(site.add_after(&site.call.program, &wrong, description));
        }
        [target] if !target.value.contains(['-', '=']) || targets.contains(&target.value) => target,
        _ => return None,
    };
    let wrong = neighbours(&target.value).into_iter().find(is_unknown)?;
    site.change(
        target,
        &target.value,
        &wrong,
        format!(
            "There is no make target `{wrong}`; it is called `{}`.",
            target.value
        ),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(proposed(&MUTATOR, "make check"), ["make test"]);
        assert_eq!(proposed(&MUTATOR, "make"), ["make build"]);
        assert_eq!(proposed(&MUTATOR, "make -j4"), [""; 0]);
    }
}
