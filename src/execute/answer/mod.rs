//! An agent's work as a row of commands, of which other answers may have the first too. No I/O.

mod plain;

use std::ops::Range;

use regex::regex;

pub(super) use plain::Known;

use super::Work;
use crate::storage::digest;
use crate::text::shell;

/// Past this many commands, the rest of a script counts as one.
const MOST_COMMANDS: usize = 200;

pub(super) struct Answer<'a> {
    pub work: Work<'a>,
    /// Where each of a script's commands ends in its text.
    ends: Vec<usize>,
    /// The key of the state before the first command, and after each.
    pub keys: Vec<String>,
    /// How many of the first commands have no use for the document. Their keys leave it out.
    pub plain: usize,
    /// After at most this many commands, the rest can be left to another shell.
    pub last_cut: usize,
}

/// Whether `command` may ask for something that only the shell of the earlier ones knows.
fn looks_back(command: &str) -> bool {
    let own_folder = regex!(r#"dirname (?:-- )?"?\$\{?(?:0|BASH_SOURCE(?:\[0\])?)"#);
    regex!(r"\$\{?(?:0|\$|_\b)|BASH_|PIPESTATUS|SECONDS|set-up\.sh")
        .is_match(&own_folder.replace_all(command, ""))
}

/// Whether `command` may give its shell something that cannot be saved. The shell is asked too.
fn holds_on(command: &str) -> bool {
    regex!(r"\b(?:trap|exec|ulimit|coproc)\b|(?:^|[^&>|<])&(?:[^&>]|$)").is_match(command)
}

/// Where each command of `script` stands. One that cannot be taken apart is a single command.
fn commands_of(script: &str) -> Vec<Range<usize>> {
    let whole = || Vec::from_iter(std::iter::once(0..script.len()));
    let mut commands = shell::statements(script).unwrap_or_else(whole);
    if commands.len() > MOST_COMMANDS {
        commands.truncate(MOST_COMMANDS);
        commands[MOST_COMMANDS - 1].end = script.len();
    }
    commands
}

impl<'a> Answer<'a> {
    /// `surroundings` names all that bears on the work besides the faulty `document`.
    pub fn new(work: Work<'a>, surroundings: &str, document: &str, known: &Known) -> Self {
        let mut ends = Vec::new();
        let (kind, names, plain, last_cut) = match work {
            Work::Steps(steps) => {
                let plain = steps
                    .iter()
                    .take_while(|step| known.is_plain(&step.command));
                let names = Vec::from_iter(steps.iter().map(digest::of_value));
                let free = steps.iter().take_while(|step| !holds_on(&step.command));
                ("steps", names, plain.count(), free.count())
            }
            Work::Script(text, []) => {
                let ranges = commands_of(text);
                ends.extend(ranges.iter().map(|range| range.end));
                let line = |range: Range<usize>| text[range].trim_end_matches('\n');
                let commands = Vec::from_iter(ranges.into_iter().map(line));
                let count = |holds: &dyn Fn(&str) -> bool| {
                    commands.iter().take_while(|command| holds(command)).count()
                };
                let can_be_cut = count(&|command| known.is_step(command) || !looks_back(command))
                    == commands.len();
                let last_cut = count(&|command| can_be_cut && !holds_on(command));
                let plain = count(&|command| known.is_plain(command));
                let names = Vec::from_iter(commands.iter().map(digest::of_bytes));
                match can_be_cut {
                    true => ("script", names, plain, last_cut),
                    false => ("whole script", vec![digest::of_bytes(text)], 0, 0),
                }
            }
            Work::Script(text, files) | Work::Build(text, files) => {
                let is_build = matches!(work, Work::Build(..));
                let name = digest::of_value(&(text, digest::of_bytes(files), is_build));
                ("with files", vec![name], 0, 0)
            }
        };
        let document = digest::of_bytes(document);
        let mut keys = vec![digest::of_value(&(surroundings, kind))];
        for (at, name) in names.iter().enumerate() {
            let seen = (at >= plain).then_some(&document);
            keys.push(digest::of_value(&(keys.last(), name, seen)));
        }
        Self {
            work,
            ends,
            keys,
            plain,
            last_cut,
        }
    }

    pub fn len(&self) -> usize {
        self.keys.len() - 1
    }

    /// Where the text of these commands of a script stands, with the comments before each.
    pub fn text_of(&self, commands: Range<usize>) -> Range<usize> {
        let end_of = |count: usize| count.checked_sub(1).map_or(0, |last| self.ends[last]);
        end_of(commands.start)..end_of(commands.end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer<'a>(script: &'a str, document: &str) -> Answer<'a> {
        let known = Known::new(&[], &["README.md"]);
        Answer::new(Work::Script(script, &[]), "", document, &known)
    }

    #[test]
    fn keys_leave_out_comments_and_the_document_until_a_command_may_read_it() {
        let first = answer("make\ncat *\nmake install\n", "one");
        let second = answer("#!/bin/sh\n# Build\nmake\n\ncat *\nmake install", "two");
        assert_eq!(first.keys[..2], second.keys[..2]);
        assert!(first.keys[2] != second.keys[2] && first.keys[3] != second.keys[3]);
        assert_eq!(first.keys, answer("make\ncat *\nmake install", "one").keys);
    }

    #[test]
    fn a_script_is_cut_only_where_a_new_shell_could_go_on() {
        for (script, last_cut) in [
            ("make\nmake a 2>&1 && make b &>log\nmake c", 3),
            ("cd \"$(dirname \"$0\")\"\nmake", 2),
            ("make\nsleep 1 &\nmake", 1),
            ("make\ntrap false EXIT\nmake", 1),
            ("make\nexec 3<a\nmake", 1),
            ("make\nmake\nbash \"$0\" again", 0),
            ("make | cat\nexit ${PIPESTATUS[0]}", 0),
        ] {
            assert_eq!(answer(script, "").last_cut, last_cut, "{script}");
        }
        assert_eq!(answer("make\nmake\nif", "").len(), 1);
    }
}
