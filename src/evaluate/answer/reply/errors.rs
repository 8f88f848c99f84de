//! The lists of errors in a reply, and which of them is its answer.

use regex::regex;
use serde_json::{Value, json};

use super::cues::{self, Cue};
use crate::evaluate::answer::fields::{Fields, without_bom};
use crate::evaluate::answer::{Claim, Prediction};
use crate::text::blocks::{self, Block, Blocks, Content};
use crate::text::reasoning::Voice;

/// Only the end of a long passage is about what follows it.
const LONGEST_LEAD: usize = 300;
/// The fix in the example that the task shows.
const SHOWN_FIX: &str = "the commands that should stand in place of that one";

/// How a list of errors stands in its reply, from the least likely answer to the likeliest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    Echo,
    Placeholder,
    Example,
    /// Within a sentence, or without the object around it.
    Aside,
    Answer,
}

pub(super) struct Report {
    pub prediction: Prediction,
    /// Which block it is.
    pub at: usize,
    pub standing: Standing,
}

/// The first object that has a list of errors, however deep it is wrapped.
fn report_in(value: &Value) -> Option<Result<Prediction, String>> {
    let (fields, mut doubts) = (Fields::of(value).ok(), Vec::new());
    let Some(fields) = fields.filter(Fields::lists_errors) else {
        let items = value.as_array().into_iter().flatten();
        let is_draft =
            |name: &str| regex!("(?i)draft|example|reasoning|thought|think").is_match(name);
        let values = value
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(name, _)| !is_draft(name))
            .map(|(_, value)| value);
        return items.chain(values).find_map(report_in);
    };
    let errors = fields.claims(&mut doubts);
    let script = fields.script(&mut doubts);
    Some(errors.map(|errors| Prediction {
        errors: errors.unwrap_or_default(),
        script: script.filter(|script| !script.trim().is_empty() && !cues::is_placeholder(script)),
        doubts,
        ..Prediction::default()
    }))
}

/// A list of errors with no object around it.
fn bare_report(value: &Value) -> Option<Result<Prediction, String>> {
    let is_error = |claim: &Claim| claim.error_type().is_some() || claim.line.is_some();
    let report = value
        .is_array()
        .then(|| report_in(&json!({"errors": value})))??;
    report
        .ok()
        .filter(|report| report.errors.iter().any(is_error))
        .map(Ok)
}

fn is_placeholder(claim: &Claim) -> bool {
    let is_blank = claim.error_type().is_none() && claim.line.is_none() && claim.command.is_none();
    is_blank
        || claim
            .description
            .as_deref()
            .is_some_and(cues::is_placeholder)
}

/// `<analysis>` may also be a label for the errors, if it holds nothing else and the script follows.
fn admit_analysis(text: &str, blocks: &mut [Block]) {
    if let [errors, script, ..] = blocks
        && matches!(script.content, Content::Code { .. })
        && script.voice == Voice::Spoken
        && text[..errors.lead.end]
            .trim_end()
            .to_lowercase()
            .ends_with("<analysis>")
    {
        errors.voice = Voice::Unsure;
    }
}

pub(super) struct Reply<'a> {
    text: &'a str,
    pub blocks: Vec<Block>,
    pub is_cut_off: bool,
    pub reports: Vec<Report>,
    /// The blocks that were meant as a list of errors, and why they are none.
    broken: Vec<(usize, String)>,
}

impl<'a> Reply<'a> {
    pub fn of(text: &'a str) -> Self {
        let text = without_bom(text);
        let Blocks {
            mut all,
            is_cut_off,
        } = blocks::of(text);
        admit_analysis(text, &mut all);
        let mut reply = Self {
            text,
            blocks: all,
            is_cut_off,
            reports: Vec::new(),
            broken: Vec::new(),
        };
        for (at, block) in reply.blocks.iter().enumerate() {
            let (read, is_bare) = match &block.content {
                Content::Value(Ok(value)) => match report_in(value) {
                    None => (bare_report(value), true),
                    read => (read, false),
                },
                Content::Value(Err(cause))
                    if regex!(r#"errors\w*["']\s*:"#).is_match(&text[block.span.clone()]) =>
                {
                    (Some(Err(cause.clone())), false)
                }
                _ => continue,
            };
            match read {
                Some(Ok(prediction)) => {
                    let standing = reply.standing(block, &prediction.errors, is_bare);
                    reply.reports.push(Report {
                        prediction,
                        at,
                        standing,
                    });
                }
                Some(Err(cause)) if block.voice != Voice::Reasoning => {
                    reply.broken.push((at, cause))
                }
                _ => {}
            }
        }
        reply
    }

    pub fn lead(&self, block: &Block) -> &'a str {
        let lead = &self.text[block.lead.clone()];
        &lead[lead.ceil_char_boundary(lead.len().saturating_sub(LONGEST_LEAD))..]
    }

    fn standing(&self, block: &Block, errors: &[Claim], is_bare: bool) -> Standing {
        let all = |test: fn(&Claim) -> bool| !errors.is_empty() && errors.iter().all(test);
        let lead = self.lead(block).trim_end_matches([' ', '\t']);
        let stands_alone = block.is_fenced || lead.is_empty() || lead.ends_with('\n');
        match cues::before_errors(lead) {
            _ if all(|claim| claim.fix.as_deref() == Some(SHOWN_FIX)) => Standing::Echo,
            _ if all(is_placeholder) => Standing::Placeholder,
            Cue::Example => Standing::Example,
            Cue::Correction => Standing::Answer,
            _ if stands_alone && !is_bare => Standing::Answer,
            _ => Standing::Aside,
        }
    }

    /// The last of the likeliest.
    pub fn report(&self) -> Option<&Report> {
        let voice = |report: &Report| self.blocks[report.at].voice;
        let is_code = |block: &Block| matches!(block.content, Content::Code { .. });
        let reports = self.reports.iter();
        reports
            .filter(|report| voice(report) != Voice::Reasoning && report.standing != Standing::Echo)
            .max_by_key(|report| {
                (
                    report.standing > Standing::Placeholder,
                    voice(report),
                    report.standing,
                )
            })
            // Reasoning that breaks off holds only drafts, unless a whole answer is in it.
            .filter(|report| {
                voice(report) == Voice::Spoken
                    || !self.is_cut_off
                    || cues::before_errors(self.lead(&self.blocks[report.at])) == Cue::Correction
                    || self.blocks[report.at..].iter().any(is_code)
            })
    }

    pub fn why_no_report(&self) -> &str {
        let is_value = |block: &&Block| matches!(block.content, Content::Value(_));
        match (
            self.broken.last(),
            self.reports.last(),
            self.blocks.iter().find(is_value),
        ) {
            (Some((_, cause)), ..) => cause,
            (_, Some(report), _) if report.standing == Standing::Echo => {
                "it only repeats the example"
            }
            (_, Some(_), _) => "it has them only in its reasoning",
            (
                _,
                _,
                Some(Block {
                    content: Content::Value(Err(cause)),
                    ..
                }),
            ) => cause,
            (_, _, Some(_)) => "its JSON has no `errors`",
            _ if self.text.trim().is_empty() => "it is empty",
            _ => "it holds no JSON object",
        }
    }

    /// What else might have been meant as the answer.
    pub fn doubts(&self, answer: &Report) -> impl Iterator<Item = String> {
        let block = &self.blocks[answer.at];
        let line = self.text[..block.span.start].matches('\n').count() + 1;
        let has_rival = self.reports.iter().any(|other| {
            self.blocks[other.at].voice >= block.voice
                && other.standing > Standing::Placeholder
                && other.prediction.errors != answer.prediction.errors
        });
        let later = self.broken.last().filter(|(at, _)| *at > answer.at);
        [
            has_rival.then(|| format!("the reply has several lists of errors; the one at its line {line} counts")),
            later.map(|(_, cause)| format!("the reply's errors at its line {line} count, since later ones cannot be read: {cause}")),
            (block.voice == Voice::Unsure).then(|| format!("the reply's reasoning has no clear end; the errors at its line {line} count")),
        ]
        .into_iter()
        .flatten()
    }
}
