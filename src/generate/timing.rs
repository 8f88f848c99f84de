//! How long a recipe takes on this machine. That is the cache's to know, and no dataset's.

use std::path::PathBuf;

use crate::execute::Run;
use crate::project::recipe::Project;
use crate::storage::cache::{Cache, CachePart};
use crate::storage::{digest, store};

fn file(cache: &Cache, project: &Project) -> PathBuf {
    let key = digest::of_value(&(&project.checkout.sha256, &project.published_steps));
    cache
        .part(CachePart::Runs)
        .join(format!("seconds-{key}.json"))
}

/// It serves only forecasts, so a failure to write is none.
pub(super) fn note(cache: &Cache, project: &Project, run: &Run) {
    let seconds = run.milliseconds.iter().sum::<u64>() as f64 / 1000.0;
    if self::seconds(cache, project).is_none() {
        store::write_to_cache(&file(cache, project), store::to_json(&seconds)).ok();
    }
}

pub(super) fn seconds(cache: &Cache, project: &Project) -> Option<f64> {
    store::read_json(&file(cache, project)).ok()
}
