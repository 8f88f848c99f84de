//! Drops a flag that the command needs, such as `-m` for Python or `-i` for autoreconf.

use super::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "missing-flag",
    error_type: ErrorType::E2,
    field_kinds: &["wrong-or-missing-flag"],
    propose,
};

fn propose(site: &Site<'_>, _: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let call = &site.call;
    let module = call.wrappers.last().filter(|word| word.value == "-m");
    let (flag, effect) = match (module, call.tool.as_str()) {
        (Some(flag), tool) => (
            flag,
            format!("Python looks for a script named `{tool}` instead of running the module"),
        ),
        (_, "autoreconf") => (
            call.argument(&["-i", "--install", "-fi", "-if", "-fiv", "-vif", "-ivf"])?,
            "the helper scripts that `configure` needs are not put in place".to_owned(),
        ),
        (_, "cargo") => (
            call.argument(&["--path"])?,
            "cargo takes the folder for the name of a crate".to_owned(),
        ),
        (_, "cp") => (
            call.argument(&["-r", "-R", "-a"])?,
            "the folder is not copied".to_owned(),
        ),
        (_, "cmake") => (
            call.argument(&["--build", "--install"])?,
            "cmake only configures again".to_owned(),
        ),
        _ => return None,
    };
    Some(site.remove(
        flag,
        flag,
        format!("`{}` is missing, so {effect}.", flag.value),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "python -m venv env\nautoreconf -i"),
            [
                "python venv env\nautoreconf -i",
                "python -m venv env\nautoreconf"
            ]
        );
        assert_eq!(proposed(&MUTATOR, "pip install -e ."), [""; 0]);
    }
}
