//! Datasets in other people's forms.

pub(crate) mod enconda;
mod folder;
pub(crate) mod harbor;
mod lay_out;
mod scripts;
mod tables;

pub(crate) use folder::{ExportFolder, exported_ids};
pub(crate) use scripts::export_scripts;
pub(crate) use tables::{Gold, export_csv, export_jsonl};

use std::path::Path;

use crate::Result;
use crate::benchmark::Dataset;

/// A sound dataset of ours, or EnConda-Bench's data where it lies.
pub(crate) fn open_dataset(folder: &Path) -> Result<Dataset> {
    if enconda::is_data_root(folder) {
        enconda::open(folder)
    } else {
        crate::benchmark::verify_or_refuse(folder)
    }
}
