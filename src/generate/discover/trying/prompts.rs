//! What a reader would type at a prompt that the documents leave open. No I/O.

use regex::regex;

use crate::generate::discover::planning::placement::PASSWORD;
use crate::text::patterns::captures;

/// Whether a command that had no terminal wanted to ask something.
pub(crate) fn wanted_a_terminal(output: &str) -> bool {
    regex!(r"(?mi)EOFError|EOF when reading|^Aborted!|: ?Aborted!$|not (?:running in )?a tty|/dev/tty|requires a terminal").is_match(output)
}

/// The prompt at which a command in a terminal got no answer.
pub(crate) fn unanswered(output: &str) -> Option<String> {
    captures(regex!(r#"the prompt "((?s:.*))" has no answer"#), output).pop()
}

pub(crate) fn answer_to(prompt: &str) -> &'static str {
    let answers = [
        (regex!(r"(?i)\by(?:es)?/no?\b"), "y"),
        (regex!(r"(?i)secret"), "a-long-secret-for-development-only"),
        (
            regex!(r"(?i)password|passphrase|\bpin\b|confirm|again|repeat"),
            PASSWORD,
        ),
        (regex!(r"(?i)e-?mail"), "admin@example.org"),
        (regex!(r"(?i)user|login"), "admin"),
        // It offers a default.
        (regex!(r"(?i)\[.*\]|default"), ""),
    ];
    answers
        .iter()
        .find(|(asks, _)| asks.is_match(prompt))
        .map_or("demo", |(_, answer)| answer)
}
