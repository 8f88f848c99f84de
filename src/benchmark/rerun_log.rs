//! A verification folder: the record of one `verify --rerun`, written project by project.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Dataset, Shard, Verification};
use crate::storage::output::{self, OutputLock};
use crate::storage::store;
use crate::{Error, Result};

const FORMAT: u32 = 1;
const RECORD: &str = "verification.json";
const UNFINISHED: &str = "unfinished";

/// What decides which instances are run again, and how.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct RerunPlan {
    /// The SHA-256 of the dataset's `dataset.json`.
    pub dataset: String,
    /// The same of the earlier version, where only changes are run again.
    pub changed_since: Option<String>,
    pub sample: Option<usize>,
    pub seed: u64,
    /// The flags that change what a run can do.
    pub flags: Vec<String>,
}

/// `verification.json`.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct RerunRecord {
    format: u32,
    plan: RerunPlan,
    shard: Shard,
    /// Missing until every project has had its turn.
    result: Option<Verification>,
}

impl RerunRecord {
    pub fn is_in(folder: &Path) -> bool {
        folder.join(RECORD).is_file()
    }

    fn read(folder: &Path) -> Result<Self> {
        let remedy = "`breakme verify --rerun --out` makes one";
        store::read_manifest(&folder.join(RECORD), FORMAT, "a verification", remedy)
    }

    fn into_result(self, folder: &Path) -> Result<Verification> {
        self.result.ok_or_else(|| {
            Error::Input(format!(
                "{} is unfinished; run its command again",
                folder.display()
            ))
        })
    }

    /// What was found on `dataset`.
    pub fn result_on(dataset: &Dataset, folder: &Path) -> Result<Verification> {
        let record = Self::read(folder)?;
        if record.plan.dataset != dataset.sha256()? {
            return Err(Error::Input(format!(
                "{} is of another dataset than {}; name the one that was verified",
                folder.display(),
                dataset.folder.display()
            )));
        }
        if record.shard != Shard::WHOLE {
            return Err(Error::Input(format!(
                "{} is only shard {}; `breakme merge` the shards first",
                folder.display(),
                record.shard
            )));
        }
        record.into_result(folder)
    }

    pub fn merge(folders: &[PathBuf], out: &Path) -> Result<Verification> {
        let records: Vec<Self> = folders
            .iter()
            .map(|folder| Self::read(folder))
            .collect::<Result<_>>()?;
        let parts = folders
            .iter()
            .zip(&records)
            .map(|(folder, record)| (folder.as_path(), record.shard, &record.plan));
        Shard::require_all(
            &Vec::from_iter(parts),
            "dataset, sample, seed, earlier version or sandbox flags",
        )?;
        let plan = records[0].plan.clone();
        let mut results = folders
            .iter()
            .zip(records)
            .map(|(folder, record)| record.into_result(folder));
        let mut whole = results.next().transpose()?.unwrap_or_default();
        for result in results {
            whole.add(result?);
        }
        RerunLog::begin(out, plan, Shard::WHOLE)?.finish(&whole)?;
        Ok(whole)
    }
}

/// A verification folder that is being written.
pub(crate) struct RerunLog {
    folder: PathBuf,
    record: RerunRecord,
    _lock: OutputLock,
}

impl RerunLog {
    pub fn begin(folder: &Path, plan: RerunPlan, shard: Shard) -> Result<Self> {
        let lock = output::lock(folder, "verification")?;
        let earlier = RerunRecord::is_in(folder)
            .then(|| RerunRecord::read(folder))
            .transpose()?;
        if earlier.is_some_and(|earlier| earlier.plan != plan || earlier.shard != shard) {
            return Err(Error::Input(format!(
                "{} holds a verification of another dataset, sample or shard, or with other sandbox flags; name another folder",
                folder.display()
            )));
        }
        let record = RerunRecord {
            format: FORMAT,
            plan,
            shard,
            result: None,
        };
        store::write(&folder.join(RECORD), store::to_pretty_json(&record))?;
        Ok(Self {
            folder: folder.to_owned(),
            record,
            _lock: lock,
        })
    }

    fn path(&self, repo: &str) -> PathBuf {
        self.folder.join(UNFINISHED).join(format!("{repo}.json"))
    }

    /// What an earlier, unfinished try found on this project.
    pub fn earlier(&self, repo: &str) -> Option<Verification> {
        store::read_json(&self.path(repo)).ok()
    }

    pub fn keep(&self, repo: &str, found: &Verification) -> Result<()> {
        if !found.inconclusive.is_empty() {
            return Ok(());
        }
        store::write(&self.path(repo), store::to_json(found))
    }

    /// Once nothing is left open, the same command starts afresh: it is asking about another day.
    pub fn finish(mut self, result: &Verification) -> Result<()> {
        self.record.result = Some(result.clone());
        store::write(
            &self.folder.join(RECORD),
            store::to_pretty_json(&self.record),
        )?;
        if result.inconclusive.is_empty() {
            fs_err::remove_dir_all(self.folder.join(UNFINISHED)).ok();
        }
        Ok(())
    }
}
