//! The commands and paths in the docs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::harness::Place;

/// Code in the docs that is about other programs.
const FOREIGN: &[&str] = &[
    "--allow-agent-host",
    "--allow-environment-host",
    "make check",
    "breakme = ",
    "--env.taskset",
    "--solver",
    "run = ",
];

#[derive(Default)]
struct Page {
    path: PathBuf,
    anchors: BTreeSet<String>,
    links: Vec<String>,
    /// Inline code, and the lines of code blocks.
    code: Vec<String>,
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// As GitHub makes it.
fn anchor(heading: &str) -> String {
    heading
        .to_lowercase()
        .replace(' ', "-")
        .replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', "")
}

fn read(path: PathBuf) -> Page {
    let text = std::fs::read_to_string(&path).unwrap();
    let mut page = Page {
        path,
        ..Page::default()
    };
    let mut inner = String::new();
    for event in Parser::new_ext(&text, Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::Heading { .. } | Tag::CodeBlock(_)) => inner.clear(),
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                page.links.push(dest_url.to_string())
            }
            Event::End(TagEnd::Heading(_)) => drop(page.anchors.insert(anchor(&inner))),
            Event::End(TagEnd::CodeBlock) => page
                .code
                .extend(inner.replace("\\\n", " ").lines().map(str::to_owned)),
            Event::Text(text) => inner += &text,
            Event::Code(code) => {
                inner += &code;
                page.code.push(code.to_string());
            }
            _ => {}
        }
    }
    page
}

fn pages() -> Vec<Page> {
    let docs = std::fs::read_dir(root().join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let docs = docs.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    docs.chain([root().join("README.md")]).map(read).collect()
}

/// What `flaw` says of each piece of code, with its page.
fn flaws_in_code(flaw: impl Fn(&str) -> Option<String>) -> Vec<String> {
    let of_page = |page: &Page| {
        let flaws = page
            .code
            .iter()
            .filter(|code| !FOREIGN.iter().any(|start| code.starts_with(start)))
            .filter_map(|code| flaw(code));
        Vec::from_iter(flaws.map(|flaw| format!("{}: {flaw}", page.path.display())))
    };
    pages().iter().flat_map(of_page).collect()
}

#[test]
fn every_link_leads_somewhere_and_the_readme_links_every_page() {
    let (pages, mut broken) = (pages(), Vec::new());
    for page in &pages {
        for link in page.links.iter().filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                page.path.clone()
            } else {
                page.path.with_file_name(file)
            };
            if !target.exists() || !anchor.is_empty() && !read(target).anchors.contains(anchor) {
                broken.push(format!("{}: {link}", page.path.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
    let (readme, docs) = pages.split_last().unwrap();
    for page in docs {
        assert!(
            readme
                .links
                .iter()
                .any(|link| root().join(link) == page.path),
            "{}",
            page.path.display()
        );
    }
}

#[test]
fn every_path_and_make_target_exists() {
    let makefile = std::fs::read_to_string(root().join("Makefile")).unwrap();
    let folders = [
        ".ci/",
        "agents/",
        "benches/",
        "datasets/core",
        "datasets/hard",
        "docs/",
        "examples/",
        "prompts/",
        "python/",
        "repos/",
        "src/",
        "tests/",
    ];
    let flaws = flaws_in_code(|code| {
        let words = Vec::from_iter(code.split([' ', '"']));
        let is_ours = |word: &&&str| {
            folders.iter().any(|folder| word.starts_with(folder))
                && !word.contains(['*', '{'])
                && !word.contains("NAME")
        };
        let lost = words
            .iter()
            .filter(is_ours)
            .find(|path| !root().join(path).exists());
        let target = words
            .get(1)
            .filter(|target| words[0] == "make" && !makefile.contains(&format!("\n{target}:")));
        lost.or(target).map(ToString::to_string)
    });
    assert_eq!(flaws, [""; 0]);
}

#[test]
fn every_command_and_flag_is_one_that_breakme_takes() {
    let place = Place::without_engine();
    let help = |words: &[&str]| place.run(&[words, &["--help"]].concat());
    let overview = help(&[]).stdout;
    let commands = overview
        .lines()
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let mut helps = String::from_iter(commands.map(|command| help(&[command]).stdout));
    helps.extend([
        help(&["review", "write"]).stdout,
        help(&["review", "read"]).stdout,
    ]);
    let known =
        BTreeSet::from_iter(helps.split(|c: char| !c.is_alphanumeric() && c != '-' && c != '_'));
    let flaws = flaws_in_code(|code| {
        if let Some(line) = code.strip_prefix("breakme ") {
            // The arguments before --help are checked, and nothing is run.
            let words = shlex::split(&line.replace("\"$RUN_NUMBER\"", "1")).unwrap();
            let words = Vec::from_iter(
                words
                    .iter()
                    .map(String::as_str)
                    .take_while(|word| !["|", ">", "--"].contains(word)),
            );
            let outcome = help(&words);
            return (outcome.code != 0)
                .then(|| format!("{code}: {}", outcome.stderr.lines().next().unwrap()));
        }
        let first = code.split(' ').next().unwrap();
        let is_ours = first.starts_with("--")
            || code.contains(" --") && overview.contains(&format!("\n  {first} "));
        let flags = code
            .split([' ', '='])
            .filter(|word| is_ours && word.starts_with("--"));
        flags
            .map(str::to_owned)
            .find(|flag| !known.contains(flag.as_str()))
    });
    assert_eq!(flaws, [""; 0]);
}
