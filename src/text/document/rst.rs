//! reStructuredText. Read by lines, because its parsers give no spans inside directives.

use std::sync::LazyLock;

use regex::{Regex, regex};

use super::lines::Line;
use super::outline::{BlockKind, Outline};
use super::plain::Reader;
use super::recognize::{self, Language};

const CODE_DIRECTIVES: &[&str] = &[
    "code",
    "code-block",
    "code-cell",
    "code-tab",
    "console",
    "parsed-literal",
    "prompt",
    "shell",
    "sourcecode",
];
/// Directives whose body is neither prose nor commands.
const OPAQUE_DIRECTIVES: &[&str] = &[
    "csv-table",
    "doctest",
    "math",
    "raw",
    "testcode",
    "testoutput",
    "testsetup",
    "toctree",
];

static BULLET: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(?:[-*+•]|\(?(?:\d+|#|[a-z])[.)])\s+").unwrap());
static DIRECTIVE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\.\.\s*([\w:-]+?)\s?::(?:\s+(.*))?$").unwrap());

/// A line's content after its list bullet, and the column where that begins.
fn after_bullet(line: Line<'_>) -> (&str, usize) {
    let bullet = BULLET.find(line.content()).map_or(0, |found| found.end());
    (&line.content()[bullet..], line.indent() + bullet)
}

fn is_explicit_markup(line: Line<'_>) -> bool {
    let content = after_bullet(line).0;
    content == ".." || content.starts_with(".. ") || DIRECTIVE.is_match(content)
}

/// The leading lines that are blank or begin right of `column`.
fn indented<'a>(lines: &'a [Line<'a>], column: usize) -> &'a [Line<'a>] {
    &lines[..lines
        .iter()
        .take_while(|line| line.is_blank() || line.indent() > column)
        .count()]
}

pub(super) fn read(source: &str) -> Outline {
    let lines: Vec<Line<'_>> = Line::from(source, 0).collect();
    let mut reader = Reader::new(source, &lines);
    let mut at = 0;
    let mut language = "";
    // The column of each open tab's directive.
    let mut tabs = Vec::new();
    while at < lines.len() {
        follow_tabs(lines[at], &mut tabs, &mut reader.outline);
        if is_explicit_markup(lines[at]) {
            language = lines[at]
                .content()
                .strip_prefix(".. highlight::")
                .unwrap_or(language);
            at += 1 + explicit_markup(lines[at], &lines[at + 1..], &mut reader.outline);
            continue;
        }
        let first = at;
        at = reader.prose(at, |next| {
            is_explicit_markup(next) || BULLET.is_match(next.content())
        });
        if let Some(last) = lines
            .get(at - 1)
            .filter(|last| last.content().ends_with("::"))
        {
            let opener = if at - 1 == first { lines[first] } else { *last };
            let block = literal_block(opener, &lines[at..]);
            // Projects set `python` for the whole page and then show commands anyway.
            let is_shell = recognize::language(language.trim()) == Language::Shell;
            reader
                .outline
                .line_block(BlockKind::Code, if is_shell { language } else { "" }, block);
            at += block.len();
        }
    }
    reader.outline
}

/// Closes the tabs that `line` is not indented under, and opens the one it begins.
fn follow_tabs(line: Line<'_>, columns: &mut Vec<usize>, outline: &mut Outline) {
    if line.is_blank() {
        return;
    }
    while columns.pop_if(|column| line.indent() <= *column).is_some() {
        outline.tabs.close(line.start);
    }
    let (content, column) = after_bullet(line);
    let label = DIRECTIVE
        .captures(content)
        .and_then(|found| tab_label(&found[1], found.get(2)?.as_str()));
    if let Some(label) = label {
        outline.tabs.open(line.start, label);
        columns.push(column);
    }
}

/// The label of the tab that a directive opens, if it opens one.
pub(super) fn tab_label<'a>(name: &str, argument: &'a str) -> Option<&'a str> {
    match name {
        "tab" | "tab-item" | "group-tab" | "tabbed" | "md-tab-item" => Some(argument),
        // The language, which is the label unless one follows.
        "code-tab" => Some(argument.split_once(' ').map_or(argument, |parts| parts.1)),
        _ => None,
    }
}

/// The language of a directive's body, if that is code.
pub(super) fn code_language<'a>(name: &str, argument: &'a str) -> Option<&'a str> {
    let implied = match name {
        "console" | "prompt" | "shell" => "sh",
        _ => "",
    };
    let language = argument.split_whitespace().next().unwrap_or(implied);
    CODE_DIRECTIVES.contains(&name).then_some(language)
}

/// Reads a directive or comment, and returns how many of the `rest` lines it used.
fn explicit_markup(line: Line<'_>, rest: &[Line<'_>], outline: &mut Outline) -> usize {
    let (content, column) = after_bullet(line);
    let Some(directive) = DIRECTIVE.captures(content) else {
        return indented(rest, column).len();
    };
    let name = directive[1].to_lowercase();
    let argument = directive.get(2);
    if OPAQUE_DIRECTIVES.contains(&name.as_str()) {
        return indented(rest, column).len();
    }
    let Some(language) = code_language(&name, argument.map_or("", |found| found.as_str())) else {
        // Notes and tabs hold ordinary content, and a tab's label introduces it.
        if let Some(argument) = argument {
            let end = line.start + line.text.trim_end().len();
            outline.paragraph(end - argument.len()..end);
        }
        return 0;
    };
    let body = indented(rest, column);
    let options = body
        .iter()
        .take_while(|line| regex!(r"^:[\w-]+:(?:\s|$)").is_match(line.content()))
        .count();
    outline.line_block(BlockKind::Code, language, &body[options..]);
    body.len()
}

fn literal_block<'a>(opener: Line<'_>, rest: &'a [Line<'a>]) -> &'a [Line<'a>] {
    let blanks = rest.iter().take_while(|line| line.is_blank()).count();
    let Some(first) = rest.get(blanks) else {
        return &[];
    };
    if first.indent() > opener.indent() {
        // People also align the block with a list item's text.
        return indented(rest, after_bullet(opener).1.min(first.indent() - 1));
    }
    let quoted = rest[blanks..]
        .iter()
        .take_while(|line| line.content().starts_with(['$', '>', '%']))
        .count();
    &rest[..blanks + quoted]
}
