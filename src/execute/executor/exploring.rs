//! Episodes for trying steps that have no check yet. Nothing of them is cached.

use std::collections::BTreeSet;

use super::{AgentContainer, Executor};
use crate::execute::episode::Stop;
use crate::execute::{Episode, Run};
use crate::sandbox::{Traffic, Trouble};

impl Executor {
    /// A fresh workspace with the original documents, or the run that shows why there is none.
    pub async fn open_for_trial(&self) -> Result<Episode, Box<Run>> {
        let (document, invented) = (self.project.procedure.document().text(), BTreeSet::new());
        let container = AgentContainer::new(document, &invented);
        self.open_for_agent(container).await
    }
}

impl Episode {
    /// What went through the gate since this was last asked.
    pub fn take_traffic(&self) -> Traffic {
        self.shell.container.gate.take_traffic()
    }

    /// Changes to the shell in which a check would run. False if the steps have made that impossible.
    pub async fn begin_check(&mut self) -> Result<bool, Trouble> {
        self.restart_clock();
        let begun = async {
            self.hand_over().await?;
            self.open_check_shell().await
        };
        match begun.await {
            Ok(()) => Ok(true),
            Err(Stop::Failed(_)) => Ok(false),
            Err(Stop::Trouble(trouble)) => Err(trouble),
        }
    }
}
