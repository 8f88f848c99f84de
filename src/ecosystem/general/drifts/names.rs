//! Renames a word that the project's own code defines.

use std::ops::Range;

use crate::ecosystem::interface::renaming::{is_distinctive, is_quoted};
use crate::ecosystem::interface::scene::prelude::*;
use crate::fault::{Early, FileChange, Lead};

/// One of `names` that nothing in the project has yet.
pub(super) fn unused(
    scene: &Scene<'_>,
    mut names: Vec<String>,
    rng: &mut ChaCha8Rng,
) -> Option<String> {
    names.retain(|name| match is_distinctive(name) {
        true => !scene.mentions(name),
        false => scene
            .source_with(&|_, text| strings_of(name, text))
            .is_none(),
    });
    names.choose(rng).cloned()
}

/// Where `text` has `name` as a whole string of a program.
pub(super) fn strings_of(name: &str, text: &str) -> Vec<Range<usize>> {
    let mut found = uses_of(name, text);
    found.retain(|range| is_quoted(text, range));
    found
}

/// In every text, and in the names of files.
pub(crate) fn renamed_everywhere(scene: &Scene<'_>, renaming: &Renaming<'_>) -> DriftSite {
    let mut site = scene.renamed_as_found(renaming, &|_, text| uses_of(renaming.old, text));
    for (path, _) in scene.files.iter() {
        let name = path.rfind('/').map_or(0, |slash| slash + 1);
        let Some(range) = uses_of(renaming.old, &path[name..]).pop() else {
            continue;
        };
        let mut to = path.to_owned();
        to.replace_range(name + range.start..name + range.end, renaming.new);
        if path == renaming.defined_in {
            site.stale.lead = Some(Lead::new(&to, ""));
            if let Early::Fault(early) = &mut site.early {
                early.lead = Some(Lead::new(path, ""));
            }
        }
        site.files.push(FileChange::Move {
            path: path.to_owned(),
            to,
        });
    }
    site
}
