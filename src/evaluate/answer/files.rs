//! A file of predictions: JSON Lines, a JSON array, or a table with a row for each error.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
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

/// Values follow each other however they are laid out. After a broken one, reading goes on at
/// the next line that opens an object. Comments and fences between them are passed over.
fn json_entries(name: &str, text: &str) -> Result<Vec<Entry>> {
    let (mut entries, mut rest, mut line) = (Vec::new(), text, 1);
    loop {
        let start =
            rest.trim_start_matches(|c: char| c.is_whitespace() || ",[]\u{feff}".contains(c));
        line += rest[..rest.len() - start.len()].matches('\n').count();
        if ["#", "//", "```"]
            .iter()
            .any(|mark| start.starts_with(mark))
        {
            rest = &start[start.find('\n').unwrap_or(start.len())..];
            continue;
        }
        let mut values = serde_json::Deserializer::from_str(start).into_iter();
        let Some(value) = values.next() else {
            return Ok(entries);
        };
        if entries.len() == limits::ROWS {
            return Err(sheet::too_many_rows().at(name));
        }
        let length = match value {
            Ok(_) => values.byte_offset(),
            Err(_) if !start.starts_with('{') => start.find('\n').unwrap_or(start.len()),
            Err(_) => {
                let before = &text[..text.len() - start.len()];
                let margin = &before[before.trim_end_matches([' ', '\t']).len()..];
                start.find(&format!("\n{margin}{{")).unwrap_or(start.len())
            }
        };
        entries.push(entry(
            format!("{name}:{line}"),
            value.map_err(|cause| format!("it is not JSON: {cause}")),
        ));
        line += start[..length].matches('\n').count();
        rest = &start[length..];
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
    // Python writes these for a number that is missing.
    static NOT_A_NUMBER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"("\w+": ?)(?:NaN|-?Infinity)\b"#).unwrap());
    Ok(with_rows_joined(json_entries(
        &name,
        &NOT_A_NUMBER.replace_all(&text, "${1}null"),
    )?))
}

#[cfg(test)]
mod tests {
    use super::*;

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
