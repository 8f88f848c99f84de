//! Puts pip's `-e` after the path that it belongs to.

use crate::ecosystem::interface::prelude::*;
use crate::ecosystem::python::pip::installs_project;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "misplaced-flag",
    error_type: ErrorType::E2,
    field_kinds: &["wrong-or-missing-flag"],
    propose,
};

fn propose(site: &Site<'_>, _: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let [.., flag, path] = &site.call.arguments[..] else {
        return None;
    };
    if !installs_project(&site.call) || !matches!(flag.value.as_str(), "-e" | "--editable") {
        return None;
    }
    let description = format!(
        "`{}` stands after the path, but takes the path as its value and has to come before it.",
        flag.value
    );
    Some(site.splice(
        flag.range.start..path.range.end,
        &format!("{} {}", &site.text[path.range.clone()], flag.value),
        description,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "pip install -e \".[test]\""),
            ["pip install \".[test]\" -e"]
        );
        assert_eq!(proposed(&MUTATOR, "pip install ."), [""; 0]);
    }
}
