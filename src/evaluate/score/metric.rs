//! The metrics. Each is a part of a whole, so that instances, groups and resamples just add up.

use std::fmt;
use std::ops::AddAssign;

/// What is measured. All but the tokens and the seconds are fractions of 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Metric {
    /// Located faults, of the reported errors.
    LocalizationPrecision,
    /// Located faults, of all faults.
    LocalizationRecall,
    /// Twice the located faults, of the reported errors and the faults together.
    LocalizationF1,
    /// Reported errors that have the type of a fault, wherever they point.
    TypePrecision,
    /// Faults whose type was reported.
    TypeRecall,
    /// The F1 of the last two.
    TypeF1,
    /// Reported errors that locate a fault of their type.
    BothPrecision,
    /// Faults located by an error of their type.
    BothRecall,
    /// The F1 of the last two.
    BothF1,
    /// Faults whose type was reported, but not at their place.
    RightTypeWrongPlace,
    /// Faults that were located and rightly described.
    DescriptionAccuracy,
    /// Faults that were located, with a fix that works.
    FixAccuracy,
    /// Instances with faults whose script passes the check.
    PassAt1,
    /// The same, of those that the usual install fails.
    PassAt1NeedingReadme,
    /// Instances that pass, with every fault located and fixed.
    Solved,
    /// Clean controls on which an error was reported.
    FalseAlarmRate,
    /// The mean of the attempts that state them.
    Tokens,
    /// The mean of the attempts that state them.
    Seconds,
}

/// Each with its place in the JSON and its title, in the order of the variants.
const METRICS: [(Metric, &str, &str); 18] = [
    (
        Metric::LocalizationPrecision,
        "localization.precision",
        "localization precision",
    ),
    (
        Metric::LocalizationRecall,
        "localization.recall",
        "localization recall",
    ),
    (Metric::LocalizationF1, "localization.f1", "localization F1"),
    (Metric::TypePrecision, "type.precision", "type precision"),
    (Metric::TypeRecall, "type.recall", "type recall"),
    (Metric::TypeF1, "type.f1", "type F1"),
    (
        Metric::BothPrecision,
        "both.precision",
        "place and type precision",
    ),
    (Metric::BothRecall, "both.recall", "place and type recall"),
    (Metric::BothF1, "both.f1", "place and type F1"),
    (
        Metric::RightTypeWrongPlace,
        "right_type_wrong_place",
        "type right, place wrong",
    ),
    (
        Metric::DescriptionAccuracy,
        "description_accuracy",
        "description accuracy",
    ),
    (Metric::FixAccuracy, "fix_accuracy", "fix accuracy"),
    (Metric::PassAt1, "pass_at_1", "Pass@1"),
    (
        Metric::PassAt1NeedingReadme,
        "pass_at_1_needing_readme",
        "Pass@1, README needed",
    ),
    (Metric::Solved, "solved", "located, fixed and passed"),
    (
        Metric::FalseAlarmRate,
        "false_alarm_rate",
        "false alarms on controls",
    ),
    (Metric::Tokens, "tokens", "tokens per attempt"),
    (Metric::Seconds, "seconds", "seconds per attempt"),
];

/// Precision, recall and F1 of one way of being right.
pub(super) type Rates = [Metric; 3];

impl Metric {
    pub(super) const LOCALIZATION: Rates = [
        Self::LocalizationPrecision,
        Self::LocalizationRecall,
        Self::LocalizationF1,
    ];
    pub(super) const TYPE: Rates = [Self::TypePrecision, Self::TypeRecall, Self::TypeF1];
    pub(super) const BOTH: Rates = [Self::BothPrecision, Self::BothRecall, Self::BothF1];

    pub(crate) fn all() -> impl Iterator<Item = Self> {
        METRICS.iter().map(|(metric, ..)| *metric)
    }

    pub(crate) fn key(self) -> &'static str {
        METRICS[self as usize].1
    }

    pub(crate) fn title(self) -> &'static str {
        METRICS[self as usize].2
    }

    /// A mean cost; every other is a fraction of 1.
    pub(crate) fn is_cost(self) -> bool {
        matches!(self, Self::Tokens | Self::Seconds)
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.title())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Sums {
    /// Each metric's part and whole.
    sums: [(f64, f64); METRICS.len()],
    /// Whether one of its cases could not be measured. Leaving that out would bend the figure.
    spoiled: [bool; METRICS.len()],
}

impl Sums {
    pub(super) fn add(&mut self, metric: Metric, part: f64, whole: f64) {
        let (parts, wholes) = &mut self.sums[metric as usize];
        *parts += part;
        *wholes += whole;
    }

    /// One case that counts, measured or not.
    pub(super) fn count_or_spoil(&mut self, metric: Metric, is_part: Option<bool>) {
        self.spoiled[metric as usize] |= is_part.is_none();
        self.count(metric, is_part);
    }

    /// One case, unless the metric is not about it.
    pub(super) fn count(&mut self, metric: Metric, is_part: Option<bool>) {
        if let Some(is_part) = is_part {
            self.add(metric, f64::from(is_part), 1.0);
        }
    }

    /// How many cases the metric is over.
    pub fn whole(&self, metric: Metric) -> f64 {
        self.sums[metric as usize].1
    }

    /// `None` where there is nothing to measure it on, or a case went unmeasured.
    pub fn get(&self, metric: Metric) -> Option<f64> {
        if self.spoiled[metric as usize] {
            return None;
        }
        let (part, whole) = self.sums[metric as usize];
        if whole > 0.0 {
            return Some(part / whole);
        }
        // Reporting nothing, where there was something to report, is not precise.
        let rates = [Metric::LOCALIZATION, Metric::TYPE, Metric::BOTH]
            .into_iter()
            .find(|[precision, ..]| *precision == metric);
        rates.filter(|[.., f1]| self.whole(*f1) > 0.0).map(|_| 0.0)
    }
}

impl AddAssign<&Self> for Sums {
    fn add_assign(&mut self, other: &Self) {
        for (metric, (part, whole)) in Metric::all().zip(other.sums) {
            self.add(metric, part, whole);
            self.spoiled[metric as usize] |= other.spoiled[metric as usize];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_in_the_order_of_the_variants() {
        assert!(
            Metric::all()
                .enumerate()
                .all(|(at, metric)| metric as usize == at)
        );
    }
}
