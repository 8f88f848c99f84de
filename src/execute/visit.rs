//! A container in which an agent works for itself, before its answer is judged in another.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::lab::Reach;
use super::trial::{Stop, Work};
use super::{Lab, Run};
use crate::sandbox::{Exit, Hosts, Limit, Limits, ModelRoute, Session, Trouble};
use crate::text::shell::quote;

/// What an agent's container has.
pub(crate) struct Visit<'a> {
    pub document: &'a str,
    pub invented: &'a BTreeSet<String>,
    /// The lab's image with the agent installed in it.
    pub image: Option<&'a str>,
    pub model: Option<Arc<dyn ModelRoute>>,
}

/// The agent's shell.
pub(crate) struct Seat<'a, 'c> {
    pub session: &'a mut Session<'c>,
    environment: &'a BTreeMap<String, String>,
    start: &'a str,
}

impl Seat<'_, '_> {
    /// The exit code, unless time ran out, and the output. A shell that is stuck or gone is replaced.
    pub async fn run(
        &mut self,
        command: &str,
        patience: Duration,
    ) -> Result<(Option<i32>, String), Trouble> {
        let (code, what) = match self.session.run(command, Instant::now() + patience).await {
            Ok(Exit::Returned(code)) => return Ok((Some(code), self.session.log.text())),
            Ok(Exit::ShellExited(code)) => (Some(code), "the shell has exited".to_owned()),
            Err(Trouble::Limit(Limit::Time)) => (
                None,
                format!(
                    "the command was still running after {} seconds",
                    patience.as_secs()
                ),
            ),
            Err(trouble) => return Err(trouble),
        };
        let output = format!(
            "{}\n[{what}; the next command runs in a new shell, in {}]",
            self.session.log.text(),
            self.start
        );
        *self.session = Session::open(self.session.container, self.environment).await?;
        self.session
            .run(
                &format!("cd {}", quote(self.start)),
                Instant::now() + Duration::from_secs(60),
            )
            .await?;
        Ok((code, output))
    }
}

impl Lab<'_> {
    /// Lets `work` have a fresh container, and then runs the check in what it left.
    pub async fn host(
        &self,
        visit: Visit<'_>,
        work: impl AsyncFnOnce(&mut Seat<'_, '_>) -> Result<(), Trouble>,
    ) -> Run {
        let mut trial = self.agent_trial(visit.document, Work::Live, visit.invented);
        (trial.image, trial.policy.model) = (visit.image, visit.model);
        let _slot = self.sandbox.container_slot().await;
        let (environment, start) = (
            &self.project.recipe.env,
            self.project.workspace.start.as_str(),
        );
        let live = async |progress: &mut super::trial::Progress<'_>| {
            work(&mut Seat {
                session: &mut progress.session,
                environment,
                start,
            })
            .await
            .map_err(Stop::from)
        };
        self.try_with(&trial, live, async |progress| {
            self.check_warily(progress).await
        })
        .await
        .0
    }

    pub fn limits(&self) -> Limits {
        self.limits
    }

    /// The hosts that an agent's container can download from.
    pub fn reachable_hosts(&self) -> BTreeSet<String> {
        match self.policy(Reach::ImageHosts).hosts {
            Hosts::Listed { allowed, .. } => allowed,
            Hosts::None | Hosts::Any => BTreeSet::new(),
        }
    }
}
