//! Datasets in forms that need no breakme.

mod scripts;

pub(crate) use scripts::export_scripts;
