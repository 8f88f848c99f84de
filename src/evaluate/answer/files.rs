//! A file of predictions: JSON values one after another, or a table.

use std::collections::HashMap;
use std::path::Path;

use regex::regex;
use serde_json::{Value, json};

use super::fields::{ERRORS, Fields, ID, REPLY, SCRIPT};
use super::layouts::{self, IsInstance};
use super::{AttemptId, Entry, record};
use crate::storage::store;
use crate::text::literal;
use crate::text::sheet::{self, Row};
use crate::{Error, Result, limits};

/// In place of a path.
pub(crate) const STANDARD_INPUT: &str = "-";

pub(super) fn entry(
    place: String,
    value: Result<Value, String>,
    is_instance: IsInstance<'_>,
) -> Entry {
    let value = value.map(record::unflattened);
    let index = value
        .as_ref()
        .ok()
        .and_then(|value| layouts::indexed(value, is_instance));
    let fields = value.as_ref().map_err(String::clone).and_then(Fields::of);
    Entry {
        place,
        locates_by_quoting: fields.as_ref().is_ok_and(Fields::locates_by_quoting),
        is_row: fields.as_ref().is_ok_and(Fields::is_row),
        prediction: fields.and_then(|fields| record::prediction(&fields, index)),
    }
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
fn json_entries(name: &str, text: &str, is_instance: IsInstance<'_>) -> Result<Vec<Entry>> {
    // An array's punctuation, comments, fences, and the marks of files that were joined.
    let gap = regex!(r"\A(?:[\s,\[\]\u{feff}]|(?:#|//|```).*)*");
    let (mut entries, mut start, mut end, mut line) = (Vec::new(), 0, 0, 1);
    loop {
        let next = end + gap.find(&text[end..]).map_or(0, |gap| gap.end());
        if entries.len() + usize::from(next < text.len()) > limits::ROWS {
            return Err(sheet::too_many_rows().at(name));
        } else if next == text.len() {
            return Ok(entries);
        }
        line += text[start..next].matches('\n').count();
        start = next;
        let read = literal::first_json(&text[start..]).or_else(|broken| {
            end = end_of_broken(text, start);
            let object = Some(&text[start..end]).filter(|text| text.starts_with('{'));
            object
                .and_then(|text| literal::first_python(text).ok())
                .ok_or(broken)
        });
        let records = match read {
            Ok(found) => {
                end = start + found.length;
                let mut records = layouts::records(found.value, is_instance);
                let twice = "the key occurs twice, and the first counts";
                records.extend(found.repeated.map(|key| (key, Err(twice.to_owned()))));
                records
            }
            Err(broken) => vec![(
                String::new(),
                Err(format!("it is not JSON: {}", broken.cause)),
            )],
        };
        entries.extend(records.into_iter().map(|(key, record)| {
            let place = match key.as_str() {
                "" => format!("{name}:{line}"),
                _ => format!("{name}:{line}[{key}]"),
            };
            entry(place, record, is_instance)
        }));
    }
}

fn table_entry(name: &str, row: &Row, is_instance: IsInstance<'_>) -> Entry {
    let cells = record::unflattened(json!(row.cells));
    let is_whole =
        Fields::of(&cells).is_ok_and(|fields| fields.get(ERRORS).or(fields.get(REPLY)).is_some());
    let mut entry = entry(format!("{name}:{}", row.line), Ok(cells), is_instance);
    entry.is_row |= !is_whole;
    entry
}

/// A table has a column of ids, or has them as its index.
fn table(text: &str, is_instance: IsInstance<'_>) -> Result<Option<Vec<Row>>> {
    if let Some(rows) = sheet::read(text, ID)? {
        return Ok(Some(rows));
    }
    let is_indexed = |row: &Row| layouts::indexed(&json!(row.cells), is_instance).is_some();
    let rows = sheet::read(text, &[ERRORS, REPLY, SCRIPT, &["line", "type"]].concat());
    Ok(rows
        .ok()
        .flatten()
        .filter(|rows| rows.iter().any(is_indexed)))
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
            first.complete_costs(new);
            first.truncated_replies = first.truncated_replies.or(new.truncated_replies);
        } else {
            entries.push(entry);
        }
    }
    entries
}

pub(super) fn read(path: &Path, is_instance: IsInstance<'_>) -> Result<Vec<Entry>> {
    let (text, name) = match path == Path::new(STANDARD_INPUT) {
        true => (
            store::read_standard_input(limits::RECORDS_BYTES)?,
            "standard input".to_owned(),
        ),
        false => (
            store::read_text(path, limits::RECORDS_BYTES)?,
            path.display().to_string(),
        ),
    };
    let opens_json = |line: &str| line.trim_start().starts_with(['{', '[']);
    if !opens_json(&text)
        && let Some(rows) = table(&text, is_instance).map_err(|error| error.at(&name))?
    {
        return Ok(with_rows_joined(
            rows.iter()
                .map(|row| table_entry(&name, row, is_instance))
                .collect(),
        ));
    }
    if !text.lines().any(opens_json) {
        return Err(Error::input(
            "it holds no predictions; write JSON Lines, a JSON array, or CSV with an `id` column",
        )
        .at(name));
    }
    Ok(with_rows_joined(json_entries(&name, &text, is_instance)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_stands_between_values_is_passed_over() {
        let text = "```json\r\n# {\n{\"id\": \"a\"} // b\n\u{feff}{\"id\": \"c\"}\n```";
        let entries = json_entries("f", text, &|_| false).unwrap();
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
            let entries = json_entries("f", text, &|_| false).unwrap();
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
