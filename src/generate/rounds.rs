//! The LLM injector: a model proposes faults, and hears why any were rejected.

use super::advisor::{Advisor, Talk};
use super::harvest::Harvest;
use super::inject::{Flaw, Suggestion, Workbench};
use crate::Result;

impl Harvest<'_> {
    /// Proves what the model suggests, and says of each whether it was accepted.
    async fn weigh(
        &mut self,
        bench: &Workbench<'_>,
        model: &str,
        suggestions: &[Suggestion],
    ) -> Result<Vec<String>> {
        let mut outcomes = Vec::new();
        for (suggestion, number) in suggestions.iter().zip(1..) {
            let written = suggestion
                .write(bench, model)
                .and_then(|fault| self.admit(fault));
            let objection = match written {
                Ok(fault) => self
                    .prove(vec![fault])
                    .await?
                    .pop()
                    .flatten()
                    .map(|reason| reason.to_string()),
                Err(flaw) => {
                    self.crop.tally.flawed += 1;
                    Some(Flaw::to_string(&flaw))
                }
            };
            outcomes.push(match objection {
                Some(reason) => format!("Error {number} was rejected: {reason}."),
                None => format!("Error {number} was accepted."),
            });
        }
        Ok(outcomes)
    }

    /// Carries one conversation on until it has given an instance's worth of faults, or has had
    /// its rounds. Returns how many it gave.
    pub(super) async fn converse(
        &mut self,
        advisor: &Advisor,
        bench: &Workbench<'_>,
        mut talk: Talk,
    ) -> Result<usize> {
        let (wanted, before) = (self.parameters.errors, self.proven.len());
        for round in 1.. {
            let missing = wanted - (self.proven.len() - before);
            let outcomes = match &talk.answer {
                Ok(Ok(suggestions)) if suggestions.is_empty() => {
                    vec!["The list of errors was empty.".to_owned()]
                }
                Ok(Ok(suggestions)) => {
                    self.weigh(
                        bench,
                        &advisor.model.settings.name,
                        &suggestions[..missing.min(suggestions.len())],
                    )
                    .await?
                }
                Ok(Err(unusable)) => vec![format!("That cannot be used: {unusable}.")],
                Err(silence) => {
                    self.crop.silence = Some(silence.clone());
                    break;
                }
            };
            let missing = wanted - (self.proven.len() - before);
            if missing == 0 || round >= self.parameters.rounds {
                break;
            }
            self.task.stage("asking the model again", 0);
            talk = advisor.go_on(talk, &outcomes, missing).await?;
        }
        Ok(self.proven.len() - before)
    }
}
