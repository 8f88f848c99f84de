//! What a check has to print. No I/O.

use regex::{Regex, regex};

use crate::text::shell::quote;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Expectation<'a> {
    Words(&'a str),
    /// A runner's count of the tests that passed. A fuller set-up than the recipe's may skip fewer.
    AtLeast {
        before: &'a str,
        count: u64,
        after: &'a str,
    },
}

impl<'a> Expectation<'a> {
    pub fn of(expect: &'a str) -> Self {
        let forms = [
            regex!(r"^((?:ok\. )?)([1-9][0-9]{0,8})( passed)$"),
            regex!(r"^(PASS: +|Ok: +|0 tests failed out of )([1-9][0-9]{0,8})()$"),
        ];
        let counted = forms.iter().find_map(|form| {
            let (_, [before, count, after]) = form.captures(expect)?.extract();
            Some(Self::AtLeast {
                before,
                count: count.parse().ok()?,
                after,
            })
        });
        counted.unwrap_or(Self::Words(expect))
    }

    /// Words are found as `grep -w` finds them, so "tide 2" is not in "tide 21".
    pub fn is_met_by(self, output: &str) -> bool {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let stands_alone = |start: usize, end: usize| {
            !output[..start].ends_with(is_word) && !output[end..].starts_with(is_word)
        };
        match self {
            Self::Words(words) => output
                .match_indices(words)
                .any(|(at, _)| stands_alone(at, at + words.len())),
            Self::AtLeast {
                before,
                count,
                after,
            } => Regex::new(&count_pattern(before, after)).is_ok_and(|pattern| {
                pattern.captures_iter(output).any(|found| {
                    let whole = found.get_match();
                    stands_alone(whole.start(), whole.end())
                        && found[1].parse().is_ok_and(|passed: u64| passed >= count)
                })
            }),
        }
    }

    /// A command that succeeds if its standard input meets it.
    pub fn command(self) -> String {
        match self {
            Self::Words(words) => format!("grep -awF -e {} >/dev/null", quote(words)),
            Self::AtLeast {
                before,
                count,
                after,
            } => {
                let pattern = count_pattern(before, after);
                format!(
                    "grep -aowE -e {} | sed -E {} | awk '$1 >= {count} {{ met = 1 }} END {{ exit !met }}'",
                    quote(&pattern),
                    quote(&format!(r"s/{pattern}/\1/"))
                )
            }
        }
    }
}

/// In the syntax that Rust, `grep -E` and `sed -E` share.
fn count_pattern(before: &str, after: &str) -> String {
    format!("{}([0-9]+){after}", before.replace('.', r"\."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_whole_and_a_count_of_passes_is_the_least_here_and_in_a_shell() {
        for (expect, output, is_met) in [
            ("tide 2", "tide 21\nlow tide 2.", true),
            ("tide 2", "tide 21", false),
            ("tide 2", "tide 3", false),
            ("12 passed", "== 12 passed, 3 skipped", true),
            ("12 passed", "== 15 passed in 1s", true),
            ("12 passed", "== 9 passed, 112 skipped", false),
            ("12 passed", "test_15 passed", false),
            ("12 passed", "", false),
            ("ok. 3 passed", "ok. 0 passed;\nok. 4 passed;", true),
            ("ok. 3 passed", "FAILED. 4 passed;", false),
            ("PASS:  23", "# PASS:  24", true),
            ("0 tests failed out of 9", "0 tests failed out of 10", true),
            (
                "0 tests failed out of 9",
                "10 tests failed out of 10",
                false,
            ),
            ("0 tests failed out of 9", "0 tests failed out of 8", false),
        ] {
            let expectation = Expectation::of(expect);
            assert_eq!(expectation.is_met_by(output), is_met, "{output}");
            let script = format!("echo {} | {}", quote(output), expectation.command());
            let status = std::process::Command::new("bash")
                .args(["-c", &script])
                .status();
            assert_eq!(status.unwrap().success(), is_met, "{script}");
        }
    }
}
