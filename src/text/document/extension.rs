//! What one line means to MkDocs, MyST, MDX and the like, which extend Markdown.

use std::ops::Range;

use regex::regex;

use super::rst;

/// A run of three or more backticks, tildes, colons or slashes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Mark<'a>(pub &'a str);

impl<'a> Mark<'a> {
    /// The mark that `line` begins with, and what follows it.
    pub fn split(line: &'a str) -> Option<(Self, &'a str)> {
        let first = line.chars().next().filter(|c| "`~:/".contains(*c))?;
        let rest = line.trim_start_matches(first);
        let mark = &line[..line.len() - rest.len()];
        (mark.len() >= 3 && !(first == '`' && rest.contains('`')))
            .then(|| (Self(mark), rest.trim()))
    }

    pub fn is_closed_by(self, line: &str) -> bool {
        line.starts_with(self.0) && Mark::split(line).is_some_and(|(_, rest)| rest.is_empty())
    }

    /// Whether CommonMark knows it.
    pub fn is_fence(self) -> bool {
        self.0.starts_with(['`', '~'])
    }
}

/// What ends a container.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum End<'a> {
    /// A line that is not indented under it.
    Outdent,
    Mark(Mark<'a>),
    /// The closing tag of this name.
    Tag(&'a str),
}

#[derive(Clone, Debug)]
pub(super) enum Opening<'a> {
    /// A note, tab or other box, which holds Markdown.
    Container {
        end: End<'a>,
        /// Words for the reader, as a part of the line.
        title: &'a str,
        tab: Option<&'a str>,
    },
    /// A fence that CommonMark reads as it is.
    Fence {
        mark: Mark<'a>,
        tab: Option<&'a str>,
    },
    /// A directive that holds code, perhaps after options.
    Code {
        mark: Mark<'a>,
        language: &'a str,
        tab: Option<&'a str>,
    },
}

/// What `text`, a line without its margin or a whole tag, opens.
pub(super) fn opening(text: &str) -> Option<Opening<'_>> {
    match text.bytes().next()? {
        b'=' | b'!' | b'?' => indented(text),
        b'<' | b'{' => tag(text),
        _ => Mark::split(text).and_then(|(mark, info)| marked(mark, info)),
    }
}

fn unquoted(text: &str) -> &str {
    text.trim().trim_matches(['"', '\''])
}

/// `=== "Label"`, `!!! note "Title"` and `???+ tip`.
fn indented(line: &str) -> Option<Opening<'_>> {
    let tab = regex!(r#"^===[!+]{0,2} +["'](.*)["']$"#).captures(line);
    let note = || regex!(r#"^(?:!!!|\?\?\?\+?) *(?:[\w -]*"(.*)"|[\w-]+:? *(.*))$"#).captures(line);
    let is_tab = tab.is_some();
    let title = tab.or_else(note)?.iter().skip(1).flatten().next()?.as_str();
    Some(Opening::Container {
        end: End::Outdent,
        title,
        tab: is_tab.then_some(title),
    })
}

fn attribute<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    regex!(r#"([\w-]+)=\{?(?:"([^"]*)"|'([^']*)')"#)
        .captures_iter(text)
        .find(|found| &found[1] == name)
        .and_then(|found| Some(found.get(2).or(found.get(3))?.as_str()))
}

/// The name in `<Tabs>`, or in Hugo's and GitBook's `{{< tab >}}` and `{% tab %}`.
pub(super) fn tag_name(text: &str) -> Option<&str> {
    let name =
        regex!(r"^(?:<([A-Z][a-z][\w.]*)(?:[\s>]|$)|\{(?:\{[<%]|%) *(tabs?|tabpane|hint)\b)");
    let name = name.captures(text)?.iter().skip(1).flatten().next()?;
    // HTML knows no case.
    Some(name.as_str()).filter(|name| !matches!(*name, "Pre" | "Code" | "Summary"))
}

/// The name in the closing tag that `text` begins with, and the tag's length.
pub(super) fn closing_tag(text: &str) -> Option<(&str, usize)> {
    let tag = regex!(r"^(?:</([\w.]+)>|\{\{[<%] */ *(\w+) *[>%]\}\}|\{% *end(\w+) *%\})");
    let found = tag.captures(text)?;
    let name = found.iter().skip(1).flatten().next()?.as_str();
    Some((name, found[0].len()))
}

fn tag(text: &str) -> Option<Opening<'_>> {
    let name = tag_name(text)?;
    if !text.ends_with(['>', '}']) || text.ends_with("/>") || text.contains(&format!("</{name}")) {
        return None;
    }
    let is_tab = matches!(name, "TabItem" | "Tab" | "Tabs.Tab" | "TabPanel" | "tab");
    let label = ["label", "title", "name", "header", "value"]
        .into_iter()
        .find_map(|key| attribute(text, key))
        .or_else(|| text.split('"').nth(1));
    Some(Opening::Container {
        end: End::Tag(name),
        title: "",
        tab: label.filter(|_| is_tab),
    })
}

/// Whether a directive behind backticks holds Markdown. `{python}` there names a language.
fn holds_markdown(name: &str) -> bool {
    regex!(
        r"^(?:admonition|attention|card|caution|container|danger|deprecated|div|dropdown|error|grid.*|hint|important|margin|note|only|seealso|sidebar|tabs|tab-set.*|tip|toggle|topic|version\w+|warning|list-table)$"
    )
    .is_match(name)
}

fn marked<'a>(mark: Mark<'a>, info: &'a str) -> Option<Opening<'a>> {
    let container = |title, tab| {
        let end = End::Mark(mark);
        Some(Opening::Container { end, title, tab })
    };
    if let Some(found) = regex!(r"^\{([\w:-]+)\}\s*(.*)$").captures(info) {
        let [name, argument] = found.extract().1;
        let tab = rst::tab_label(name, argument);
        if let Some(language) = rst::code_language(name, argument) {
            return Some(Opening::Code {
                mark,
                language,
                tab,
            });
        } else if tab.is_some() || holds_markdown(name) || !mark.is_fence() {
            return container(argument, tab);
        }
    }
    if info == "mdx-code-block" {
        return container("", None);
    }
    if mark.is_fence() {
        let bracketed = || Some(regex!(r" \[(.+)\]$").captures(info)?.get(1)?.as_str());
        let tab = attribute(info, "tab").or_else(bracketed);
        return Some(Opening::Fence { mark, tab });
    }
    // `:::note[Title]`, `::: tip Title`, `/// tab | Label` and `::: {.callout}`.
    let named = regex!(r"^(?:([\w-]+)(?:[\s|\[]+(.*?)\]?|\{.*\})?|\{.*\})$").captures(info)?;
    let part = |at: usize| named.get(at).map_or("", |part| unquoted(part.as_str()));
    container(part(2), rst::tab_label(part(1), part(2)))
}

/// The length of the options that begin `body`: `:name: value` lines, YAML between `---` lines,
/// or indented YAML below `///`.
pub(super) fn options(mark: Mark<'_>, body: &str) -> usize {
    let pattern = if mark.0.starts_with('/') {
        regex!(r"\A(?:[ >]*    [\w-]+:(?: .*)?\r?\n)+")
    } else {
        regex!(
            r"\A(?:(?:[ \t>]*:[\w-]+:(?: .*)?\r?\n)+|[ \t>]*---\r?\n(?:[ \t>]*[\w#|'\x22-].*\n){0,30}?[ \t>]*---\r?\n)"
        )
    };
    pattern.find(body).map_or(0, |found| found.end())
}

/// The length of the front matter that `source` begins with.
pub(super) fn front_matter(source: &str) -> usize {
    regex!(
        r"\A\u{feff}?(?:---\s*\n(?:#.*\n)*[\w-]+:(?s:.*?)\n---|\+\+\+\s*\n(?s:.*?)\n\+\+\+) *\r?\n"
    )
    .find(source)
    .map_or(0, |found| found.end())
}

/// Whether an unindented line begins MDX's JavaScript, which goes on to a blank line.
pub(super) fn is_script(line: &str) -> bool {
    line.starts_with(['i', 'e'])
        && regex!(r#"^(?:import (?:.* from )?["']|import \{$|export (?:const|function|default) )"#)
            .is_match(line)
}

/// A link definition used as a comment, or MyST's comment. Without a code span in it, a line that
/// begins with `%` may be a prompt, and hides nothing.
pub(super) fn is_comment_line(line: &str) -> bool {
    line.starts_with('%') && line.contains('`')
        || ["[//]:", "[comment]:"]
            .iter()
            .any(|mark| line.starts_with(mark))
}

/// What closes each kind of comment that [`comment`] finds.
pub(super) const COMMENT_ENDS: [&str; 3] = ["-->", "*/}", "{% endcomment %}"];

/// The first mark outside a code span that opens a comment, and its place in [`COMMENT_ENDS`].
pub(super) fn comment(line: &str) -> Option<(Range<usize>, usize)> {
    regex!(r"``.*?``|`[^`]*`|<!--|\{/\*|\{% comment %\}")
        .find_iter(line)
        .find_map(|found| match found.as_str() {
            "<!--" => Some((found.range(), 0)),
            "{/*" => Some((found.range(), 1)),
            "{% comment %}" => Some((found.range(), 2)),
            _ => None,
        })
}
