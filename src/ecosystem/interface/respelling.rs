//! Another way to write a step, which should work as well. Only a run settles that.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Site;
use crate::text::shell::Word;

/// The version of each package that the working recipe installed, where that is known.
pub(crate) type Installed = BTreeMap<String, String>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Respelling {
    pub kind: &'static str,
    /// The whole step.
    pub text: String,
    /// It may do more than the step did.
    pub may_cure: bool,
}

impl Site<'_> {
    fn respelled(&self, kind: &'static str, range: Range<usize>, text: &str) -> Respelling {
        let mut changed = self.text.to_owned();
        changed.replace_range(range, text);
        Respelling {
            kind,
            text: changed,
            may_cure: false,
        }
    }

    /// The step with each of these options after `word`, if it does not have it yet.
    pub fn with_options(&self, word: &Word, options: &[&str]) -> Vec<Respelling> {
        let is_new = |option: &&&str| !self.call.has(&[option.split(' ').next().unwrap_or(option)]);
        let end = word.range.end;
        let with = |option: &&str| self.respelled("valid-option", end..end, &format!(" {option}"));
        Vec::from_iter(options.iter().filter(is_new).map(with))
    }

    /// The step with `text` in place of `word`.
    pub fn spelled(&self, word: &Word, text: &str) -> Respelling {
        self.respelled("other-spelling", word.range.clone(), text)
    }

    /// The step with the other of two spellings, for each word of the call that is one of a pair.
    pub fn with_synonyms(&self, pairs: &[[&str; 2]]) -> Vec<Respelling> {
        let other = |word: &Word| {
            let pair = pairs.iter().find(|pair| pair.contains(&&*word.value))?;
            Some(self.spelled(word, pair[usize::from(pair[0] == word.value)]))
        };
        let words = [&self.call.program].into_iter().chain(&self.call.arguments);
        Vec::from_iter(words.filter_map(other))
    }

    /// The step with one more thing to install after `word`.
    pub fn with_pin(&self, word: &Word, pin: &str) -> Respelling {
        let end = word.range.end;
        Respelling {
            may_cure: true,
            ..self.respelled("valid-pin", end..end, &format!(" {pin}"))
        }
    }
}
