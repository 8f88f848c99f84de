//! How a streamed reply ended, in either API. No I/O.

use serde_json::Value;

/// Whether the token limit cut it off; or why it is no whole reply.
pub(super) fn is_truncated(body: &str) -> Result<bool, String> {
    let events = body
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line.strip_prefix("data:")?).ok());
    let (mut ending, mut has_content) = (None, false);
    for event in events {
        let choice = &event["choices"][0];
        if let Some(error) = [&event["error"], &choice["error"]]
            .into_iter()
            .find(|error| !error.is_null())
        {
            return Err(format!("it holds an error: {:.300}", error.to_string()));
        }
        let delta = &choice["delta"];
        has_content |= delta["content"]
            .as_str()
            .is_some_and(|text| !text.is_empty())
            || delta["tool_calls"].is_array();
        let stated = choice["finish_reason"]
            .as_str()
            .or(event["delta"]["stop_reason"].as_str());
        ending = stated
            .filter(|reason| !reason.is_empty())
            .map(str::to_owned)
            .or(ending);
    }
    match ending.as_deref() {
        Some(reason) if super::openai::BROKEN_OFF.contains(&reason) => {
            Err(format!("it ends with `{reason}`"))
        }
        Some(reason) => Ok(matches!(
            reason,
            "length" | "max_tokens" | "model_context_window_exceeded"
        )),
        None if has_content && body.contains("[DONE]") => Ok(false),
        None => Err("it stops without an ending".to_owned()),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_stream_that_the_model_ended_is_a_reply() {
        let said = r#"data: {"choices": [{"delta": {"content": "a"}, "finish_reason": null}]}"#;
        for (last, expected) in [
            (
                r#"data: {"choices": [{"finish_reason": "stop"}]}"#,
                Some(false),
            ),
            (
                r#"data:{"choices": [{"finish_reason": "length"}]}"#,
                Some(true),
            ),
            (
                r#"data: {"type": "message_delta", "delta": {"stop_reason": "max_tokens"}}"#,
                Some(true),
            ),
            ("data: [DONE]", Some(false)),
            (
                r#"data: {"type": "error", "error": {"type": "overloaded_error"}}"#,
                None,
            ),
            (r#"data: {"choices": [{"finish_reason": "error"}]}"#, None),
            ("", None),
        ] {
            assert_eq!(
                super::is_truncated(&format!("{said}\n\n{last}\n")).ok(),
                expected,
                "{last}"
            );
        }
    }
}
