//! A conversation and its replies, whatever the API.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Tokens;

/// The one tool that a model is offered.
pub(super) const SHELL_TOOL: (&str, &str) = (
    "bash",
    "Runs a command in a shell that keeps its state, and gives its exit code and output.",
);

pub(super) fn shell_parameters() -> Value {
    json!({"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]})
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ToolCall {
    pub id: String,
    pub name: String,
    /// Always an object; empty if the model's was not one.
    pub arguments: serde_json::Map<String, Value>,
    #[serde(skip)]
    pub echo: Echo,
}

/// The fields in which a server gives a model's reasoning or its signature. Several refuse to go
/// on with tools unless they get these back unchanged.
pub(crate) type Echo = serde_json::Map<String, Value>;

impl ToolCall {
    /// `arguments` is JSON in a string, and from some servers an object.
    pub(super) fn new(id: String, name: String, arguments: &Value, echo: Echo) -> Self {
        let arguments = arguments.as_str().map_or_else(
            || serde_json::from_value(arguments.clone()),
            serde_json::from_str,
        );
        Self {
            id,
            name,
            arguments: arguments.unwrap_or_default(),
            echo,
        }
    }

    pub fn command(&self) -> Option<&str> {
        self.arguments
            .get("command")
            .filter(|_| self.name == SHELL_TOOL.0)?
            .as_str()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Message {
    User(String),
    Assistant(String, Vec<ToolCall>, Echo),
    /// What came of the call with this id.
    Output(String, String),
}

/// What a request offers besides its messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tools {
    None,
    Shell,
}

/// Why a reply is no answer. A model is told these words.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Unusable {
    #[error("the reply was cut off at the token limit")]
    Truncated,
    #[error("the request was refused")]
    Refused,
    #[error("the reply is not in the form that was asked for: {0}")]
    Malformed(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Reply {
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<ToolCall>,
    /// Set if the server itself says that the text is not a whole answer.
    pub flaw: Option<Unusable>,
    /// Estimated where the server does not say.
    pub tokens: Option<Tokens>,
    #[serde(skip)]
    pub echo: Echo,
}

impl Reply {
    /// A model that ends its turn without a word has its server say so.
    pub(super) fn unless_broken_off(self, ending: Option<&str>) -> serde_json::Result<Self> {
        let is_empty = self.text.trim().is_empty() && self.calls.is_empty() && self.flaw.is_none();
        match is_empty && ending.is_none_or(str::is_empty) {
            true => Err(serde::de::Error::custom(
                "it has no content and no reason for ending",
            )),
            false => Ok(self),
        }
    }
    /// Its turn in the conversation. Servers refuse an empty one, and calls that get no output.
    pub fn turn(&self) -> Message {
        let calls = if self.flaw.is_none() {
            self.calls.clone()
        } else {
            Vec::new()
        };
        let is_empty = self.text.trim().is_empty() && calls.is_empty();
        Message::Assistant(
            if is_empty {
                "(no reply)".to_owned()
            } else {
                self.text.clone()
            },
            calls,
            self.echo.clone(),
        )
    }
}
