//! Runs a project's steps. An [`Episode`] is one lasting shell; an [`Executor`] starts episodes,
//! and keeps what they showed.

mod answer;
mod challenges;
mod compiled;
mod counter;
mod episode;
mod executor;
mod forks;
mod pauses;
pub(crate) mod protocol;
mod reading;
mod recipe_proof;
mod results;
mod retry;
mod run;
mod services;
mod work;

pub(crate) use counter::{RunCounter, Totals};
pub(crate) use episode::{BROUGHT, Episode, EpisodeSetup, Evidence};
pub(crate) use executor::{AgentContainer, Conditions, Executor, Round, Script};
pub(crate) use recipe_proof::{RecipeFlaw, RecipeProof, explain};
pub(crate) use results::Reuse;
pub(crate) use run::{Outcome, Run, Stage};
pub(crate) use work::{Instruction, Work};
