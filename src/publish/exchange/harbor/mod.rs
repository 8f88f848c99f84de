//! Tasks for Harbor. Their verifier is breakme itself, so answers are read, matched and counted
//! by the code that `score` uses. Only the running differs: there is one container and no gate.

mod case;
#[cfg(unix)]
mod checkpoint;
mod export;
mod program;
#[cfg(unix)]
mod runner;
#[cfg(unix)]
mod shell;
#[cfg(unix)]
mod verifier;

pub(crate) use export::{Options, export};
#[cfg(unix)]
pub(crate) use verifier::verify;
