//! Anthropic's Messages API.

use serde::Deserialize;
use serde_json::{Value, json};

use super::chat::{Echo, Message, Reply, SHELL_TOOL, ToolCall, Tools, Unusable, shell_parameters};
use super::{Settings, Tokens};

pub(super) const VERSION: &str = "2023-06-01";
/// Where an [`Echo`] keeps the blocks of reasoning.
const THOUGHTS: &str = "content";

/// The API joins turns of one role that follow each other.
fn message(message: &Message) -> Value {
    match message {
        Message::User(text) => json!({"role": "user", "content": text}),
        Message::Assistant(text, calls, echo) => {
            let thoughts = echo.get(THOUGHTS).and_then(Value::as_array);
            let thoughts = thoughts.into_iter().flatten().cloned();
            let said = (!text.trim().is_empty()).then(|| json!({"type": "text", "text": text}));
            let used = calls.iter().map(|call| json!({"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}));
            json!({"role": "assistant", "content": Vec::from_iter(thoughts.chain(said).chain(used))})
        }
        Message::Output(id, text) => {
            json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": text}]})
        }
    }
}

pub(super) fn request(settings: &Settings, messages: &[Message], tools: Tools) -> Value {
    let mut body = json!({"model": settings.name, "max_tokens": settings.max_tokens, "messages": Vec::from_iter(messages.iter().map(message))});
    if tools == Tools::Shell {
        let (name, description) = SHELL_TOOL;
        body["tools"] =
            json!([{"name": name, "description": description, "input_schema": shell_parameters()}]);
    }
    body
}

#[derive(Deserialize)]
struct Response {
    content: Vec<Value>,
    stop_reason: Option<String>,
    #[serde(default)]
    usage: Value,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block {
    Text {
        text: String,
    },
    ToolUse {
        id: String,
        name: String,
        input: serde_json::Map<String, Value>,
    },
    #[serde(alias = "redacted_thinking")]
    Thinking {},
    #[serde(other)]
    Other,
}

pub(super) fn reply(body: &[u8]) -> serde_json::Result<Reply> {
    let Response {
        content,
        stop_reason,
        usage,
    } = serde_json::from_slice(body)?;
    let (mut text, mut calls, mut thoughts) = (String::new(), Vec::new(), Vec::new());
    for block in content {
        match Block::deserialize(&block)? {
            Block::Text { text: part } => text += &part,
            Block::ToolUse { id, name, input } => calls.push(ToolCall {
                id,
                name,
                arguments: input,
                echo: Echo::new(),
            }),
            Block::Thinking {} => thoughts.push(block),
            Block::Other => {}
        }
    }
    let reply = Reply {
        text,
        calls,
        echo: Echo::from_iter([(THOUGHTS.to_owned(), thoughts.into())]),
        flaw: match stop_reason.as_deref() {
            Some("max_tokens" | "model_context_window_exceeded") => Some(Unusable::Truncated),
            Some("refusal") => Some(Unusable::Refused),
            _ => None,
        },
        tokens: Tokens::stated(&usage),
    };
    reply.unless_broken_off(stop_reason.as_deref())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reasoning_goes_back_with_its_tool_call() {
        let content = json!([
            {"type": "thinking", "thinking": "Hm.", "signature": "s"},
            {"type": "redacted_thinking", "data": "d"},
            {"type": "text", "text": "Looking."},
            {"type": "tool_use", "id": "a", "name": "bash", "input": {"command": "ls"}},
        ]);
        let reply = reply(json!({"content": content}).to_string().as_bytes()).unwrap();
        assert_eq!(reply.text, "Looking.");
        assert_eq!(message(&reply.turn())["content"], content);
    }
}
