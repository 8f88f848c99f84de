//! What `add` prints.

use super::table;
use crate::generate::discover::{GivenUp, Sketch};

pub(crate) fn sketch(sketch: &Sketch) -> String {
    let steps: String = sketch
        .steps
        .iter()
        .map(|step| format!("  $ {}\n", step.replace('\n', "\n    ")))
        .collect();
    let check = sketch
        .check
        .as_ref()
        .map_or(String::new(), |check| format!("  check: {check}\n"));
    format!(
        "{}: {} ({}) on {}\n{steps}{check}",
        sketch.name, sketch.document, sketch.origin, sketch.image
    )
}

pub(crate) fn outcomes(outcomes: &[(&str, Result<Sketch, GivenUp>)]) -> String {
    let row = |(label, outcome): &(&str, Result<Sketch, GivenUp>)| match outcome {
        Ok(sketch) => vec![
            (*label).to_owned(),
            sketch.origin.to_string(),
            format!(
                "{}: {} steps from {}",
                sketch.name,
                sketch.steps.len(),
                sketch.document
            ),
        ],
        Err(GivenUp { reason, detail }) => vec![
            (*label).to_owned(),
            reason.to_string(),
            detail
                .lines()
                .take(2)
                .map(str::trim)
                .collect::<Vec<_>>()
                .join(": "),
        ],
    };
    table(
        &["source", "outcome", "detail"],
        3,
        outcomes.iter().map(row),
    )
}
