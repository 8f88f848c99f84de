//! The documents of a project that a reader would open, and the links between them. No I/O.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use regex::regex;

use super::asks::{self, Ask};
use super::documents;
use super::item::{Item, classify};
use super::links::{self, Link, Target};
use crate::ecosystem::Subject;
use crate::text::document::{Document, Format};
use crate::{Error, Result, limits};

const MOST_PAGES: usize = 40;

pub(crate) struct Page {
    pub path: String,
    /// Without any patch that `document` has.
    pub published: String,
    pub document: Document,
    pub items: Vec<Item>,
    pub asks: Vec<Ask>,
    pub links: Vec<Link>,
}

impl Page {
    pub fn new(path: &str, text: String, subject: &Subject<'_>) -> Result<Self> {
        let format = Format::of(path, &text);
        let document = Document::parse(text.clone(), format).map_err(|error| error.at(path))?;
        if document.commands().len() > limits::DOCUMENT_COMMANDS {
            return Err(Error::Input(format!(
                "{path} has more than {} commands; write its recipe yourself",
                limits::DOCUMENT_COMMANDS
            )));
        }
        Ok(Self {
            path: path.to_owned(),
            published: text,
            items: classify(&document, subject),
            asks: asks::find(&document, subject),
            links: Vec::new(),
            document,
        })
    }

    /// The same file, now reading `text`.
    pub fn patched(&self, text: String, subject: &Subject<'_>) -> Result<Self> {
        Ok(Self {
            published: self.published.clone(),
            links: self.links.clone(),
            ..Self::new(&self.path, text, subject)?
        })
    }
}

impl Link {
    /// Whether a reader who wants to set the project up would follow it.
    pub fn is_about_set_up(&self) -> bool {
        let wanted = regex!(
            "install|contribut|develop|hack|build|compil|start|set.?up|config|setting|database|migrat|test|run|requir|depend|prereq|environment|service|steps|instructions"
        );
        let other = regex!(
            "docker|deploy|production|releas|windows|macos|upgrad|change|licen|conduct|faq|troubleshoot|news|history"
        );
        let path = self.file().unwrap_or("").to_lowercase();
        self.is_include
            || (wanted.is_match(&self.words) || wanted.is_match(&path)) && !other.is_match(&path)
    }

    pub fn file(&self) -> Option<&str> {
        match &self.target {
            Target::File(path) => Some(path),
            Target::Outside(_) => None,
        }
    }
}

#[derive(Default)]
pub(crate) struct Manual {
    /// The one to start at comes first.
    pub pages: Vec<Arc<Page>>,
    /// Whether there is one to start at.
    pub has_start: bool,
    /// For each page that links lead to from there, the first page that has such a link.
    reached_from: BTreeMap<String, String>,
    /// Why pages could not be read.
    pub refusals: Vec<String>,
}

impl Manual {
    /// `read` gives the text of a file of the project. With a `start`, only its links are followed.
    pub fn read(
        read: &dyn Fn(&str) -> Result<String>,
        start: Option<&str>,
        subject: &Subject<'_>,
    ) -> Self {
        let facts = subject.facts;
        let usual = documents::usual(facts);
        let mut labelled = BTreeMap::new();
        for path in &usual {
            let labels = links::labels(&read(path).unwrap_or_default());
            labelled.extend(labels.into_iter().map(|label| (label, (*path).to_owned())));
        }
        let first = start.or_else(|| documents::readme(facts));
        let mut linked = VecDeque::from_iter(first.map(str::to_owned));
        let mut unlinked = usual.into_iter().filter(|_| start.is_none());
        let (mut manual, mut tried) = (Self::default(), Vec::new());
        while let Some(path) = linked
            .pop_front()
            .or_else(|| unlinked.next().map(str::to_owned))
        {
            if tried.contains(&path) || tried.len() >= MOST_PAGES {
                continue;
            }
            tried.push(path.clone());
            let mut page = match read(&path).and_then(|text| Page::new(&path, text, subject)) {
                Ok(page) => page,
                Err(error) => {
                    manual.refusals.push(error.to_string());
                    continue;
                }
            };
            page.links = links::links(&path, &page.published, &labelled, facts);
            manual.has_start |= Some(path.as_str()) == first;
            // Far from the start, a link is only followed where it shows a file in place.
            let is_near = manual.way_to(&path).len() <= 3 && tried.len() < MOST_PAGES / 2;
            let followed = page
                .links
                .iter()
                .filter(|link| link.is_include || is_near && link.is_about_set_up());
            for file in followed
                .filter_map(Link::file)
                .filter(|file| !tried.iter().any(|old| old == file))
            {
                manual
                    .reached_from
                    .entry(file.to_owned())
                    .or_insert_with(|| path.clone());
                linked.push_back(file.to_owned());
            }
            manual.pages.push(Arc::new(page));
        }
        manual
    }

    pub fn page(&self, path: &str) -> Option<&Arc<Page>> {
        self.pages.iter().find(|page| page.path == path)
    }

    pub fn start(&self) -> Option<&Arc<Page>> {
        self.pages.first().filter(|_| self.has_start)
    }

    /// The pages whose links lead to `path`, and then that one.
    pub fn way_to<'a>(&'a self, path: &'a str) -> Vec<&'a str> {
        let back = std::iter::successors(Some(path), |path| {
            self.reached_from.get(*path).map(String::as_str)
        });
        let mut way = Vec::from_iter(back.take(MOST_PAGES));
        way.reverse();
        way
    }

    /// The links about set-up that lead a reader nowhere: out of the project, or in a circle.
    pub fn dead_ends(&self) -> Vec<String> {
        let mut found = Vec::new();
        for page in &self.pages {
            for link in page.links.iter().filter(|link| link.is_about_set_up()) {
                let line = page.published[..link.offset].matches('\n').count() + 1;
                let (place, way) = (format!("{}:{line}", page.path), self.way_to(&page.path));
                found.extend(match &link.target {
                    Target::Outside(path) => Some(format!("{place}: the link to {path} leads out of the project; copy that file into it")),
                    Target::File(path) if way.contains(&path.as_str()) => Some(format!(
                        "{place}: the links lead in a circle ({} -> {path}); write the steps in one of these",
                        way.join(" -> ")
                    )),
                    Target::File(_) => None,
                });
            }
        }
        found.truncate(3);
        found
    }
}
