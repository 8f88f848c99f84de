//! Making a step ask for another compiler.

use crate::ecosystem::c::commands::configures_cmake;
use crate::ecosystem::interface::{Proposal, Site};

/// Has a step that configures a build choose this C compiler.
pub(super) fn with_compiler(
    site: &Site<'_>,
    compiler: &str,
    description: impl Into<String>,
) -> Option<Proposal> {
    let start = site.call.range().start;
    if site.text.contains("CC=") || site.text.contains("_COMPILER") {
        None
    } else if configures_cmake(&site.call) {
        Some(site.add_after(
            &site.call.program,
            &format!("-DCMAKE_C_COMPILER={compiler}"),
            description,
        ))
    } else {
        (site.call.tool == "configure")
            .then(|| site.splice(start..start, &format!("CC={compiler} "), description))
    }
}
