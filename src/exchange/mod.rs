//! Datasets in other people's forms.

pub(crate) mod enconda;
pub(crate) mod harbor;
mod scripts;
mod tables;

pub(crate) use scripts::export_scripts;
pub(crate) use tables::{Gold, export_csv, export_jsonl};
