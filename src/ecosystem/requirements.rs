//! What a project says that it depends on. No I/O.

use std::collections::BTreeSet;

use super::{Facts, normalize_name};
use crate::text::patterns::captures;

fn name_of(requirement: &str) -> &str {
    let end = requirement.find(|c: char| !c.is_alphanumeric() && !"._-".contains(c));
    &requirement[..end.unwrap_or(requirement.len())]
}

impl Facts {
    fn strings(&self, key: &str) -> Vec<String> {
        let list = self
            .value("pyproject.toml", key)
            .and_then(toml::Value::as_array);
        list.into_iter()
            .flatten()
            .filter_map(|value| Some(value.as_str()?.to_owned()))
            .collect()
    }

    fn requirements(&self) -> Vec<String> {
        [
            self.headers("Requires-Dist"),
            self.strings("project.dependencies"),
        ]
        .concat()
    }

    /// The normalized names of its Python dependencies, optional ones included.
    pub fn dependencies(&self) -> BTreeSet<String> {
        self.requirements()
            .iter()
            .map(|requirement| normalize_name(name_of(requirement)))
            .collect()
    }

    /// Each dependency that is always needed, with the least version that will do.
    pub fn lower_bounds(&self) -> Vec<(String, String)> {
        let bounds: BTreeSet<_> = self
            .requirements()
            .iter()
            .filter(|requirement| !requirement.contains(';'))
            .filter_map(|requirement| {
                let least = captures(r">=\s*(\d[\d.]*\d)\s*(?:[,)]|$)", requirement).pop()?;
                Some((name_of(requirement).to_owned(), least))
            })
            .collect();
        bounds.into_iter().collect()
    }

    /// The packages that building it takes.
    pub fn build_requirements(&self) -> Vec<String> {
        self.strings("build-system.requires")
            .iter()
            .map(|requirement| name_of(requirement).to_owned())
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_unconditional_dependencies_have_a_lower_bound() {
        let facts = Facts::of(&[(
            "PKG-INFO",
            "Requires-Dist: Rich[all] (>=13.1,<14)\nRequires-Dist: six\nRequires-Dist: tox>=4.2; extra == 'dev'\nRequires-Dist: a>=1.0rc1\n",
        )]);
        assert_eq!(
            facts.lower_bounds(),
            [("Rich".to_owned(), "13.1".to_owned())]
        );
        assert_eq!(
            Vec::from_iter(facts.dependencies()),
            ["a", "rich", "six", "tox"]
        );
    }
}
