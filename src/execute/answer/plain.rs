//! Which commands have no use for the document, and so do the same on all of a project's instances.
//!
//! A build may copy the document into what it makes. Proofs too take that to change no verdict.

use std::collections::BTreeSet;

use regex::regex;

use crate::ecosystem::{self, Purpose};
use crate::text::shell::{self, Word};

/// They read no file, and put no text into one.
const HARMLESS: &str = ": [ cd echo exit export false ldconfig mkdir popd printf pushd pwd set \
    sleep test touch true unset";

/// What is known of a project before any answer.
pub(in crate::execute) struct Known {
    /// The recipe's own commands, bare and as a script has them.
    steps: BTreeSet<String>,
    /// The documents' names, in lower case.
    names: Vec<String>,
}

impl Known {
    pub fn new(steps: &[String], documents: &[&str]) -> Self {
        let in_script = |step: &String| shell::script([step.as_str()]).trim_end().to_owned();
        let name = |path: &&str| path.rsplit('/').next().unwrap_or(path).to_lowercase();
        Self {
            steps: BTreeSet::from_iter(steps.iter().map(in_script).chain(steps.to_vec())),
            names: Vec::from_iter(documents.iter().map(name)),
        }
    }

    pub fn is_step(&self, command: &str) -> bool {
        self.steps.contains(command)
    }

    /// A document that is called `INSTALL` is not named by `make install`.
    pub fn names_a_document(&self, command: &str) -> bool {
        let command = command.replace(['"', '\'', '\\'], "");
        self.names.iter().any(|name| match name.contains('.') {
            true => command.to_lowercase().contains(name),
            false => regex!(r"[\w.-]+")
                .find_iter(&command)
                .any(|word| word.as_str() != name && word.as_str().eq_ignore_ascii_case(name)),
        })
    }

    pub fn is_plain(&self, command: &str) -> bool {
        !self.names_a_document(command) && (self.is_step(command) || only_sets_up(command, true))
    }
}

/// Whether `text` may read or write files by the shell's own means.
fn reaches_for_files(text: &str) -> bool {
    let unquoted = regex!(r#"'[^']*'|"[^"$`\\]*""#).replace_all(text, "");
    let kept = regex!(r">\s*/dev/null|>&[12]|\$\?").replace_all(&unquoted, "");
    kept.contains(['<', '>', '*', '?', '`']) || kept.contains("$(")
}

fn is_set_up_call(words: Vec<Word>) -> bool {
    let is_assignment = |word: &Word| regex!(r"^\w+=").is_match(&word.value);
    let program = words.iter().find(|word| !is_assignment(word));
    program.is_none_or(|word| HARMLESS.split_whitespace().any(|name| name == word.value))
        || ecosystem::call_of(words).is_some_and(|call| {
            let intent = &call.intent;
            let is_given_code = intent.is_interpreter && call.has(&["-c"]);
            let may_copy =
                intent.purpose == Purpose::Prepare && (intent.is_preinstalled || call.tool == "ln");
            // A mistyped subcommand is the tool's to refuse.
            let is_tool = intent.is_set_up_tool && intent.purpose == Purpose::Usage;
            (intent.purpose.is_setup() && !may_copy || is_tool && call.tool != "git")
                && !intent.runs_code
                && !is_given_code
        })
}

/// `may_eval` keeps the nesting at one level.
fn only_sets_up(text: &str, may_eval: bool) -> bool {
    let is_allowed = |words: Vec<Word>| match &words[..] {
        [eval, code] if eval.value == "eval" => {
            may_eval && !code.value.contains('$') && only_sets_up(&code.value, false)
        }
        _ => is_set_up_call(words),
    };
    shell::is_complete(text)
        && !reaches_for_files(text)
        && shell::simple_commands(text).into_iter().all(is_allowed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_set_up_commands_that_cannot_get_at_the_document_are_plain() {
        let steps = ["./prepare *".to_owned(), "sh README.md".to_owned()];
        let known = Known::new(&steps, &["README.md", "docs/INSTALL"]);
        for command in [
            "set -euo pipefail",
            "cd build && CC=gcc cmake .. >/dev/null 2>&1",
            "python3 -m venv .venv",
            ". .venv/bin/activate",
            "sudo make install",
            "pip instlal -e '.[test]' 'six>1'",
            "export PATH=$HOME/bin:$PATH",
            "eval 'pip install .' || exit",
            "git clone /origin.git there",
            "autoreconf -i && ./autogen.sh && ../configure",
            "meson setup build && ninja -C build",
            "cargo fetch && cargo build",
            "go build ./...",
            "./prepare *",
            "eval './prepare *' || exit",
        ] {
            assert!(known.is_plain(command), "{command}");
        }
        for command in [
            "sh README.md",
            "pip install -r READ''ME.md",
            "make -f docs/INSTALL",
            "pip install -r R*",
            "pip install \"$(grep -r six)\"",
            "echo 'all:; cat R*' >Makefile",
            "grep -r pip .",
            "cp -r . /tmp/copy",
            "ln -s . here",
            "git show",
            "python -c 'print(1)'",
            "uv run python look.py",
            "bash -c 'grep -r a . #/install'",
            "eval 'grep -r pip .' || exit",
            "eval \"$code\"",
            "source settings.sh",
            "make; if",
        ] {
            assert!(!known.is_plain(command), "{command}");
        }
    }
}
