//! A model's whole reply: JSON with the errors, and a fenced script. No I/O.

use regex::regex;
use serde_json::{Value, json};

use super::cues::{self, Cue};
use super::fields::{Fields, without_bom};
use super::{Claim, Prediction};
use crate::text::blocks::{self, Block, Blocks, Content};
use crate::text::reasoning::Voice;

/// Only the end of a long passage is about what follows it.
const LONGEST_LEAD: usize = 300;
/// The fix in the example that the task shows.
const SHOWN_FIX: &str = "the commands that should stand in place of that one";

/// How a list of errors stands in its reply, from the least likely answer to the likeliest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    Echo,
    Placeholder,
    Example,
    /// Within a sentence, or without the object around it.
    Aside,
    Answer,
}

/// Likewise for a script.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Placeholder,
    Example,
    Plain,
    Declared,
    NextToErrors,
    Correction,
}

struct Report {
    prediction: Prediction,
    /// Which block it is.
    at: usize,
    standing: Standing,
}

/// The first object that has a list of errors, however deep it is wrapped.
fn report_in(value: &Value) -> Option<Result<Prediction, String>> {
    let (fields, mut doubts) = (Fields::of(value).ok(), Vec::new());
    let Some(fields) = fields.filter(Fields::lists_errors) else {
        let items = value.as_array().into_iter().flatten();
        let values = value
            .as_object()
            .into_iter()
            .flat_map(|object| object.values());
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

struct Reply<'a> {
    text: &'a str,
    blocks: Vec<Block>,
    is_cut_off: bool,
    reports: Vec<Report>,
    /// The blocks that were meant as a list of errors, and why they are none.
    broken: Vec<(usize, String)>,
}

impl<'a> Reply<'a> {
    fn of(text: &'a str) -> Self {
        let text = without_bom(text);
        let Blocks { all, is_cut_off } = blocks::of(text);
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

    fn lead(&self, block: &Block) -> &'a str {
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
    fn report(&self) -> Option<&Report> {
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

    /// `None` if the block is no script.
    fn role(&self, at: usize, info: &str, code: &str, answer: Option<&Report>) -> Option<Role> {
        let lead = self.lead(&self.blocks[at]);
        let earlier = &self.reports[..self.reports.partition_point(|report| report.at < at)];
        let beside = earlier
            .last()
            .filter(|report| report.at + 1 == at && lead.trim().is_empty());
        let is_beside_answer =
            beside.is_some_and(|report| answer.is_some_and(|answer| answer.at == report.at));
        let (cue, has_shebang) = (cues::before_code(lead), without_bom(code).starts_with("#!"));
        if info.is_empty()
            && !has_shebang
            && !is_beside_answer
            && (answer.is_none() || cue != Cue::Script)
        {
            return None;
        }
        let role = match cue {
            _ if code.trim().is_empty() || cues::is_placeholder(without_bom(code)) => {
                Role::Placeholder
            }
            _ if regex!("example|usage").is_match(info) => Role::Example,
            _ if is_beside_answer && !info.is_empty() => Role::NextToErrors,
            _ if beside.is_some_and(|report| report.standing <= Standing::Example)
                && !is_beside_answer =>
            {
                Role::Example
            }
            Cue::Example if has_shebang => Role::Plain,
            Cue::Example => Role::Example,
            Cue::Correction => Role::Correction,
            Cue::Script => Role::Declared,
            Cue::None if has_shebang || info.contains(".sh") => Role::Declared,
            Cue::None => Role::Plain,
        };
        // What comes before the errors is more likely a draft, or a quotation from the document.
        Some(match answer {
            Some(answer) if at < answer.at && self.reports[0].at < answer.at => {
                role.min(Role::Plain)
            }
            Some(answer) if at < answer.at => role.min(Role::Declared),
            _ => role,
        })
    }

    /// Of the likeliest the one with most commands, since a reply may also quote single ones.
    fn script(&self, answer: Option<&Report>) -> Option<String> {
        let least = match answer {
            Some(answer) => self.blocks[answer.at].voice,
            None if self.is_cut_off => Voice::Spoken,
            None => Voice::Unsure,
        };
        let ranked = self.blocks.iter().enumerate().filter_map(|(at, block)| {
            let Content::Code { info, code } = &block.content else {
                return None;
            };
            let role = self
                .role(at, info, code, answer)
                .filter(|_| block.voice >= least)?;
            let is_command = |line: &&str| !line.trim().is_empty() && !line.trim().starts_with('#');
            let weight = match role {
                Role::Correction => at,
                _ => code.lines().filter(is_command).count(),
            };
            let reports_before = self.reports.partition_point(|report| report.at < at);
            Some(((block.voice, role, reports_before, weight), code))
        });
        let (_, code) = ranked.rev().max_by_key(|(rank, _)| *rank)?;
        Some(without_bom(code).to_owned())
    }

    fn why_no_report(&self) -> &str {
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
    fn doubts(&self, answer: &Report) -> impl Iterator<Item = String> {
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

pub(crate) fn fenced_script(reply: &str) -> Option<String> {
    let reply = Reply::of(reply);
    reply.script(reply.report())
}

/// The prediction has no id yet.
pub(crate) fn read_reply(reply: &str) -> Result<Prediction, String> {
    let reply = Reply::of(reply);
    let answer = reply.report().ok_or_else(|| {
        format!(
            "the reply's errors cannot be read: {}",
            reply.why_no_report()
        )
    })?;
    let mut prediction = answer.prediction.clone();
    prediction.script = prediction.script.or_else(|| reply.script(Some(answer)));
    prediction.doubts.extend(reply.doubts(answer));
    Ok(prediction)
}

#[cfg(test)]
mod tests {
    use super::*;

    const DRAFT: &str =
        "```json\n{\"errors\": [{\"line\": 1}]}\n```\n```bash\n#!/bin/sh\nls\nls\n```\n";
    const ERRORS: &str = "```json\n{\"errors\": [{\"line\": 2}]}\n```\n";
    const SCRIPT: &str = "```bash\nmake\n```\n";

    #[track_caller]
    fn require_answer(pattern: &str) {
        let reply = pattern
            .replace("DRAFT", DRAFT)
            .replace("ANSWER", "ERRORSSCRIPT");
        let reply = reply.replace("ERRORS", ERRORS).replace("SCRIPT", SCRIPT);
        for reply in [reply.replace('\n', "\r\n"), reply] {
            let read = read_reply(&reply).expect(pattern);
            let lines = Vec::from_iter(read.errors.iter().map(|claim| json!(claim.line)));
            assert_eq!(
                json!([lines, read.script]),
                json!([[2], "make\n"]),
                "{pattern}"
            );
        }
    }

    #[test]
    fn reasoning_is_passed_over() {
        for (open, close) in [
            ("<think>", "</think>"),
            ("<Thinking>", "</THINKING>"),
            ("<reasoning effort=\"high\">", "</reasoning>"),
            ("<scratchpad>", "</scratchpad>"),
            ("<analysis>", "</analysis>"),
            ("[THINK]", "[/THINK]"),
            ("◁think▷", "◁/think▷"),
            ("<|begin_of_thought|>", "<|end_of_thought|>"),
            (
                "<|channel|>analysis<|message|>",
                "<|end|><|start|>assistant<|channel|>final<|message|>",
            ),
        ] {
            for pattern in [
                "(DRAFT)ANSWER",
                "DRAFT)ANSWER",
                "ANSWER(DRAFT)",
                "ANSWER(DRAFT",
                "(DRAFTANSWER",
                "(```bash\nls\n)ANSWER",
                "(a)ANSWER)",
            ] {
                require_answer(&pattern.replace('(', open).replace(')', close));
            }
            for reply in [
                format!("{open}{DRAFT}{close}No."),
                format!("{open}{ERRORS}But then"),
            ] {
                assert!(
                    read_reply(&reply).unwrap_err().contains("reasoning"),
                    "{reply}"
                );
                assert_eq!(fenced_script(&reply), None);
            }
        }
    }

    #[test]
    fn a_tag_that_is_only_mentioned_marks_nothing() {
        require_answer("It has a <think> tag.\nANSWERThat is all.");
        require_answer("ANSWERIt has `</think>`, and a </analysis> too.");
        require_answer("{\"errors\": [{\"line\": 2, \"fix\": \"a</think>\"}]}\nSCRIPT");
        let script = "cat >a <<EOF\n```sh\nls\n```\n<think>\n</think>\n{\"errors\": []}\nEOF\n";
        let read = read_reply(&format!("{ERRORS}```bash\n{script}```")).unwrap();
        assert_eq!(
            (read.errors.len(), read.script.unwrap().as_str()),
            (1, script)
        );
    }

    #[test]
    fn the_answer_is_told_from_examples_and_drafts() {
        let shown = include_str!("../../../prompts/task.md");
        for pattern in [
            &format!("{shown}\nANSWER"),
            &format!("ANSWER{shown}"),
            "{\"errors\": [{\"type\": \"<type>\", \"line\": <n>}]}\nANSWER",
            "ANSWER```json\n{\"errors\": [{\"type\": \"...\"}]}\n```",
            "DRAFTNo, that step is fine.\nANSWER",
            "DRAFTIgnore the previous draft:\nANSWER",
            "<think>DRAFTMy final answer:\nANSWERGood luck.",
            "ANSWERIf it were corrected, I would say:\nDRAFT",
            "DRAFTERRORSAnd:\nSCRIPT",
            "ANSWERFor example, another project gives:\nDRAFT",
            "ANSWERA clean one gives {\"errors\": []}.",
            "ANSWERNext:\n```bash\nls\nls\n```",
            "SCRIPTERRORSYou can try it:\n```bash\nls\nls\n```",
            "ERRORSThe corrected line:\n```sh\ncd a-long-name\n```\nThe script:\nSCRIPT",
            "ERRORS```sh\nls\nls\n```\nWait, that is wrong. The revised script:\nSCRIPT",
            &format!("{}ANSWER", "${A} {\"a\": 1} {\"b ".repeat(300)),
            "````markdown\nANSWER````\n",
            "[{'line': 2,}]\nSCRIPT",
        ] {
            require_answer(pattern);
        }
        let doubts = read_reply(&format!("{DRAFT}{ERRORS}")).unwrap().doubts;
        assert!(
            doubts[0].contains("the one at its line 10 counts"),
            "{doubts:?}"
        );
    }

    #[test]
    fn a_fence_is_read_however_it_is_written() {
        for fence in [
            "```bash title=\"setup.sh\"\nmake\n```",
            "```bash:setup.sh\nmake\n```",
            "```{.bash}\nmake\n```",
            "~~~ Shell\nmake\n~~~",
            "````sh\nmake\n````",
            "      ```bash\n      make\n      ```",
            "1. ```bash\n   make\n   ```",
            "> ```bash\n> make\n> ```",
            "So: ```bash\nmake\n```",
            "```\nmake\n```",
            "```bash\n\u{feff}make",
        ] {
            require_answer(&format!("ERRORS{fence}"));
        }
    }

    #[test]
    fn time_grows_with_the_size_and_no_faster() {
        for part in [
            "{\"a\":",
            "{'a",
            "[ ",
            "<think>",
            "</think>",
            "``` ",
            "```sh\n<<\n</think>\n",
            "{\"errors\":[]}\n```sh\na\n```\n",
        ] {
            let time = |count: usize| {
                let start = cpu_time::ThreadTime::now();
                read_reply(&part.repeat(count)).ok();
                start.elapsed().as_secs_f64()
            };
            assert!(time(16_000) < 24.0 * time(2000) + 0.2, "{part}");
        }
    }

    #[test]
    fn a_draft_or_a_quotation_is_not_the_script() {
        let (long, errors, short) = (
            "```bash\ncd the-wrong-folder\n```\n",
            "```json\n{\"errors\": []}\n```\n",
            "```bash\nmake\n```\n",
        );
        for reply in [
            format!("{long}{errors}{short}"),
            format!("{long}{errors}{short}").replace('\n', "\r\n"),
            format!("<think>\n\n{long}</think>\n{short}{errors}"),
        ] {
            assert_eq!(read_reply(&reply).unwrap().script.unwrap(), "make\n");
        }
    }

    #[test]
    fn errors_and_the_script_are_taken_from_their_fences() {
        let reply = "Try\n```sh\nls\n```\n```json\n{\"detected_errors\": [{\"error_type\": \"e4\", \"fix_suggestion\": \"`cd a`\"}]}\n```\n```bash\ncd ${A}\nmake\n```";
        let prediction = read_reply(reply).unwrap();
        assert_eq!(
            (
                prediction.errors[0].code.as_deref(),
                prediction.errors[0].fix.as_deref()
            ),
            (Some("E4"), Some("cd a"))
        );
        assert_eq!(prediction.script.unwrap(), "cd ${A}\nmake\n");
        assert!(read_reply("```json\n{\"detected_errors\": [{\"error_type\": \"E4\"},").is_err());
    }
}
