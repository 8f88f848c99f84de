//! The evaluator's own test that the environment works. No I/O.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::expectation::Expectation;
use crate::text::shell::quote;

pub(crate) const BROKEN: &str = "breakme: this promise is not kept: ";

/// The evaluator's own test that the environment works.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Check {
    pub run: String,
    /// Whole words that the output must hold. A count of tests that passed is the least.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expect: Option<String>,
    /// Variables taken over from the steps, besides `PATH` and `VIRTUAL_ENV`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inherit: Vec<String>,
    /// Files and folders restored before it runs; the project's tests if left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub files: Option<Vec<String>>,
    /// What else the procedure is there for. They are asked for first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub promises: Vec<Promise>,
    /// Of a world: the SHA-256 of each file that defines a drift, or nothing if the file must not exist.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(skip)]
    pub intact: BTreeMap<String, String>,
}

/// One thing that holds once the procedure has been followed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Promise {
    /// In words, for the task.
    pub goal: String,
    /// Succeeds if it is kept.
    pub run: String,
    /// Text that the output must hold.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expect: Option<String>,
}

impl Promise {
    /// Whether it has a goal of one line, and a command.
    pub fn is_complete(&self) -> bool {
        !self.goal.trim().is_empty() && !self.goal.contains('\n') && !self.run.trim().is_empty()
    }

    /// Prints nothing if the promise is kept, and else ends its shell with the reason.
    pub fn command(&self) -> String {
        let expected = self.expect.as_deref().map(quote).unwrap_or_default();
        format!(
            "said=$(eval {} 2>&1) && [[ $said == *{expected}* ]] || {{ printf '%s\\n' \"$said\" {}; exit 1; }}",
            quote(&self.run),
            quote(&format!("{BROKEN}{}", self.goal))
        )
    }
}

impl Check {
    pub fn inherited(&self) -> Vec<&str> {
        ["PATH", "VIRTUAL_ENV"]
            .into_iter()
            .chain(self.inherit.iter().map(String::as_str))
            .collect()
    }

    /// All that it runs, in a shell of its own.
    pub fn script(&self) -> String {
        let promises = self.promises.iter().map(Promise::command);
        let intact = self.intact.iter().map(|(path, sha256)| {
            let test = match sha256.as_str() {
                "" => format!("[[ ! -e {} ]]", quote(path)),
                _ => format!("[[ $(sha256sum <{}) == {}* ]]", quote(path), quote(sha256)),
            };
            let complaint =
                format!("breakme: the project is right as it is, and {path} was changed");
            format!("{test} || {{ echo {}; exit 1; }}", quote(&complaint))
        });
        Vec::from_iter(intact.chain(promises).chain([self.run.clone()])).join("\n")
    }

    /// Its commands as they are written, for reading which programs and files they use.
    pub fn commands(&self) -> String {
        let promises = self.promises.iter().map(|promise| promise.run.as_str());
        Vec::from_iter([self.run.as_str()].into_iter().chain(promises)).join("\n")
    }

    /// The promise at which it stopped, if that is how it came to print `output`.
    pub fn broken_promise(&self, output: &str) -> Option<&Promise> {
        let (_, goal) = output.rsplit_once(BROKEN)?;
        self.promises
            .iter()
            .find(|promise| promise.goal == goal.trim_end())
    }

    pub fn expectation(&self) -> Option<Expectation<'_>> {
        self.expect.as_deref().map(Expectation::of)
    }

    pub fn is_satisfied_by(&self, output: &str) -> bool {
        self.expectation()
            .is_none_or(|expected| expected.is_met_by(output))
    }
}
