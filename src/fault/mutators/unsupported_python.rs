//! Asks for a Python version that the project does not support.

use super::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "unsupported-python",
    error_type: ErrorType::E7,
    field_kinds: &["python-too-old"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let range = setup.facts.python_range()?;
    let minor = (5..=10)
        .rev()
        .find(|minor| !setup.facts.accepts_python(*minor))?;
    let description = format!(
        "The command asks for Python 3.{minor}. The project requires {range}, and 3.{minor} is not installed."
    );
    let mut words = site
        .call
        .wrappers
        .iter()
        .chain([&site.call.program])
        .chain(site.call.value_of(&["-p", "--python"]));
    match words.find(|word| matches!(word.value.as_str(), "python" | "python3")) {
        Some(python) => Some(site.splice(
            python.range.clone(),
            &format!("python3.{minor}"),
            description,
        )),
        None if site.call.tool == "uv" && site.call.argument(&["-p", "--python"]).is_none() => {
            Some(site.add_after(
                site.call.argument(&["venv", "sync"])?,
                &format!("--python 3.{minor}"),
                description,
            ))
        }
        None => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "python3 -m venv env"),
            ["python3.8 -m venv env"]
        );
        assert_eq!(proposed(&MUTATOR, "uv sync"), ["uv sync --python 3.8"]);
        assert_eq!(proposed(&MUTATOR, "pip install ."), [""; 0]);
    }
}
