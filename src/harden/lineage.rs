//! The rounds that began with one instance, and what is to be done next. No I/O.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::benchmark::Instance;
use crate::generate::Proposed;

/// `rounds/ID.json`, where ID is that of the first instance.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Lineage {
    pub repo: String,
    /// The SHA-256 of the recipe by which its attempts were judged.
    pub recipe: String,
    /// Round 0 tries the first instance as it is. Each later one begins with the injector's proposals.
    pub rounds: Vec<Round>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Round {
    pub proposals: Vec<Proposed>,
    /// None if every proposal was rejected.
    pub instance: Option<String>,
    /// Whether the solver's script passed, for each try.
    pub solver: Vec<bool>,
    /// Whether the reference solved it, if it was asked.
    pub reference: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Allowance {
    /// Those in which a fault is proposed.
    pub rounds: usize,
    /// How often the solver has to fail.
    pub tries: usize,
}

/// Of the last round's instance, unless it says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Next {
    AskSolver,
    AskReference,
    /// From the instance of this round, which the solver solved.
    AskInjector(usize),
    End(Outcome),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Outcome {
    #[strum(to_string = "kept")]
    Kept,
    #[strum(to_string = "its rounds are used up")]
    OutOfRounds,
    #[strum(to_string = "neither solver solves the first instance")]
    Unsolvable,
}

impl Round {
    fn has_passing_try(&self) -> bool {
        self.solver.contains(&true)
    }
}

impl Lineage {
    pub fn new(first: &Instance, recipe: String) -> Self {
        Self {
            repo: first.repo.clone(),
            recipe,
            rounds: vec![Round {
                instance: Some(first.id.clone()),
                ..Round::default()
            }],
        }
    }

    pub fn next(&self, allowance: Allowance) -> Next {
        let open = self
            .rounds
            .last()
            .filter(|last| last.instance.is_some() && !last.has_passing_try());
        match (open, self.rounds.iter().rposition(Round::has_passing_try)) {
            (Some(last), _) if last.solver.len() < allowance.tries => Next::AskSolver,
            (
                Some(Round {
                    reference: None, ..
                }),
                _,
            ) => Next::AskReference,
            (
                Some(Round {
                    reference: Some(true),
                    ..
                }),
                _,
            ) => Next::End(Outcome::Kept),
            (_, None) => Next::End(Outcome::Unsolvable),
            _ if self.rounds.len() > allowance.rounds => Next::End(Outcome::OutOfRounds),
            (_, Some(solved)) => Next::AskInjector(solved),
        }
    }

    /// What became of each proposal so far, as the injector is told.
    pub fn history(&self) -> Vec<String> {
        let of_round = |round: &Round| {
            let fate = |Proposed { proposal, rejected }: &Proposed| match rejected {
                Some(reason) => format!("{proposal} (rejected: {reason})"),
                None if round.has_passing_try() => {
                    format!("{proposal} (the agent's script passed)")
                }
                None => format!(
                    "{proposal} (dropped as unfair: a thorough agent did not solve it either)"
                ),
            };
            Vec::from_iter(round.proposals.iter().map(fate))
        };
        Vec::from_iter(self.rounds.iter().flat_map(of_round))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn next(rounds: &[(&[bool], Option<bool>)]) -> Next {
        let round = |(solver, reference): &(&[bool], Option<bool>)| Round {
            instance: Some(String::new()),
            solver: solver.to_vec(),
            reference: *reference,
            ..Round::default()
        };
        let rounds = rounds.iter().map(round).collect();
        Lineage {
            repo: String::new(),
            recipe: String::new(),
            rounds,
        }
        .next(Allowance {
            rounds: 2,
            tries: 2,
        })
    }

    #[test]
    fn an_instance_is_kept_only_if_every_try_fails_and_the_reference_succeeds() {
        let (solved, failed): (&[bool], &[bool]) = (&[false, true], &[false, false]);
        assert_eq!(next(&[(&[false], None)]), Next::AskSolver);
        assert_eq!(next(&[(failed, None)]), Next::AskReference);
        assert_eq!(next(&[(failed, Some(true))]), Next::End(Outcome::Kept));
        assert_eq!(
            next(&[(failed, Some(false))]),
            Next::End(Outcome::Unsolvable)
        );
        assert_eq!(
            next(&[(solved, None), (solved, None)]),
            Next::AskInjector(1)
        );
        assert_eq!(
            next(&[(solved, None), (failed, Some(false))]),
            Next::AskInjector(0)
        );
        assert_eq!(next(&[(solved, None); 3]), Next::End(Outcome::OutOfRounds));
    }
}
