//! OpenAI's Responses API, which its current models need for tools. The server keeps no state.

use serde::Deserialize;
use serde::de::Error as _;
use serde_json::{Value, json};

use super::chat::{Echo, Message, Reply, SHELL_TOOL, ToolCall, Tools, Unusable, shell_parameters};
use super::{Settings, Tokens};

/// Where an [`Echo`] keeps a reply's items.
const ITEMS: &str = "output";

fn items(message: &Message) -> Vec<Value> {
    match message {
        Message::User(text) => vec![json!({"role": "user", "content": text})],
        Message::Assistant(text, calls, echo) => {
            if let Some(Value::Array(items)) = echo.get(ITEMS).filter(|_| !calls.is_empty()) {
                return items.clone();
            }
            let said =
                (!text.trim().is_empty()).then(|| json!({"role": "assistant", "content": text}));
            let called = calls.iter().map(|call| {
                let arguments = json!(call.arguments).to_string();
                json!({"type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments})
            });
            Vec::from_iter(said.into_iter().chain(called))
        }
        Message::Output(id, text) => {
            vec![json!({"type": "function_call_output", "call_id": id, "output": text})]
        }
    }
}

pub(super) fn request(settings: &Settings, messages: &[Message], tools: Tools) -> Value {
    let input = Vec::from_iter(messages.iter().flat_map(items));
    let mut body = json!({"model": settings.name, "input": input, "max_output_tokens": settings.max_tokens, "store": false});
    if tools == Tools::Shell {
        let (name, description) = SHELL_TOOL;
        let tool = json!({"type": "function", "name": name, "description": description, "parameters": shell_parameters(), "strict": false});
        body["tools"] = json!([tool]);
        body["include"] = json!(["reasoning.encrypted_content"]);
    }
    body
}

#[derive(Deserialize)]
struct Response {
    output: Vec<Value>,
    status: Option<String>,
    #[serde(default)]
    incomplete_details: Value,
    error: Option<Value>,
    #[serde(default)]
    usage: Value,
}

/// Reasoning that is only an id would have to be looked up, and the server has not kept it.
fn can_go_back(item: &Value) -> bool {
    item["type"] != "reasoning"
        || item["encrypted_content"].is_string()
        || !item["content"][0].is_null()
}

pub(super) fn reply(body: &[u8]) -> serde_json::Result<Reply> {
    let Response {
        mut output,
        status,
        incomplete_details,
        error,
        usage,
    } = serde_json::from_slice(body)?;
    if let Some(error) = error {
        return Err(serde_json::Error::custom(format!(
            "it holds an error: {:.300}",
            error.to_string()
        )));
    }
    let of_type = |kind: &'static str| output.iter().filter(move |item| item["type"] == kind);
    let parts = || {
        of_type("message")
            .filter_map(|item| item["content"].as_array())
            .flatten()
    };
    let flaw = match status.as_deref() {
        Some("incomplete") if incomplete_details["reason"] == "content_filter" => {
            Some(Unusable::Refused)
        }
        Some("incomplete") => Some(Unusable::Truncated),
        Some("completed") | None => parts()
            .any(|part| part["type"] == "refusal")
            .then_some(Unusable::Refused),
        Some(other) => {
            return Err(serde_json::Error::custom(format!(
                "its status is `{other}`"
            )));
        }
    };
    let text = Vec::from_iter(parts().filter_map(|part| part["text"].as_str())).join("\n");
    let calls = Vec::from_iter(of_type("function_call").map(|item| {
        let field = |name: &str| item[name].as_str().unwrap_or_default().to_owned();
        ToolCall::new(
            field("call_id"),
            field("name"),
            &item["arguments"],
            Echo::new(),
        )
    }));
    output.retain(can_go_back);
    let reply = Reply {
        text,
        calls,
        flaw,
        tokens: Tokens::stated(&usage),
        echo: Echo::from_iter([(ITEMS.to_owned(), output.into())]),
    };
    reply.unless_broken_off(status.as_deref())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(response: &Value) -> serde_json::Result<Reply> {
        reply(response.to_string().as_bytes())
    }

    #[test]
    fn reasoning_goes_back_with_its_tool_call_unless_it_is_only_an_id() {
        let output = [
            json!({"type": "reasoning", "id": "r0", "summary": []}),
            json!({"type": "reasoning", "id": "r1", "summary": [], "encrypted_content": "e"}),
            json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Looking."}]}),
            json!({"type": "function_call", "call_id": "a", "name": "bash", "arguments": "{\"command\":\"ls\"}"}),
        ];
        let reply = read(&json!({"status": "completed", "output": output, "error": null})).unwrap();
        assert_eq!(
            (reply.text.as_str(), reply.calls[0].command()),
            ("Looking.", Some("ls"))
        );
        assert_eq!(items(&reply.turn()), output[1..]);
    }

    #[test]
    fn only_a_completed_response_is_an_answer() {
        let flaw = |status: &str, reason: &str| {
            let response =
                json!({"status": status, "incomplete_details": {"reason": reason}, "output": []});
            read(&response).ok().map(|reply| reply.flaw)
        };
        assert_eq!(flaw("completed", ""), Some(None));
        assert_eq!(
            flaw("incomplete", "max_output_tokens"),
            Some(Some(Unusable::Truncated))
        );
        assert_eq!(
            flaw("incomplete", "content_filter"),
            Some(Some(Unusable::Refused))
        );
        assert_eq!(flaw("failed", ""), None);
    }
}
