//! Org's blocks, fixed-width lines and comments.

use regex::regex;

use super::lines::Line;
use super::outline::BlockKind;
use super::plain::Reader;

/// Whether a text has markup that only Org has.
pub(super) fn is_org(source: &str) -> bool {
    regex!(r"(?m)^[ \t]*#\+\w|^\*+ COMMENT\b|^[ \t]*: \S|^[ \t]*# (?:.* )?[=~]\w.*[=~]")
        .is_match(source)
}

/// A line without the colon that makes it fixed-width.
fn fixed_width(line: Line<'_>) -> Option<Line<'_>> {
    let is_fixed = line.content() == ":" || line.content().starts_with(": ");
    let colon = line.text.find(':').filter(|_| is_fixed)?;
    Some(line.after(colon + 1))
}

fn is_comment(line: Line<'_>) -> bool {
    line.content() == "#" || line.content().starts_with("# ")
}

/// The level and title of a headline.
fn headline(line: Line<'_>) -> Option<(usize, &str)> {
    let title = line.text.trim_start_matches('*');
    let level = line.text.len() - title.len();
    (level > 0 && title.starts_with(' ')).then(|| (level, title.trim()))
}

/// Whether a line ends the paragraph above it.
pub(super) fn interrupts(line: Line<'_>) -> bool {
    line.content().starts_with("#+")
        || fixed_width(line).is_some()
        || is_comment(line)
        || headline(line).is_some()
}

/// Reads what begins at a line, if it is Org's, and returns the next unread line.
pub(super) fn read(reader: &mut Reader<'_>, at: usize) -> Option<usize> {
    let (line, below) = (reader.lines[at], &reader.lines[at + 1..]);
    let is_result = at > 0 && regex!(r"(?i)^\s*#\+results\b").is_match(reader.lines[at - 1].text);
    if let Some(found) =
        regex!(r"(?i)^\s*#\+begin_(src|example|comment|export)\b\s*(\S*)").captures(line.text)
    {
        let name = found[1].to_lowercase();
        let end = format!("#+end_{name}");
        let is_inside = |line: &&Line<'_>| !line.content().to_lowercase().starts_with(&end);
        let body = &below[..below.iter().take_while(is_inside).count()];
        let language = Some(&found[2]).filter(|word| !word.starts_with(['-', ':']));
        if matches!(name.as_str(), "src" | "example") && !is_result {
            reader
                .outline
                .line_block(BlockKind::Code, language.unwrap_or(""), body);
        }
        return Some(at + body.len() + 2);
    }
    let fixed = Vec::from_iter(reader.lines[at..].iter().copied().map_while(fixed_width));
    if !fixed.is_empty() {
        if !is_result {
            reader.outline.line_block(BlockKind::Code, "", &fixed);
        }
        return Some(at + fixed.len());
    }
    match headline(line) {
        Some((level, title)) if title.split(' ').next() == Some("COMMENT") => {
            let is_inside = |line: &&Line<'_>| headline(**line).is_none_or(|next| next.0 > level);
            Some(at + 1 + below.iter().take_while(is_inside).count())
        }
        Some((level, title)) => {
            reader.outline.heading(level, title);
            // In a text that only looks like Org, it is an item of a list.
            if title.contains(['`', '=', '~', '"', '\'']) {
                reader.sentence(line.start..line.end());
            }
            Some(at + 1)
        }
        None => (line.content().starts_with("#+") || is_comment(line)).then_some(at + 1),
    }
}
