//! Mutation testing for set-up instructions.
//!
//! `breakme` takes READMEs that work, injects typed errors, proves in Docker that each one breaks
//! the set-up, and scores agents on finding and fixing them. The `breakme` command does all of
//! that. This library offers:
//!
//! - [`Generator`], which makes a proven dataset with mutators, drifts and decoys of your own;
//! - [`Dataset`], which scores answers;
//! - [`Evaluator`], which serves tasks, shells and grades one at a time, as training needs them;
//! - the [`Document`] parser, with reversible [`Splice`] edits;
//! - the command itself, as [`run_cli`].

#![warn(missing_docs)]
#![forbid(unsafe_code)]

mod benchmark;
mod cli;
mod ecosystem;
mod error;
mod evaluate;
mod execute;
mod fault;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzzing;
mod generate;
mod harden;
mod library;
mod limits;
mod model;
mod progress;
mod project;
mod publish;
mod sandbox;
mod storage;
mod text;

pub use benchmark::Preset;
pub use cli::{run_cli, run_cli_with, run_harbor_verifier};
pub use error::{Error, Result};
pub use evaluate::score::Metric;
pub use fault::{ErrorType, Files};
pub use generate::inject::{Drift, Mutation};
pub use library::{
    Answer, CommandResult, Counts, Dataset, Episode, Evaluator, Filter, Generator, Grade, Prompt,
    Scores, Task,
};
pub use text::document::{Command, Document, Format, Splice};
