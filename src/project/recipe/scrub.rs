//! Removes second copies of the document, which would give every answer away. No I/O.

use std::collections::{BTreeMap, HashSet};

use crate::fault::Procedure;

/// A line this long is rarely the same by chance.
const DISTINCTIVE_LINE: usize = 25;

pub(super) struct Scrubber<'a> {
    /// Each document's path and distinctive lines.
    documents: Vec<(&'a str, HashSet<&'a str>)>,
    /// By document.
    steps: BTreeMap<Option<&'a str>, Vec<&'a str>>,
}

fn distinctive(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .map(str::trim)
        .filter(|line| line.len() >= DISTINCTIVE_LINE)
}

fn file_name(path: &str) -> String {
    path.rsplit('/').next().unwrap_or(path).to_lowercase()
}

/// Packaging metadata without the description, in the body or, in old versions, in a header.
fn headers_only(metadata: &str) -> String {
    let mut in_description = false;
    let headers = metadata
        .split_inclusive('\n')
        .take_while(|line| !line.trim_end_matches(['\r', '\n']).is_empty());
    headers
        .filter(|line| {
            in_description =
                line.starts_with("Description:") || in_description && line.starts_with([' ', '\t']);
            !in_description
        })
        .collect()
}

impl<'a> Scrubber<'a> {
    /// `documents` are the procedure's paths and texts.
    pub fn of(documents: &[(&'a str, &'a str)], procedure: &'a Procedure) -> Self {
        let steps = procedure.steps().iter();
        Self::new(documents, steps.map(|step| (step.file(), step.text())))
    }

    /// `documents` are paths and texts, and each of `written` is a step's file and text.
    fn new(
        documents: &[(&'a str, &'a str)],
        written: impl Iterator<Item = (Option<&'a str>, &'a str)>,
    ) -> Self {
        let mut steps: BTreeMap<_, Vec<&str>> = BTreeMap::new();
        for (file, text) in written {
            let first_line = text.lines().next().filter(|line| line.contains([' ', '/']));
            steps.entry(file).or_default().extend(first_line);
        }
        steps.values_mut().for_each(Vec::dedup);
        Self {
            documents: documents
                .iter()
                .map(|(path, text)| (*path, distinctive(text).collect()))
                .collect(),
            steps,
        }
    }

    /// Whether a file of this name can be a copy.
    pub fn concerns(&self, path: &str) -> bool {
        let name = file_name(path);
        let endings = [
            ".md",
            ".markdown",
            ".mdx",
            ".rst",
            ".txt",
            ".adoc",
            ".org",
            ".html",
            ".orig",
            ".bak",
            "~",
        ];
        let is_document = name.starts_with("readme")
            || name.starts_with("install") && !name.contains('.')
            || endings.iter().any(|ending| name.ends_with(ending));
        is_document && name != "cmakelists.txt"
            || matches!(name.as_str(), "pkg-info" | "metadata")
            || name.ends_with(".egg-info")
    }

    /// What the file should hold instead, if it gives the document away.
    pub fn scrub(&self, path: &str, text: &str) -> Option<String> {
        if text.starts_with("Metadata-Version:") {
            return Some(headers_only(text));
        }
        let own: HashSet<&str> = distinctive(text).collect();
        for (document, lines) in &self.documents {
            let shared = own.intersection(lines).count();
            if shared >= 3 && shared * 2 > lines.len() {
                return Some(format!("See {document}.\n"));
            }
        }
        // A translation, or a page of the manual, shares the commands alone.
        let are_repeated = |steps: &&Vec<&str>| {
            let quoted = steps.iter().filter(|step| text.contains(**step)).count();
            quoted >= 2 && quoted * 2 >= steps.len()
                || quoted > 0 && file_name(path).starts_with("readme")
        };
        let repeated = Vec::from_iter(self.steps.values().filter(are_repeated).flatten());
        (!repeated.is_empty()).then(|| {
            text.split_inclusive('\n')
                .filter(|line| !repeated.iter().any(|step| line.contains(**step)))
                .collect()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const README: &str = "A tool that counts all the kelp.\nIt is fast and it is quite small.\nInstall it as shown below here:\n\n    cd kelp\n    pip install .\n";

    fn scrub(path: &str, text: &str) -> Option<String> {
        let scrubber = Scrubber::new(
            &[("README.md", README)],
            [
                (None, "cd kelp"),
                (None, "pip install ."),
                (Some("b.md"), "make a"),
                (Some("b.md"), "make b"),
                (Some("c.md"), "make c"),
            ]
            .into_iter(),
        );
        scrubber
            .scrub(path, text)
            .filter(|_| scrubber.concerns(path))
    }

    #[test]
    fn metadata_keeps_its_headers_only() {
        let headers = "Metadata-Version: 2.1\nName: kelp\n";
        assert_eq!(
            scrub("a.egg-info/PKG-INFO", &format!("{headers}\n{README}")).unwrap(),
            headers
        );
        let old = "Metadata-Version: 1.1\nDescription: A tool\n        \n        cd kelp\nPlatform: any\n";
        assert_eq!(
            scrub("PKG-INFO", old).unwrap(),
            "Metadata-Version: 1.1\nPlatform: any\n"
        );
    }

    #[test]
    fn copies_and_translations_lose_the_commands() {
        assert_eq!(scrub("docs/index.md", README).unwrap(), "See README.md.\n");
        assert_eq!(
            scrub("README.de.md", "So:\n$ cd kelp\n$ pip install .\n").unwrap(),
            "So:\n"
        );
        assert_eq!(
            scrub("fr/b.md", "Puis :\nmake a\nmake b\n").unwrap(),
            "Puis :\n"
        );
        assert_eq!(scrub("CHANGES.md", "`pip install .` works again\n"), None);
        assert_eq!(scrub("ci.sh", "cd kelp\npip install .\n"), None);
    }
}
