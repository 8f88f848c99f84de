//! Which runs a recipe, a fault and an instance need, and what they show.

mod attempt;
mod baseline;
mod bluff;
mod check;
mod counter;
mod explore;
mod lab;
mod pauses;
pub(crate) mod protocol;
mod recipe;
mod results;
mod retry;
mod run;
mod trial;
mod visit;

pub(crate) use attempt::Script;
pub(crate) use bluff::challenges;
pub(crate) use counter::{RunCounter, Totals};
pub(crate) use explore::Prober;
pub(crate) use lab::{Conditions, Lab, Round};
pub(crate) use recipe::{RecipeFlaw, RecipeProof, explain};
pub(crate) use results::Reuse;
pub(crate) use run::{Outcome, Run, Stage};
pub(crate) use trial::BROUGHT;
pub(crate) use visit::{Seat, Visit};
