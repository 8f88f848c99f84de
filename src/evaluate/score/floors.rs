//! What can be scored without finding anything. No I/O.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use strum::VariantArray;

use super::grade::Grade;
use super::{Attempt, Execution, JudgeReplies};
use crate::benchmark::{Clues, Instance, Shortcut, Shortcuts};
use crate::evaluate::answer::{Claim, Lines, Prediction};
use crate::fault::{ErrorType, Step};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Floor {
    /// The same types for every instance, chosen with hindsight.
    Constant,
    FlagAll,
    ReadmeBlind,
    Shortcut(Shortcut),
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

/// Blames steps, each with the commonest type.
pub(crate) struct Guesser<'a> {
    commonest: Option<ErrorType>,
    shortcuts: Shortcuts<'a>,
}

impl<'a> Guesser<'a> {
    /// It is to answer `asked`, and its shortcuts may learn from all that are `known`.
    pub fn new(asked: &[&Instance], known: &[&'a Instance]) -> Self {
        Self {
            commonest: frequencies(asked, 1)
                .first()
                .map(|(error_type, _)| *error_type),
            shortcuts: Shortcuts::new(known),
        }
    }

    fn blame(&self, step: &Step) -> Claim {
        Claim {
            file: step.passage.file.clone(),
            ..claim(self.commonest.as_ref(), Some(step.passage.line))
        }
    }

    pub fn flag_all(&self, instance: &Instance) -> Vec<Claim> {
        Vec::from_iter(instance.steps.iter().map(|step| self.blame(step)))
    }

    /// `None` if the shortcut needs clues, and has none.
    pub fn by(
        &self,
        shortcut: Shortcut,
        instance: &Instance,
        clues: Option<&Clues>,
    ) -> Option<Vec<Claim>> {
        let blamed = self.shortcuts.blamed(shortcut, instance, clues)?;
        let steps = blamed.into_iter().filter_map(|at| instance.steps.get(at));
        Some(steps.map(|step| self.blame(step)).collect())
    }
}

impl Floor {
    /// Those that each have a column in a table of text.
    pub const PLAIN: [Self; 3] = [Self::Constant, Self::FlagAll, Self::ReadmeBlind];

    pub fn all() -> impl Iterator<Item = Self> {
        let shortcuts = Shortcut::VARIANTS.iter().copied().map(Self::Shortcut);
        Self::PLAIN.into_iter().chain(shortcuts)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Constant => "constant",
            Self::FlagAll => "flag-all",
            Self::ReadmeBlind => "readme-blind",
            Self::Shortcut(shortcut) => shortcut.into(),
        }
    }

    /// Hands over its grade on each instance that has what it takes: steps, clues, or the run of the
    /// usual install. Nothing has to be run.
    pub(super) fn grade(
        self,
        instances: &[&Instance],
        guesser: &Guesser<'_>,
        mut take: impl FnMut(&Grade<'_>),
    ) {
        let constant = LazyCell::new(|| best_constant(instances, usize::MAX).0);
        for instance in instances
            .iter()
            .filter(|instance| self == Self::Constant || instance.imported.is_none())
        {
            let errors = match self {
                Self::Constant => constant
                    .iter()
                    .map(|error_type| claim(Some(error_type), None))
                    .collect(),
                Self::FlagAll => guesser.flag_all(instance),
                Self::ReadmeBlind => Vec::new(),
                Self::Shortcut(shortcut) => {
                    match guesser.by(shortcut, instance, instance.clues.as_ref()) {
                        Some(claims) => claims,
                        None => continue,
                    }
                }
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
