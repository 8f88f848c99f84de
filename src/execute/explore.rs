//! Runs steps that have no check yet, and lets the caller try commands where the check would run.

use std::time::Duration;

use tokio::time::Instant;

use super::retry::{Patience, retry};
use super::{Lab, Run};
use crate::fault::Step;
use crate::sandbox::{Session, Trouble};
use crate::text::shell::quote;

/// How long an interrupted command gets to print its summary.
const GRACE_SECONDS: u32 = 10;

/// The check's shell.
pub(crate) struct Prober<'a, 'c> {
    session: &'a mut Session<'c>,
}

impl Prober<'_, '_> {
    /// The exit code and output of `command`; 124 if it had to be stopped after `seconds`.
    pub async fn probe(&mut self, command: &str, seconds: u32) -> Result<(i32, String), Trouble> {
        let limited = format!(
            "timeout --signal=INT --kill-after={GRACE_SECONDS} {seconds} bash -c {}",
            quote(command)
        );
        let ending = self
            .session
            .run(
                &limited,
                Instant::now() + Duration::from_secs((seconds + 3 * GRACE_SECONDS).into()),
            )
            .await?;
        Ok((
            if ending.code() == 137 {
                124
            } else {
                ending.code()
            },
            self.session.log.text(),
        ))
    }
}

impl Lab<'_> {
    /// Returns the run and, if the steps passed, what `examine` found. Nothing is cached.
    pub async fn explore<T>(
        &self,
        steps: &[Step],
        examine: impl AsyncFn(&mut Prober<'_, '_>) -> Result<T, Trouble>,
    ) -> (Run, Option<T>) {
        let steps = self.instructions(steps);
        let _slot = self.sandbox.container_slot().await;
        retry(Patience::Trial, async || {
            let mut found = None;
            let (run, _) = self
                .try_with(
                    &self.fresh(&steps),
                    async |_| Ok(()),
                    async |progress| {
                        found = Some(
                            examine(&mut Prober {
                                session: &mut progress.session,
                            })
                            .await?,
                        );
                        Ok(())
                    },
                )
                .await;
            (run, found)
        })
        .await
    }
}
