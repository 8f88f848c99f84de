//! What a streamed reply has shown so far, in any of the APIs. No I/O.

use serde_json::{Map, Value};

use super::Tokens;

/// The fields of a delta that hold what the model wrote.
const WRITTEN: &[&str] = &[
    "content",
    "text",
    "thinking",
    "reasoning",
    "reasoning_content",
    "partial_json",
];

#[derive(Debug, Default)]
pub(super) struct StreamSummary {
    /// Each figure as it was last stated.
    usage: Map<String, Value>,
    written_bytes: usize,
    ending: Option<String>,
    pub error: Option<Value>,
    is_done: bool,
}

fn written_bytes(delta: &Value) -> usize {
    let calls = delta["tool_calls"].as_array().into_iter().flatten();
    let arguments = calls.map(|call| &call["function"]["arguments"]);
    let texts = WRITTEN
        .iter()
        .map(|name| &delta[name])
        .chain([delta])
        .chain(arguments);
    texts.filter_map(Value::as_str).map(str::len).sum()
}

impl StreamSummary {
    /// Takes in one line. Returns whether it is the chunk of chat completions that has only the usage.
    pub fn read(&mut self, line: &str) -> bool {
        let Some(data) = line.strip_prefix("data:") else {
            return false;
        };
        self.is_done |= data.trim() == "[DONE]";
        let event: Value = serde_json::from_str(data).unwrap_or_default();
        let (choice, response) = (&event["choices"][0], &event["response"]);
        let own = if event["type"] == "error" {
            &event
        } else {
            &Value::Null
        };
        let mut errors = [&event["error"], &choice["error"], &response["error"], own].into_iter();
        if let Some(error) = errors.find(|error| !error.is_null()) {
            self.error = Some(error.clone());
        }
        let usages = [
            &event["usage"],
            &event["message"]["usage"],
            &response["usage"],
        ];
        let figures = usages.into_iter().filter_map(Value::as_object).flatten();
        // Some gateways end with a 0 for what they stated at the start.
        for (name, figure) in figures.filter(|(_, figure)| figure.as_u64() > Some(0)) {
            self.usage.insert(name.clone(), figure.clone());
        }
        self.written_bytes += written_bytes(&choice["delta"]) + written_bytes(&event["delta"]);
        let ending = match event["type"].as_str() {
            Some("response.completed") => Some("stop"),
            Some("response.failed") => Some("error"),
            Some("response.incomplete") => response["incomplete_details"]["reason"]
                .as_str()
                .or(Some("length")),
            _ => choice["finish_reason"]
                .as_str()
                .or(event["delta"]["stop_reason"].as_str()),
        };
        if let Some(ending) = ending.filter(|ending| !ending.is_empty()) {
            self.ending = Some(ending.to_owned());
        }
        event["choices"].is_array() && choice.is_null() && event["usage"].is_object()
    }

    /// By estimate where the server states none.
    pub fn tokens(&self, request: &Value) -> Tokens {
        let estimate = || Tokens::estimate(request, self.written_bytes);
        let mut tokens = Tokens::stated(&self.usage.clone().into()).unwrap_or_else(estimate);
        // The output is stated at the end.
        if self.ending.is_none() {
            tokens.output = tokens.output.max(estimate().output);
        }
        tokens
    }

    /// Whether the token limit cut it off; or why it is no whole reply.
    pub fn is_truncated(&self) -> Result<bool, String> {
        if let Some(error) = &self.error {
            return Err(format!("it holds an error: {:.300}", error.to_string()));
        }
        match self.ending.as_deref() {
            Some(reason) if super::openai::BROKEN_OFF.contains(&reason) => {
                Err(format!("it ends with `{reason}`"))
            }
            Some(reason) => Ok(matches!(
                reason,
                "length" | "max_tokens" | "max_output_tokens" | "model_context_window_exceeded"
            )),
            None if self.written_bytes > 0 && self.is_done => Ok(false),
            None => Err("it stops without an ending".to_owned()),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn summary(events: &[&str]) -> StreamSummary {
        let mut summary = StreamSummary::default();
        for event in events {
            summary.read(&format!("data: {event}\n"));
        }
        summary
    }

    #[test]
    fn only_a_stream_that_the_model_ended_is_a_reply() {
        let said = r#"{"choices": [{"delta": {"content": "a"}, "finish_reason": null}]}"#;
        for (last, expected) in [
            (r#"{"choices": [{"finish_reason": "stop"}]}"#, Some(false)),
            (r#"{"choices": [{"finish_reason": "length"}]}"#, Some(true)),
            (
                r#"{"type": "message_delta", "delta": {"stop_reason": "max_tokens"}}"#,
                Some(true),
            ),
            (
                r#"{"type": "response.completed", "response": {"error": null}}"#,
                Some(false),
            ),
            (
                r#"{"type": "response.incomplete", "response": {"incomplete_details": {"reason": "max_output_tokens"}}}"#,
                Some(true),
            ),
            ("[DONE]", Some(false)),
            (
                r#"{"type": "error", "error": {"type": "overloaded_error"}}"#,
                None,
            ),
            (r#"{"type": "response.failed", "response": {}}"#, None),
            (r#"{"choices": [{"finish_reason": "error"}]}"#, None),
            ("", None),
        ] {
            assert_eq!(
                summary(&[said, last]).is_truncated().ok(),
                expected,
                "{last}"
            );
        }
    }

    #[test]
    fn the_usage_is_the_stated_one_or_else_that_of_the_words() {
        let request = json!("x".repeat(398));
        for events in [
            &[
                r#"{"message": {"usage": {"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": 1}}}"#,
                r#"{"delta": {"stop_reason": "end_turn"}, "usage": {"input_tokens": null, "output_tokens": 2}}"#,
            ][..],
            &[
                r#"{"type": "response.completed", "response": {"usage": {"input_tokens": 100, "output_tokens": 2}, "z": {"input_tokens": 7}}}"#,
            ],
            &[r#"{"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 2}}"#],
            &[
                r#"{"id": "a long frame around a few words", "choices": [{"delta": {"content": "so it is"}}]}"#,
            ],
        ] {
            assert_eq!(
                summary(events).tokens(&request),
                Tokens {
                    input: 100,
                    output: 2
                },
                "{events:?}"
            );
        }
    }
}
