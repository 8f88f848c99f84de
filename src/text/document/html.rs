//! `pre` and `code` elements inside Markdown.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Regex, regex};

use super::excerpt::Excerpt;
use super::outline::{BlockKind, Outline};

static CLOSING: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    ["pre", "code", "summary"].map(|name| Regex::new(&format!("(?i)</{name}>")).unwrap())
});

/// Reads elements to their end, which may lie past the HTML block that opens them.
#[derive(Default)]
pub(super) struct Reader {
    pub read_to: usize,
    /// The next closing tag of each kind, once looked for, so that no text is searched twice.
    closings: [Option<Option<Range<usize>>>; 3],
}

impl Reader {
    fn closing(&mut self, kind: usize, source: &str, from: usize) -> Option<Range<usize>> {
        let known = &mut self.closings[kind];
        known.take_if(|tag| tag.as_ref().is_some_and(|tag| tag.start < from));
        known
            .get_or_insert_with(|| Some(CLOSING[kind].find_at(source, from)?.range()))
            .clone()
    }

    pub fn read(&mut self, source: &str, range: Range<usize>, outline: &mut Outline) {
        let opening_pattern = regex!(r"(?i)<(pre|code|summary)(?:\s[^<>]*)?>");
        for opening in opening_pattern.captures_iter(&source[range.clone()]) {
            let tag = opening.get_match().range();
            let (start, inside) = (range.start + tag.start, range.start + tag.end);
            let name = opening[1].to_lowercase();
            let kind = ["pre", "code"]
                .iter()
                .position(|known| *known == name)
                .unwrap_or(2);
            if start < self.read_to {
                continue;
            }
            let Some(closing) = self.closing(kind, source, inside) else {
                continue;
            };
            if name == "summary" {
                outline.paragraph(inside..closing.start);
                self.read_to = closing.end.min(range.end);
                continue;
            }
            let content = text_of(source, inside..closing.start);
            if name == "code" && !content.text().trim().contains('\n') {
                outline.block(BlockKind::Inline, "", content.trimmed());
            } else {
                let language_pattern =
                    regex!(r#"^[^<>]*(?:>\s*<code[^<>]*)?(?:lang="|language-|lang-)([\w-]+)"#);
                let language = language_pattern.captures(&source[start + 1..closing.start]);
                let language = language.as_ref().map_or("", |found| &found[1]);
                outline.block(BlockKind::Html, language, content);
            }
            self.read_to = closing.end;
        }
    }
}

fn text_of(source: &str, range: Range<usize>) -> Excerpt {
    let mut text = Excerpt::default();
    let mut at = range.start;
    let markup_pattern = regex!(
        r"(?i)</?(?:a|b|br|code|em|i|kbd|samp|span|strong|var)(?:\s[^<>]*)?/?>|&#?\w{1,10};"
    );
    for markup in markup_pattern.find_iter(&source[range.clone()]) {
        let found = range.start + markup.start()..range.start + markup.end();
        text.push(&source[at..found.start], at..found.start);
        at = found.end;
        if markup.as_str().starts_with('&') {
            text.push(&html_escape::decode_html_entities(markup.as_str()), found);
        } else if markup.as_str().to_lowercase().starts_with("<br") {
            text.push("\n", found);
        }
    }
    text.push(&source[at..range.end], at..range.end);
    text
}
