//! Uses an option that the tool has since dropped.

use crate::ecosystem::interface::prelude::*;
use crate::ecosystem::python::pip::is_pip_install;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "removed-option",
    error_type: ErrorType::E7,
    field_kinds: &["removed-flag"],
    propose,
};

const PIP_OPTIONS: &[(&str, &str)] = &[
    ("--process-dependency-links", "pip 19"),
    ("--use-wheel", "pip 10"),
    ("--allow-all-external", "pip 10"),
];

fn propose(site: &Site<'_>, _: &Setup<'_>, rng: &mut ChaCha8Rng) -> Option<Proposal> {
    let verb = site.call.operands().next();
    let (after, option, reason) = match site.call.tool.as_str() {
        "virtualenv" => (&site.call.program, "--no-site-packages", "virtualenv 20"),
        "poetry" if site.call.verb() == "install" => (verb?, "--no-dev", "Poetry 2"),
        _ if is_pip_install(&site.call) => {
            let (option, reason) = PIP_OPTIONS.choose(rng)?;
            (verb?, *option, *reason)
        }
        _ => return None,
    };
    Some(site.add_after(after, option, format!("The option `{option}` was removed in {reason}, so the installed version refuses the command.")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "virtualenv env"),
            ["virtualenv --no-site-packages env"]
        );
        assert_eq!(proposed(&MUTATOR, "uv pip install ."), [""; 0]);
    }
}
