//! The LLM injector: a model proposes faults, and hears why any were rejected.

use super::inject::{FaultWriter, Flaw, Suggestion};
use super::model_injector::{Conversation, ModelInjector};
use super::one_recipe::RecipeGeneration;
use crate::Result;

impl RecipeGeneration<'_> {
    /// Proves what the model suggests, and says of each whether it was accepted.
    async fn weigh(
        &mut self,
        writer: &FaultWriter<'_>,
        model: &str,
        suggestions: &[Suggestion],
    ) -> Result<Vec<String>> {
        let mut outcomes = Vec::new();
        for (suggestion, number) in suggestions.iter().zip(1..) {
            let written = suggestion
                .write(writer, model)
                .and_then(|fault| self.admit(fault));
            let objection = match written {
                Ok(fault) => self
                    .prove(vec![fault])
                    .await?
                    .pop()
                    .flatten()
                    .map(|reason| reason.to_string()),
                Err(flaw) => {
                    self.result.fault_counts.flawed += 1;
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
        model_injector: &ModelInjector,
        writer: &FaultWriter<'_>,
        mut conversation: Conversation,
    ) -> Result<usize> {
        let (wanted, before) = (self.parameters.errors, self.proven.len());
        for round in 1.. {
            let missing = wanted - (self.proven.len() - before);
            let outcomes = match &conversation.answer {
                Ok(Ok(suggestions)) if suggestions.is_empty() => {
                    vec!["The list of errors was empty.".to_owned()]
                }
                Ok(Ok(suggestions)) => {
                    self.weigh(
                        writer,
                        &model_injector.model.settings.name,
                        &suggestions[..missing.min(suggestions.len())],
                    )
                    .await?
                }
                Ok(Err(unusable)) => vec![format!("That cannot be used: {unusable}.")],
                Err(no_reply) => {
                    self.result.no_reply = Some(no_reply.clone());
                    break;
                }
            };
            let missing = wanted - (self.proven.len() - before);
            if missing == 0 || round >= self.parameters.rounds {
                break;
            }
            self.task.stage("asking the model again", 0);
            conversation = model_injector
                .go_on(conversation, &outcomes, missing)
                .await?;
        }
        Ok(self.proven.len() - before)
    }
}
