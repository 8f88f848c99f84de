//! Tasks for Harbor. Their verifier reads, runs, matches and counts an answer with the code that
//! `score` uses. It has one container for all its runs, and no gate.

mod case;
#[cfg(target_os = "linux")]
mod checkpoint;
mod export;
mod prebuilt;
mod program;
#[cfg(target_os = "linux")]
mod verifier;

pub(crate) use export::{Options, export};
#[cfg(target_os = "linux")]
pub(crate) use verifier::verify;
