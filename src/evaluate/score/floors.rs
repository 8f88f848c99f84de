//! What can be scored without finding anything. No I/O.

use std::collections::BTreeMap;

use strum::{IntoStaticStr, VariantArray};

use super::grade::Grade;
use super::{Attempt, Execution, JudgeReplies};
use crate::benchmark::Instance;
use crate::evaluate::answer::{Claim, Lines, Prediction};
use crate::fault::ErrorType;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Floor {
    /// The same types for every instance, chosen with hindsight.
    Constant,
    FlagAll,
    ReadmeBlind,
}

/// For each type and n, how many instances have an nth fault of it; the likeliest first.
fn frequencies(instances: &[&Instance], most_of_a_type: usize) -> Vec<(ErrorType, usize)> {
    let mut counts: BTreeMap<(usize, ErrorType), usize> = BTreeMap::new();
    for instance in instances {
        for error_type in ErrorType::ALL {
            let own = instance
                .faults
                .iter()
                .filter(|located| located.fault.error_type == error_type)
                .count();
            (0..own.min(most_of_a_type))
                .for_each(|nth| *counts.entry((nth, error_type)).or_default() += 1);
        }
    }
    let mut sorted: Vec<(ErrorType, usize)> = counts
        .into_iter()
        .map(|((_, error_type), count)| (error_type, count))
        .collect();
    sorted.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    sorted
}

/// The types whose F1 is highest when they are reported for every instance, and that F1.
pub(super) fn best_constant(
    instances: &[&Instance],
    most_of_a_type: usize,
) -> (Vec<ErrorType>, f64) {
    let sorted = frequencies(instances, most_of_a_type);
    let right = |length: usize| {
        sorted[..length]
            .iter()
            .map(|(_, count)| count)
            .sum::<usize>() as f64
    };
    let f1 = |length: usize| {
        2.0 * right(length) / ((length * instances.len()) as f64 + right(sorted.len()))
    };
    let best = (1..=sorted.len())
        .rev()
        .max_by(|left, right| f1(*left).total_cmp(&f1(*right)));
    best.map_or((Vec::new(), 0.0), |length| {
        (
            sorted[..length]
                .iter()
                .map(|(error_type, _)| *error_type)
                .collect(),
            f1(length),
        )
    })
}

fn claim(error_type: Option<&ErrorType>, line: Option<usize>) -> Claim {
    Claim {
        code: error_type.map(ErrorType::to_string),
        line: line.map(Lines::One),
        ..Claim::default()
    }
}

/// Blames every step of an instance, with the commonest type of `instances`.
pub(crate) fn flag_all(instances: &[&Instance]) -> impl Fn(&Instance) -> Vec<Claim> + use<> {
    let commonest = frequencies(instances, 1)
        .first()
        .map(|(error_type, _)| *error_type);
    move |instance| {
        instance
            .steps
            .iter()
            .map(|step| Claim {
                file: step.passage.file.clone(),
                ..claim(commonest.as_ref(), Some(step.passage.line))
            })
            .collect()
    }
}

impl Floor {
    pub const ALL: [Self; Self::VARIANTS.len()] = *Self::VARIANTS.as_array().unwrap();

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Hands over its grade on each instance that has what it takes: steps, or the run of the
    /// usual install. Nothing has to be run.
    pub(super) fn grade(self, instances: &[&Instance], mut take: impl FnMut(&Grade<'_>)) {
        let (constant, flagged) = (best_constant(instances, usize::MAX).0, flag_all(instances));
        for instance in instances
            .iter()
            .filter(|instance| self == Self::Constant || instance.imported.is_none())
        {
            let errors = match self {
                Self::Constant => constant
                    .iter()
                    .map(|error_type| claim(Some(error_type), None))
                    .collect(),
                Self::FlagAll => flagged(instance),
                Self::ReadmeBlind => Vec::new(),
            };
            let attempt = Attempt::unexecuted(Prediction {
                errors,
                ..Prediction::default()
            });
            let mut grade = Grade::new(
                instance,
                Some(&attempt),
                &Execution::Everything,
                &JudgeReplies::default(),
            );
            let passes = instance
                .attributes
                .needs_readme
                .map(|is_needed| self == Self::ReadmeBlind && !is_needed);
            grade.passed = grade.passed.and(passes);
            take(&grade);
        }
    }
}
