//! A file of predictions: JSON Lines, a JSON array, or a table with a row for each error.

use std::collections::HashMap;
use std::path::Path;

use jiter::{Jiter, JsonValue};
use regex::regex;
use serde_json::{Value, json};

use super::fields::{Fields, ID};
use super::{AttemptId, Entry};
use crate::storage::store;
use crate::text::sheet::{self, Row};
use crate::{Error, Result, limits};

fn entry(place: String, value: Result<Value, String>) -> Entry {
    let fields = value.as_ref().map_err(String::clone).and_then(Fields::of);
    Entry {
        place,
        locates_by_quoting: fields.as_ref().is_ok_and(Fields::locates_by_quoting),
        is_row: fields.as_ref().is_ok_and(Fields::is_row),
        prediction: fields.and_then(|fields| fields.prediction(None)),
    }
}

/// Python's `NaN` and `Infinity` become null. Through serde, jiter would give them as strings.
fn converted(value: &JsonValue<'_>) -> Value {
    match value {
        JsonValue::Null => Value::Null,
        JsonValue::Bool(flag) => json!(flag),
        JsonValue::Int(number) => json!(number),
        JsonValue::BigInt(number) => number.to_string().parse().unwrap_or_default(),
        JsonValue::Float(number) => json!(number),
        JsonValue::Str(text) => json!(text),
        JsonValue::Array(items) => items.iter().map(converted).collect(),
        JsonValue::Object(fields) => fields
            .iter()
            .map(|(name, value)| (&**name, converted(value)))
            .collect(),
    }
}

/// The value that `text` begins with, and its length.
fn first_value(text: &str) -> Result<(Value, usize), String> {
    let mut parser = Jiter::new(text.as_bytes()).with_allow_inf_nan();
    let value = parser
        .next_value()
        .map_err(|cause| cause.description(&parser))?;
    Ok((converted(&value), parser.current_index()))
}

/// Where the broken entry at `start` ends: before the next object that is indented as it is, or
/// with its line if it is no object.
fn end_of_broken(text: &str, start: usize) -> usize {
    let (before, rest) = text.split_at(start);
    let next = match rest.starts_with('{') {
        true => {
            let margin = &before[before.trim_end_matches([' ', '\t']).len()..];
            rest.find(&format!("\n{margin}{{"))
        }
        false => rest.find('\n'),
    };
    start + next.unwrap_or(rest.len())
}

/// Values follow each other however they are laid out, and a broken one costs only itself.
fn json_entries(name: &str, text: &str) -> Result<Vec<Entry>> {
    // An array's punctuation, comments, fences, and the marks of files that were joined.
    let gap = regex!(r"\A(?:[\s,\[\]\u{feff}]|(?:#|//|```).*)*");
    let (mut entries, mut start, mut end, mut line) = (Vec::new(), 0, 0, 1);
    loop {
        let next = end + gap.find(&text[end..]).map_or(0, |gap| gap.end());
        if next == text.len() {
            return Ok(entries);
        } else if entries.len() == limits::ROWS {
            return Err(sheet::too_many_rows().at(name));
        }
        line += text[start..next].matches('\n').count();
        start = next;
        let value;
        (value, end) = match first_value(&text[start..]) {
            Ok((value, length)) => (Ok(value), start + length),
            Err(cause) => (
                Err(format!("it is not JSON: {cause}")),
                end_of_broken(text, start),
            ),
        };
        entries.push(entry(format!("{name}:{line}"), value));
    }
}

fn table_entry(name: &str, row: &Row) -> Entry {
    let (mut cells, errors) = (json!(row.cells), row.cells.get("errors"));
    let listed = errors
        .map(|errors| serde_json::from_str(errors))
        .transpose();
    let value = listed
        .map_err(|cause| format!("`errors` is not JSON: {cause}"))
        .map(|listed| {
            cells["errors"] = listed.unwrap_or(Value::Null);
            cells
        });
    Entry {
        is_row: errors.is_none(),
        ..entry(format!("{name}:{}", row.line), value)
    }
}

/// The rows of one id make one prediction. One that says nothing new stays apart, as a duplicate.
fn with_rows_joined(all: Vec<Entry>) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    let mut seen: HashMap<AttemptId, usize> = HashMap::new();
    for entry in all {
        if let Ok(new) = &entry.prediction
            && entry.is_row
            && let at = *seen.entry(new.attempt_id()).or_insert(entries.len())
            && let Some(Entry {
                prediction: Ok(first),
                ..
            }) = entries.get_mut(at)
            && first.errors.len() < limits::CLAIMS
            && !new.errors.iter().any(|claim| first.errors.contains(claim))
        {
            first.errors.extend(new.errors.iter().cloned());
            first.doubts.extend(new.doubts.iter().cloned());
            first.script = first.script.take().or(new.script.clone());
            first.dockerfile = first.dockerfile.take().or(new.dockerfile.clone());
            first.tokens = first.tokens.or(new.tokens);
            first.truncated_replies = first.truncated_replies.or(new.truncated_replies);
            first.seconds = first.seconds.or(new.seconds);
        } else {
            entries.push(entry);
        }
    }
    entries
}

pub(super) fn read(path: &Path) -> Result<Vec<Entry>> {
    let (text, name) = (
        store::read_text(path, limits::RECORDS_BYTES)?,
        path.display().to_string(),
    );
    let opens_json = |line: &str| line.trim_start().starts_with(['{', '[']);
    if !opens_json(&text)
        && let Some(rows) = sheet::read(&text, ID).map_err(|error| error.at(&name))?
    {
        return Ok(with_rows_joined(
            rows.iter().map(|row| table_entry(&name, row)).collect(),
        ));
    }
    if !text.lines().any(opens_json) {
        return Err(Error::input(
            "it holds no predictions; write JSON Lines, a JSON array, or CSV with an `id` column",
        )
        .at(name));
    }
    Ok(with_rows_joined(json_entries(&name, &text)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_as_python_writes_them_are_read() {
        let text = "[NaN, -Infinity, \"NaN\", 1.5, 18446744073709551615]";
        assert_eq!(
            first_value(&format!("{text}, 1")),
            Ok((json!([null, null, "NaN", 1.5, u64::MAX]), text.len()))
        );
        assert!(first_value("{\"id\": 123456789012345678901234567890}").is_ok());
        assert!(first_value(&"[".repeat(100_000)).is_err());
    }

    #[test]
    fn what_stands_between_values_is_passed_over() {
        let text = "```json\r\n# {\n{\"id\": \"a\"} // b\n\u{feff}{\"id\": \"c\"}\n```";
        let entries = json_entries("f", text).unwrap();
        assert!(entries.iter().all(|entry| entry.prediction.is_ok()));
        let places = Vec::from_iter(entries.iter().map(|entry| &entry.place));
        assert_eq!(places, ["f:3", "f:4"]);
    }

    #[test]
    fn a_broken_value_costs_only_itself() {
        for text in [
            "{\"id\": \"a\"}\n{\"id\": \"b\", \"errors\": [\n{\"id\": \"c\"}\n",
            "[ {\"id\": \"a\"},\n  {\"id\": oops,\n    \"errors\": [{}]},\n  {\"id\": \"c\"},\n]",
        ] {
            let entries = json_entries("f", text).unwrap();
            let ids: Vec<_> = entries
                .iter()
                .map(|entry| {
                    entry
                        .prediction
                        .as_ref()
                        .ok()
                        .map(|prediction| prediction.id.as_str())
                })
                .collect();
            assert_eq!(
                (ids, entries[1].place.as_str()),
                (vec![Some("a"), None, Some("c")], "f:2"),
                "{text}"
            );
        }
    }
}
