//! The files in which tools repeat a project's dependencies and extras.

use regex::regex;

use crate::ecosystem::interface::Scene;
use crate::fault::FileChange;
use crate::text::document::Splice;

pub(super) fn is_generated(path: &str) -> bool {
    regex!(r"(?:^|/)PKG-INFO$|\.egg-info/requires\.txt$|^(?:uv|poetry|pdm)\.lock$").is_match(path)
}

/// Takes that out of them. A build works it out again, and a checkout would not have had it.
/// `None` if a step installs from a lock file, which no edit could bring up to date.
pub(super) fn without_requirements(scene: &Scene<'_>) -> Option<Vec<FileChange>> {
    let mut calls = scene.setup.sites.iter().map(|site| &site.call);
    if calls.any(|call| ["poetry", "pdm"].contains(&&*call.tool) || call.is("uv", "sync")) {
        return None;
    }
    let change = |(path, text): (&str, &str)| {
        let headers = text.split("\n\n").next().unwrap_or(text);
        let stated = regex!(r"\n(?:(?:Requires-Dist|Provides-Extra): |Dynamic: (?:requires-dist|provides-extra))[^\n]*").find_iter(headers);
        match path.ends_with("PKG-INFO") {
            true => FileChange::Edit {
                path: path.to_owned(),
                splices: stated
                    .map(|line| Splice::of(text, line.range(), ""))
                    .collect(),
            },
            false => FileChange::Remove {
                path: path.to_owned(),
            },
        }
    };
    let generated = scene.files.iter().filter(|(path, _)| is_generated(path));
    Some(generated.map(change).collect())
}
