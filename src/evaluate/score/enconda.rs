//! The numbers of EnConda-Bench's evaluator, by its rules and under its names. No I/O.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::{Value, json};

use super::floors::best_constant;
use super::judge::Similarity;
use super::{Answers, Attempt, JudgeReplies, Question, Topic};
use crate::benchmark::Instance;
use crate::evaluate::answer::Claim;
use crate::fault::Fault;

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct TypeMetrics {
    pub precision: f64,
    pub recall: f64,
    pub f1: f64,
    true_positives: usize,
    false_positives: usize,
    false_negatives: usize,
}

impl TypeMetrics {
    fn add(&mut self, true_positives: usize, false_positives: usize, false_negatives: usize) {
        self.true_positives += true_positives;
        self.false_positives += false_positives;
        self.false_negatives += false_negatives;
        let share = |right: usize, wrong: usize| right as f64 / (right + wrong).max(1) as f64;
        self.precision = share(self.true_positives, self.false_positives);
        self.recall = share(self.true_positives, self.false_negatives);
        self.f1 = share(
            2 * self.true_positives,
            self.false_positives + self.false_negatives,
        );
    }

    fn summary(&self) -> Value {
        json!({"precision": self.precision, "recall": self.recall, "f1_score": self.f1})
    }
}

#[derive(Serialize)]
struct PredictedError<'a> {
    error_type: &'a str,
    error_description: &'a str,
    fix_answer: &'a str,
}

#[derive(Serialize)]
struct GoldenError<'a> {
    error_type: &'a str,
    error_description: &'a str,
    golden_answer: &'a str,
}

#[derive(Serialize)]
struct ErrorEvaluation<'a> {
    predicted_error: PredictedError<'a>,
    matched_golden_error: Option<GoldenError<'a>>,
    error_type_correct: bool,
    description_similar: Option<Similarity>,
    golden_answer_similar: Option<Similarity>,
}

#[derive(Serialize)]
struct FileEvaluation<'a> {
    readme_name: &'a str,
    repo_name: &'a str,
    golden_errors_count: usize,
    predicted_errors_count: usize,
    error_evaluations: Vec<ErrorEvaluation<'a>>,
    error_type_metrics: TypeMetrics,
    /// `None` if the judge failed on a match.
    description_accuracy: Option<f64>,
    golden_answer_accuracy: Option<f64>,
}

/// `detailed_evaluation_results.json`.
#[derive(Serialize)]
pub(crate) struct Evaluation<'a> {
    pub total_files: usize,
    pub overall_error_type_metrics: TypeMetrics,
    pub overall_description_accuracy: Option<f64>,
    pub overall_golden_answer_accuracy: Option<f64>,
    per_file_results: Vec<FileEvaluation<'a>>,
    pub error_type_breakdown: BTreeMap<&'a str, TypeMetrics>,
    /// The types of the best constant answer, and its F1.
    #[serde(skip)]
    pub constant: (Vec<crate::ErrorType>, f64),
}

/// `None` if any value is unknown, and 0 if there is none.
fn mean(values: impl Iterator<Item = Option<f64>>) -> Option<f64> {
    let values: Vec<f64> = values.collect::<Option<_>>()?;
    Some(values.iter().fold(0.0, |sum, value| sum + value) / values.len().max(1) as f64)
}

fn code(claim: &Claim) -> &str {
    claim.code.as_deref().unwrap_or("")
}

/// Takes the best of the `unmatched` faults for the claim; the first wins a tie. Another type
/// cannot reach the threshold of 0.5, so no judge is asked about it.
fn evaluate<'a>(
    claim: &'a Claim,
    unmatched: &mut Vec<&'a Fault>,
    verdicts: &JudgeReplies<'a>,
) -> ErrorEvaluation<'a> {
    let verdict =
        |topic: Topic, fault: &'a Fault| verdicts.on(Question::about(topic, claim, fault));
    let weight = |topic: Topic, fault: &'a Fault| {
        verdict(topic, fault)
            .filter(|said| said.is_similar)
            .map_or(0.0, |said| said.confidence)
    };
    let same_type = unmatched
        .iter()
        .enumerate()
        .filter(|(_, fault)| claim.error_type() == Some(fault.error_type));
    let scored = same_type.map(|(at, fault)| {
        (
            at,
            0.6 + 0.3 * weight(Topic::Description, fault) + 0.1 * weight(Topic::Fix, fault),
        )
    });
    let best = scored
        .rev()
        .max_by(|(_, left), (_, right)| left.total_cmp(right));
    let matched = best.map(|(at, _)| unmatched.remove(at));
    ErrorEvaluation {
        predicted_error: PredictedError {
            error_type: code(claim),
            error_description: claim.description.as_deref().unwrap_or(""),
            fix_answer: claim.fix.as_deref().unwrap_or(""),
        },
        matched_golden_error: matched.map(|fault| GoldenError {
            error_type: fault.error_type.code(),
            error_description: &fault.description,
            golden_answer: &fault.fix,
        }),
        error_type_correct: matched.is_some(),
        description_similar: matched.and_then(|fault| verdict(Topic::Description, fault)),
        golden_answer_similar: matched.and_then(|fault| verdict(Topic::Fix, fault)),
    }
}

impl<'a> Evaluation<'a> {
    fn add(
        &mut self,
        instance: &'a Instance,
        attempt: Option<&'a Attempt>,
        verdicts: &JudgeReplies<'a>,
    ) {
        let claims = attempt.map_or(&[][..], |attempt| &attempt.prediction.errors);
        let mut unmatched = instance.bare_faults();
        let gold = BTreeSet::from_iter(unmatched.iter().map(|fault| fault.error_type.code()));
        let predicted = BTreeSet::from_iter(claims.iter().map(code));
        let right = gold.intersection(&predicted).count();
        let mut error_type_metrics = TypeMetrics::default();
        for metrics in [
            &mut error_type_metrics,
            &mut self.overall_error_type_metrics,
        ] {
            metrics.add(right, predicted.len() - right, gold.len() - right);
        }
        let evaluations: Vec<ErrorEvaluation<'a>> = claims
            .iter()
            .map(|claim| evaluate(claim, &mut unmatched, verdicts))
            .collect();
        for evaluation in &evaluations {
            let is_right = usize::from(evaluation.error_type_correct);
            self.error_type_breakdown
                .entry(evaluation.predicted_error.error_type)
                .or_default()
                .add(is_right, 1 - is_right, 0);
        }
        unmatched.iter().for_each(|fault| {
            self.error_type_breakdown
                .entry(fault.error_type.code())
                .or_default()
                .add(0, 0, 1)
        });
        let accuracy = |verdict: for<'e> fn(&'e ErrorEvaluation<'a>) -> Option<&'e Similarity>| {
            let matched = evaluations
                .iter()
                .filter(|evaluation| evaluation.error_type_correct);
            mean(matched.map(|evaluation| Some(f64::from(verdict(evaluation)?.is_similar))))
        };
        self.per_file_results.push(FileEvaluation {
            readme_name: instance.name(),
            repo_name: &instance.repo,
            golden_errors_count: instance.faults.len(),
            predicted_errors_count: claims.len(),
            error_type_metrics,
            description_accuracy: accuracy(|evaluation| evaluation.description_similar.as_ref()),
            golden_answer_accuracy: accuracy(|evaluation| {
                evaluation.golden_answer_similar.as_ref()
            }),
            error_evaluations: evaluations,
        });
    }

    pub fn new(
        instances: &[&'a Instance],
        answers: &'a Answers,
        verdicts: &JudgeReplies<'a>,
    ) -> Self {
        let mut all = Self {
            total_files: instances.len() * answers.repeats.len(),
            overall_error_type_metrics: TypeMetrics::default(),
            overall_description_accuracy: None,
            overall_golden_answer_accuracy: None,
            per_file_results: Vec::new(),
            error_type_breakdown: BTreeMap::new(),
            constant: best_constant(instances, 1),
        };
        answers
            .owed(instances)
            .for_each(|(instance, attempt)| all.add(instance, attempt, verdicts));
        all.per_file_results.sort_by_key(|file| file.readme_name);
        all.overall_description_accuracy = mean(
            all.per_file_results
                .iter()
                .map(|file| file.description_accuracy),
        );
        all.overall_golden_answer_accuracy = mean(
            all.per_file_results
                .iter()
                .map(|file| file.golden_answer_accuracy),
        );
        all
    }

    /// `evaluation_summary.json`.
    pub fn summary(&self) -> Value {
        json!({
            "total_files": self.total_files,
            "overall_metrics": {
                "error_type": self.overall_error_type_metrics.summary(),
                "description_accuracy": self.overall_description_accuracy,
                "fix_solution_accuracy": self.overall_golden_answer_accuracy,
            },
            "error_type_breakdown": BTreeMap::from_iter(self.error_type_breakdown.iter().map(|(code, metrics)| (code, metrics.summary()))),
        })
    }
}
