//! What an agent answers, and reading a file of answers.

use std::path::Path;

use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value;

use crate::fault::ErrorType;
use crate::{Error, Result, limits, store};

/// One error that an agent reports.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Claim {
    /// None also for a code that does not exist, which is simply wrong.
    #[serde(
        rename = "type",
        deserialize_with = "error_type",
        skip_serializing_if = "Option::is_none"
    )]
    pub error_type: Option<ErrorType>,
    #[serde(deserialize_with = "line", skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// A quotation from the document, in place of a line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(deserialize_with = "commands", skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
    #[serde(deserialize_with = "line", skip_serializing_if = "Option::is_none")]
    pub drop_line: Option<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Prediction {
    pub id: String,
    #[serde(default, deserialize_with = "claims")]
    pub errors: Vec<Claim>,
    #[serde(
        default,
        deserialize_with = "commands",
        skip_serializing_if = "Option::is_none"
    )]
    pub script: Option<String>,
}

fn claims<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Claim>, D::Error> {
    Option::deserialize(input).map(Option::unwrap_or_default)
}

fn error_type<'de, D: Deserializer<'de>>(input: D) -> Result<Option<ErrorType>, D::Error> {
    Ok(Option::<String>::deserialize(input)?.and_then(|text| text.parse().ok()))
}

/// A whole number, also as `"12"` or `12.0`.
fn line<'de, D: Deserializer<'de>>(input: D) -> Result<Option<usize>, D::Error> {
    let text = match Value::deserialize(input)? {
        Value::Null => return Ok(None),
        Value::String(text) if text.trim().is_empty() => return Ok(None),
        Value::String(text) => text,
        other => other.to_string(),
    };
    text.trim()
        .trim_end_matches(".0")
        .parse()
        .map(Some)
        .map_err(|_| de::Error::custom(format!("`{text}` is not a line number")))
}

/// Shell text, also as a list of commands.
fn commands<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(
        untagged,
        expecting = "a fix or script must be text, or a list of commands"
    )]
    enum Commands {
        Text(String),
        List(Vec<String>),
    }
    Ok(Option::deserialize(input)?.map(|commands| match commands {
        Commands::Text(text) => text.replace("\r\n", "\n"),
        Commands::List(list) => list.join("\n"),
    }))
}

/// Reads JSON Lines, or one JSON array.
pub(crate) fn read_predictions(path: &Path) -> Result<Vec<Prediction>> {
    let text = store::read_text(path, limits::RECORDS_BYTES)?;
    let predictions = if text.trim_start().starts_with('[') {
        serde_json::from_str(&text)
    } else {
        serde_json::Deserializer::from_str(&text)
            .into_iter()
            .collect()
    };
    predictions.map_err(|cause| {
        Error::Input(format!(
            "{}:{}: malformed prediction: {cause}. Each is one JSON object, such as {{\"id\": \"...\", \"errors\": [{{\"type\": \"E2\", \"line\": 12}}]}}",
            path.display(),
            cause.line()
        ))
    })
}
