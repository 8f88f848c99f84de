//! `breakme._native`: the Rust library for `python/breakme`, which gives it its types.
//!
//! Values cross as JSON. Whatever may take time is a `Job`.

mod dataset;
mod job;

use std::ffi::OsString;

use breakme::Counts;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde::de::DeserializeOwned;

fn from_json<T: DeserializeOwned>(text: &str) -> PyResult<T> {
    serde_json::from_str(text).map_err(|cause| PyValueError::new_err(cause.to_string()))
}

/// The metrics of a list of counts together.
#[pyfunction]
fn metrics(counts: &str) -> PyResult<std::collections::BTreeMap<String, f64>> {
    Ok(from_json::<Vec<Counts>>(counts)?
        .iter()
        .sum::<Counts>()
        .metrics())
}

#[pyfunction]
fn run_cli(python: Python<'_>, arguments: Vec<OsString>) -> u8 {
    python.detach(|| breakme::run_cli_with(arguments))
}

#[pymodule(name = "_native")]
mod native {
    #[pymodule_export]
    use super::dataset::{Dataset, Episode};
    #[pymodule_export]
    use super::job::Job;
    #[pymodule_export]
    use super::{metrics, run_cli};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
