//! The folder that each part of a command runs in. No I/O.

use super::paths::joined;
use crate::shell::Call;

/// No system has longer ones, and each `cd` copies it.
const LONGEST_PATH: usize = 4096;

/// The folder that `command`, started in `start`, is in at byte `at`. Empty where it is not known.
pub(super) fn folder_at(start: &str, command: &str, calls: &[Call], at: usize) -> String {
    let holds = |call: &&Call| {
        let range = call.range();
        let is_in_subshell = command[..range.start].trim_end().ends_with('(');
        command.get(range.end..at).is_some_and(|since| {
            !is_in_subshell || since.matches(')').count() <= since.matches('(').count()
        })
    };
    let moves = calls
        .iter()
        .filter(|call| matches!(call.tool.as_str(), "cd" | "pushd" | "popd"));
    moves
        .filter(holds)
        .fold(start.to_owned(), |folder, call| match call.verb() {
            "" => String::new(),
            path if folder.len() + path.len() > LONGEST_PATH => String::new(),
            path => joined(&folder, path),
        })
}
