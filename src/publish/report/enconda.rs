//! The summary of EnConda-Bench's evaluator, with its floor.

use serde_json::{Value, json};

use super::Grid;
use super::score_data::with_method;
use super::scores::fraction;
use crate::evaluate::answer::Problems;
use crate::evaluate::score::JudgeReplies;
use crate::evaluate::score::enconda::{Evaluation, TypeMetrics};

/// One table, so that it is one CSV file too.
pub(crate) fn enconda_table(evaluation: &Evaluation<'_>) -> Grid {
    let row = |name: String, values: [Option<f64>; 5]| {
        [name]
            .into_iter()
            .chain(values.map(fraction))
            .collect::<Vec<String>>()
    };
    let typed = |name: &str, metrics: &TypeMetrics, [description, fix]: [Option<f64>; 2]| {
        row(
            name.to_owned(),
            [
                Some(metrics.precision),
                Some(metrics.recall),
                Some(metrics.f1),
                description,
                fix,
            ],
        )
    };
    let (types, floor) = &evaluation.constant;
    let accuracies = [
        evaluation.overall_description_accuracy,
        evaluation.overall_golden_answer_accuracy,
    ];
    let mut rows = vec![typed(
        "all",
        &evaluation.overall_error_type_metrics,
        accuracies,
    )];
    rows.extend(
        evaluation
            .error_type_breakdown
            .iter()
            .map(|(code, metrics)| typed(code, metrics, [None, None])),
    );
    let codes = Vec::from_iter(types.iter().map(|error_type| error_type.code())).join(" ");
    rows.push(row(
        format!("constant ({codes})"),
        [None, None, Some(*floor), Some(0.0), Some(0.0)],
    ));
    Grid {
        title: format!(
            "EnConda-Bench's metrics on {} files",
            evaluation.total_files
        ),
        header: [
            "type",
            "precision",
            "recall",
            "F1",
            "description accuracy",
            "fix accuracy",
        ]
        .map(str::to_owned)
        .into(),
        rows,
    }
}

/// Ours is under one more key.
pub(crate) fn enconda_json(
    evaluation: &Evaluation<'_>,
    problems: &Problems,
    verdicts: &JudgeReplies<'_>,
) -> Value {
    let (types, f1) = &evaluation.constant;
    let mut summary = evaluation.summary();
    summary["breakme"] = with_method(
        json!({"constant": {"types": types, "f1_score": f1}}),
        problems,
        verdicts,
    );
    summary
}
