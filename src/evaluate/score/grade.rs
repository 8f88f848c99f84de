//! What one attempt got right. No I/O.

use std::collections::BTreeSet;

use super::matching::{best_pairs, match_claims};
use super::metric::Rates;
use super::{Attempt, Attempts, JudgeReplies, Metric, Question, Sums, Topic};
use crate::benchmark::Instance;
use crate::evaluate::answer::{Claim, Problems};
use crate::fault::{ErrorType, Fault};

/// Which instances had their fixes and scripts run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Execution {
    Everything,
    Nothing,
    /// Imported ones, by id, for whose repository there is a recipe.
    ScriptsOf(BTreeSet<String>),
}

/// One agent's attempts on a dataset.
pub(crate) struct Answers {
    pub name: String,
    pub attempts: Attempts,
    /// Each instance is owed an attempt of each.
    pub repeats: BTreeSet<usize>,
    pub execution: Execution,
    /// Set for a run that stopped before its end.
    pub is_unfinished: bool,
    pub problems: Problems,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct FaultGrade<'a> {
    pub fault: &'a Fault,
    /// The claim that is taken to be about it.
    pub claim: Option<&'a Claim>,
    /// `None`, here and below, for what cannot be told.
    pub located: Option<bool>,
    pub typed: bool,
    pub both: Option<bool>,
    pub described: Option<bool>,
    pub fixed: Option<bool>,
}

#[derive(Clone, Debug)]
pub(crate) struct Grade<'a> {
    pub instance: &'a Instance,
    pub attempt: Option<&'a Attempt>,
    /// The claims that count.
    pub claims: Vec<&'a Claim>,
    pub faults: Vec<FaultGrade<'a>>,
    pub passed: Option<bool>,
}

fn claims_of(attempt: Option<&Attempt>) -> &[Claim] {
    attempt.map_or(&[], |attempt| &attempt.prediction.errors)
}

fn states(claim: &Claim, topic: Topic) -> bool {
    match topic {
        Topic::Description => claim.description.is_some(),
        Topic::Fix => claim.fix.is_some(),
    }
}

/// One part that failed settles it, whatever is unknown of the others.
fn all_hold(parts: Vec<Option<bool>>) -> Option<bool> {
    match parts.contains(&Some(false)) {
        true => Some(false),
        false => (!parts.contains(&None)).then_some(true),
    }
}

/// Only a fix that works earns anything, and each false claim costs as much, so guessing does not pay.
fn reward(fixed: f64, false_claims: f64, faults: usize, passed: bool) -> f64 {
    let share = (fixed - false_claims).max(0.0) / faults as f64;
    if passed { share } else { share / 2.0 }
}

/// With no lines to go by, a claim is about a fault of its type: the one that it describes best.
fn pair_by_type<'a>(
    faults: &[&'a Fault],
    claims: &[&'a Claim],
    verdicts: &JudgeReplies<'a>,
) -> Vec<(usize, usize)> {
    let tier = faults.len() as i64 + 1;
    best_pairs(faults.len(), claims.len(), |fault, claim| {
        let (fault, claim) = (faults[fault], claims[claim]);
        let is_same = |topic: Topic| {
            i64::from(verdicts.is_same(Question::about(topic, claim, fault)) == Some(true))
        };
        if claim.error_type() == Some(fault.error_type) {
            tier * tier + tier * is_same(Topic::Description) + is_same(Topic::Fix)
        } else {
            0
        }
    })
}

impl<'a> Grade<'a> {
    pub fn new(
        instance: &'a Instance,
        attempt: Option<&'a Attempt>,
        execution: &Execution,
        verdicts: &JudgeReplies<'a>,
    ) -> Self {
        let (faults, has_lines) = (instance.bare_faults(), instance.imported.is_none());
        let matching = match_claims(instance, claims_of(attempt));
        let by_type = if has_lines {
            Vec::new()
        } else {
            pair_by_type(&faults, &matching.claims, verdicts)
        };
        let graded = faults.iter().enumerate().map(|(at, fault)| {
            let hit = matching
                .hits
                .iter()
                .find(|hit| has_lines && hit.fault.fault.id == fault.id);
            let claim = hit.map(|hit| hit.claim).or(by_type
                .iter()
                .find(|(paired, _)| *paired == at)
                .map(|(_, claim)| matching.claims[*claim]));
            let about_it = hit.map_or(Vec::from_iter(claim), |hit| hit.claims().collect());
            let judged = |topic: Topic| {
                // Advice in place of commands is no fix, unless a judge can vouch for it.
                let judge = if has_lines && topic == Topic::Fix {
                    JudgeReplies::is_same
                } else {
                    JudgeReplies::measured
                };
                let stating = about_it.iter().filter(|claim| states(claim, topic));
                let opinions = Vec::from_iter(
                    stating.map(|claim| judge(verdicts, Question::about(topic, claim, fault))),
                );
                if opinions.is_empty() {
                    Some(false)
                } else {
                    all_hold(opinions)
                }
            };
            let fixed = match about_it.iter().any(|claim| claim.fix_commands().is_some()) {
                _ if !has_lines => judged(Topic::Fix),
                _ if *execution != Execution::Everything => None,
                true => Some(
                    attempt
                        .and_then(|attempt| attempt.fixes.get(&fault.id))
                        .is_some_and(|fix| fix.passed()),
                ),
                false => judged(Topic::Fix),
            };
            FaultGrade {
                fault,
                claim,
                located: has_lines.then_some(hit.is_some()),
                typed: if has_lines {
                    matching.typed_hits.contains(&fault.id.as_str())
                } else {
                    claim.is_some()
                },
                both: has_lines.then(|| matching.typed_hits.contains(&fault.id.as_str())),
                described: judged(Topic::Description),
                fixed,
            }
        });
        let mut graded: Vec<FaultGrade<'a>> = graded.collect();
        // Claims of a type that are left over name a fault of that type, wherever they point.
        for error_type in ErrorType::ALL {
            let claimed = matching
                .claims
                .iter()
                .filter(|claim| claim.error_type() == Some(error_type))
                .count();
            let (typed, others): (Vec<_>, Vec<_>) = graded
                .iter_mut()
                .filter(|grade| grade.fault.error_type == error_type)
                .partition(|grade| grade.typed);
            others
                .into_iter()
                .take(claimed - typed.len())
                .for_each(|grade| grade.typed = true);
        }
        let was_run = match execution {
            Execution::Everything => true,
            Execution::Nothing => false,
            Execution::ScriptsOf(ids) => ids.contains(&instance.id),
        };
        Self {
            instance,
            attempt,
            claims: matching.claims,
            // A control passes as it is written, which says nothing of the agent.
            passed: (was_run && !faults.is_empty())
                .then(|| attempt.is_some_and(|attempt| attempt.script.passed())),
            faults: graded,
        }
    }

    /// Adds the faults that `include` takes. Without their number of `claims` there is no precision.
    pub(super) fn tally_faults(
        &self,
        sums: &mut Sums,
        include: impl Fn(&Fault) -> bool,
        claims: Option<usize>,
    ) {
        let faults = || self.faults.iter().filter(|grade| include(grade.fault));
        let mut rate = |[precision, recall, f1]: Rates, is_right: fn(&FaultGrade<'_>) -> bool| {
            let (right, all) = (
                faults().filter(|grade| is_right(grade)).count() as f64,
                faults().count() as f64,
            );
            sums.add(recall, right, all);
            if let Some(claims) = claims {
                sums.add(precision, right, claims as f64);
                sums.add(f1, 2.0 * right, all + claims as f64);
            }
        };
        rate(Metric::TYPE, |grade| grade.typed);
        if self.instance.imported.is_none() {
            rate(Metric::BOTH, |grade| grade.both == Some(true));
        }
        for grade in faults() {
            sums.count(Metric::LocalizationRecall, grade.located);
            sums.count(
                Metric::RightTypeWrongPlace,
                grade.both.map(|both| grade.typed && !both),
            );
            sums.count_or_spoil(Metric::DescriptionAccuracy, grade.described);
            sums.count_or_spoil(Metric::FixAccuracy, grade.fixed);
        }
        if faults().next().is_some() {
            sums.count(Metric::PassAt1, self.passed);
        }
    }

    /// `None` for a control, and where that cannot be told.
    pub fn is_solved(&self) -> Option<bool> {
        self.sums().get(Metric::Solved).map(|share| share > 0.0)
    }

    pub fn sums(&self) -> Sums {
        let mut sums = Sums::default();
        self.tally_faults(&mut sums, |_| true, Some(self.claims.len()));
        if self.instance.imported.is_none() {
            let (located, claims) = (
                self.faults
                    .iter()
                    .filter(|grade| grade.located == Some(true))
                    .count() as f64,
                self.claims.len() as f64,
            );
            sums.add(Metric::LocalizationPrecision, located, claims);
            sums.add(
                Metric::LocalizationF1,
                2.0 * located,
                claims + self.faults.len() as f64,
            );
            if let Some(passed) = self.passed {
                let (false_claims, fixed) = (
                    claims - located,
                    self.faults.iter().map(|grade| grade.fixed),
                );
                let parts = fixed
                    .clone()
                    .chain([Some(passed), Some(false_claims == 0.0)]);
                sums.count_or_spoil(Metric::Solved, all_hold(parts.collect()));
                let fixed: Option<f64> = fixed.map(|fixed| fixed.map(f64::from)).sum();
                sums.add_or_spoil(
                    Metric::Reward,
                    fixed.map(|fixed| reward(fixed, false_claims, self.faults.len(), passed)),
                );
            }
        }
        sums.count(
            Metric::PassAt1NeedingReadme,
            self.passed
                .filter(|_| self.instance.attributes.needs_readme == Some(true)),
        );
        sums.count(
            Metric::FalseAlarmRate,
            self.faults.is_empty().then_some(!self.claims.is_empty()),
        );
        let prediction = self.attempt.map(|attempt| &attempt.prediction);
        for (metric, cost) in [
            (Metric::Tokens, prediction.and_then(|it| it.tokens)),
            (
                Metric::InputTokens,
                prediction.and_then(|it| it.input_tokens),
            ),
            (
                Metric::OutputTokens,
                prediction.and_then(|it| it.output_tokens),
            ),
            (Metric::Calls, prediction.and_then(|it| it.calls)),
            (Metric::Seconds, prediction.and_then(|it| it.seconds)),
        ] {
            cost.into_iter()
                .for_each(|cost| sums.add(metric, cost, 1.0));
        }
        sums
    }
}

impl Answers {
    /// Each attempt that is owed, made or not.
    pub fn owed<'a>(
        &'a self,
        instances: &[&'a Instance],
    ) -> impl Iterator<Item = (&'a Instance, Option<&'a Attempt>)> {
        instances.iter().flat_map(|instance| {
            self.repeats.iter().map(|repeat| {
                (
                    *instance,
                    self.attempts.get(&(instance.id.clone(), *repeat)),
                )
            })
        })
    }

    pub fn grades<'a>(
        &'a self,
        instances: &[&'a Instance],
        verdicts: &JudgeReplies<'a>,
    ) -> impl Iterator<Item = Grade<'a>> {
        self.owed(instances)
            .map(|(instance, attempt)| Grade::new(instance, attempt, &self.execution, verdicts))
    }

    /// What a judge has to say for grading. With `by_type`, any claim may be about any fault of its type.
    pub fn questions<'a>(
        &'a self,
        instances: &[&'a Instance],
        by_type: bool,
    ) -> BTreeSet<Question<'a>> {
        let mut questions = BTreeSet::new();
        for (instance, attempt) in self.owed(instances) {
            let claims = claims_of(attempt);
            if by_type || instance.imported.is_some() {
                for fault in instance.bare_faults() {
                    for claim in claims
                        .iter()
                        .filter(|claim| claim.error_type() == Some(fault.error_type))
                    {
                        questions.extend(
                            [Topic::Description, Topic::Fix]
                                .map(|topic| Question::about(topic, claim, fault)),
                        );
                    }
                }
                continue;
            }
            for hit in match_claims(instance, claims).hits {
                let is_prose = hit.fixes().is_empty() && self.execution == Execution::Everything;
                let topics = [Topic::Description]
                    .into_iter()
                    .chain(is_prose.then_some(Topic::Fix));
                for topic in topics {
                    let stating = hit.claims().filter(|claim| states(claim, topic));
                    questions.extend(
                        stating.map(|claim| Question::about(topic, claim, &hit.fault.fault)),
                    );
                }
            }
        }
        questions
    }
}
