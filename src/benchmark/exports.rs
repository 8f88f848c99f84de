//! Which instances an export had, so that answers to it are scored on those.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::{Dataset, Instance, Split};
use crate::Result;
use crate::storage::cache::{Cache, CachePart};
use crate::storage::{digest, store};

pub(crate) type Ids = BTreeSet<String>;

/// The smallest export that was answered: wholly or, if it is a `usual` one, for the most part. A
/// few chosen instances may well be answered by an agent that owed all.
fn likeliest(answered: &Ids, exports: impl Iterator<Item = Ids>, usual: &[Ids]) -> Option<Ids> {
    let is_mostly_answered = |ids: &Ids| answered.is_subset(ids) && 2 * answered.len() > ids.len();
    exports
        .filter(|ids| ids == answered || usual.contains(ids) && is_mostly_answered(ids))
        .min_by_key(Ids::len)
}

impl Dataset {
    fn exports_folder(&self, cache: &Cache) -> Result<PathBuf> {
        Ok(cache
            .part(CachePart::Exports)
            .join(self.instances_sha256()?))
    }

    pub fn remember_export(&self, ids: &Ids, cache: &Cache) -> Result<()> {
        store::write(
            &self.exports_folder(cache)?.join(digest::short(ids)),
            store::to_json(ids),
        )
    }

    fn remembered_exports(&self) -> Vec<Ids> {
        let folder = Cache::open()
            .and_then(|cache| self.exports_folder(&cache))
            .ok();
        let files = folder
            .and_then(|folder| fs_err::read_dir(folder).ok())
            .into_iter()
            .flatten()
            .flatten();
        files
            .filter_map(|file| store::read_json(&file.path()).ok())
            .collect()
    }

    /// What an export of everything or of one split has, where that leaves any instance out.
    fn usual_exports(&self) -> Vec<Ids> {
        let export = |split: Option<Split>, has_controls: bool| {
            let chosen = self
                .instances
                .iter()
                .filter(|instance| split.is_none_or(|_| instance.attributes.split == split));
            let (exported, left_out): (Vec<&Instance>, Vec<_>) = chosen.partition(|instance| {
                !instance.needs_gate && (has_controls || !instance.faults.is_empty())
            });
            (!left_out.is_empty()).then(|| {
                exported
                    .iter()
                    .map(|instance| instance.id.clone())
                    .collect()
            })
        };
        let splits = [None, Some(Split::Dev), Some(Split::Test)].into_iter();
        splits
            .flat_map(|split| [export(split, true), export(split, false)])
            .flatten()
            .collect()
    }

    /// The instances of the export that these answers are to, if they are to one.
    pub fn export_answered_by(&self, answered: &Ids) -> Option<Ids> {
        if answered.len() == self.instances.len() {
            return None;
        }
        let usual = self.usual_exports();
        match usual.contains(answered) {
            true => Some(answered.clone()),
            false => likeliest(answered, self.remembered_exports().into_iter(), &usual),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_few_answers_or_one_to_another_instance_are_to_no_export() {
        let ids = |text: &str| Ids::from_iter(text.chars().map(String::from));
        for (answered, export) in [
            ("abc", Some("abc")),
            ("ab", None),
            ("abd", Some("abcde")),
            ("a", None),
            ("abcf", None),
        ] {
            assert_eq!(
                likeliest(
                    &ids(answered),
                    [ids("abcde"), ids("abc")].into_iter(),
                    &[ids("abcde")]
                ),
                export.map(ids)
            );
        }
    }
}
