//! The end of a trial: a new shell, the check's own files, and the check.

use std::collections::BTreeSet;

use tokio::time::Instant;

use super::protocol::{self, in_subshell};
use super::trial::{INHERITED, Progress, Stop};
use super::{Lab, Stage, bluff};
use crate::sandbox::{Container, Exit, Session};
use crate::text::shell::quote;

impl Lab<'_> {
    /// Moves the steps' shell to `steps`, and returns what they left running.
    pub(super) async fn change_to_check_shell<'c>(
        &self,
        container: &'c Container,
        progress: &mut Progress<'c>,
        steps: &mut Option<Session<'c>>,
    ) -> Result<BTreeSet<String>, Stop> {
        let (recipe, workspace) = (&self.project.recipe, &self.project.workspace);
        progress.stage = Stage::Check;
        let mut environment = recipe.env.clone();
        environment.insert("BASH_ENV".to_owned(), String::new());
        let shell = Session::open(container, &environment).await?;
        *steps = Some(std::mem::replace(&mut progress.session, shell));
        let strays = progress.session.strays().await?;
        progress
            .require(&format!("cd {}", quote(&workspace.root)), false)
            .await?;
        let restore = format!(
            "{} || touch /run/breakme/unrestored",
            workspace.restore_script()
        );
        progress
            .session
            .feed_file(&restore, &workspace.check_files)
            .await?;
        let inherit = format!(
            "[[ ! -e /run/breakme/unrestored ]] && {}",
            protocol::take_over(&recipe.check, INHERITED)
        );
        progress.require(&inherit, false).await?;
        progress.lap = Instant::now();
        Ok(strays)
    }

    /// The check, for an environment that an agent has had its hands on.
    pub(super) async fn check_warily(&self, progress: &mut Progress<'_>) -> Result<(), Stop> {
        let check = &self.project.recipe.check;
        self.check(progress).await?;
        let output = progress.session.log.text();
        let signs = self.signs.get().map_or(&[][..], Vec::as_slice);
        let mut bluff = protocol::lacks_signs(check, signs, &output)
            .then(|| "it printed none of its usual lines".to_owned());
        let log = std::mem::take(&mut progress.session.log);
        for challenge in bluff::challenges(&check.run) {
            let ending = progress
                .session
                .run(&in_subshell(&challenge), progress.deadline)
                .await?;
            bluff = bluff
                .or((ending.code() == 0)
                    .then(|| format!("this has to fail, and did not: {challenge}")));
        }
        progress.session.log = log;
        bluff.map_or(Ok(()), |bluff| {
            progress
                .session
                .log
                .push(format!("\nbreakme: the check does not count: {bluff}\n").as_bytes());
            Err(Stop::Failed(0))
        })
    }

    pub(super) async fn check(&self, progress: &mut Progress<'_>) -> Result<(), Stop> {
        let recipe = &self.project.recipe;
        progress
            .require(&in_subshell(&recipe.check.run), false)
            .await?;
        let output = progress.session.log.text();
        if !recipe.check.is_satisfied_by(&output) {
            progress.session.rule_out_trouble(Exit::Returned(0)).await?;
            return Err(Stop::Failed(0));
        }
        Ok(())
    }
}
