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

/// Prints what a shell has that its saved state would lack.
const UNSAVED: &str = "(set +efux; trap -p; ulimit -a; enable -n; echo \"$# $!\"; \
    command -p readlink /proc/$$/fd/{?,??}; true) 2>/dev/null";

/// What [`up_to_cut`] needs to have run before the script.
pub(crate) fn cut_preamble(state: &str) -> String {
    format!("{UNSAVED} >|{state}.unsaved\n")
}

/// A script's first commands, and then lines that write the shell's state to the file `state`.
/// They leave it empty if it would not be all that the shell has.
pub(crate) fn up_to_cut(commands: &str, state: &str) -> String {
    let save = crate::sandbox::save_shell_command(state);
    format!(
        "{commands}\n\n{{ __breakme_code=$?; : >|{state}\n\
         {UNSAVED} >|{state}.now && [[ $(<{state}.now) == \"$(<{state}.unsaved)\" ]] &&\n\
         {{ {save} && echo \"return $__breakme_code\" >>{state} || : >|{state}; }}\n\
         builtin trap - EXIT; builtin exit 0; }}\n"
    )
}

/// The commands that follow `earlier`, on their own lines, in the state that those left in a file.
pub(crate) fn after_cut(earlier: &str, commands: &str, state: &str) -> String {
    match earlier.lines().count().checked_sub(1) {
        None => commands.to_owned(),
        Some(blank) => format!(
            "{}builtin source {state} 2>/dev/null && :\n{commands}",
            "\n".repeat(blank)
        ),
    }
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
