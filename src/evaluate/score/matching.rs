//! Which claim is about which fault. No I/O.

use std::collections::BTreeSet;

use pathfinding::kuhn_munkres::kuhn_munkres;
use pathfinding::matrix::Matrix;

use crate::benchmark::{Instance, LocatedFault, Position};
use crate::evaluate::answer::{Claim, Lines};
use crate::fault::{Passage, Place};

/// How far a range may reach past its command, as it does when it takes in the fences.
const SLACK_LINES: usize = 2;
/// A claim, with the step that it points at.
pub(super) struct Blame<'a> {
    pub claim: &'a Claim,
    pub place: Place,
}

/// A fault that is located.
pub(super) struct Hit<'a> {
    pub fault: &'a LocatedFault,
    /// The one claim that counts as locating it.
    pub claim: &'a Claim,
    /// Every claim that points at it. The label does not choose among them: all have to be right.
    pub blames: Vec<Blame<'a>>,
}

impl<'a> Hit<'a> {
    /// Those that give commands, each fix once.
    pub fn fixes(&self) -> Vec<&Blame<'a>> {
        let mut seen = BTreeSet::new();
        let is_new = |blame: &&Blame<'a>| {
            blame
                .claim
                .fix_commands()
                .is_some_and(|fix| seen.insert((blame.place, fix.trim(), blame.claim.drop_line)))
        };
        Vec::from_iter(self.blames.iter().filter(is_new))
    }

    pub fn claims(&self) -> impl Iterator<Item = &'a Claim> {
        self.blames.iter().map(|blame| blame.claim)
    }
}

pub(super) struct Matching<'a> {
    /// The claims that count: all but those on commands that were broken as published or never run.
    pub claims: Vec<&'a Claim>,
    pub hits: Vec<Hit<'a>>,
    /// The ids of the faults that the best matching by place and type together finds.
    pub typed_hits: Vec<&'a str>,
}

fn words(text: &str) -> Vec<&str> {
    let text = text.trim().trim_matches('`');
    text.strip_prefix("$ ")
        .unwrap_or(text)
        .split_whitespace()
        .filter(|word| *word != "\\")
        .collect()
}

/// The passages that a claim may mean: the one on its line, those it quotes in full, or the only
/// one that it quotes a part of.
fn meant<'a>(claim: &Claim, passages: &[&'a Passage]) -> Vec<&'a Passage> {
    let quoted = words(claim.command.as_deref().unwrap_or(""));
    let those = |test: &dyn Fn(&Passage) -> bool| {
        passages
            .iter()
            .copied()
            .filter(|passage| test(passage))
            .collect::<Vec<_>>()
    };
    match claim.line {
        Some(Lines::One(line)) => {
            let named = those(&|passage| passage.covers(line) && words(&passage.text) == quoted);
            return if named.is_empty() {
                those(&|passage| passage.covers(line))
            } else {
                named
            };
        }
        Some(Lines::Range(first, last)) => {
            let mut touched = those(&|passage| passage.line <= last && first <= passage.last_line);
            let is_alone = touched.len() == 1;
            touched.retain(|passage| {
                is_alone
                    && passage.line.saturating_sub(SLACK_LINES) <= first
                    && last <= passage.last_line + SLACK_LINES
            });
            return touched;
        }
        None => {}
    }
    let whole = those(&|passage| words(&passage.text) == quoted);
    if quoted.is_empty() || !whole.is_empty() {
        return whole;
    }
    let partly = those(&|passage| {
        words(&passage.text)
            .windows(quoted.len())
            .any(|part| part == quoted)
    });
    if partly.len() == 1 {
        partly
    } else {
        Vec::new()
    }
}

/// The pairs of a fault and a claim, by index, whose weights add up to most. Weight 0 is no pair.
pub(super) fn best_pairs(
    faults: usize,
    claims: usize,
    weight: impl Fn(usize, usize) -> i64,
) -> Vec<(usize, usize)> {
    if faults == 0 || claims == 0 {
        return Vec::new();
    }
    let weights = Matrix::from_fn(faults, claims.max(faults), |(fault, claim)| {
        if claim < claims {
            weight(fault, claim)
        } else {
            0
        }
    });
    kuhn_munkres(&weights)
        .1
        .into_iter()
        .enumerate()
        .filter(|pair| weights[*pair] > 0)
        .collect()
}

/// A claim at another fault's own step is about that one, though `fault` shows there too.
fn belongs_to_another(
    instance: &Instance,
    fault: &LocatedFault,
    is_its_own: impl Fn(&LocatedFault) -> bool,
) -> bool {
    !is_its_own(fault) && instance.faults.iter().any(is_its_own)
}

/// A stale name may stand in sentences as well as in its step. Blaming one of those locates the
/// fault, and blaming it besides the step is no second report.
fn count_mentions_once<'a>(
    instance: &'a Instance,
    fault: &LocatedFault,
    claims: &mut Vec<(&Claim, Vec<&'a Passage>)>,
) {
    let is_anothers = |place: &Place| {
        belongs_to_another(instance, fault, |one| {
            one.fault.own_places().contains(place)
        })
    };
    let steps = instance.steps.iter();
    let own = Vec::from_iter(
        steps
            .filter(|step| fault.fault.places.contains(&step.place) && !is_anothers(&step.place))
            .map(|step| &step.passage),
    );
    let mut is_located = claims
        .iter()
        .any(|(_, meant)| meant.iter().any(|passage| own.contains(passage)));
    claims.retain_mut(|(claim, meant)| {
        let file = instance.document_named(claim.file.as_deref());
        let is_blamed = |mention: &Position| {
            let is_at_it = match claim.line {
                Some(Lines::One(line)) => line == mention.line,
                Some(Lines::Range(first, last)) => {
                    (first..=last).contains(&mention.line) && last - first <= 2 * SLACK_LINES
                }
                None => false,
            };
            is_at_it && file.is_some_and(|file| file.unwrap_or(&instance.document) == mention.file)
        };
        if !meant.is_empty() || !fault.mentions.iter().any(is_blamed) {
            return true;
        }
        meant.clone_from(&own);
        !std::mem::replace(&mut is_located, true)
    });
}

/// The best one-to-one matching: most faults located, then most at a fault's own step, then most types right,
/// then most claims at the very line of the label. The order of the claims does not matter.
pub(super) fn match_claims<'a>(instance: &'a Instance, claims: &'a [Claim]) -> Matching<'a> {
    let passages: Vec<&Passage> = instance
        .steps
        .iter()
        .map(|step| &step.passage)
        .chain(&instance.already_broken)
        .collect();
    let meant_among = |claim: &Claim, passages: &[&'a Passage]| {
        let file = instance.document_named(claim.file.as_deref());
        // A quotation says where it is from.
        let is_anywhere = claim.file.is_none() && claim.line.is_none();
        let is_there = |passage: &&Passage| is_anywhere || Some(passage.file.as_deref()) == file;
        meant(
            claim,
            &Vec::from_iter(passages.iter().copied().filter(is_there)),
        )
    };
    let mut claims: Vec<(&Claim, Vec<&Passage>)> = claims
        .iter()
        .map(|claim| (claim, meant_among(claim, &passages)))
        .collect();
    claims.retain(|(_, meant)| {
        meant.is_empty()
            || !meant
                .iter()
                .all(|passage| instance.already_broken.contains(passage))
    });
    claims.sort_by_key(|(claim, _)| *claim);
    for fault in &instance.faults {
        count_mentions_once(instance, fault, &mut claims);
    }
    let others = Vec::from_iter(&instance.other_commands);
    claims.retain(|(claim, meant)| !meant.is_empty() || meant_among(claim, &others).is_empty());
    let place = |fault: &LocatedFault, claim: usize| {
        let (claim, meant) = claims.get(claim)?;
        let is_meant = |place: &&Place| {
            instance
                .steps
                .iter()
                .any(|step| step.place == **place && meant.contains(&&step.passage))
        };
        let fix = claim.fix_commands().unwrap_or("");
        let has_the_remedy = fault
            .fault
            .remedy_words
            .iter()
            .any(|word| fix.contains(word));
        let others = instance
            .steps
            .iter()
            .map(|step| &step.place)
            .filter(|_| has_the_remedy);
        fault
            .fault
            .places
            .iter()
            .chain(others)
            .find(is_meant)
            .copied()
    };
    let faults = &instance.faults;
    let tier = faults.len() as i64 + 1;
    let is_typed = |fault: usize, claim: usize| {
        claims[claim].0.error_type() == Some(faults[fault].fault.error_type)
    };
    let located = best_pairs(faults.len(), claims.len(), |fault, claim| {
        place(&faults[fault], claim).map_or(0, |place| {
            let is_first = faults[fault].fault.places.first() == Some(&place);
            let is_own = faults[fault].fault.own_places().contains(&place);
            let ranks = [
                1,
                is_own.into(),
                is_typed(fault, claim).into(),
                is_first.into(),
            ];
            ranks
                .into_iter()
                .fold(0, |weight, rank| weight * tier + rank)
        })
    });
    let typed = best_pairs(faults.len(), claims.len(), |fault, claim| {
        i64::from(is_typed(fault, claim) && place(&faults[fault], claim).is_some())
    });
    let hit = |&(fault, claim): &(usize, usize)| {
        let is_anothers = |other: usize| {
            belongs_to_another(instance, &faults[fault], |one| {
                place(one, other).is_some_and(|place| one.fault.own_places().contains(&place))
            })
        };
        let is_free = |other: &usize| {
            *other == claim
                || located.iter().all(|(_, taken)| taken != other) && !is_anothers(*other)
        };
        let blame = |other: usize| {
            Some(Blame {
                claim: claims[other].0,
                place: place(&faults[fault], other)?,
            })
        };
        Hit {
            fault: &faults[fault],
            claim: claims[claim].0,
            blames: (0..claims.len())
                .filter(is_free)
                .filter_map(blame)
                .collect(),
        }
    };
    Matching {
        hits: located.iter().map(hit).collect(),
        typed_hits: typed
            .into_iter()
            .map(|(fault, _)| faults[fault].fault.id.as_str())
            .collect(),
        claims: claims.iter().map(|(claim, _)| *claim).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Its faults are at lines 14 and 15, which are steps 2 and 3.
    fn instance() -> Instance {
        let stored = include_str!("../../../tests/stored/dataset-1/instances.jsonl");
        serde_json::from_str(stored.lines().next().unwrap()).unwrap()
    }

    fn claim(line: usize, code: &str, fix: &str) -> Claim {
        Claim {
            line: Some(Lines::One(line)),
            code: Some(code.to_owned()),
            fix: Some(fix.to_owned()),
            ..Claim::default()
        }
    }

    /// The line of each fault that is located, and how many claims point at it.
    fn located(instance: &Instance, claims: &[Claim]) -> Vec<(usize, usize)> {
        let hits = match_claims(instance, claims).hits;
        Vec::from_iter(
            hits.iter()
                .map(|hit| (hit.fault.line.unwrap(), hit.blames.len())),
        )
    }

    #[test]
    fn a_fix_that_names_the_remedy_locates_at_any_step() {
        let mut instance = instance();
        instance.faults[0].fault.remedy_words = vec!["MODE=".to_owned()];
        let at_the_top = |fix| located(&instance, &[claim(12, "E8", fix)]);
        assert_eq!(at_the_top("export MODE=local"), [(14, 1)]);
        assert_eq!(at_the_top("export OTHER=local"), []);
    }

    #[test]
    fn a_claim_on_a_command_that_no_proof_ran_does_not_count() {
        let mut instance = instance();
        let claims = [12, 19, 20].map(|line| claim(line, "E1", "true"));
        instance.other_commands.push(Passage {
            file: None,
            line: 19,
            last_line: 19,
            text: "make docs".to_owned(),
        });
        let counted = match_claims(&instance, &claims).claims;
        assert_eq!(counted, [&claims[0], &claims[2]]);
    }

    #[test]
    fn a_mention_locates_its_fault_beside_a_claim_on_the_step_where_that_shows() {
        let mut instance = instance();
        instance.faults[0].fault.places.push(Place::Step(3));
        instance.faults[0].mentions = vec![Position {
            file: instance.document.clone(),
            line: 2,
        }];
        let claims = [2, 15].map(|line| claim(line, "E4", "true"));
        assert_eq!(located(&instance, &claims), [(14, 1), (15, 1)]);
    }

    #[test]
    fn a_claim_is_about_the_fault_at_its_step_and_not_one_that_shows_there() {
        let mut instance = instance();
        instance.faults[0].fault.places.push(Place::Step(3));
        let [first, second] = ["true", "false"].map(|fix| claim(15, "E4", fix));
        assert_eq!(located(&instance, std::slice::from_ref(&first)), [(15, 1)]);
        assert_eq!(located(&instance, &[first, second]), [(14, 1), (15, 1)]);
    }
}
