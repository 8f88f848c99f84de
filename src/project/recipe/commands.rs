//! Steps as plain shell commands, which need nothing of breakme's to run. No I/O.

use super::Recipe;
use crate::ecosystem::{self, Purpose, Service};
use crate::fault::Step;
use crate::text::shell::{self, quote};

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

/// As [`answering`], for a trial that runs the command again for each prompt, and so waits less for it.
pub(crate) fn answering_briefly(command: &str, answers: &[String]) -> String {
    format!("(__most_pauses=6; {})", answering(command, answers))
}

/// A chain of commands up to and with its last `&&`, and the rest.
fn split_chain(command: &str) -> (&str, &str) {
    let is_whole = |at: &usize| {
        let (before, last) = (&command[..*at], &command[at + 2..]);
        shell::is_complete(before) && shell::is_complete(last) && !last.contains('\n')
    };
    let at = command.rfind("&&").filter(is_whole);
    at.map_or(("", command), |at| command.split_at(at + 2))
}

/// Starts `command`, which may or may not return, and waits until `ready` succeeds. Of a chain
/// only the last is the service, so that an install before it may take its time.
pub(crate) fn serving(command: &str, ready: &str) -> String {
    let calls = ecosystem::calls(command);
    if let [earlier @ .., last] = &calls[..]
        && earlier
            .iter()
            .any(|call| Service::started_by(call).is_some())
        && Service::started_by(last).is_none()
        && last.intent.purpose != Purpose::Blocking
    {
        // The system starts it and returns, and what follows is ordinary work.
        let complaint = quote(&format!(
            "the service was not ready after {READY_SECONDS} seconds: {ready}"
        ));
        return format!(
            "{{ {command}\n}} && {{ {} || {{ echo {complaint}; false; }}; }}",
            awaiting(ready, READY_SECONDS)
        );
    }
    let (before, service) = split_chain(command);
    format!("{before}{}", serving_alone(service, ready))
}

fn serving_alone(command: &str, ready: &str) -> String {
    let script = body(include_str!("serve.sh"));
    format!(
        "(set -- {} {} {READY_SECONDS}\n{script})",
        quote(command),
        quote(ready)
    )
}

/// Succeeds as soon as `ready` does, and fails after `seconds`.
pub(crate) fn awaiting(ready: &str, seconds: u32) -> String {
    let script = body(include_str!("await.sh"));
    format!("(set -- {} {seconds}\n{script})", quote(ready))
}

impl Recipe {
    /// The commands that succeed once its services are ready.
    pub fn probes(&self) -> Vec<String> {
        let probes = self.steps.iter().filter_map(|step| step.ready.as_ref());
        Vec::from_iter(probes.map(|ready| self.fill(ready)))
    }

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
                Some(ready) => serving(&command, &self.fill(ready)),
                None => command,
            }
        };
        Vec::from_iter(steps.iter().enumerate().map(command))
    }
}
