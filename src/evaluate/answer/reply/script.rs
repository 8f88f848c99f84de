//! Which of a reply's fences is its script.

use regex::regex;

use super::cues::{self, Cue};
use super::errors::{Reply, Report, Standing};
use crate::evaluate::answer::fields::without_bom;
use crate::text::blocks::Content;
use crate::text::reasoning::Voice;

/// How a fence stands in its reply, from the least likely script to the likeliest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Placeholder,
    Example,
    Plain,
    Declared,
    NextToErrors,
    Correction,
}

impl Reply<'_> {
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
    pub fn script(&self, answer: Option<&Report>) -> Option<String> {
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
}
