//! The entry point of `breakme-verifier`.

use std::process::ExitCode;

use crate::{Result, progress};

#[cfg(target_os = "linux")]
fn verify() -> Result<String> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    runtime.block_on(crate::publish::exchange::harbor::verify())
}

#[cfg(not(target_os = "linux"))]
fn verify() -> Result<String> {
    Err(crate::Error::input("this runs in a Linux container only"))
}

/// Scores an answer inside the verifier's container of a task from `breakme export harbor`.
#[doc(hidden)]
pub fn run_harbor_verifier() -> ExitCode {
    match verify().and_then(super::print) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            progress::note(format_args!("error: {error}"));
            ExitCode::from(error.exit_code())
        }
    }
}
