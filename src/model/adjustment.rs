//! Changing requests into what a model takes. Its server's refusals say what that is, so no list
//! of models can go stale. No I/O.

use std::collections::BTreeSet;
use std::fmt;

use regex::regex;
use serde_json::Value;

use super::{Api, TokenField};

/// What a reply can do without. Where a refusal names several, the first goes.
const OPTIONAL: &[&str] = &[
    "top_p",
    "top_k",
    "temperature",
    "presence_penalty",
    "frequency_penalty",
    "logprobs",
    "seed",
    "stop",
    "parallel_tool_calls",
    "stream_options",
    "include",
];
const CAPS: &[&str] = &["max_tokens", "max_completion_tokens", "max_output_tokens"];
/// A smaller number in a refusal is no cap.
const SMALLEST_CAP: u64 = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Adjustment {
    UseResponses,
    NameCap(TokenField),
    /// Without a number, the server's own cap holds.
    LowerCap(Option<u64>),
    LeaveOut(&'static str),
}

impl fmt::Display for Adjustment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UseResponses => write!(f, "it needs the Responses API"),
            Self::NameCap(field) => write!(f, "it calls the cap on a reply `{}`", field.name()),
            Self::LowerCap(Some(most)) => write!(f, "its replies have at most {most} tokens"),
            Self::LowerCap(None) => write!(f, "its replies have a lower cap of its own"),
            Self::LeaveOut(name) => write!(f, "it takes no `{name}`"),
        }
    }
}

/// Who wrote a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Author {
    Breakme,
    /// It has its own API, and sets the length of its own replies.
    Agent,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Adjustments(pub BTreeSet<Adjustment>);

impl Adjustments {
    pub fn api(&self, configured: Api) -> Api {
        match self.0.contains(&Adjustment::UseResponses) {
            true => Api::Responses,
            false => configured,
        }
    }

    pub fn apply(&self, request: &mut Value, author: Author) {
        let Some(fields) = request.as_object_mut() else {
            return;
        };
        for adjustment in &self.0 {
            match *adjustment {
                Adjustment::NameCap(field) => {
                    let caps = [TokenField::MaxTokens, TokenField::MaxCompletionTokens]
                        .map(|old| fields.remove(old.name()));
                    fields.extend(
                        caps.into_iter()
                            .flatten()
                            .map(|cap| (field.name().to_owned(), cap)),
                    );
                }
                Adjustment::LowerCap(None) if author == Author::Breakme => {
                    fields.retain(|name, _| !CAPS.contains(&name.as_str()))
                }
                Adjustment::LowerCap(Some(most)) if author == Author::Breakme => {
                    fields
                        .entry("max_tokens")
                        .and_modify(|cap| *cap = cap.as_u64().unwrap_or(most).min(most).into());
                }
                Adjustment::LeaveOut(name) => drop(fields.remove(name)),
                Adjustment::UseResponses | Adjustment::LowerCap(_) => {}
            }
        }
    }

    /// What else would mend `request`, which had these and was refused for `reason`.
    pub fn called_for(&self, api: Api, request: &Value, reason: &str) -> Option<Adjustment> {
        let reason = reason.to_lowercase();
        let words = BTreeSet::from_iter(reason.split(|c: char| !c.is_alphanumeric() && c != '_'));
        let is_blamed = |name: &str| words.contains(name) && !request[name].is_null();
        let is_unsupported = regex!(r"unsupported|not supported|n't support|not support|unknown|unrecogni[sz]ed|deprecated|not permitted|not allowed|cannot both|only the default").is_match(&reason);
        if api == Api::Openai && regex!(r"/responses\b|responses (api|endpoint)").is_match(&reason)
        {
            return Some(Adjustment::UseResponses);
        }
        let is_renamed = self
            .0
            .iter()
            .any(|known| matches!(known, Adjustment::NameCap(_)));
        if api == Api::Openai && is_unsupported && !is_renamed {
            if is_blamed(TokenField::MaxTokens.name()) {
                return Some(Adjustment::NameCap(TokenField::MaxCompletionTokens));
            } else if is_blamed(TokenField::MaxCompletionTokens.name()) {
                return Some(Adjustment::NameCap(TokenField::MaxTokens));
            }
        }
        if let Some(name) = OPTIONAL
            .iter()
            .find(|name| is_unsupported && is_blamed(name))
        {
            return Some(Adjustment::LeaveOut(name));
        }
        let (name, cap) = CAPS
            .iter()
            .find_map(|name| Some((name, request[name].as_u64()?)))?;
        let numbers = Vec::from_iter(words.iter().filter_map(|word| word.parse::<u64>().ok()));
        let lower = numbers
            .iter()
            .copied()
            .filter(|number| (SMALLEST_CAP..cap).contains(number))
            .max();
        match api {
            _ if !(numbers.contains(&cap) || is_blamed(name) && lower.is_some()) => None,
            // It is the one API that needs a cap.
            Api::Anthropic => lower.map(|most| Adjustment::LowerCap(Some(most))),
            Api::Openai | Api::Responses => Some(Adjustment::LowerCap(None)),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_refusal_that_names_its_cause_changes_the_request() {
        let sent = json!({"max_tokens": 32000, "temperature": 0, "top_p": 1});
        for (api, reason, expected) in [
            (
                Api::Openai,
                "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
                Some(json!({"max_completion_tokens": 32000, "temperature": 0, "top_p": 1})),
            ),
            (
                Api::Anthropic,
                "`temperature` is deprecated for this model.",
                Some(json!({"max_tokens": 32000, "top_p": 1})),
            ),
            (
                Api::Anthropic,
                "`temperature` and `top_p` cannot both be specified",
                Some(json!({"max_tokens": 32000, "temperature": 0})),
            ),
            (
                Api::Anthropic,
                "max_tokens: 32000 > 8192, the most for model-4-20250101",
                Some(json!({"max_tokens": 8192, "temperature": 0, "top_p": 1})),
            ),
            (
                Api::Openai,
                "the valid range of max_tokens is [1, 8192]",
                Some(json!({"temperature": 0, "top_p": 1})),
            ),
            (
                Api::Openai,
                "The context is 8192 tokens, but you asked for 3000 and 32000 in the completion",
                Some(json!({"temperature": 0, "top_p": 1})),
            ),
            (
                Api::Anthropic,
                "input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000",
                None,
            ),
            (
                Api::Openai,
                "The context length is 8192 tokens, and your messages have 9000",
                None,
            ),
            (Api::Openai, "Unsupported parameter: seed", None),
        ] {
            let found = Adjustments::default().called_for(api, &sent, reason);
            let adjusted = found.map(|adjustment| {
                let mut request = sent.clone();
                Adjustments([adjustment].into()).apply(&mut request, Author::Breakme);
                request
            });
            assert_eq!(adjusted, expected, "{reason}");
        }
    }

    #[test]
    fn a_cap_is_renamed_once() {
        let renamed = Adjustments([Adjustment::NameCap(TokenField::MaxCompletionTokens)].into());
        let request = json!({"max_completion_tokens": 5});
        assert_eq!(
            renamed.called_for(
                Api::Openai,
                &request,
                "unsupported: max_tokens, max_completion_tokens"
            ),
            None
        );
    }
}
