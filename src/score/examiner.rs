//! Runs what agents answered on one project.

use std::collections::BTreeSet;

use super::{Attempt, Judgement, Repair};
use crate::answer::{Prediction, dockerfile_script};
use crate::dataset::{Dataset, Instance};
use crate::fault::Variant;
use crate::proof::{Conditions, Lab, Round};
use crate::recipe::Project;
use crate::sandbox::Engine;
use crate::{Error, Result};

pub(crate) struct Examiner<'a> {
    pub lab: Lab<'a>,
    /// The dataset's invented names, but for any that this project really depends on.
    pub invented: BTreeSet<String>,
}

/// Runs a prediction's Dockerfile, and after it its script.
pub(super) async fn set_up(
    lab: &Lab<'_>,
    document: &str,
    prediction: &Prediction,
    invented: &BTreeSet<String>,
) -> Result<Judgement> {
    let script = prediction.script.as_deref();
    let script = match (&prediction.dockerfile, script) {
        (None, None) => return Ok(Judgement::NotGiven),
        (None, Some(script)) => script.to_owned(),
        (Some(dockerfile), _) => {
            dockerfile_script(dockerfile, script.unwrap_or(""), &lab.project.workspace)
                .map_err(Error::Input)?
        }
    };
    Ok(lab
        .attempt_script(document, &script, invented)
        .await?
        .into())
}

impl<'a> Examiner<'a> {
    pub async fn new(
        dataset: &Dataset,
        project: &'a Project,
        engine: &'a Engine,
        conditions: &'a Conditions,
    ) -> Result<Self> {
        let proofs = dataset.proofs(&project.name)?;
        let lab = dataset.lab(project, &proofs, engine, conditions).await?;
        // On another image, or with the hosts undisclosed, the recipe shows again which it uses.
        let recipe = match lab.image == proofs.image {
            true => proofs.recipe,
            false => lab
                .prove_recipe()
                .await?
                .map_err(|flaw| flaw.into_error(project).at(&project.name))?,
        };
        lab.hold_agents_to(&recipe);
        Ok(Self {
            lab,
            invented: &dataset.invented_names() - &recipe.fresh.traffic.packages,
        })
    }

    pub async fn attempt(&self, instance: &Instance, prediction: &Prediction) -> Result<Attempt> {
        let mut attempt = Attempt::unexecuted(prediction.clone());
        attempt.script = set_up(
            &self.lab,
            &self.lab.variant(&instance.bare_faults())?.text,
            prediction,
            &self.invented,
        )
        .await?;
        let procedure = &self.lab.project.procedure;
        for (fault, repair) in Repair::all(procedure, instance, prediction)? {
            attempt.fixes.insert(fault, self.fix(repair).await?);
        }
        Ok(attempt)
    }

    async fn fix(&self, repair: Repair) -> Result<Judgement> {
        let lab = &self.lab;
        Ok(match repair {
            Repair::NotGiven => Judgement::NotGiven,
            Repair::DropsTheStep => Judgement::DropsTheStep,
            Repair::Restores => {
                let original = Variant::original(&lab.project.procedure);
                lab.run(&original.steps, Round::First).await?.into()
            }
            Repair::Steps { document, steps } => lab
                .attempt_steps(&document, &steps, &self.invented)
                .await?
                .into(),
        })
    }
}
