//! Which of a project's files may hold its set-up. No I/O.

use regex::regex;

use crate::ecosystem::Facts;

const MOST_DOCUMENTS: usize = 12;

fn stem_of_document(path: &str) -> Option<String> {
    let name = path.rsplit('/').next()?.to_lowercase();
    let (stem, ending) = name.rsplit_once('.').unwrap_or((&name, ""));
    [
        "", "md", "markdown", "rst", "txt", "adoc", "asciidoc", "org",
    ]
    .contains(&ending)
    .then(|| stem.to_owned())
}

/// The README at the project's root.
pub(super) fn readme(facts: &Facts) -> Option<&str> {
    let candidates = facts.paths().filter(|path| {
        !path.contains('/') && stem_of_document(path).is_some_and(|stem| stem == "readme")
    });
    candidates.min_by_key(|path| (!path.to_lowercase().ends_with(".md"), !path.contains('.')))
}

/// The other documents: those that the README points to first, then the usual places.
pub(super) fn others<'a>(facts: &'a Facts, readme_text: &str) -> Vec<&'a str> {
    let usual = regex!(
        "install|contribut|develop|hacking|build|compil|getting.?started|quick.?start|set.?up|^dev$|^testing$"
    );
    let readme = readme(facts);
    let rank = |path: &'a str| {
        let stem = stem_of_document(path)
            .filter(|stem| !stem.contains("requirements") && !facts.is_executable(path))?;
        let folder = path
            .rsplit_once('/')
            .map_or("", |(folder, _)| folder)
            .split('/')
            .next()?
            .to_lowercase();
        let is_manual = ["", ".github", "doc", "docs", "documentation"].contains(&folder.as_str());
        let is_pointed_to = path.contains('.')
            && readme_text.contains(path)
            && !stem.starts_with("change")
            && !stem.starts_with("licen");
        let is_usual = is_manual && usual.is_match(&stem);
        (Some(path) != readme && (is_pointed_to || is_usual)).then_some((
            !(is_pointed_to && is_usual),
            !is_usual,
            path.matches('/').count(),
            path,
        ))
    };
    let mut ranked: Vec<_> = facts.paths().filter_map(rank).collect();
    ranked.sort_unstable();
    ranked
        .into_iter()
        .map(|(.., path)| path)
        .take(MOST_DOCUMENTS)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_readme_s_pointer_comes_before_the_usual_places() {
        let paths = [
            "README",
            "README.md",
            "CONTRIBUTING.md",
            "docs/dev/setup.rst",
            "guide/start.md",
            "setup.py",
            "tests/install.txt",
            "CHANGES.md",
        ];
        let facts = Facts::of(&paths.map(|path| (path, "")));
        assert_eq!(readme(&facts), Some("README.md"));
        assert_eq!(
            others(&facts, "See docs/dev/setup.rst, guide/start.md, CHANGES.md"),
            ["docs/dev/setup.rst", "CONTRIBUTING.md", "guide/start.md"]
        );
    }
}
