//! The recorded change that makes a published document work.

use newline_converter::{dos2unix, unix2dos};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::document::Splice;
use crate::{Error, Result};

/// From `line` of the published document, the whole lines `old` give way to `new`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Hunk {
    /// The recipe's `document` if left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub line: usize,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub old: String,
    #[serde(default)]
    pub new: String,
}

/// Applies the hunks for `file`, whatever line endings the recipe and the document were saved with.
pub(crate) fn apply(patch: &[Hunk], file: Option<&str>, published: &str) -> Result<String> {
    let convert = match published.contains("\r\n") {
        true => unix2dos::<str>,
        false => dos2unix::<str>,
    };
    let starts = Vec::from_iter(
        [0].into_iter()
            .chain(published.match_indices('\n').map(|(at, _)| at + 1)),
    );
    let splices: Vec<Splice> = patch
        .iter()
        .filter(|hunk| hunk.file.as_deref() == file)
        .map(|hunk| Splice {
            start: *starts
                .get(hunk.line.saturating_sub(1))
                .unwrap_or(&published.len()),
            old: convert(&hunk.old).into_owned(),
            new: convert(&hunk.new).into_owned(),
        })
        .collect();
    Splice::apply(&splices, published).ok_or_else(|| {
        Error::input("the patch no longer fits the document; run `breakme add` again")
    })
}

/// The hunks that turn `published` into `patched`.
pub(crate) fn between(file: Option<String>, published: &str, patched: &str) -> Vec<Hunk> {
    let (old, new) = (dos2unix(published), dos2unix(patched));
    let [old, new] = [&old, &new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let changes = similar::capture_diff_slices(similar::Algorithm::Myers, &old, &new);
    let hunk = |change: &similar::DiffOp| Hunk {
        file: file.clone(),
        line: change.old_range().start + 1,
        old: old[change.old_range()].concat(),
        new: new[change.new_range()].concat(),
    };
    let changed = changes
        .iter()
        .filter(|change| change.tag() != similar::DiffTag::Equal);
    Vec::from_iter(changed.map(hunk))
}
