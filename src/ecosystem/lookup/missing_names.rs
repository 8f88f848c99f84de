//! Which steps name something that the project does not have.

use regex::regex;

use super::calls;
use crate::ecosystem::interface::renaming::{is_distinctive, uses_of};
use crate::ecosystem::{ALL, Call, Facts, Purpose};
use crate::fault::Files;

/// Whether it reads as the path of something in the project, and no file or folder there ends so.
fn is_absent_path(word: &str, facts: &Facts) -> bool {
    let path = word
        .trim_start_matches("../")
        .trim_start_matches("./")
        .trim_end_matches('/');
    let is_path = regex!(r"^\w[\w.-]*(?:/[\w.-]+)*$").is_match(path)
        && (word.contains('/')
            || regex!(r"\.(?:txt|sh|py|json|ini|cfg|toml|ya?ml|sql|in)$").is_match(word));
    let is_meant = |own: &str| format!("/{own}/").contains(&format!("/{path}/"));
    let is_generated = path == "configure" && facts.has_any_file(&["configure.ac", "configure.in"]);
    is_path && !is_generated && !facts.paths().any(is_meant)
}

/// Variables, CMake options, keys of settings, and subcommands with a name of their own.
fn own_words<'a>(step: &'a str, calls: &'a [Call]) -> impl Iterator<Item = &'a str> {
    let assigned = regex!(r"(?m)(?:^|export |-D)([A-Za-z_]\w*) ?=").captures_iter(step);
    let assigned = assigned.filter_map(|found| Some(found.get(1)?.as_str()));
    let used = calls
        .iter()
        .filter(|call| call.intent.purpose == Purpose::Usage);
    let operands = used
        .flat_map(Call::operands)
        .map(|word| word.value.as_str());
    let operands =
        operands.filter(|word| is_distinctive(word) && regex!(r"^[a-z_-]+$").is_match(word));
    assigned
        .chain(operands)
        .filter(|word| !word.starts_with("CMAKE_") && !word.starts_with("DEBIAN_"))
}

/// The indices of such `steps`. What an earlier step names too may have been made by it.
pub(crate) fn steps_with_missing_names(steps: &[&str], facts: &Facts, files: &Files) -> Vec<usize> {
    let lacks_a_name = |at: &usize| {
        let (calls, earlier) = (calls(steps[*at]), steps[..*at].join("\n"));
        let is_new = |word: &&str| {
            let first = word
                .trim_start_matches("./")
                .split('/')
                .next()
                .unwrap_or(word);
            !earlier.contains(first)
        };
        let is_unknown = |word: &str| {
            !facts.paths().any(|path| path.contains(word))
                && files.iter().all(|(_, text)| uses_of(word, text).is_empty())
        };
        let reading = calls.iter().filter(|call| {
            call.intent.creates.is_none()
                && !["mkdir", "tee", "echo", "touch"].contains(&&*call.tool)
        });
        let words = reading.flat_map(|call| [&call.program].into_iter().chain(call.operands()));
        words
            .map(|word| word.value.as_str())
            .filter(is_new)
            .any(|word| is_absent_path(word, facts))
            || own_words(steps[*at], &calls).any(is_unknown)
            || calls.iter().any(|call| {
                ALL.iter()
                    .any(|ecosystem| ecosystem.names_what_is_undeclared(call, facts))
            })
    };
    Vec::from_iter((0..steps.len()).filter(lacks_a_name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_extra_target_or_variable_is_missed_unless_a_step_made_it() {
        let texts = [
            (
                "pyproject.toml",
                "[project]\nname = 'kelp'\nversion = '1'\noptional-dependencies.test = []",
            ),
            ("Makefile", "all:\n\techo $DEPTH"),
            ("tests/requirements.txt", ""),
        ];
        let files = Files(
            texts
                .map(|(path, text)| (path.to_owned(), text.to_owned()))
                .into(),
        );
        let missed = |steps: &[&str]| steps_with_missing_names(steps, &Facts::of(&texts), &files);
        let sound = [
            "python -m venv env",
            ". env/bin/activate",
            "pip install .[test] -r tests/requirements.txt",
            "export DEPTH=3",
            "make all",
        ];
        assert_eq!(missed(&sound), [0; 0]);
        let faulty = [
            "pip install .[tests]",
            "pip install -r requirements-dev.txt",
            "export DEEP=3",
            "make build",
        ];
        assert_eq!(missed(&faulty), [0, 1, 2, 3]);
    }
}
