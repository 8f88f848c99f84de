//! Follows a candidate step by step in one container, and mends or leaves out what fails.
//!
//! What it finds is a guess, since failed tries leave traces. Only the recipe's proof settles it.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use regex::regex;

use super::checks;
use super::mending::Mended;
use super::prompts;
use crate::ecosystem::TIMED_OUT;
use crate::ecosystem::promises::FoundPromise;
use crate::ecosystem::{Purpose, Remedy, Subject};
use crate::execute::Episode;
use crate::generate::discover::planning::candidate::Candidate;
use crate::generate::discover::planning::planned::{Planned, Role};
use crate::generate::discover::reading::manual::Manual;
use crate::progress::Task;
use crate::project::recipe::{Project, commands};
use crate::sandbox::Trouble;
use crate::text::day::Day;
use crate::text::patterns::captures;
use crate::text::shell::{self, quote};

/// Every proof pays for a test or a use, so a slower one is no step.
const ASIDE_SECONDS: u32 = 60;
const MOST_INPUTS: usize = 8;

/// A step that failed, whatever was tried.
pub(crate) struct Stuck {
    pub step: Planned,
    /// None if it ran out of time.
    pub exit_code: Option<i32>,
    pub output: String,
    /// What the user's flags did not allow.
    pub untried: Vec<String>,
    /// What the gate would not let it have.
    pub refused: BTreeSet<String>,
}

/// What a failure comes down to.
#[derive(Clone)]
struct Complaint {
    /// Without what differs from run to run.
    last_lines: String,
    remedies: Vec<Remedy>,
}

impl Complaint {
    fn new(output: &str, remedies: &[Remedy]) -> Self {
        Self {
            last_lines: regex!(r"\d+|/tmp/\S+")
                .replace_all(&last_lines(output), "")
                .into_owned(),
            remedies: remedies.to_vec(),
        }
    }

    /// A tool may end every failure with the same lines, so a new remedy counts as news.
    fn repeats(&self, earlier: &Self) -> bool {
        self.last_lines == earlier.last_lines
            && self
                .remedies
                .iter()
                .all(|remedy| earlier.remedies.contains(remedy))
    }
}

pub(crate) enum Settled {
    Passed(Box<Planned>),
    Stuck(Box<Stuck>),
    /// The candidate has changed in a way that takes a new container.
    StartAgain(Box<Planned>),
}

pub(crate) enum Followed {
    ToTheEnd,
    Stuck(Box<Stuck>),
    StartAgain,
}

/// What becomes of a step that the procedure could do without, if it fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SideSteps {
    AreLeftOut,
    /// But for an example that needs something of the reader's own.
    HaveToPass,
}

impl Stuck {
    /// Whether it is a use of the project that lacks the reader's own file, host or patience.
    fn is_an_example(&self) -> bool {
        let words = self
            .step
            .parsed
            .text()
            .split([' ', '<', '"', '\'', '='])
            .skip(1);
        let mut files = words.filter(|word| word.contains(['.', '/']));
        let is_missing = |file: &str| {
            let mut complaints = self.output.lines().filter(|line| line.contains(file));
            complaints.any(|line| {
                regex!("(?i)no such file|not (?:exist|found)|cannot (?:find|open)").is_match(line)
            })
        };
        self.step.role == Role::Use
            && !self.step.is_among_set_up
            && (!self.refused.is_empty()
                || self.exit_code.is_none_or(|code| code == TIMED_OUT)
                || files.any(is_missing)
                || shell::placeholders(self.step.parsed.text())
                    .next()
                    .is_some())
    }
}

pub(crate) struct Trial<'a> {
    pub episode: &'a mut Episode,
    /// Its `steps` are those that have passed.
    pub candidate: &'a mut Candidate,
    /// As the episode was started with.
    pub project: &'a Project,
    pub manual: &'a Manual,
    pub subject: &'a Subject<'a>,
    pub may_repair: bool,
    pub side_steps: SideSteps,
    /// The day as of which the project's dependencies fitted it.
    pub released: Day,
    pub task: &'a Task,
    pub repairs_left: usize,
    pub has_package_lists: bool,
    /// What the databases held before the first test ran.
    pub stored: Option<Vec<FoundPromise>>,
    /// Where each step stands that failed and was left out.
    pub left_out: Vec<String>,
}

impl Trial<'_> {
    pub(crate) async fn shell(&mut self, command: &str) -> Result<(Option<i32>, String), Trouble> {
        let time = Duration::from_secs(self.project.recipe.limits.seconds.into());
        self.episode.run_command(command, time).await
    }

    /// Runs it once, and notes the server that it turns out to start.
    async fn run(
        &mut self,
        step: &mut Planned,
        told: &[String],
    ) -> Result<(Option<i32>, String), Trouble> {
        let mut command = self.project.recipe.fill(step.parsed.text());
        let answers = [told, &step.input].concat();
        if !answers.is_empty() {
            command = commands::answering_briefly(&command, &answers);
        }
        if let Some(ready) = step.ready.as_ref().filter(|_| step.port.is_none()) {
            return self.shell(&commands::serving(&command, ready)).await;
        } else if !matches!(step.role, Role::Test | Role::Use) {
            return self.shell(&command).await;
        }
        let may_serve = if step.role == Role::Use { "yes" } else { "''" };
        let script = include_str!("try-aside.sh");
        let seconds = match self.side_steps {
            SideSteps::HaveToPass if step.role == Role::Test || step.is_among_set_up => {
                self.project.recipe.limits.seconds.saturating_sub(5).max(1)
            }
            _ => ASIDE_SECONDS,
        };
        let (code, output) = self
            .shell(&format!(
                "(set -- {} {seconds} {may_serve}\n{script})",
                quote(&command)
            ))
            .await?;
        let port = captures(regex!(r"\nlistens on port (\d+)\s*\z"), &output).pop();
        step.port = port.and_then(|port| port.parse().ok());
        step.ready = step
            .port
            .map(|port| format!(": </dev/tcp/localhost/{port}"));
        Ok((code, output))
    }

    /// Runs it, and answers its prompts as they come up.
    async fn run_answering(
        &mut self,
        step: &mut Planned,
        told: &[String],
    ) -> Result<(Option<i32>, String), Trouble> {
        loop {
            let (code, output) = self.run(step, told).await?;
            let has_terminal = !told.is_empty() || !step.input.is_empty();
            let prompt = match prompts::unanswered(&output) {
                Some(prompt) => prompt,
                None if !has_terminal
                    && step.role != Role::Test
                    && prompts::wanted_a_terminal(&output) =>
                {
                    // With no answer at all, the terminal shows the first prompt.
                    let asking = commands::answering_briefly(
                        &self.project.recipe.fill(step.parsed.text()),
                        &[],
                    );
                    match prompts::unanswered(&self.shell(&asking).await?.1) {
                        Some(prompt) => prompt,
                        None => return Ok((code, output)),
                    }
                }
                None => return Ok((code, output)),
            };
            if step.input.len() >= MOST_INPUTS {
                return Ok((code, output));
            }
            step.input.push(prompts::answer_to(&prompt).to_owned());
        }
    }

    /// Runs the step until it passes, or no remedy is left. `told` are the documents' answers to it.
    pub(crate) async fn settle(
        &mut self,
        mut step: Planned,
        told: &[String],
    ) -> Result<Settled, Trouble> {
        self.task.stage(
            format_args!("trying {}", step.place().lines().next().unwrap_or("")),
            0,
        );
        let (mut tried, mut untried): (Vec<Remedy>, _) = (Vec::new(), Vec::new());
        // The complaint that the last repair was made for, and where that repair begins.
        let mut latest: Option<(Complaint, usize)> = None;
        loop {
            if !step.packages().is_empty() {
                self.get_package_lists().await?;
            }
            let (exit_code, output) = self.run_answering(&mut step, told).await?;
            if exit_code == Some(0) {
                return Ok(Settled::Passed(Box::new(step)));
            }
            tracing::debug!(
                step = step.parsed.text(),
                ?exit_code,
                output = last_lines(&output),
                "a step failed"
            );
            let mut remedies = self.remedies(&step, &output);
            // Each guess at slow tests costs their whole time again.
            remedies.retain(|remedy| match exit_code {
                Some(TIMED_OUT) if step.role == Role::Test => {
                    matches!(remedy, Remedy::Service(_) | Remedy::FewerTests(_))
                }
                code => code.is_some(),
            });
            // The same complaint again shows that the last repair was beside the point.
            let complaint = Complaint::new(&output, &remedies);
            if let Some((_, from)) = latest
                .take()
                .filter(|(earlier, _)| complaint.repeats(earlier))
            {
                self.candidate.steps.truncate(from);
            }
            let traffic = self.episode.take_traffic();
            if exit_code.is_some() && self.needs_its_own_release(&traffic.denied) {
                return Ok(Settled::StartAgain(Box::new(step)));
            }
            for remedy in remedies {
                if tried.contains(&remedy) || self.repairs_left == 0 {
                    continue;
                }
                tried.push(remedy.clone());
                let from = self.candidate.steps.len();
                match Box::pin(self.apply(&remedy, &mut step)).await? {
                    Mended::InPlace => latest = Some((complaint.clone(), from)),
                    Mended::ForANewContainer => return Ok(Settled::StartAgain(Box::new(step))),
                    Mended::NotAllowed(what) => untried.push(what),
                    Mended::No => self.candidate.steps.truncate(from),
                }
                if latest.is_some() {
                    self.repairs_left = self.repairs_left.saturating_sub(1);
                    break;
                }
            }
            if latest.is_none() {
                return Ok(Settled::Stuck(Box::new(Stuck {
                    step,
                    exit_code,
                    output,
                    untried,
                    refused: traffic.refused,
                })));
            }
        }
    }

    /// Leaves out a step that is stuck. `from` is where the repairs that were made for it begin.
    fn leave_out(&mut self, stuck: Stuck, from: usize) {
        let Stuck {
            step,
            exit_code,
            refused,
            ..
        } = stuck;
        self.left_out.push(step.place());
        // They took it further, so a later step or the check may need them.
        for repair in &mut self.candidate.steps[from..] {
            repair.made_for = Some(Arc::new(step.clone()));
        }
        let is_as_written = step.wish().is_none()
            && step
                .written()
                .is_some_and(|written| written.text() == step.parsed.text());
        if is_as_written && refused.is_empty() && exit_code.is_some_and(|code| code != TIMED_OUT) {
            self.candidate.already_broken.push(step);
        }
    }

    pub async fn follow(&mut self) -> Result<Followed, Trouble> {
        let mut ahead = VecDeque::from(std::mem::take(&mut self.candidate.steps));
        let mut followed = Ok(Followed::ToTheEnd);
        while let Some(step) = ahead.pop_front() {
            let count = ahead
                .iter()
                .take_while(|next| next.answer().is_some())
                .count();
            let answers = Vec::from_iter(ahead.drain(..count));
            let told = Vec::from_iter(
                answers
                    .iter()
                    .filter_map(Planned::answer)
                    .map(str::to_owned),
            );
            // Repairs from an earlier container stand right before the step that they were made for.
            let done = &self.candidate.steps;
            let from = done
                .iter()
                .rposition(|done| done.written().is_some() || done.made_for.is_some())
                .map_or(0, |last| last + 1);
            // A remedy may have brought the step forward.
            if self.candidate.steps.iter().any(|done| {
                let has_tested = step.role == Role::Test && done.role == Role::Test;
                done.is_same_as(&step) || has_tested || starts_it_again(&step, done)
            }) {
                continue;
            }
            if step.role == Role::Test && self.stored.is_none() {
                self.stored = checks::stored_data(self.episode, &self.project.workspace.root)
                    .await
                    .ok();
            }
            self.episode.take_traffic();
            let (step, ended) = match self.settle(step.clone(), &told).await {
                Ok(Settled::Passed(step)) => (*step, None),
                Ok(Settled::StartAgain(step)) => (*step, Some(Ok(Followed::StartAgain))),
                Ok(Settled::Stuck(stuck))
                    if step.role == Role::Main
                        || self.side_steps == SideSteps::HaveToPass && !stuck.is_an_example() =>
                {
                    (step, Some(Ok(Followed::Stuck(stuck))))
                }
                Ok(Settled::Stuck(stuck)) => {
                    let has_lost_the_shell = stuck.exit_code.is_none();
                    self.leave_out(*stuck, from);
                    if has_lost_the_shell {
                        followed = Ok(Followed::StartAgain);
                        break;
                    }
                    continue;
                }
                Err(trouble) => (step, Some(Err(trouble))),
            };
            self.candidate
                .steps
                .extend([step].into_iter().chain(answers));
            if let Some(ended) = ended {
                followed = ended;
                break;
            }
        }
        self.candidate.steps.extend(ahead);
        if matches!(followed, Ok(Followed::ToTheEnd)) {
            without_unused_settings(&mut self.candidate.steps);
        }
        followed
    }
}

/// Leaves out the variables and changes of folder at the end that were made for a step which was left out.
fn without_unused_settings(steps: &mut Vec<Planned>) {
    while let [earlier @ .., last] = &steps[..] {
        let only_sets = last
            .parsed
            .calls
            .iter()
            .all(|call| matches!(call.tool.as_str(), "export" | "cd"));
        let is_beside =
            |step: &Planned| step.page.path == last.page.path && step.section() == last.section();
        // A variable may be for the check, which starts in a folder of its own.
        let is_used = last.parsed.purpose != Purpose::Enter && earlier.iter().any(is_beside);
        if !only_sets || last.role == Role::Main || is_used {
            return;
        }
        steps.pop();
    }
}

/// Whether `step` shows another way to start the server that `done` has started.
fn starts_it_again(step: &Planned, done: &Planned) -> bool {
    let words = |step: &Planned| {
        let last = step.parsed.calls.last()?;
        let verbs = last
            .operands()
            .map(|word| word.value.clone())
            .filter(|word| regex!(r"^[a-z_-]+$").is_match(word));
        Some((
            last.tool.clone(),
            verbs
                .take(usize::from(last.intent.purpose == Purpose::Blocking) * 3)
                .collect::<Vec<_>>(),
        ))
    };
    done.port.is_some()
        && step.role == Role::Use
        && words(step) == words(done)
        && step.parsed.purpose == done.parsed.purpose
}

/// The end of a step's output.
pub(crate) fn last_lines(output: &str) -> String {
    let lines = Vec::from_iter(output.lines());
    lines[lines.len().saturating_sub(15)..].join("\n")
}
