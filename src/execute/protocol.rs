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

/// What bash reads before an agent's script, so that the script hands over however it ends.
pub(crate) fn script_preamble(check: &Check, file: &str) -> String {
    format!(
        "__breakme_hand_over() {{ local __breakme_name; {}; }}\n{}",
        hand_over(check, file),
        include_str!("script.sh")
    )
}

/// An agent's script, with a last line that hands over and keeps its exit code. A trap would not do:
/// the script may replace it, or start itself anew.
pub(crate) fn with_last_line(script: &str, check: &Check, file: &str) -> String {
    format!(
        "{script}\n\n{{ __breakme_code=$?; {}; builtin exit $__breakme_code; }}\n",
        hand_over(check, file)
    )
}

/// Runs `.set-up.sh` in a bash of its own, after `preamble`. A script may look for the project beside itself.
pub(crate) fn run_script(preamble: &str) -> String {
    format!("__breakme_bash_env=$BASH_ENV BASH_ENV={preamble} bash \"$PWD/.set-up.sh\"")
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
