//! Renames a setting of a snippet, which the project reads.

use rand::seq::SliceRandom;
use regex::regex;

use super::names::{renamed_everywhere, strings_of, unused};
use crate::ecosystem::general::prose::{is_snippet, settings};
use crate::ecosystem::interface::renaming::is_distinctive;
use crate::ecosystem::interface::scene::prelude::*;
use crate::ecosystem::interface::scene::{is_packaging, is_source};

pub(super) const DRIFTER: Drifter = Drifter {
    name: "rename-setting",
    error_type: ErrorType::E8,
    field_kinds: &["missing-env-var"],
    propose,
};

const MOST_FILES_WITH_A_WORD: usize = 6;

fn propose(scene: &Scene<'_>, step: usize, rng: &mut ChaCha8Rng) -> Option<DriftSite> {
    let snippet = Some(scene.passage(step).text()).filter(|_| is_snippet(scene.procedure, step))?;
    let mut keys = Vec::from_iter(
        settings(snippet)
            .into_iter()
            .map(|setting| &snippet[setting.key]),
    );
    keys.shuffle(rng);
    keys.into_iter().find_map(|old| {
        let strings = |_: &str, text: &str| strings_of(old, text);
        let defined_in = scene
            .source_with(&strings)
            .filter(|_| !scene.is_fixed(old))?;
        let new = &unused(scene, other_names(old), rng)?;
        let renaming = Renaming {
            what: "setting",
            old,
            new,
            defined_in,
        };
        if is_distinctive(old) {
            return Some(renamed_everywhere(scene, &renaming));
        }
        // An ordinary word means the setting only as a string, or as a key outside the code.
        let find = |path: &str, text: &str| {
            let is_code = is_source(path)
                && !regex!(r"\.(?:ini|conf|cfg|env|example|sample)$").is_match(path);
            let keys = settings(text).into_iter().map(|setting| setting.key);
            match is_code {
                _ if is_packaging(path) => Vec::new(),
                true => strings_of(old, text),
                false => Vec::from_iter(keys.filter(|key| text[key.clone()] == *old)),
            }
        };
        // In many files it would be the name of other things as well.
        scene
            .renamed(&renaming, &find)
            .filter(|site| site.files.len() <= MOST_FILES_WITH_A_WORD)
    })
}
