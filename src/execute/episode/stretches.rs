//! An answer's commands a stretch at a time, with snapshots between the stretches.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tempfile::NamedTempFile;
use tokio::time::Instant;

use super::{Episode, Stop};
use crate::execute::answer::Answer;
use crate::execute::{Work, protocol};
use crate::sandbox::{Shell, Trouble, saved_shell};
use crate::storage::store;

/// How much of the limits the commands in a snapshot have used.
const USAGE: &str = "/run/breakme/usage.kept";
/// Prints what has changed in the places that a snapshot leaves out.
const CHANGED_ELSEWHERE: &str = "find /dev/shm/* /etc/hosts /etc/hostname /etc/resolv.conf \
    -cnewer /run/breakme/started 2>/dev/null; true";

/// What came of running commands up to a cut, if they did not fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::execute) enum Cut {
    Clean,
    /// The later commands might not do in a new shell what they would have done in this one.
    Unsafe,
}

fn script_state() -> String {
    saved_shell("script")
}

fn script_of(answer: &Answer<'_>, text: &str, commands: Range<usize>) -> String {
    let range = answer.text_of(commands);
    protocol::after_cut(&text[..range.start], &text[range], &script_state())
}

impl Episode {
    /// Runs these of the answer's commands, so that [`Self::run_rest`] can follow.
    pub(in crate::execute) async fn run_stretch(
        &mut self,
        answer: &Answer<'_>,
        commands: Range<usize>,
    ) -> Result<Cut, Stop> {
        let text = match answer.work {
            Work::Steps(steps) => {
                for index in commands {
                    self.run_step(index, &steps[index]).await?;
                }
                return Ok(Cut::Clean);
            }
            Work::Script(text, _) | Work::Build(text, _) => text,
        };
        let state = script_state();
        let script = protocol::up_to_cut(&script_of(answer, text, commands), &state);
        let first = protocol::cut_preamble(&state);
        self.write_script(&script, &first).await?;
        // Bash has the last word on where a command ends.
        if !self.succeeds("bash -n .set-up.sh").await? {
            return Ok(Cut::Unsafe);
        }
        self.shell.expect(&format!("rm -f {state}.now")).await?;
        self.start_script(self.setup.recipe.user).await?;
        let is_saved = format!("[[ -e {state}.now && -s {state} ]] && bash -n {state}");
        Ok(match self.succeeds(&is_saved).await? {
            true => Cut::Clean,
            false => Cut::Unsafe,
        })
    }

    /// Runs all but the first `done` of the answer's commands, and hands over to the check.
    pub(in crate::execute) async fn run_rest(
        &mut self,
        answer: &Answer<'_>,
        done: usize,
    ) -> Result<(), Stop> {
        match answer.work {
            Work::Steps(_) => {
                self.run_stretch(answer, done..answer.len()).await?;
                self.hand_over().await
            }
            Work::Script(text, _) | Work::Build(text, _) => {
                let rest = script_of(answer, text, done..answer.len());
                self.run_work(Work::Script(&rest, &[])).await
            }
        }
    }

    /// Gives a workspace that was laid out without the steps its faulty `document`.
    pub(in crate::execute) async fn amend(&mut self, document: &str) -> Result<(), Trouble> {
        let (setup, started) = (Arc::clone(&self.setup), Instant::now());
        let mut own = self.shell.open_own().await?;
        for (script, text) in setup.workspace.amending_scripts(document) {
            own.feed_text(&script, text).await?;
        }
        self.discount_since(started);
        Ok(())
    }

    /// How long the work has taken of its time limit.
    pub(in crate::execute) fn time_used(&self) -> Duration {
        self.setup
            .deadline()
            .saturating_duration_since(self.deadline)
    }

    /// Whether nothing runs in the background. A pause would give it time, and a snapshot lose it.
    pub(in crate::execute) async fn is_idle(&mut self) -> Result<bool, Trouble> {
        Ok(self.shell.open_own().await?.strays().await?.is_empty())
    }

    /// Takes a snapshot, unless that would leave something out or be over `most_bytes`.
    pub(in crate::execute) async fn save(
        &mut self,
        file: &mut NamedTempFile,
        most_bytes: u64,
    ) -> Result<bool, Trouble> {
        let (usage, started) = ((self.time_used(), self.shell.usage()), Instant::now());
        let mut own = self.shell.open_own().await?;
        own.feed_text(&format!("cat >{USAGE}"), &store::to_json(&usage))
            .await?;
        own.expect(CHANGED_ELSEWHERE).await?;
        let is_saved = own.log.text().is_empty() && self.shell.save(file, most_bytes).await?;
        self.discount_since(started);
        Ok(is_saved)
    }

    /// Goes on from the snapshot of the answer's first `done` commands, with what they left of the limits.
    pub(in crate::execute) async fn resume(
        &mut self,
        answer: &Answer<'_>,
        done: usize,
        file: &Path,
    ) -> Result<(), Stop> {
        self.shell.restore_files(file).await?;
        self.shell.expect(&format!("cat {USAGE}")).await?;
        let (time, usage): (Duration, _) = serde_json::from_str(&self.shell.log.text())
            .map_err(|cause| Trouble::Engine(format!("a snapshot is not whole: {cause}")))?;
        self.become_user().await?;
        self.shell.restore_shell().await?;
        self.shell.take_over_usage(usage);
        self.deadline = self.setup.deadline() - time;
        if let Work::Steps(steps) = answer.work {
            steps[..done]
                .iter()
                .for_each(|step| self.tell_gate_of(step));
        }
        self.run.resumed_after.push(done);
        self.end_lap();
        Ok(())
    }
}
