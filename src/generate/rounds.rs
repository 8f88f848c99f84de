//! The LLM injector: a model proposes faults, and hears why any were rejected.

use super::inject::{Candidate, FaultWriter, Suggestion};
use super::model_injector::{Conversation, ModelInjector};
use super::one_world::WorldGeneration;
use crate::Result;
use crate::benchmark::Refusal;
use crate::fault::{Family, Fault};

/// Whether a model proposed it as a fault, and not as a drift.
fn is_suggested(fault: &Fault) -> bool {
    fault.model.is_some() && fault.family() != Family::Drift
}

impl WorldGeneration<'_> {
    fn refuse(&mut self, proposal: Option<String>, reason: &dyn ToString) {
        let refusal = Refusal {
            proposal,
            reason: reason.to_string(),
        };
        if !self.pooled.refusals.contains(&refusal) {
            self.pooled.refusals.push(refusal);
        }
    }

    /// Proves what the model suggests, and says of each whether it was accepted.
    async fn weigh(&mut self, model: &str, suggestions: &[Suggestion]) -> Result<Vec<String>> {
        let mut outcomes = Vec::new();
        for (suggestion, number) in suggestions.iter().zip(1..) {
            let written = suggestion.write(&FaultWriter::of(self.runs.project()), model);
            let objection = match written.and_then(|fault| self.admit(fault.into())) {
                Ok(candidate) => self
                    .prove(vec![candidate])
                    .await?
                    .pop()
                    .flatten()
                    .map(|reason| reason.to_string()),
                Err(flaw) => {
                    self.fault_counts.flawed += 1;
                    self.refuse(Some(suggestion.summary()), &flaw);
                    Some(flaw.to_string())
                }
            };
            outcomes.push(match objection {
                Some(reason) => format!("Error {number} was rejected: {reason}."),
                None => format!("Error {number} was accepted."),
            });
        }
        Ok(outcomes)
    }

    /// Carries one conversation on until it has given an instance's worth of faults, or has had its rounds.
    async fn converse(
        &mut self,
        injector: &ModelInjector,
        mut conversation: Conversation,
    ) -> Result<()> {
        let parameters = self.work.parameters;
        let enough = self.proven.len() + parameters.errors;
        for round in 1.. {
            let missing = enough - self.proven.len();
            let outcomes = match &conversation.answer {
                Ok(Ok(suggestions)) if suggestions.is_empty() => {
                    self.refuse(None, &"the list of errors was empty");
                    vec!["The list of errors was empty.".to_owned()]
                }
                Ok(Ok(suggestions)) => {
                    self.weigh(
                        &injector.model.settings.name,
                        &suggestions[..missing.min(suggestions.len())],
                    )
                    .await?
                }
                Ok(Err(unusable)) => {
                    self.refuse(None, unusable);
                    vec![format!("That cannot be used: {unusable}.")]
                }
                Err(no_reply) => {
                    self.no_reply = Some(no_reply.clone());
                    break;
                }
            };
            let missing = enough - self.proven.len();
            if missing == 0 || round >= parameters.rounds {
                break;
            }
            self.work.task.stage("asking the model again", 0);
            conversation = injector.go_on(conversation, &outcomes, missing).await?;
        }
        Ok(())
    }

    /// Takes an instance's worth of what this model gave an earlier generation. False if none is left.
    async fn take_from_pool(&mut self) -> Result<bool> {
        let earlier = Vec::from_iter(
            self.pooled
                .faults
                .iter()
                .filter(|fault| is_suggested(fault))
                .cloned(),
        );
        let count = self.work.parameters.errors;
        let admitted = earlier
            .into_iter()
            .filter_map(|fault| self.admit(Candidate::from(fault)).ok());
        let wave = Vec::from_iter(admitted.take(count));
        Ok(!wave.is_empty() && !self.prove(wave).await?.is_empty())
    }

    /// Until the model has given `share` faults, and never after it has given `most`.
    pub async fn ask_model(&mut self, share: usize, most: usize) -> Result<()> {
        let work = self.work;
        let Some(injector) = work.model.filter(|_| !self.is_model_spent) else {
            return Ok(());
        };
        let asked = Some(injector.identity(work.parameters));
        if self.pooled.asked != asked {
            self.pooled.faults.retain(|fault| !is_suggested(fault));
            (self.pooled.asked, self.pooled.refusals) = (asked, Vec::new());
        }
        let given = |this: &Self| {
            this.proven
                .iter()
                .filter(|fault| is_suggested(fault))
                .count()
        };
        while !self.is_model_spent && given(self) < share {
            let before = given(self);
            if self.take_from_pool().await? {
                continue;
            }
            let conversation = match self.opened.take() {
                Some(conversation) => conversation,
                None => {
                    injector
                        .open(
                            self.runs.project(),
                            work.tools().await?,
                            work.parameters,
                            &self.proven,
                        )
                        .await?
                }
            };
            self.converse(injector, conversation).await?;
            self.is_model_spent = given(self) == before || given(self) >= most;
        }
        Ok(())
    }
}
