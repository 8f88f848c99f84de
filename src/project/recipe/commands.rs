//! Steps as plain shell commands, which need nothing of breakme's to run. No I/O.

use super::Recipe;
use crate::fault::Step;
use crate::text::shell::quote;

/// How long a service may take to get ready.
pub(crate) const READY_SECONDS: u32 = 30;

/// A script without its comments.
fn body(script: &str) -> String {
    let lines = script
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'));
    Vec::from_iter(lines).join("\n")
}

/// Runs `command` in a terminal, and types one of `answers` at each prompt.
pub(crate) fn answering(command: &str, answers: &[String]) -> String {
    let answers = Vec::from_iter(answers.iter().map(|answer| quote(answer))).join(" ");
    let script = body(include_str!("answer.sh"));
    format!("(set -- {} {answers}\n{script})", quote(command))
}

/// Starts `command`, which may or may not return, and waits until `ready` succeeds.
pub(crate) fn serving(command: &str, ready: &str) -> String {
    let script = body(include_str!("serve.sh"));
    format!(
        "(set -- {} {} {READY_SECONDS}\n{script})",
        quote(command),
        quote(ready)
    )
}

impl Recipe {
    /// One for each step.
    pub fn commands(&self, steps: &[Step]) -> Vec<String> {
        let command = |(at, step): (usize, &Step)| {
            let mut command = self.fill(step.text());
            let told = steps[at + 1..].iter().map_while(|next| next.answer.clone());
            let answers = Vec::from_iter(told.chain(step.input.iter().cloned()));
            if step.answer.is_none() && !answers.is_empty() {
                command = answering(&command, &answers);
            }
            match &step.ready {
                Some(ready) => serving(&command, ready),
                None => command,
            }
        };
        Vec::from_iter(steps.iter().enumerate().map(command))
    }
}
