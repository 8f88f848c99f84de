//! New text in the manner of the document that it goes into. No I/O.

use regex::regex;

use crate::text::document::{Document, Format};
use crate::text::patterns::captures;

/// A code block with a blank line after it.
pub(crate) fn block(document: &Document, commands: &[String]) -> String {
    let text = document.text();
    let prompted = document
        .commands()
        .iter()
        .any(|command| text[..command.span().start].ends_with("$ "));
    let lines = |margin: &str| {
        commands
            .iter()
            .map(|command| format!("{margin}{}{command}\n", if prompted { "$ " } else { "" }))
            .collect::<String>()
    };
    let tag = |pattern| captures(pattern, text).into_iter().next();
    match document.format() {
        Format::Markdown if text.contains("```") || document.commands().is_empty() => {
            format!(
                "```{}\n{}```\n\n",
                tag(regex!(r"(?mR)^\s*``` ?(bash|sh|shell|console)\s*$"))
                    .unwrap_or_else(|| "bash".to_owned()),
                lines("")
            )
        }
        Format::Rst => match tag(regex!(
            r"(?mR)^\s*(\.\. (?:code-block|code):: (?:bash|sh|shell|console))\s*$"
        )) {
            Some(directive) => format!("{directive}\n\n{}\n", lines("    ")),
            None => format!("::\n\n{}\n", lines("    ")),
        },
        _ => lines("    ") + "\n",
    }
}

/// A heading at the level of the document's sections, with a blank line after it.
pub(crate) fn heading(document: &Document, title: &str) -> String {
    let text = document.text();
    let underlines = captures(regex!(r#"(?mR)^\S.*\r?\n([=~^*#"-]){4,}\s*$"#), text);
    let underlined = |mark: &str| format!("{title}\n{}\n\n", mark.repeat(title.len()));
    match document.format() {
        Format::Markdown
            if captures(regex!(r"(?mR)^(#+) "), text).is_empty() && !underlines.is_empty() =>
        {
            underlined("-")
        }
        Format::Markdown => format!("## {title}\n\n"),
        // The title's own underline, and its overline, come first.
        _ => underlined(
            underlines
                .get(1)
                .or(underlines.first())
                .map_or("-", String::as_str),
        ),
    }
}
