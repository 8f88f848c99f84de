//! What it takes to judge each fix of a prediction, wherever it is then run. No I/O.

use super::keep::keeps_the_step;
use super::matching::{Hit, match_claims};
use crate::Result;
use crate::benchmark::Instance;
use crate::evaluate::answer::Prediction;
use crate::fault::{Procedure, Step, Variant};

/// One fix, applied with the instance's other faults undone.
pub(crate) enum Repair {
    NotGiven,
    DropsTheStep,
    /// It gives the recipe's own steps, which cannot have been copied out of the document.
    Restores,
    /// These have to pass beside `document`.
    Steps {
        document: String,
        steps: Vec<Step>,
    },
}

impl Repair {
    /// By the id of each fault that `prediction` locates.
    pub fn all(
        procedure: &Procedure,
        instance: &Instance,
        prediction: &Prediction,
    ) -> Result<Vec<(String, Self)>> {
        let hits = match_claims(instance, &prediction.errors).hits;
        hits.iter()
            .map(|hit| {
                let repair = Self::new(procedure, instance, hit)?;
                Ok((hit.fault.fault.id.clone(), repair))
            })
            .collect()
    }

    fn new(procedure: &Procedure, instance: &Instance, hit: &Hit<'_>) -> Result<Self> {
        let Some(fix) = hit.claim.fix_commands() else {
            return Ok(Self::NotGiven);
        };
        let fault = &hit.fault.fault;
        let alone = Variant::with(procedure, &[fault]).ok_or_else(|| instance.misfit())?;
        let dropped = hit
            .claim
            .drop_line
            .and_then(|line| instance.step_at(line))
            .map(|step| step.place);
        let steps = alone.fixed(hit.place, fix, dropped);
        // Only the label's own command was tried for whether deleting it cures the fault.
        let may_be_removable = fault.removable || fault.places.first() != Some(&hit.place);
        if may_be_removable && !keeps_the_step(fault, &Variant::original(procedure).steps, &steps) {
            return Ok(Self::DropsTheStep);
        }
        Ok(match procedure.has_steps(steps.iter().map(Step::text)) {
            true => Self::Restores,
            false => Self::Steps {
                document: alone.text,
                steps,
            },
        })
    }
}
