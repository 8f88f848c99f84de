//! One prediction, with what came of running it.

use std::collections::BTreeMap;

use super::AgentOutcome;
use crate::evaluate::answer::{AttemptId, Prediction};
use crate::evaluate::trajectory::Ending;
use crate::execute::Run;

/// What came of a fix or a script.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Judgement {
    /// No script, no fix, or a fault that was not located.
    NotGiven,
    /// More fixes for one fault than are run.
    Hedged,
    /// It cures a removable fault by doing away with the step.
    DropsTheStep,
    /// A Dockerfile that gives no image to work in, and why.
    Unbuildable(String),
    Passed(Run),
    /// Going past a stated limit is failing too.
    Failed(Run),
    Inconclusive(Run),
}

impl From<Run> for Judgement {
    fn from(run: Run) -> Self {
        match (run.passed(), run.judges_an_agent()) {
            (true, _) => Self::Passed(run),
            (false, true) => Self::Failed(run),
            (false, false) => Self::Inconclusive(run),
        }
    }
}

impl Judgement {
    pub fn passed(&self) -> bool {
        matches!(self, Self::Passed(_))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Attempt {
    pub prediction: Prediction,
    pub script: Judgement,
    /// By fault id.
    pub fixes: BTreeMap<String, Judgement>,
    /// The SHA-256 of the recipe by which it was judged.
    pub recipe: Option<String>,
    /// Why it could not be judged, where no run shows that.
    pub unjudged: Option<String>,
    /// Of an agent that breakme ran.
    pub agent_outcome: Option<AgentOutcome>,
}

pub(crate) type Attempts = BTreeMap<AttemptId, Attempt>;

impl Attempt {
    /// A prediction of which nothing was run.
    pub fn unexecuted(prediction: Prediction) -> Self {
        Self {
            prediction,
            script: Judgement::NotGiven,
            fixes: BTreeMap::new(),
            recipe: None,
            unjudged: None,
            agent_outcome: None,
        }
    }

    /// Whether it has a script or a fix, and no verdict yet.
    pub fn is_to_be_run(&self) -> bool {
        let prediction = &self.prediction;
        let has_fix = prediction
            .errors
            .iter()
            .any(|claim| claim.fix_commands().is_some());
        self.recipe.is_none() && self.outage().is_none() && (prediction.sets_up() || has_fix)
    }

    /// Of several fixes for one fault, the first that does not pass decides.
    pub fn add_fix(&mut self, fault: String, judgement: Judgement) {
        if self.fixes.get(&fault).is_none_or(Judgement::passed) {
            self.fixes.insert(fault, judgement);
        }
    }

    /// The same answer, with no verdict.
    pub fn without_verdicts(self) -> Self {
        Self {
            agent_outcome: self.agent_outcome,
            ..Self::unexecuted(self.prediction)
        }
    }

    /// The trouble that kept the agent from answering, if any did.
    pub fn outage(&self) -> Option<&String> {
        match &self.agent_outcome {
            Some(AgentOutcome {
                ending: Ending::Harness(trouble),
                ..
            }) => Some(trouble),
            _ => self.prediction.inconclusive.as_ref(),
        }
    }

    /// What kept the agent from answering, or its answer from a verdict, if anything did.
    pub fn trouble(&self) -> Option<String> {
        if let Some(trouble) = self.outage().or(self.unjudged.as_ref()) {
            return Some(trouble.clone());
        }
        self.fixes
            .values()
            .chain([&self.script])
            .find_map(|judgement| match judgement {
                Judgement::Inconclusive(run) => Some(run.outcome.to_string()),
                _ => None,
            })
    }
}
