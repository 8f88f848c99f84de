//! Uses a command that the tool has since dropped, such as `pyvenv` or `poetry shell`.

use super::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "removed-command",
    error_type: ErrorType::E7,
    field_kinds: &["removed-command"],
    propose,
};

fn propose(site: &Site<'_>, _: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let call = &site.call;
    match (call.tool.as_str(), call.verb()) {
        ("venv", _) => Some(site.splice(
            call.range().start..call.program.range.end,
            "pyvenv",
            "`pyvenv` was removed in Python 3.8; `python -m venv` has taken its place.",
        )),
        ("poetry", "install") => Some(site.insert(
            "poetry shell".to_owned(),
            "`poetry shell` was removed in Poetry 2, and the set-up does not need it.",
        )),
        ("cargo", "install") => {
            let path = call
                .value_of(&["--path"])
                .filter(|path| path.value == ".")?;
            Some(site.remove(call.argument(&["--path"])?, path, "cargo no longer installs the current folder's crate by default; it needs `--path .`."))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "python3 -m venv env\ncargo install --path ."),
            [
                "pyvenv env\ncargo install --path .",
                "python3 -m venv env\ncargo install"
            ]
        );
        assert_eq!(proposed(&MUTATOR, "virtualenv env"), [""; 0]);
    }
}
