//! A prediction from fields as people and models write them. No I/O.

use std::collections::BTreeMap;

use newline_converter::dos2unix;
use regex::regex;
use serde_json::Value;

use super::{Claim, Lines, Prediction, dockerfile, fenced_script, read_reply};
use crate::fault::ErrorType;
use crate::limits;
use crate::text::sheet::field_name;

pub(super) const ID: &[&str] = &["id", "instance_id", "readme_name"];
const REPLY: &[&str] = &["raw_output", "model_output", "reply"];
const ERRORS: &[&str] = &["errors", "detected_errors", "errors_detected", "faults"];

/// An object's fields that have a value, by their plain names.
pub(super) struct Fields<'a>(BTreeMap<String, &'a Value>);

/// Without a fence or a pair of backticks around the whole.
pub(crate) fn unwrapped(text: &str) -> String {
    let wrapped = regex!(r"(?s)\A\s*(?:```[\w-]*\n(.*?)\n?```|`([^`]+)`)\s*\z");
    let text = dos2unix(text);
    wrapped.replace(&text, "$1$2").into_owned()
}

fn lines(value: &Value) -> Result<Lines, String> {
    let lines_pattern = regex!(
        r"(?i)^\[?\s*(?:lines?\s*|L)?(\d+)(?:[.,]0)?(?:\s*(?:-|–|\.\.|to|,|:)\s*L?(\d+))?\s*\]?$"
    );
    let text = value
        .as_str()
        .map_or_else(|| value.to_string(), |text| text.trim().to_owned());
    // Spreadsheets also write 1.2E+01.
    let text = text
        .parse::<f64>()
        .ok()
        .filter(|number| text.contains(['e', 'E']) && *number < 1e9)
        .map_or(text, |number| number.to_string());
    let read = || {
        let found = lines_pattern.captures(&text)?;
        let first: usize = found[1].parse().ok()?;
        let last = found
            .get(2)
            .map_or(Some(first), |last| last.as_str().parse().ok())?;
        Some(if first == last {
            Lines::One(first)
        } else {
            Lines::Range(first.min(last), first.max(last))
        })
    };
    read().ok_or_else(|| format!("`{text}` is not a line number"))
}

/// A number in a cell of the column `name`, with either decimal mark.
fn written_number(text: &str, name: &str) -> Result<Option<f64>, String> {
    let grouped = regex!(r"^[1-9]\d{0,2}(?:[.,]\d{3})+$");
    let text = text.replace(char::is_whitespace, "");
    // Milliseconds are usual, and so are thousands of tokens.
    if grouped.is_match(&text) && (name != "seconds" || text.contains(',')) {
        return Err(format!(
            "`{name}` is {text}, which may or may not mean thousands; write it without separators"
        ));
    }
    Ok(text.replacen(',', ".", 1).parse().ok())
}

/// A field that cannot be read costs only itself.
fn or_noted<T>(read: Result<Option<T>, String>, doubts: &mut Vec<String>) -> Option<T> {
    read.map_err(|reason| doubts.push(reason)).ok().flatten()
}

impl<'a> Fields<'a> {
    pub fn of(value: &'a Value) -> Result<Self, String> {
        let object = value.as_object().ok_or("expected an object, such as {\"id\": \"...\", \"errors\": [{\"type\": \"E2\", \"line\": 12}]}")?;
        Ok(Self(
            object
                .iter()
                .filter(|(_, value)| !value.is_null())
                .map(|(name, value)| (field_name(name), value))
                .collect(),
        ))
    }

    fn get(&self, names: &[&str]) -> Option<&'a Value> {
        names.iter().find_map(|name| self.0.get(*name).copied())
    }

    /// A list is read as lines.
    fn text(&self, names: &[&str]) -> Result<Option<String>, String> {
        let text = |value: &Value| match value {
            Value::String(text) => Some(text.clone()),
            Value::Number(number) => Some(number.to_string()),
            Value::Array(list) => Some(
                list.iter()
                    .map(Value::as_str)
                    .collect::<Option<Vec<_>>>()?
                    .join("\n"),
            ),
            _ => None,
        };
        self.get(names)
            .map(|value| text(value).ok_or_else(|| format!("`{}` must be text", names[0])))
            .transpose()
    }

    fn number(&self, name: &str) -> Result<Option<f64>, String> {
        let read = |value: &Value| {
            let number = match value.as_str() {
                Some(text) => written_number(text, name)?,
                None => value.as_f64(),
            };
            number
                .filter(|number| number.is_finite() && *number >= 0.0)
                .ok_or_else(|| format!("`{name}` must be a number such as 12 or 1.5"))
        };
        self.get(&[name]).map(read).transpose()
    }

    fn lines(&self, names: &[&str]) -> Result<Option<Lines>, String> {
        self.get(names)
            .filter(|value| {
                value.as_str().is_none_or(|text| !text.trim().is_empty())
                    && value.as_array().is_none_or(|list| !list.is_empty())
            })
            .map(lines)
            .transpose()
    }

    fn claim(&self, doubts: &mut Vec<String>) -> Claim {
        let mut text = |names: &[&str]| or_noted(self.text(names), doubts);
        let code = text(&["type", "error_type"]).map(|text| {
            text.parse::<ErrorType>()
                .map_or_else(|_| text.trim().to_owned(), |known| known.to_string())
        });
        let command = text(&["command"]).map(|command| unwrapped(&command));
        let description = text(&["description", "error_description"]);
        let fix = text(&["fix", "fix_answer", "fix_suggestion"]).map(|fix| unwrapped(&fix));
        let mut lines = |names: &[&str]| or_noted(self.lines(names), doubts);
        let line = match (
            lines(&["line", "lines", "line_number", "start_line"]),
            lines(&["end_line"]),
        ) {
            (Some(Lines::One(first)), Some(Lines::One(last))) if last > first => {
                Some(Lines::Range(first, last))
            }
            (line, _) => line,
        };
        let drop_line = match lines(&["drop_line"]) {
            Some(Lines::Range(..)) => {
                or_noted(Err("`drop_line` takes one line".to_owned()), doubts)
            }
            Some(Lines::One(line)) => Some(line),
            None => None,
        };
        Claim {
            code,
            line,
            command,
            description,
            fix,
            drop_line,
        }
    }

    /// Whether it is one error with its instance's id, as a table's row is.
    pub fn is_row(&self) -> bool {
        self.get(ERRORS).is_none() && self.claim(&mut Vec::new()) != Claim::default()
    }

    /// `None` if there is no list of errors at all.
    pub fn claims(&self, doubts: &mut Vec<String>) -> Result<Option<Vec<Claim>>, String> {
        let list = match self.get(ERRORS) {
            None => return Ok(None),
            Some(Value::Array(list)) if list.len() > limits::CLAIMS => {
                return Err(format!("it reports over {} errors", limits::CLAIMS));
            }
            Some(Value::Array(list)) => &list[..],
            Some(single) => std::slice::from_ref(single),
        };
        list.iter()
            .map(|claim| Ok(Fields::of(claim)?.claim(doubts)))
            .collect::<Result<_, _>>()
            .map(Some)
    }

    pub fn script(&self) -> Result<Option<String>, String> {
        Ok(self
            .text(&["script", "shell_script"])?
            .map(|script| unwrapped(&script)))
    }

    /// Whether it is in a form of EnConda-Bench's, which has no field for a location.
    pub fn locates_by_quoting(&self) -> bool {
        self.get(&["readme_name"]).or(self.get(REPLY)).is_some()
    }

    /// `name` stands in for a missing id.
    pub fn prediction(&self, name: Option<&str>) -> Result<Prediction, String> {
        let mut doubts = Vec::new();
        let (mut errors, mut script) = (self.claims(&mut doubts)?, self.script()?);
        if self.is_row() {
            errors = Some(vec![self.claim(&mut doubts)]);
        }
        if let Some(reply) = self.text(REPLY)?.filter(|reply| !reply.trim().is_empty()) {
            match read_reply(&reply) {
                Ok(replied) => {
                    errors = errors
                        .filter(|errors| !errors.is_empty())
                        .or(Some(replied.errors));
                    script = script.or(replied.script);
                    doubts.extend(replied.doubts);
                }
                Err(reason) if errors.is_none() && script.is_none() => {
                    script = Some(fenced_script(&reply).ok_or(&reason)?);
                    doubts.push(reason);
                }
                Err(_) => {}
            }
        }
        let used = self
            .get(&["token_usage"])
            .and_then(|usage| usage["total_tokens"].as_f64());
        Ok(Prediction {
            id: self
                .text(ID)?
                .or(name.map(str::to_owned))
                .ok_or("it has no `id`")?,
            repeat: self.number("repeat")?.unwrap_or(0.0) as usize,
            errors: errors.unwrap_or_default(),
            script,
            dockerfile: self
                .text(&["dockerfile"])?
                .map(|text| dockerfile::parsed(&text).map(drop).map(|()| text))
                .transpose()?,
            context: None,
            inconclusive: self
                .get(&["inconclusive"])
                .and_then(Value::as_str)
                .map(str::to_owned),
            truncated_replies: or_noted(self.number("truncated_replies"), &mut doubts)
                .map(|count| count as u32),
            tokens: or_noted(self.number("tokens"), &mut doubts).or(used),
            seconds: or_noted(self.number("seconds"), &mut doubts),
            doubts,
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_line_is_read_however_it_is_written() {
        for value in [
            json!(12),
            json!(12.0),
            json!(" 12 "),
            json!("12,0"),
            json!("1.20E+01"),
            json!("line 12"),
            json!("L12"),
            json!([12]),
            json!("12-12"),
        ] {
            assert_eq!(lines(&value), Ok(Lines::One(12)), "{value}");
        }
        for value in [
            json!("12-14"),
            json!([12, 14]),
            json!("Lines 14 to 12"),
            json!("L12-L14"),
        ] {
            assert_eq!(lines(&value), Ok(Lines::Range(12, 14)), "{value}");
        }
        for value in [
            json!(-1),
            json!(1.5),
            json!("top"),
            json!([1, 2, 3]),
            json!("9".repeat(30)),
        ] {
            assert!(lines(&value).is_err(), "{value}");
        }
    }

    #[test]
    fn a_number_that_may_mean_thousands_is_not_guessed() {
        for (text, name, number) in [
            ("1 200", "tokens", 1200.0),
            ("1,5", "seconds", 1.5),
            ("1.250", "seconds", 1.25),
        ] {
            assert_eq!(written_number(text, name), Ok(Some(number)));
        }
        for text in ["1.200", "1,200", "1,200,000"] {
            assert!(written_number(text, "tokens").unwrap_err().contains(text));
        }
    }
}
