//! How the steps' shell hands over to the check's, as commands for any container. No I/O.

use crate::project::recipe::Check;
use crate::text::shell::quote;

/// Writes the variables that the check inherits to `file`.
pub(crate) fn hand_over(check: &Check, file: &str) -> String {
    format!(
        "for __breakme_name in {}; do [[ ! -v $__breakme_name ]] || builtin printf '%s=%s\\0' $__breakme_name \"${{!__breakme_name}}\"; done >|{file}",
        check.inherited().join(" ")
    )
}

/// Runs `.set-up.sh`, and hands over however it ends.
pub(crate) fn run_script(check: &Check, file: &str) -> String {
    format!(
        "__breakme_hand_over() {{ {}; }}\n{}",
        hand_over(check, file),
        include_str!("script.sh")
    )
}

/// Reads `file` back as data: the steps could have written anything into it.
pub(crate) fn take_over(check: &Check, file: &str) -> String {
    format!(
        ": >>{file} && while IFS= read -r -d '' pair; do case ${{pair%%=*}} in {}) export \"$pair\";; esac; done <{file}",
        check.inherited().join("|")
    )
}

pub(crate) fn in_subshell(command: &str) -> String {
    format!("(eval {})", quote(command))
}

/// Whether a check that states no expected output printed none of the working recipe's `signs`.
pub(crate) fn lacks_signs(check: &Check, signs: &[String], output: &str) -> bool {
    check.expect.is_none() && !signs.is_empty() && !signs.iter().any(|sign| output.contains(sign))
}
