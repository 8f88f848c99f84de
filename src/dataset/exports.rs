//! Which instances an export had, so that answers to it are scored on those.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::{Dataset, Instance, Split};
use crate::cache::{Cache, Shelf};
use crate::{Result, digest, store};

pub(crate) type Ids = BTreeSet<String>;

/// The smallest export that has every answered instance, and is mostly answered.
fn likeliest(answered: &Ids, exports: impl Iterator<Item = Ids>) -> Option<Ids> {
    exports
        .filter(|ids| answered.is_subset(ids) && 2 * answered.len() > ids.len())
        .min_by_key(Ids::len)
}

impl Dataset {
    fn exports_folder(&self, cache: &Cache) -> Result<PathBuf> {
        Ok(cache.shelf(Shelf::Exports).join(self.instances_sha256()?))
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

    /// What any machine's export of everything, or of one split, leaves out is known.
    fn is_a_usual_export(&self, answered: &Ids) -> bool {
        let splits = [None, Some(Split::Dev), Some(Split::Test)];
        splits
            .into_iter()
            .flat_map(|split| [(split, true), (split, false)])
            .any(|(split, has_controls)| {
                let chosen = || {
                    self.instances
                        .iter()
                        .filter(|instance| split.is_none_or(|_| instance.traits.split == split))
                };
                let is_exported = |instance: &Instance| {
                    !instance.needs_gate && (has_controls || !instance.faults.is_empty())
                };
                !chosen().all(is_exported)
                    && chosen()
                        .all(|instance| is_exported(instance) == answered.contains(&instance.id))
                    && chosen().filter(|instance| is_exported(instance)).count() == answered.len()
            })
    }

    /// The instances of the export that these answers are to, if they are to one.
    pub fn export_answered_by(&self, answered: &Ids) -> Option<Ids> {
        if answered.len() == self.instances.len() {
            return None;
        }
        match self.is_a_usual_export(answered) {
            true => Some(answered.clone()),
            false => likeliest(answered, self.remembered_exports().into_iter()),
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
            ("ab", Some("abc")),
            ("abd", Some("abcde")),
            ("a", None),
            ("abcf", None),
        ] {
            assert_eq!(
                likeliest(&ids(answered), [ids("abcde"), ids("abc")].into_iter()),
                export.map(ids)
            );
        }
    }
}
