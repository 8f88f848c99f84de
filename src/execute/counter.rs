//! Counts runs and the time that their distinct commands take, and can list every run.

use std::collections::HashSet;
use std::io::Write;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::Serialize;

use super::{Instruction, Outcome, Run};
use crate::storage::output::Single;
use crate::storage::store;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct Totals {
    /// Runs that needed a container.
    pub executed: usize,
    /// Runs that were known already.
    pub reused: usize,
    /// Each command counts once after the same earlier commands, and again for a deliberate repeat.
    pub command_seconds: f64,
}

#[derive(Default)]
struct State {
    totals: Totals,
    timed: HashSet<String>,
    trace: Option<fs_err::File>,
}

#[derive(Default)]
pub(crate) struct RunCounter {
    state: Mutex<State>,
}

#[derive(Serialize)]
struct Traced<'a> {
    repo: &'a str,
    steps: Vec<&'a str>,
    #[serde(flatten)]
    outcome: &'a Outcome,
    executed: bool,
    milliseconds: &'a [u64],
}

impl RunCounter {
    /// Also writes one JSON line per run to `trace`.
    pub fn new(trace: Option<&Path>) -> Result<Self> {
        trace.map_or(Ok(()), |path| Single::Trace.require_free(path))?;
        let trace = trace
            .map(fs_err::File::create)
            .transpose()
            .map_err(Error::input)?;
        Ok(Self {
            state: Mutex::new(State {
                trace,
                ..State::default()
            }),
        })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn totals(&self) -> Totals {
        self.state().totals
    }

    /// `keys` name the commands of `run` that were executed, in order.
    pub(super) fn time(&self, keys: impl Iterator<Item = String>, run: &Run) {
        let mut state = self.state();
        for (key, milliseconds) in keys.zip(run.milliseconds.iter().skip(1)) {
            if state.timed.insert(key) {
                state.totals.command_seconds += *milliseconds as f64 / 1000.0;
            }
        }
    }

    pub(super) fn count(
        &self,
        repo: &str,
        steps: &[Instruction],
        run: &Run,
        executed: bool,
    ) -> Result<()> {
        let mut state = self.state();
        state.totals.executed += usize::from(executed);
        state.totals.reused += usize::from(!executed);
        if let Some(trace) = &mut state.trace {
            let steps = steps.iter().map(|step| step.command.as_str()).collect();
            writeln!(
                trace,
                "{}",
                store::to_json(&Traced {
                    repo,
                    steps,
                    outcome: &run.outcome,
                    executed,
                    milliseconds: &run.milliseconds
                })
            )?;
        }
        Ok(())
    }
}
