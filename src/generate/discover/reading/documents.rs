//! Which of a project's files may hold its set-up, going by their names. No I/O.

use regex::regex;

use crate::ecosystem::{self, Facts};

const MOST_USUAL: usize = 14;
const MOST_EXAMPLES: usize = 6;

fn stem_of_document(path: &str) -> Option<String> {
    let name = path.rsplit('/').next()?.to_lowercase();
    let (stem, ending) = name.rsplit_once('.').unwrap_or((&name, ""));
    let endings = [
        "", "md", "markdown", "mdx", "rst", "txt", "adoc", "asciidoc", "org",
    ];
    let is_data = regex!("requirements|constraints|cmakelists|makefile|dockerfile").is_match(stem);
    (endings.contains(&ending) && !is_data).then(|| stem.to_owned())
}

pub(crate) fn is_document(path: &str) -> bool {
    stem_of_document(path).is_some()
}

pub(crate) fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

fn readmes(facts: &Facts) -> impl Iterator<Item = &str> {
    let is_readme = |path: &&str| stem_of_document(path).is_some_and(|stem| stem == "readme");
    facts.paths().filter(is_readme)
}

/// The README that a forge would show for the project.
pub(crate) fn readme(facts: &Facts) -> Option<&str> {
    let ranked = readmes(facts).filter_map(|path| {
        let folder = ["", ".github", "docs"]
            .iter()
            .position(|known| *known == folder_of(path))?;
        Some((
            folder,
            !path.to_lowercase().ends_with(".md"),
            !path.contains('.'),
            path,
        ))
    });
    ranked.min().map(|(.., path)| path)
}

/// The folder of the project within the project that this is the README of.
pub(crate) fn own_folder<'a>(path: &'a str, facts: &Facts) -> Option<&'a str> {
    let folder = folder_of(path);
    let markers = ecosystem::conventions().flat_map(|names| names.project_markers);
    let mut markers = markers.chain(&["requirements.txt", "manage.py"]);
    let is_readme = stem_of_document(path).is_some_and(|stem| stem == "readme");
    (is_readme
        && !folder.is_empty()
        && markers.any(|name| facts.has_file(&format!("{folder}/{name}"))))
    .then_some(folder)
}

fn shallow_first(mut paths: Vec<&str>, most: usize) -> Vec<&str> {
    paths.sort_by_key(|path| path.matches('/').count());
    paths.truncate(most);
    paths
}

/// The documents that are named like set-up instructions, and then the READMEs of example applications.
pub(crate) fn usual(facts: &Facts) -> Vec<&str> {
    let named = regex!(
        "install|contribut|develop|hacking|build|compil|getting.?started|quick.?start|first.?steps|set.?up|^dev(env)?$|^test(s|ing)?$|community|example.?(app|project)|workflow|^usage$"
    );
    let is_usual = |path: &&str| {
        let top = folder_of(path)
            .split('/')
            .next()
            .unwrap_or("")
            .to_lowercase();
        let is_in_package = regex!(r"^src/[^/]+/docs?/").is_match(path);
        (is_in_package || ["", ".github", "doc", "docs", "documentation"].contains(&top.as_str()))
            && !facts.is_executable(path)
            && stem_of_document(path).is_some_and(|stem| named.is_match(&stem))
    };
    let is_example = |path: &&str| {
        own_folder(path, facts).is_some()
            && !regex!("vendor|third.?party|deps/|fixtures|^tests?/").is_match(path)
    };
    let mut chosen = shallow_first(facts.paths().filter(is_usual).collect(), MOST_USUAL);
    chosen.extend(shallow_first(
        readmes(facts).filter(is_example).collect(),
        MOST_EXAMPLES,
    ));
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_places_come_before_the_examples() {
        let paths = [
            "README",
            "README.md",
            "CONTRIBUTING.md",
            "docs/dev/setup.mdx",
            "demo/README.org",
            "demo/manage.py",
            "guide/README.md",
            "src/kelp/docs/install.rst",
            "setup.py",
            "tests/install.txt",
            "CHANGES.md",
        ];
        let facts = Facts::of(&paths.map(|path| (path, "")));
        assert_eq!(readme(&facts), Some("README.md"));
        assert_eq!(
            usual(&facts),
            [
                "CONTRIBUTING.md",
                "docs/dev/setup.mdx",
                "src/kelp/docs/install.rst",
                "demo/README.org"
            ]
        );
        assert_eq!(
            readme(&Facts::of(&[(".github/README.md", "")])),
            Some(".github/README.md")
        );
    }
}
