//! The folder that each part of a command runs in. No I/O.

use super::paths::joined;
use crate::ecosystem::Call;

/// No system has longer ones, and each `cd` copies it.
const LONGEST_PATH: usize = 4096;
/// They are gone through again for each call of the command.
const MOST_MOVES: usize = 32;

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
    if moves.clone().count() > MOST_MOVES {
        return String::new();
    }
    moves
        .filter(holds)
        .fold(start.to_owned(), |folder, call| match call.verb() {
            "" => String::new(),
            path if folder.len() + path.len() > LONGEST_PATH => String::new(),
            path => joined(&folder, path),
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_folder_is_given_up_after_many_moves() {
        let end = |moves: usize| {
            let command = "cd a;".repeat(moves);
            folder_at(
                "/w",
                &command,
                &crate::ecosystem::calls(&command),
                command.len(),
            )
        };
        assert_eq!(end(MOST_MOVES), format!("/w{}", "/a".repeat(MOST_MOVES)));
        assert_eq!(end(MOST_MOVES + 1), "");
    }
}
