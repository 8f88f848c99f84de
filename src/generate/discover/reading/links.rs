//! The other files of the project that a document points to or includes. No I/O.

use std::collections::BTreeMap;

use regex::regex;

use super::documents::is_document;
use crate::ecosystem::Facts;

/// A bound on the work for documents that are lists of addresses.
const MOST_LINKS: usize = 2000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    File(String),
    /// A path that climbs out of the project.
    Outside(String),
}

#[derive(Clone, Debug)]
pub(crate) struct Link {
    /// Where it stands in its document.
    pub offset: usize,
    pub target: Target,
    /// The file's text is shown in place of the link.
    pub is_include: bool,
    /// The line that it is on, with the target, in lower case.
    pub words: String,
}

/// `path` as it is reached from `folder`; `None` if that is above the project.
fn joined(folder: &str, path: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

/// The document that a site's page, or a name without its ending, is made from.
fn source_of(path: &str, facts: &Facts) -> Option<String> {
    let stem = path.trim_end_matches(".html");
    let endings = [
        "",
        ".md",
        ".rst",
        ".mdx",
        ".adoc",
        ".txt",
        "/README.md",
        "/index.md",
        "/index.rst",
    ];
    let mut paths = endings.iter().map(|ending| format!("{stem}{ending}"));
    paths.find(|path| facts.has_file(path) && is_document(path) && !facts.is_executable(path))
}

fn resolve(from: &str, written: &str, is_include: bool, facts: &Facts) -> Option<Target> {
    let path = written
        .split(['#', '?'])
        .next()?
        .trim_end_matches(['.', '/']);
    let manuals = ["", "docs", "doc", "docs/source", "doc/source"];
    if let Some((_, address)) = path.split_once("://") {
        // Only the project's own forge or manual has pages of these shapes.
        let own =
            regex!(r"/(?:blob|tree|src/branch)/[^/]+/(.+)|/en/[^/]+/(.+)|\.github\.io/[^/]+/(.+)")
                .captures(address)?;
        let rest = own.iter().skip(1).flatten().next()?.as_str();
        let name = facts.metadata.name.as_deref().unwrap_or("").to_lowercase();
        let is_own = address
            .to_lowercase()
            .replace('_', "-")
            .contains(&name.replace('_', "-"));
        let found = manuals
            .iter()
            .find_map(|folder| source_of(&joined(folder, rest)?, facts));
        return found.filter(|_| is_own).map(Target::File);
    }
    let folder = from.rsplit_once('/').map_or("", |(folder, _)| folder);
    let Some(near) = joined(folder, path) else {
        return Some(Target::Outside(path.to_owned()));
    };
    let far = manuals.iter().filter_map(|folder| joined(folder, path));
    let mut paths = [near]
        .into_iter()
        .chain(far)
        .filter(|path| !path.is_empty());
    let found = match is_include {
        true => paths.find(|path| facts.has_file(path)),
        false => paths.find_map(|path| source_of(&path, facts)),
    };
    found.map(Target::File)
}

/// The labels that `text` defines for Sphinx's `:ref:`.
pub(crate) fn labels(text: &str) -> Vec<String> {
    crate::text::patterns::captures(
        regex!(r"(?mR)^(?:\.\. _|\()([\w .:-]+?)(?::|\)=)\s*$"),
        text,
    )
}

/// Those of the document at `path`, in order. `labelled` gives the file of each label.
pub(crate) fn links(
    path: &str,
    text: &str,
    labelled: &BTreeMap<String, String>,
    facts: &Facts,
) -> Vec<Link> {
    let pattern = regex!(
        r#"(?x)
        (?:(?:literal)?include(?:::|\}) | --8<-- | \{%\s*include(?:-markdown|_relative)? | \{!|\{\{\#include | (?i:\#\+include:))\s*["']?(?<include>[\w./-]+)
        | [:{]ref[:}]`(?:[^`<]*<)?(?<label>[^`<>]+)
        | (?:[:{]doc[:}]`(?:[^`<]*<)? | \]\(<? | \]:\ + | href=["'] | (?:link|xref): | \[\[(?:file:)?)(?<target>[\w./:\#?%-]+)
        | (?<bare>https?://[\w./\#%-]+ | [\w./-]+\.(?:mdx?|rst|adoc|org|txt)\b | \b(?:INSTALL|CONTRIBUTING|HACKING|BUILDING)\b)"#
    );
    let link = |found: regex::Captures<'_>| {
        let (whole, is_include) = (found.get(0)?, found.name("include").is_some());
        let written = found.iter().skip(1).flatten().next()?.as_str();
        let target = match found.name("label") {
            Some(_) => Target::File(labelled.get(written.trim())?.clone()),
            None => resolve(path, written, is_include, facts)?,
        };
        let near = text.floor_char_boundary(whole.start().saturating_sub(120));
        let sentence = text[near..whole.end()]
            .rsplit("\n\n")
            .next()?
            .rsplit(". ")
            .next()?;
        (target != Target::File(path.to_owned()) || is_include).then(|| Link {
            offset: whole.start(),
            words: sentence.to_lowercase(),
            target,
            is_include,
        })
    };
    Vec::from_iter(
        pattern
            .captures_iter(text)
            .take(MOST_LINKS)
            .filter_map(link),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_of_each_markup_lead_to_the_project_s_files() {
        let files = [
            "README.md",
            "INSTALL",
            "docs/a.md",
            "docs/dev/b.rst",
            "docs/c.rst",
            "docs/steps.sh",
        ];
        let facts = Facts::of(&files.map(|path| (path, "")));
        let labelled = BTreeMap::from([("the-db".to_owned(), "docs/c.rst".to_owned())]);
        for (text, file) in [
            ("[a](a.md#top)", "docs/a.md"),
            ("see ../README.md.", "README.md"),
            ("Read INSTALL first", "INSTALL"),
            (":doc:`this <dev/b>`", "docs/dev/b.rst"),
            (":ref:`the-db`", "docs/c.rst"),
            (
                "https://kelp.example.org/en/latest/dev/b.html",
                "docs/dev/b.rst",
            ),
            (".. literalinclude:: steps.sh", "docs/steps.sh"),
            ("--8<-- \"docs/steps.sh\"", "docs/steps.sh"),
            ("include::steps.sh[]", "docs/steps.sh"),
        ] {
            let found = links("docs/index.md", text, &labelled, &facts);
            assert_eq!(found[0].target, Target::File(file.to_owned()), "{text}");
        }
        let out = links(
            "docs/index.md",
            "[x](../../x.md) [y](steps.sh)",
            &labelled,
            &facts,
        );
        assert_eq!(
            Vec::from_iter(out.into_iter().map(|link| link.target)),
            [Target::Outside("../../x.md".to_owned())]
        );
    }
}
