//! The program that a simple command really calls, behind `sudo`, `python -m` and the like.

use std::ops::Range;

use crate::text::shell::{Word, simple_commands};

/// One program call. `sudo python3 -m pip install x` calls `pip` with `install x`.
#[derive(Clone, Debug)]
pub(crate) struct Call {
    /// The program, without folder or version suffix.
    pub tool: String,
    /// The word that names it.
    pub program: Word,
    /// Assignments and wrappers in front of it.
    pub wrappers: Vec<Word>,
    pub arguments: Vec<Word>,
}

/// The calls in a command, in order.
pub(crate) fn calls(command: &str) -> Vec<Call> {
    simple_commands(command)
        .into_iter()
        .filter_map(Call::from_words)
        .collect()
}

fn tool_name(word: &str) -> String {
    let name = word.rsplit('/').next().unwrap_or(word);
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    match unversioned {
        "python" | "pip" => unversioned,
        "py.test" => "pytest",
        "apt-get" | "aptitude" => "apt",
        "mamba" | "micromamba" => "conda",
        "gmake" => "make",
        _ if name == "." => "source",
        _ => name,
    }
    .to_owned()
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    })
}

impl Call {
    fn from_words(mut words: Vec<Word>) -> Option<Self> {
        let mut at = 0;
        loop {
            let word = &words.get(at)?.value;
            let next = words.get(at + 1).map(|word| word.value.as_str());
            let wrapped = match (tool_name(word).as_str(), next) {
                (_, Some(_)) if is_assignment(word) || (at > 0 && word.starts_with('-')) => 1,
                ("sudo" | "env" | "time", Some(_)) | ("uv", Some("pip")) => 1,
                ("python", Some("-m" | "-Im")) => 2,
                ("uv" | "poetry" | "pipenv" | "pdm", Some("run")) => 2,
                _ => 0,
            };
            if wrapped == 0 || at + wrapped >= words.len() {
                break;
            }
            at += wrapped;
        }
        // `python -mvenv` has the program inside its option.
        let is_joined = |word: &Word| {
            word.value.len() > 2
                && word.value.starts_with("-m")
                && word.value.len() == word.range.len()
        };
        if tool_name(&words[at].value) == "python" && words.get(at + 1).is_some_and(is_joined) {
            at += 1;
            words[at].range.start += 2;
            words[at].value.drain(..2);
        }
        let arguments = words.split_off(at + 1);
        let program = words.pop()?;
        Some(Self {
            tool: tool_name(&program.value),
            program,
            wrappers: words,
            arguments,
        })
    }

    /// The arguments that are not options.
    pub fn operands(&self) -> impl Iterator<Item = &Word> {
        self.arguments
            .iter()
            .filter(|word| !word.value.starts_with('-'))
    }

    /// The subcommand, for programs that have them; else empty.
    pub fn verb(&self) -> &str {
        self.operands().next().map_or("", |word| &word.value)
    }

    pub fn is(&self, tool: &str, verb: &str) -> bool {
        self.tool == tool && self.verb() == verb
    }

    pub fn argument(&self, spellings: &[&str]) -> Option<&Word> {
        self.arguments
            .iter()
            .find(|word| spellings.contains(&word.value.as_str()))
    }

    /// The word after one of these options.
    pub fn value_of(&self, spellings: &[&str]) -> Option<&Word> {
        let at = self
            .arguments
            .iter()
            .position(|word| spellings.contains(&word.value.as_str()))?;
        self.arguments.get(at + 1)
    }

    pub fn is_wrapped_by(&self, tool: &str) -> bool {
        self.wrappers
            .iter()
            .any(|word| tool_name(&word.value) == tool)
    }

    /// Where the whole call stands in its command.
    pub fn range(&self) -> Range<usize> {
        let first = self.wrappers.first().unwrap_or(&self.program);
        first.range.start..self.arguments.last().unwrap_or(&self.program).range.end
    }

    /// The folder of the virtual environment that this call creates.
    pub fn created_environment(&self) -> Option<&str> {
        let takes_value = ["-p", "--python", "--prompt"];
        let skipped = self.value_of(&takes_value);
        let mut folders = self.operands().filter(|word| Some(*word) != skipped);
        match self.tool.as_str() {
            "venv" | "virtualenv" => folders.next().map(|word| word.value.as_str()),
            "uv" if self.verb() == "venv" => {
                Some(folders.nth(1).map_or(".venv", |word| &word.value))
            }
            _ => None,
        }
    }

    /// The folder of the virtual environment that this call activates.
    pub fn activated_environment(&self) -> Option<&str> {
        (self.tool == "source").then(|| self.verb().strip_suffix("/bin/activate"))?
    }

    /// The address that this call clones, and the folder it makes.
    pub fn clone_target(&self) -> Option<(&str, &str)> {
        if !self.is("git", "clone") {
            return None;
        }
        let mut from_url = self
            .operands()
            .map(|word| word.value.as_str())
            .skip_while(|word| !word.contains([':', '<']));
        let url = from_url.next()?;
        let last = url.trim_end_matches('/').rsplit(['/', ':']).next()?;
        let named = from_url
            .next()
            .filter(|_| self.arguments.last().is_some_and(|word| word.value != url));
        let valued = ["-b", "--branch", "--depth", "-o", "--origin", "-j"];
        let named = named.filter(|folder| {
            self.value_of(&valued)
                .is_none_or(|word| word.value != *folder)
        });
        Some((url, named.unwrap_or(last.trim_end_matches(".git"))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrappers_are_seen_through() {
        for command in [
            "pip install x",
            "sudo -H python3.11 -m pip install x",
            "CC=gcc .venv/bin/pip3 install x",
            "uv pip install x",
            "poetry run pip install x > log",
        ] {
            let call = &calls(command)[0];
            assert!(call.is("pip", "install"), "{command}");
            assert_eq!(&command[call.arguments[1].range.clone()], "x");
        }
    }

    #[test]
    fn a_clone_names_its_folder() {
        for (command, folder) in [
            ("git clone https://example.org/a/b.git", "b"),
            ("git clone --depth 1 git@example.org:a/b.git here", "here"),
            ("git clone https://example.org/<you>/b/ --branch dev", "b"),
        ] {
            assert_eq!(calls(command)[0].clone_target().unwrap().1, folder);
        }
    }
}
