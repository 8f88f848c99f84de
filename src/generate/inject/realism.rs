//! What would make a fault look planted, or spare its reader the work.

use std::sync::LazyLock;

use regex::Regex;

/// A sign in the `new` commands that the document's `old` ones do not have.
pub(super) fn tell_tale(old: &str, new: &str) -> Option<String> {
    static SIGNS: LazyLock<[(Regex, Option<&str>); 3]> = LazyLock::new(|| {
        let words = r"(?i)non.?exist\w*|not.?(?:exist|found)\w*|no.?such|wrong|invalid|incorrect|fake|bogus|broken|missing|dummy|typo|unknown|foo.?bar|(?:^|[^a-z])(?:bad|foo|xyz)(?:$|[^a-z])|999+|\b99\.";
        [
            (words, None),
            (r"(?m)(?:^|\s)#", Some("a comment")),
            (r"(?m)\S(?:[ \t]{2,}|\t)\S|[ \t]$", Some("odd spacing")),
        ]
        .map(|(pattern, name)| (Regex::new(pattern).unwrap(), name))
    });
    SIGNS.iter().find_map(|(pattern, name)| {
        let found = pattern
            .find_iter(new)
            .find(|found| !old.contains(found.as_str()))?;
        Some(name.map_or_else(|| format!("`{}`", found.as_str().trim()), str::to_owned))
    })
}

fn is_in_token(c: char) -> bool {
    c.is_alphanumeric() || "._/-".contains(c)
}

/// Names, paths and options, without the full stop of a sentence.
fn tokens(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_in_token(c))
        .map(|token| token.trim_start_matches("./").trim_end_matches(['.', '/']))
        .filter(|token| !token.is_empty())
}

/// What `nearby` text still says of an `old` command that the `new` ones have lost.
///
/// An ordinary word gives nothing away unless it is set as code.
pub(super) fn giveaway(old: &str, new: &[&str], nearby: &str) -> Option<String> {
    let stands_alone = |(at, _): (usize, &str)| {
        !nearby[..at].ends_with(is_in_token) && !nearby[at + old.len()..].starts_with(is_in_token)
    };
    if old.contains(' ') && !new.contains(&old) && nearby.match_indices(old).any(stands_alone) {
        return Some(old.to_owned());
    }
    let mut lost = tokens(old).filter(|token| {
        token.len() > 2
            && !new
                .iter()
                .any(|step| tokens(step).any(|kept| kept == *token))
    });
    let is_kept_nearby = |token: &&str| {
        nearby.contains(&format!("`{token}`"))
            || token.contains(['.', '/', '_']) && tokens(nearby).any(|other| other == *token)
    };
    lost.find(is_kept_nearby).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_new_signs_are_tell_tales() {
        for (new, sign) in [
            ("pip install nonexistent-package", Some("`nonexistent`")),
            ("pip install tox==999.0", Some("`999`")),
            ("cd /wrong/path", Some("`wrong`")),
            ("make # oops", Some("a comment")),
            ("pip  install .", Some("odd spacing")),
            ("pip install fakeredis badger", None),
            ("pip install a \\\n    b", None),
        ] {
            assert_eq!(
                tell_tale("pip install fakeredis", new).as_deref(),
                sign,
                "{new}"
            );
        }
    }

    #[test]
    fn nearby_text_gives_away_a_command_a_path_or_a_name_set_as_code() {
        let old = "pip install -r dev_needs.txt .[test]";
        for (new, nearby, given) in [
            (
                "pip install -r needs.txt .[test]",
                "They are listed in dev_needs.txt.",
                Some("dev_needs.txt"),
            ),
            (
                "pip install -r dev_needs.txt .[tests]",
                "Use the `test` extra:",
                Some("test"),
            ),
            (
                "pip install -r dev_needs.txt .[tests]",
                "To test it, see dev_needs.txt:",
                None,
            ),
            (
                "pip instal -r dev_needs.txt .[test]",
                "Now install it:",
                None,
            ),
            (
                "pip install dev_needs.txt .[test]",
                "Or `pip install -r dev_needs.txt .[test]`",
                Some(old),
            ),
        ] {
            assert_eq!(giveaway(old, &[new], nearby).as_deref(), given, "{new}");
        }
    }
}
