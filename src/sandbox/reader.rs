//! The ordinary user, `reader`, as plain shell that an export can run too. No I/O.

use crate::text::shell::quote;

pub(crate) const HOME: &str = "/home/reader";

/// A command for root that makes the user, and gives them the workspace.
pub(crate) fn add() -> String {
    format!("bash -c {}", quote(include_str!("scripts/add-reader.sh")))
}

/// Commands that replace root's shell with `words`, run by the user.
pub(crate) fn exec(words: &str) -> String {
    format!("set -- {words}\n{}", include_str!("scripts/as-reader.sh"))
}

/// A command for the user that runs `words` as root with the user's home, and then gives the user
/// what that made. `words` may begin with assignments.
pub(crate) fn as_root(words: &str) -> String {
    format!(
        "sudo --preserve-env env HOME=\"$HOME\" {words} && sudo chown -hR --from=0 reader: {HOME} /workspace /run/breakme"
    )
}
