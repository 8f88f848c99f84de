//! Asks uv or Poetry for a dependency group that the project does not define.

use crate::ecosystem::interface::prelude::*;
use crate::ecosystem::python::packaging;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "unknown-group",
    error_type: ErrorType::E1,
    field_kinds: &["wrong-extra"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let option = match (site.call.tool.as_str(), site.call.verb()) {
        ("poetry", "install") => "--with",
        ("uv", "sync") | ("pip", "install") => "--group",
        _ => return None,
    };
    let groups = [
        packaging::groups(setup.facts),
        packaging::poetry_groups(setup.facts),
    ]
    .concat();
    let named = site.call.value_of(&[option]);
    let right = named.map(|word| &word.value).or(groups
        .iter()
        .find(|group| group.starts_with("test") || *group == "dev"))?;
    let wrong = neighbours(right)
        .into_iter()
        .find(|other| !groups.contains(other))?;
    let description =
        format!("`pyproject.toml` has no dependency group `{wrong}`; it is called `{right}`.");
    match (named, site.call.argument(&["--all-groups"])) {
        (Some(word), _) => site.change(word, right, &wrong, description),
        (None, Some(all)) => {
            Some(site.splice(all.range.clone(), &format!("{option} {wrong}"), description))
        }
        (None, None) if site.call.tool == "pip" => None,
        (None, None) => Some(site.add_after(
            site.call.operands().next()?,
            &format!("{option} {wrong}"),
            description,
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "uv sync --group test\npoetry install"),
            [
                "uv sync --group tests\npoetry install",
                "uv sync --group test\npoetry install --with devel"
            ]
        );
        assert_eq!(proposed(&MUTATOR, "pip install ."), [""; 0]);
    }
}
