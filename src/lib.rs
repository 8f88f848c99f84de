//! Mutation testing for set-up instructions.
//!
//! `breakme` takes READMEs that work, injects typed errors, proves in Docker that each one breaks
//! the set-up, and scores agents on finding and fixing them. The `breakme` command does all of
//! that. This library offers:
//!
//! - [`Generator`], which makes a proven dataset with mutators of your own;
//! - [`Dataset`], which scores answers;
//! - the [`Document`] parser, with reversible [`Splice`] edits;
//! - the command itself, as [`run_cli`].

#![warn(missing_docs)]
#![forbid(unsafe_code)]

mod agent;
mod answer;
mod cache;
mod cli;
mod dataset;
mod digest;
mod discover;
mod document;
mod error;
mod exchange;
mod fault;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzzing;
mod generate;
mod kubernetes;
mod library;
mod limits;
mod links;
mod model;
mod output;
mod printable;
mod progress;
mod prompts;
mod proof;
mod recipe;
mod report;
mod review;
mod sandbox;
mod score;
mod seal;
mod sheet;
mod shell;
mod source;
mod store;
mod trajectory;
mod turns;

pub use cli::run_cli;
pub use document::{Command, Document, Format, Splice};
pub use error::{Error, Result};
pub use fault::{ErrorType, Mutation};
pub use library::{Dataset, Generator, Scores};
pub use score::Metric;
