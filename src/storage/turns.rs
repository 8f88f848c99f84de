//! Makes tasks that want the same thing take turns, so that the second finds the first's result.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use tokio::sync::OwnedMutexGuard;

#[derive(Default)]
pub(crate) struct Turns {
    waiting: Mutex<HashMap<String, Weak<tokio::sync::Mutex<()>>>>,
}

impl Turns {
    pub async fn take(&self, key: String) -> OwnedMutexGuard<()> {
        let turn = {
            let mut waiting = self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
            waiting.retain(|_, turn| turn.strong_count() > 0);
            waiting
                .get(&key)
                .and_then(Weak::upgrade)
                .unwrap_or_else(|| {
                    let turn = Arc::default();
                    waiting.insert(key, Arc::downgrade(&turn));
                    turn
                })
        };
        turn.lock_owned().await
    }
}
