//! Whether words address readers with another system or shell than Debian and bash.

use regex::regex;

const OTHER_SYSTEMS: &str = r"windows|win(?:32|64)|mac ?os(?: ?x)?|os ?x|macs?|darwin|apple silicon|homebrew|macports|android|termux|ios|mingw\w*|msys2?|cygwin|fedora|centos|rhel|red ?hat|rocky|alma ?linux|amazon linux|(?:open)?suse|arch(?: ?linux)?|manjaro|gentoo|alpine|nixos|(?:free|open|net)?bsd|solaris|haiku";
const OTHER_SHELLS: &str =
    r"fish|t?csh|c shell|nu(?:shell)?|xonsh|elvish|powershell|pwsh|cmd(?:\.exe)?";

fn words(text: &str) -> String {
    let parts = text.split(|c: char| !c.is_ascii_alphanumeric());
    format!(
        " {} ",
        Vec::from_iter(parts.filter(|part| !part.is_empty())).join(" ")
    )
}

/// Compiles a pattern that is put together from the lists above, once.
macro_rules! pattern {
    ($format:literal) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            regex::Regex::new(&format!($format)).expect("the pattern is valid")
        });
        &*PATTERN
    }};
}

fn includes_ours(words: &str) -> bool {
    // "Arch Linux" does not speak of Linux at large, nor "Git Bash" of ours.
    let rest =
        regex!(r"(?:arch|alpine|rocky|alma|amazon|gentoo|enterprise|fedora|suse) ?linux|git bash")
            .replace_all(words, "");
    regex!(r"linux|unix|posix|ubuntu|debian|wsl| (?:others?|nix|bash|sh|all|any|elsewhere) ")
        .is_match(&rest)
}

/// For a heading in lower case. `None` if it names no system.
pub(super) fn heading_is_for_others(heading: &str) -> Option<bool> {
    let words = words(heading);
    let names_other = pattern!(" (?:{OTHER_SYSTEMS}) |cross ?compil").is_match(&words);
    let is_ours = includes_ours(&words);
    (names_other || is_ours).then_some(!is_ours)
}

/// For a tab's label in lower case.
pub(super) fn label_is_for_others(label: &str) -> bool {
    let words = words(label);
    pattern!(" (?:{OTHER_SYSTEMS}|{OTHER_SHELLS}) ").is_match(&words) && !includes_ours(&words)
}

/// For a comment, or the prose before a command, in lower case. Only its last sentence counts.
pub(super) fn sentence_is_for_others(text: &str) -> bool {
    let sentences = regex!(r"[.!?]\s|[。！]|\n\s*\n").split(text.trim_end());
    let last = sentences
        .filter(|part| part.contains(char::is_alphabetic))
        .last();
    // An aside in a sentence is no condition for the command.
    let last = regex!(r"(\w\w.*?)\([^()]{20,}\)").replace_all(last.unwrap_or(""), "$1");
    let words = words(&last);
    let widens = regex!(
        r" (?:also|too|even|including|both|as well|except|unless|not|non|skip|omit|tested|auch|aussi) "
    );
    let addressed = pattern!(
        "^ (?:{OTHER_SYSTEMS}|{OTHER_SHELLS}) (?:users?|only|shell) | (?:on|for|in|under|with|use|using|unter|auf|sous|sur|en|no|em|su) (?:an? |the )?(?:{OTHER_SYSTEMS}|{OTHER_SHELLS}) "
    );
    let is_like_a_label = words.split_whitespace().count() <= 3 && label_is_for_others(&last);
    (is_like_a_label || addressed.is_match(&words))
        && !includes_ours(&words)
        && !widens.is_match(&words)
}

/// For a comment in lower case: whether it names any system, ours too.
pub(super) fn names_a_system(comment: &str) -> bool {
    heading_is_for_others(comment).is_some() || label_is_for_others(comment)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_sentence_that_leaves_debian_out_is_for_others() {
        for text in [
            "on macos:",
            "it needs a compiler. if you are on a mac, set:",
            "freebsd users need:",
            "arch linux",
            "在macos上：",
            "in fish:",
        ] {
            assert!(sentence_is_for_others(text), "{text}");
        }
        for text in [
            "on linux and macos:",
            "on macos you need xcode. then build it:",
            "this works on macos too:",
            "build it (on windows, use the solution file):",
            "count the fish in the sample with:",
            "in bash or zsh:",
        ] {
            assert!(!sentence_is_for_others(text), "{text}");
        }
    }
}
