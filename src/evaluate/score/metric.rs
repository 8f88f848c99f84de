//! The metrics. Each is a part of a whole, so that instances and groups just add up.

use std::ops::AddAssign;

use strum::{Display, EnumProperty, IntoStaticStr, VariantArray};

/// What is measured. All but the tokens, the calls and the seconds are fractions of 1.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    EnumProperty,
    IntoStaticStr,
    VariantArray,
)]
#[non_exhaustive]
pub enum Metric {
    /// Located faults, of the reported errors.
    #[strum(
        to_string = "localization precision",
        props(key = "localization.precision")
    )]
    LocalizationPrecision,
    /// Located faults, of all faults.
    #[strum(to_string = "localization recall", props(key = "localization.recall"))]
    LocalizationRecall,
    /// Twice the located faults, of the reported errors and the faults together.
    #[strum(to_string = "localization F1", props(key = "localization.f1"))]
    LocalizationF1,
    /// Reported errors that have the type of a fault, wherever they point.
    #[strum(to_string = "type precision", props(key = "type.precision"))]
    TypePrecision,
    /// Faults whose type was reported.
    #[strum(to_string = "type recall", props(key = "type.recall"))]
    TypeRecall,
    /// The F1 of the last two.
    #[strum(to_string = "type F1", props(key = "type.f1"))]
    TypeF1,
    /// Reported errors that locate a fault of their type.
    #[strum(to_string = "place and type precision", props(key = "both.precision"))]
    BothPrecision,
    /// Faults located by an error of their type.
    #[strum(to_string = "place and type recall", props(key = "both.recall"))]
    BothRecall,
    /// The F1 of the last two.
    #[strum(to_string = "place and type F1", props(key = "both.f1"))]
    BothF1,
    /// Faults whose type was reported, but not at their place.
    #[strum(
        to_string = "type right, place wrong",
        props(key = "right_type_wrong_place")
    )]
    RightTypeWrongPlace,
    /// Faults that were located and rightly described.
    #[strum(
        to_string = "description accuracy",
        props(key = "description_accuracy")
    )]
    DescriptionAccuracy,
    /// Faults that were located, with a fix that works.
    #[strum(to_string = "fix accuracy", props(key = "fix_accuracy"))]
    FixAccuracy,
    /// Instances with faults whose script passes the check.
    #[strum(to_string = "Pass@1", props(key = "pass_at_1"))]
    PassAt1,
    /// The same, of those that the usual install fails.
    #[strum(
        to_string = "Pass@1, README needed",
        props(key = "pass_at_1_needing_readme")
    )]
    PassAt1NeedingReadme,
    /// Instances that pass, with every fault located and fixed and no false claim.
    #[strum(to_string = "solved", props(key = "solved"))]
    Solved,
    /// The faults fixed less the false claims, of all faults; half that if the script fails. It is 1 exactly when solved.
    #[strum(to_string = "reward", props(key = "reward"))]
    Reward,
    /// Clean controls on which an error was reported.
    #[strum(
        to_string = "false alarms on controls",
        props(key = "false_alarm_rate")
    )]
    FalseAlarmRate,
    /// The mean of the attempts that state them.
    #[strum(to_string = "tokens per attempt", props(key = "tokens"))]
    Tokens,
    /// The mean of the attempts that state them.
    #[strum(to_string = "seconds per attempt", props(key = "seconds"))]
    Seconds,
    /// The part of the tokens that the model read.
    #[strum(to_string = "input tokens per attempt", props(key = "input_tokens"))]
    InputTokens,
    /// The part of the tokens that the model wrote.
    #[strum(to_string = "output tokens per attempt", props(key = "output_tokens"))]
    OutputTokens,
    /// The mean number of commands run, of the attempts that state it.
    #[strum(to_string = "calls per attempt", props(key = "calls"))]
    Calls,
}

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
        Self::VARIANTS.iter().copied()
    }

    /// Its place in the JSON.
    pub(crate) fn key(self) -> &'static str {
        self.get_str("key").expect("every metric has a key")
    }

    /// Its name where metrics are not nested.
    pub(crate) fn flat_key(self) -> String {
        self.key().replace('.', "_")
    }

    pub(crate) fn title(self) -> &'static str {
        self.into()
    }

    /// A mean cost; every other is a fraction of 1.
    pub(crate) fn is_cost(self) -> bool {
        matches!(
            self,
            Self::Tokens | Self::Seconds | Self::InputTokens | Self::OutputTokens | Self::Calls
        )
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Sums {
    /// Each metric's part and whole.
    sums: [(f64, f64); Metric::VARIANTS.len()],
    /// Whether one of its cases could not be measured. Leaving that out would bend the figure.
    spoiled: [bool; Metric::VARIANTS.len()],
}

impl Sums {
    pub fn add(&mut self, metric: Metric, part: f64, whole: f64) {
        let (parts, wholes) = &mut self.sums[metric as usize];
        *parts += part;
        *wholes += whole;
    }

    /// One case that counts, measured or not.
    pub(super) fn count_or_spoil(&mut self, metric: Metric, is_part: Option<bool>) {
        self.spoiled[metric as usize] |= is_part.is_none();
        self.count(metric, is_part);
    }

    /// One case with a value from 0 to 1, measured or not.
    pub fn add_or_spoil(&mut self, metric: Metric, value: Option<f64>) {
        self.spoiled[metric as usize] |= value.is_none();
        value
            .into_iter()
            .for_each(|value| self.add(metric, value, 1.0));
    }

    /// One case, unless the metric is not about it.
    pub(super) fn count(&mut self, metric: Metric, is_part: Option<bool>) {
        if let Some(is_part) = is_part {
            self.add(metric, f64::from(is_part), 1.0);
        }
    }

    /// `None` if a case went unmeasured.
    pub fn part_and_whole(&self, metric: Metric) -> Option<(f64, f64)> {
        (!self.spoiled[metric as usize]).then_some(self.sums[metric as usize])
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
            if other.spoiled[metric as usize] {
                self.count_or_spoil(metric, None);
            }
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
