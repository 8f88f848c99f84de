//! Finds what shows a proven fault to an agent.

use std::collections::BTreeSet;

use regex::{Regex, regex};

use crate::ecosystem;
use crate::execute::Run;
use crate::fault::{Edit, Evidence, Family, Fault, Files, Lead, Step, Variant};
use crate::project::recipe::Check;

/// Commands and sentences have these whatever they are about.
const EMPTY_WORDS: &str = "and apt apt-get are cd client development export files for get header headers install \
    library need pip pip3 python python3 server source sudo the version with you";
/// How programs say what is wrong, the most telling first.
const COMPLAINTS: &[&str] = &[
    "No module named",
    "No such file",
    "not found",
    "does not exist",
    "No rule to make",
    "refused",
    "ermission denied",
    "conflict",
    "Error",
    "error",
    "ERROR",
    "fail",
    "FAIL",
];

pub(crate) struct Case<'a> {
    /// The project's name, which stands everywhere and so shows nothing.
    pub project: &'a str,
    pub fault: &'a Fault,
    pub lead: Option<&'a Lead>,
    pub original: &'a [Step],
    /// With only this fault.
    pub alone: &'a Variant,
    pub runs: &'a [Run; 2],
    /// Those of the workspace.
    pub files: &'a Files,
    pub check: &'a Check,
}

fn words<'a>(steps: impl Iterator<Item = &'a Step>) -> BTreeSet<&'a str> {
    let texts = steps.flat_map(|step| [&*step.passage.text, step.text()]);
    let words = texts.flat_map(|text| regex!(r"\w[\w.+-]*\w").find_iter(text));
    let words = words.map(|word| word.as_str());
    words
        .filter(|word| {
            !EMPTY_WORDS
                .split(' ')
                .any(|empty| empty.eq_ignore_ascii_case(word))
        })
        .collect()
}

/// The longest first, since it is the least likely to stand anywhere by chance.
fn only_in<'a>(own: &BTreeSet<&'a str>, other: &BTreeSet<&'a str>) -> Vec<&'a str> {
    let mut only = Vec::from_iter(own.difference(other).copied());
    only.sort_by_key(|word| std::cmp::Reverse(word.len()));
    only
}

/// Finds the word in any case, and a library's name without what Debian adds to it.
fn pattern(word: &str) -> Option<Regex> {
    let library = regex!(r"^lib([a-z]{2,}?)[\d.-]*(?:-dev)?$").captures(word);
    let name = library.map_or(regex::escape(word), |library| {
        format!("(?:lib)?{}", &library[1])
    });
    Regex::new(&format!(r"(?i-u)\b{name}\b")).ok()
}

/// A line that begins with it is likeliest to define it.
fn in_file(file: &str, text: &str, pattern: &Regex) -> Option<Evidence> {
    let lines = text
        .lines()
        .zip(1..)
        .filter_map(|(line, number)| Some((line, number, pattern.find(line)?)));
    let (_, line, found) = lines
        .min_by_key(|(line, _, found)| line[..found.start()].contains(char::is_alphanumeric))?;
    Some(Evidence::Workspace {
        file: file.to_owned(),
        line,
        text: found.as_str().to_owned(),
    })
}

impl Case<'_> {
    /// A file of that name first, then in the packaging files, and then in the code.
    fn in_workspace(&self, word: &str) -> Option<Evidence> {
        let mut paths = self.files.iter().map(|(path, _)| path);
        if let Some(file) =
            paths.find(|path| word.contains('.') && path.rsplit('/').next() == Some(word))
        {
            return self.at_lead(&Lead::new(file, ""));
        }
        let pattern = pattern(word)?;
        let having = self.files.iter().filter(|(_, text)| pattern.is_match(text));
        let rank = |path: &str| {
            (
                !ecosystem::is_manifest(path),
                !ecosystem::is_source(path),
                path.matches('/').count(),
            )
        };
        let (file, text) = having.min_by_key(|(path, _)| rank(path))?;
        in_file(file, text, &pattern)
    }

    fn at_lead(&self, Lead { file, text }: &Lead) -> Option<Evidence> {
        match self.files.text(file) {
            _ if file.is_empty() => self.in_workspace(text),
            Some(_) if text.is_empty() => Some(Evidence::Workspace {
                file: file.clone(),
                line: 1,
                text: String::new(),
            }),
            whole => in_file(
                file,
                whole?,
                &Regex::new(&format!(
                    r"(?:^|\b{{start-half}}){}\b{{end-half}}",
                    regex::escape(text)
                ))
                .ok()?,
            ),
        }
    }

    /// An agent is not shown what the check prints. An address may be hidden in the record.
    fn in_output(&self, word: &str) -> Option<Evidence> {
        let pattern = pattern(word)?;
        let [first, second] = self.runs;
        let mut lines = first
            .log
            .lines()
            .filter(|line| first.failed_step().is_some() && !line.contains("://"));
        let text = lines.find_map(|line| pattern.find(line))?.as_str();
        second.log.contains(text).then(|| Evidence::Output {
            text: text.to_owned(),
        })
    }

    fn complaint(&self) -> Option<Evidence> {
        let is_printed = |text: &&&str| {
            self.runs
                .iter()
                .all(|run| run.failed_step().is_some() && run.log.contains(**text))
        };
        let text = COMPLAINTS.iter().find(is_printed)?;
        Some(Evidence::Output {
            text: (*text).to_owned(),
        })
    }

    /// What has the right value comes before what only shows that something is wrong.
    pub fn evidence(&self) -> Option<Evidence> {
        let edited = BTreeSet::from_iter(self.fault.edits.iter().map(Edit::place));
        let is_edited = |step: &&Step| edited.contains(&step.place);
        let (right, wrong) = (
            words(self.original.iter().filter(is_edited)),
            words(self.alone.steps.iter().filter(is_edited)),
        );
        let (mut lost, put_in) = (only_in(&right, &wrong), only_in(&wrong, &right));
        lost.retain(|word| !self.project.eq_ignore_ascii_case(word));
        let in_documents = |word: &&str| {
            let is_there = word.len() > 3 && !ecosystem::uses_of(word, &self.alone.text).is_empty();
            is_there.then(|| Evidence::Document {
                text: (*word).to_owned(),
            })
        };
        let moved = self
            .fault
            .drop
            .and_then(|place| self.alone.steps.iter().find(|step| step.place == place));
        // A failure shows that a sentence is wrong, but not what it should have said.
        let is_prose = self.fault.family() == Family::Prose;
        let needs_the_value = is_prose && !lost.is_empty() && !put_in.is_empty();
        let goal = self.check.broken_promise(&self.runs[0].log);
        (self
            .lead
            .and_then(|lead| self.at_lead(lead).or_else(|| self.in_output(&lead.text))))
        .or_else(|| lost.iter().find_map(|word| self.in_output(word)))
        .or_else(|| {
            self.complaint()
                .filter(|_| self.fault.displaces_a_step() && !is_prose)
        })
        .or_else(|| lost.iter().find_map(|word| self.in_workspace(word)))
        .or_else(|| {
            let symptom = put_in.iter().find_map(|word| self.in_output(word));
            symptom
                .or_else(|| self.complaint())
                .filter(|_| !needs_the_value)
        })
        .or_else(|| lost.iter().find_map(in_documents))
        .or_else(|| {
            Some(Evidence::Document {
                text: moved?.passage.text.lines().next()?.to_owned(),
            })
        })
        .or_else(|| {
            Some(Evidence::Goal {
                text: goal?.goal.clone(),
            })
        })
    }
}
