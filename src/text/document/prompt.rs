//! The prompts that people copy along with their commands.

use std::sync::LazyLock;

use regex::{Regex, regex};

use super::recognize::{self, Strength, strength};

/// The length of the Unix prompt that `line` begins with.
pub(super) fn length(line: &str) -> Option<usize> {
    static PROMPT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(concat!(
            // Environments: `(venv) (base)`.
            r"^\s*(?:\([\w./~: -]+\)\s*)*(?:",
            // `[me@box x]$`, `me@box:~/x (main)$`, `box:~/x$`, `~/x$` and `bash-5.1$`.
            r"(?:\[[^\]]+\]|[\w.-]+@[\w.-]+(?:[: ][\w~/. -]*)?(?:\([\w./-]+\) ?)?|[\w.-]+: ?~[\w~/.-]*|[\w.-]+:/(?:[\w.-][\w/.-]*)?",
            r"|~[\w/.-]*\s?(?:\([\w./-]+\) ?)?|(?:ba|z)?sh-[\d.]+)[$#%>]\s+",
            // `box:x me$`, `[venv] $`, `/src $` and `me$`.
            r"|(?:[\w.-]+:[\w~/.-]+(?: [\w.-]+| )?|\[[^\]]+\] |/[\w/.-]* ?|[\w.-]+ |[A-Za-z][\w.-]*|[└╰]─+ ?)\$ ",
            r"|(?:root|[a-z][\w.-]*:[\w.-]+|/|[└╰]─+)# |/ # ",
            r"|➜\s+\S+ git:\(\S+\) (?:[✗✔] )?|(?:[\w~/.-]+ (?:on .{1,60}? |[\w/*-]+ )?|╰─)❯\s+",
            r"|(?:[\w.@:~/-]+ ?)?＄\s*|％\s*|(?:\$>?|%|❯+|λ)\s+)",
        ))
        .unwrap()
    });
    // These also begin other things, so a command has to follow.
    let doubtful = regex!(
        r"^\s*(?:(?:\([\w.-]+\)\s*|[\w.-]+@[\w.-]+:[\w~/.-]*)?\$|(?:\([\w.-]+\)\s*)+[>#]\s+|(?:\([\w.-]+\)\s+)+|[a-z][\w.-]*[%#] )"
    );
    let before_command = || {
        doubtful.find(line).filter(|found| {
            let rest = &line[found.end()..];
            strength(rest) >= Strength::Likely
                && (rest.starts_with(char::is_lowercase) || rest.starts_with("./"))
        })
    };
    let found = PROMPT.find(line).or_else(before_command);
    found.map(|found| found.end()).or_else(|| arrow(line))
}

/// Oh My Zsh writes `➜`, two spaces and the folder, which people often take out.
fn arrow(line: &str) -> Option<usize> {
    let found = regex!(r"^\s*(?:\([\w. -]+\)\s*)*➜(\s+)(\S*)\s*").captures(line)?;
    let (word, rest) = (found.get(2)?, &line[found[0].len()..]);
    let is_spaced = found[1].chars().count() > 1;
    let is_folder = match word.as_str() {
        // Output: `➜  Local: http://localhost`.
        word if word.ends_with(':') => return None,
        "~" | "/" => true,
        word if word.contains('=') || word.starts_with("./") || word.contains("bin/") => false,
        "sudo" | "uv" | "uvx" | "env" | "time" | "npx" | "." => false,
        word if recognize::calls_program(word) => {
            is_spaced && recognize::calls_program(rest) && strength(rest) == Strength::Certain
        }
        _ if is_spaced => rest.is_empty() || strength(rest) >= Strength::Possible,
        _ => {
            recognize::calls_program(rest)
                || rest.starts_with("./") && word.as_str().starts_with('~')
        }
    };
    Some(if is_folder {
        found[0].len()
    } else {
        word.start()
    })
}

/// What a line that begins with `#` is, in a block that has prompts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Hash {
    /// Root's prompt, of this length.
    Root(usize),
    /// Root's prompt if the line is known to be a command, and else a comment.
    Doubtful(usize),
    Comment,
}

/// Tells `# make install` from `# make a folder`. `next` is the line below.
pub(super) fn hash(line: &str, next: &str) -> Hash {
    // A comment that quotes a command indents it, or stands above the same words.
    let mark = regex!(r"^\s*(?:# |＃\s?)").find(line);
    let Some(mark) = mark.filter(|mark| !line[mark.end()..].starts_with(' ')) else {
        return Hash::Comment;
    };
    let rest = &line[mark.end()..];
    let needs_root = regex!(
        r"^(?:(?:apk|apt|apt-get|aptitude|dnf|pkg|yum|zypper) (?:-|add|install|in |update|upgrade|build-?dep)|(?:dpkg|pacman|rpm) -|g?make (?:\S+ )*install|ninja (?:\S+ )*install|python\S* setup\.py install|ldconfig$|emerge |systemctl |modprobe |(?:useradd|usermod|mount) )"
    );
    let has_operand = rest
        .split_whitespace()
        .any(|word| word.starts_with('-') || word.contains(['/', '=']));
    let is_command = recognize::calls_program(rest) || rest.starts_with("./");
    // A comment names the program that it stands above.
    let below = length(next).and_then(|prompt| next[prompt..].split_whitespace().next());
    let stands_alone =
        below != rest.split_whitespace().next() && strength(rest) == Strength::Certain;
    if strength(rest) == Strength::None {
        Hash::Comment
    } else if !recognize::has_english(rest)
        && !next.contains(rest)
        && (needs_root.is_match(rest) || is_command && (has_operand || stands_alone))
    {
        Hash::Root(mark.end())
    } else {
        Hash::Doubtful(mark.end())
    }
}
