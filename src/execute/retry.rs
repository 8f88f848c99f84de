//! When trouble earns a run another try.

use std::time::Duration;

use super::Run;
use crate::sandbox::{Limit, Trouble};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Patience {
    /// A busy machine may have pushed the run past a limit, which must not pass for proof.
    Proof,
    /// Going past a limit is the answer.
    Trial,
}

fn is_worth_retrying(run: &Run, patience: Patience, tries: u32) -> bool {
    match run.trouble() {
        None
        | Some(
            Trouble::NotRecorded(_) | Trouble::Limit(Limit::Download | Limit::Output | Limit::Disk),
        ) => false,
        Some(Trouble::Limit(_)) => patience == Patience::Proof && tries < 2,
        Some(_) => tries < 3,
    }
}

pub(super) async fn retry<T>(
    patience: Patience,
    mut attempt: impl AsyncFnMut() -> (Run, T),
) -> (Run, T) {
    let mut tries = 1;
    loop {
        let (run, found) = attempt().await;
        if !is_worth_retrying(&run, patience, tries) {
            return (run, found);
        }
        tokio::time::sleep(Duration::from_millis(500) * tries).await;
        tries += 1;
    }
}
