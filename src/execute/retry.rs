//! When trouble earns a run another try.

use backon::{ExponentialBuilder, Retryable};
use std::time::Duration;

use super::Run;
use crate::sandbox::{Limit, Trouble};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RetryPolicy {
    /// A busy machine may have pushed the run past a limit, which must not pass for proof.
    Proof,
    /// Going past a limit is the answer.
    Trial,
}

fn is_worth_retrying(run: &Run, policy: RetryPolicy, tries: u32) -> bool {
    match run.trouble() {
        None
        | Some(
            Trouble::NotRecorded(_) | Trouble::Limit(Limit::Download | Limit::Output | Limit::Disk),
        ) => false,
        Some(Trouble::Limit(_)) => policy == RetryPolicy::Proof && tries < 2,
        Some(_) => tries < 3,
    }
}

/// Returns the last try.
pub(super) async fn retry<T, F: Future<Output = (Run, T)>>(
    policy: RetryPolicy,
    attempt: impl Fn() -> F,
) -> (Run, T) {
    let once = || async {
        let ended = attempt().await;
        if ended.0.trouble().is_some() {
            Err(ended)
        } else {
            Ok(ended)
        }
    };
    let mut tries = 0;
    let pauses = ExponentialBuilder::new().with_min_delay(Duration::from_millis(500));
    let last = once.retry(pauses).when(|(run, _)| {
        tries += 1;
        is_worth_retrying(run, policy, tries)
    });
    last.await.unwrap_or_else(|troubled| troubled)
}
