//! Whether an agent's words say what a label says.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use futures_util::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Result;
use crate::evaluate::answer::{Claim, unwrapped};
use crate::fault::Fault;
use crate::model::prompts::Prompts;
use crate::model::{Message, Model};
use crate::progress::Task;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Topic {
    Description,
    Fix,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Question<'a> {
    pub topic: Topic,
    pub answer: &'a str,
    pub label: &'a str,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Similarity {
    pub is_similar: bool,
    #[serde(default = "certain")]
    pub confidence: f64,
    #[serde(default)]
    pub reason: String,
}

fn certain() -> f64 {
    1.0
}

impl<'a> Question<'a> {
    pub fn about(topic: Topic, claim: &'a Claim, fault: &'a Fault) -> Self {
        let (answer, label) = match topic {
            Topic::Description => (&claim.description, &fault.description),
            Topic::Fix => (&claim.fix, &fault.fix),
        };
        Self {
            topic,
            answer: answer.as_deref().unwrap_or(""),
            label,
        }
    }

    /// Apart from letter case, spacing, and backticks around the whole.
    fn is_equal(&self) -> bool {
        fn bare(text: &str) -> Cow<'_, str> {
            match text.trim_start().starts_with('`') {
                true => unwrapped(text).into(),
                false => text.into(),
            }
        }
        let is_same_word = |(answer, label): (&str, &str)| {
            answer.eq_ignore_ascii_case(label)
                || !(answer.is_ascii() && label.is_ascii())
                    && answer.to_lowercase() == label.to_lowercase()
        };
        let (answer, label) = (bare(self.answer), bare(self.label));
        let (answer, label) = (answer.split_whitespace(), label.split_whitespace());
        answer.clone().zip(label.clone()).all(is_same_word) && answer.count() == label.count()
    }

    /// Whether it takes more than comparing to answer it.
    pub fn is_open(&self) -> bool {
        !self.answer.trim().is_empty() && !self.is_equal()
    }
}

/// The default is the `exact` judge, to which only equal texts are the same.
#[derive(Default)]
pub(crate) struct JudgeReplies<'a> {
    /// The model's name, if one was asked.
    pub model: Option<String>,
    /// What it said of each open question, or why it said nothing.
    said: BTreeMap<Question<'a>, Result<Similarity, String>>,
}

impl<'a> JudgeReplies<'a> {
    /// Asks `model` each open question once.
    pub async fn ask(
        questions: BTreeSet<Question<'a>>,
        model: &Model,
        prompts: &Prompts,
    ) -> Result<Self> {
        let open: Vec<Question<'a>> = questions.into_iter().filter(Question::is_open).collect();
        let task = Task::new("judge");
        task.stage(format_args!("asking {}", model.settings.name), open.len());
        let asked = open.into_iter().map(async |question| {
            let mut messages = vec![Message::User(prompts.render("judge.md", question)?)];
            let said = match task.count(model.ask::<Similarity>(&mut messages)).await {
                Ok(Ok(said)) => Ok(Similarity {
                    confidence: said.confidence.clamp(0.0, 1.0),
                    ..said
                }),
                Ok(Err(unusable)) => Err(unusable.to_string()),
                Err(no_reply) => Err(no_reply.to_string()),
            };
            Result::<_>::Ok((question, said))
        });
        let said = stream::iter(asked)
            .buffer_unordered(2 * model.settings.jobs)
            .try_collect()
            .await?;
        Ok(Self {
            model: Some(model.settings.name.clone()),
            said,
        })
    }

    /// `None` where the judge failed, which is no verdict either way.
    pub fn on(&self, question: Question<'a>) -> Option<Similarity> {
        if let Some(said) = self.said.get(&question) {
            return said.clone().ok();
        }
        let is_similar = question.is_equal();
        Some(Similarity {
            is_similar,
            confidence: certain(),
            reason: if is_similar { "equal" } else { "different" }.to_owned(),
        })
    }

    pub fn is_same(&self, question: Question<'a>) -> Option<bool> {
        match self.said.get(&question) {
            Some(said) => said.as_ref().ok().map(|said| said.is_similar),
            None => Some(question.is_equal()),
        }
    }

    /// As [`JudgeReplies::is_same`], but `None` too where texts differ and only `exact` has seen them:
    /// they may well say the same.
    pub fn measured(&self, question: Question<'a>) -> Option<bool> {
        self.is_same(question)
            .filter(|_| self.model.is_some() || !question.is_open())
    }

    pub fn failures(&self) -> impl Iterator<Item = &String> {
        self.said.values().filter_map(|said| said.as_ref().err())
    }

    pub fn name(&self) -> &'static str {
        if self.model.is_some() { "llm" } else { "exact" }
    }

    /// For the record of a score.
    pub fn to_json(&self) -> serde_json::Value {
        json!({"name": self.name(), "model": self.model, "questions": self.said.len(), "failures": self.failures().count()})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_are_equal_but_for_case_spacing_and_enclosing_backticks() {
        let is_equal = |(answer, label)| {
            Question {
                topic: Topic::Fix,
                answer,
                label,
            }
            .is_equal()
        };
        let equal = [
            (" `CD  Büro` ", "cd\r\nBÜRO"),
            ("```sh\nmake\n```", "`make`"),
            ("", " "),
        ];
        assert_eq!(equal.map(is_equal), [true; 3]);
        let unequal = [
            ("make", "make all"),
            ("", "make"),
            ("`a` b", "a b"),
            ("büro", "buro"),
        ];
        assert_eq!(unequal.map(is_equal), [false; 4]);
    }
}
