//! Tables as people save them, and as spreadsheets open them safely. No I/O.

use std::collections::BTreeMap;

use crate::{Error, Result, limits};

/// A spreadsheet takes a cell that begins with one of these for a formula.
const FORMULA_STARTS: [char; 7] = ['=', '+', '-', '@', '\t', '\r', '\n'];

/// Besides the comma, what a spreadsheet may take for the end of a cell, even inside quotes.
const OTHER_SEPARATORS: [char; 4] = [';', '\t', '\r', '\n'];
/// Each row has a copy of its columns' names, and none that is looked for is longer.
const LONGEST_NAME: usize = 64;

/// A row's cells that are not empty, by the name of their column.
pub(crate) struct Row {
    pub line: u64,
    pub cells: BTreeMap<String, String>,
}

/// Lower case, with `_` for a space or a hyphen.
pub(crate) fn field_name(name: &str) -> String {
    let name = name.trim();
    name[..name.floor_char_boundary(LONGEST_NAME)]
        .to_lowercase()
        .replace([' ', '-'], "_")
}

/// Without the fence around a file that was copied from a chat. Lines keep their numbers.
pub(crate) fn unfenced(text: &str) -> &str {
    let inside = || {
        let opened = text.strip_prefix("```")?;
        opened[opened.find('\n')?..].trim_end().strip_suffix("```")
    };
    inside().unwrap_or(text)
}

pub(crate) fn too_many_rows() -> Error {
    Error::Input(format!("it has over {} entries; split it", limits::ROWS))
}

fn is_formula(text: &str) -> bool {
    text.trim_start_matches([' ', '"'])
        .starts_with(FORMULA_STARTS)
}

/// With `'` wherever a spreadsheet might begin a cell and find a formula.
fn with_formula_guards(cell: &str) -> String {
    if cell.parse::<f64>().is_ok() {
        return cell.to_owned();
    }
    let guarded = |(at, part): (usize, &str)| {
        // An empty line is no formula.
        let is_risky = is_formula(part) && (at == 0 || !part.trim().is_empty());
        format!("{}{part}", if is_risky { "'" } else { "" })
    };
    cell.split_inclusive(OTHER_SEPARATORS)
        .enumerate()
        .map(guarded)
        .collect()
}

fn without_formula_guards(cell: &str) -> String {
    cell.split_inclusive(OTHER_SEPARATORS)
        .map(|part| {
            part.strip_prefix('\'')
                .filter(|rest| is_formula(rest))
                .unwrap_or(part)
        })
        .collect()
}

fn records(text: &str, delimiter: u8) -> impl Iterator<Item = Result<csv::StringRecord>> {
    let mut reader = csv::ReaderBuilder::new();
    reader
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All)
        .delimiter(delimiter);
    reader
        .from_reader(text.as_bytes())
        .into_records()
        .map(|record| record.map_err(Error::input))
}

fn rows(
    text: &str,
    names: &[String],
    records: impl Iterator<Item = Result<csv::StringRecord>>,
) -> Result<Vec<Row>> {
    // A record's position is before the line ends that lead up to it.
    let line = |position: &csv::Position| {
        let leading = text.as_bytes()[position.byte() as usize..]
            .iter()
            .take_while(|byte| b"\r\n".contains(byte));
        position.line() + leading.filter(|byte| **byte == b'\n').count() as u64
    };
    let row = |record: csv::StringRecord| {
        let cells = record.iter().map(without_formula_guards);
        Row {
            line: record.position().map_or(0, line),
            cells: names
                .iter()
                .cloned()
                .zip(cells)
                .filter(|(_, cell)| !cell.is_empty())
                .collect(),
        }
    };
    let (mut rows, mut records) = (Vec::new(), records.peekable());
    while let Some(record) = records.next().transpose()? {
        let (start, last) = (record.position(), record.iter().next_back().unwrap_or(""));
        let rest = &text[start.map_or(0, |start| start.byte() as usize)..];
        // The reader lets an open quote take in the rest of the file.
        if records.peek().is_none()
            && last.contains('\n')
            && rest
                .trim_end()
                .ends_with(last.rsplit('"').next().unwrap_or(""))
            && rest.matches('"').count() % 2 == 1
        {
            return Err(Error::Input(format!(
                "a quote in the row at line {} is never closed; close it, or write it twice",
                start.map_or(0, line)
            )));
        }
        rows.extend(Some(row(record)).filter(|row| !row.cells.is_empty()));
        if rows.len() > limits::ROWS {
            return Err(too_many_rows());
        }
    }
    Ok(rows)
}

/// The rows below the header, which is the first row that names one of `keys`. The separator is
/// the one that gives that header most columns.
pub(crate) fn read(text: &str, keys: &[&str]) -> Result<Option<Vec<Row>>> {
    let text = unfenced(text);
    let header = |delimiter: u8| {
        let mut records = records(text, delimiter);
        let mut names = records
            .by_ref()
            .map_while(Result::ok)
            .map(|record| record.iter().map(field_name).collect::<Vec<_>>());
        Some((
            names.find(|names| names.iter().any(|name| keys.contains(&name.as_str())))?,
            records,
        ))
    };
    let widest = [b'|', b';', b'\t', b',']
        .into_iter()
        .filter_map(header)
        .max_by_key(|(names, _)| names.len());
    widest
        .map(|(names, records)| rows(text, &names, records))
        .transpose()
}

/// The rows of a table that has no header, under these `names`.
pub(crate) fn read_headless(text: &str, names: &[&str]) -> Result<Vec<Row>> {
    let spread = |delimiter: &u8| {
        text.lines()
            .filter(|line| line.as_bytes().contains(delimiter))
            .count()
    };
    let delimiter = [b'|', b';', b',', b'\t']
        .into_iter()
        .max_by_key(spread)
        .unwrap_or(b',');
    rows(
        text,
        &Vec::from_iter(names.iter().map(ToString::to_string)),
        records(text, delimiter),
    )
}

/// CSV in which no cell is taken for a formula.
pub(crate) fn write(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut text = Vec::new();
    for row in [Vec::from_iter(header.iter().map(ToString::to_string))]
        .into_iter()
        .chain(rows)
    {
        let style = match row.iter().any(|cell| cell.contains(OTHER_SEPARATORS)) {
            true => csv::QuoteStyle::NonNumeric,
            false => csv::QuoteStyle::Necessary,
        };
        csv::WriterBuilder::new()
            .quote_style(style)
            .buffer_capacity(256)
            .from_writer(&mut text)
            .write_record(row.iter().map(|cell| with_formula_guards(cell)))
            .expect("memory takes all");
    }
    crate::storage::store::decode(&text)
}

/// With the mark by which spreadsheets know UTF-8.
pub(crate) fn write_for_spreadsheets(
    header: &[&str],
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    format!("\u{feff}{}", write(header, rows))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_open_quote_is_named() {
        let read = |text: &str| {
            read(text, &["id"])
                .map(|rows| rows.unwrap().len())
                .map_err(|error| error.to_string())
        };
        assert_eq!(read("id,fix\na,\"cd x\nmake\"\nb,5\" disk\n"), Ok(2));
        assert!(
            read("id,fix\na,ls\nb,\"cd x\nc,make\n")
                .unwrap_err()
                .contains("line 3 is never closed")
        );
    }

    #[test]
    fn a_formula_is_written_as_text_and_read_back() {
        let written = write(
            &["ID", "Fix"],
            [vec!["-0.5".to_owned(), "=1+1; a,b\nc".to_owned()]],
        );
        assert_eq!(written, "ID,Fix\n-0.5,\"'=1+1; a,b\nc\"\n");
        let rows = read(&format!("A title; with more\n\n{written},\n"), &["id"])
            .unwrap()
            .unwrap();
        assert_eq!(
            (rows.len(), rows[0].line, rows[0].cells["fix"].as_str()),
            (1, 4, "=1+1; a,b\nc")
        );
    }
}
