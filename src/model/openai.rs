//! OpenAI's chat completions, which most other servers speak too.

use serde::Deserialize;
use serde_json::{Value, json};

use super::chat::{Echo, Message, Reply, SHELL_TOOL, ToolCall, Tools, Unusable, shell_parameters};
use super::{Settings, Tokens};

/// The endings of a reply that its server broke off.
pub(super) const BROKEN_OFF: &[&str] =
    &["error", "abort", "aborted", "insufficient_system_resource"];
/// The fields of a message or a tool call that make its [`Echo`].
const ECHOED: &[&str] = &[
    "extra_content",
    "reasoning",
    "reasoning_content",
    "reasoning_details",
];

fn echo_in(mut fields: Echo) -> Echo {
    fields.retain(|name, value| ECHOED.contains(&name.as_str()) && !value.is_null());
    fields
}

fn with_echo(mut object: Value, echo: &Echo) -> Value {
    for (name, value) in echo {
        object[name] = value.clone();
    }
    object
}

fn message(message: &Message) -> Value {
    let call = |call: &ToolCall| {
        let function = json!({"name": call.name, "arguments": json!(call.arguments).to_string()});
        with_echo(
            json!({"id": call.id, "type": "function", "function": function}),
            &call.echo,
        )
    };
    match message {
        Message::User(text) => json!({"role": "user", "content": text}),
        Message::Assistant(text, calls, echo) => {
            let mut turn = json!({"role": "assistant", "content": text});
            if !calls.is_empty() {
                turn["tool_calls"] = calls.iter().map(call).collect();
            }
            with_echo(turn, echo)
        }
        Message::Output(id, text) => json!({"role": "tool", "tool_call_id": id, "content": text}),
    }
}

pub(super) fn request(settings: &Settings, messages: &[Message], tools: Tools) -> Value {
    let mut body =
        json!({"model": settings.name, "messages": Vec::from_iter(messages.iter().map(message))});
    if tools == Tools::Shell {
        let (name, description) = SHELL_TOOL;
        body["tools"] = json!([{"type": "function", "function": {"name": name, "description": description, "parameters": shell_parameters()}}]);
    }
    body[settings.endpoint.token_field.name()] = settings.max_tokens.into();
    body
}

#[derive(Deserialize)]
struct Completion {
    choices: Vec<Choice>,
    #[serde(default)]
    usage: Value,
}

#[derive(Deserialize)]
struct Choice {
    message: Said,
    finish_reason: Option<String>,
    error: Option<Value>,
}

#[derive(Deserialize)]
struct Said {
    content: Option<Content>,
    refusal: Option<String>,
    tool_calls: Option<Vec<Called>>,
    #[serde(flatten)]
    rest: Echo,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    /// From servers that put reasoning beside the text.
    Parts(Vec<Value>),
}

impl From<Content> for String {
    fn from(content: Content) -> Self {
        match content {
            Content::Text(text) => text,
            Content::Parts(parts) => parts
                .iter()
                .filter(|part| part["type"] == "text")
                .filter_map(|part| part["text"].as_str())
                .collect(),
        }
    }
}

#[derive(Deserialize)]
struct Called {
    id: Option<String>,
    function: Function,
    #[serde(flatten)]
    rest: Echo,
}

#[derive(Deserialize)]
struct Function {
    name: String,
    #[serde(default)]
    arguments: Value,
}

impl From<Called> for ToolCall {
    fn from(Called { id, function, rest }: Called) -> Self {
        Self::new(
            id.unwrap_or_default(),
            function.name,
            &function.arguments,
            echo_in(rest),
        )
    }
}

pub(super) fn reply(body: &[u8]) -> serde_json::Result<Reply> {
    let Completion { choices, usage } = serde_json::from_slice(body)?;
    let choice = choices
        .into_iter()
        .next()
        .ok_or_else(|| serde::de::Error::custom("it has no choices"))?;
    if let Some(error) = choice.error {
        return Err(serde::de::Error::custom(format!(
            "its choice holds an error: {:.300}",
            error.to_string()
        )));
    }
    let flaw = match choice.finish_reason.as_deref() {
        Some("length") => Some(Unusable::Truncated),
        Some("content_filter") => Some(Unusable::Refused),
        // The server broke off, so the text is no answer of the model's.
        Some(reason) if BROKEN_OFF.contains(&reason) => {
            return Err(serde::de::Error::custom(format!("it ends with `{reason}`")));
        }
        _ => choice
            .message
            .refusal
            .filter(|refusal| !refusal.is_empty())
            .map(|_| Unusable::Refused),
    };
    let reply = Reply {
        text: choice.message.content.map(String::from).unwrap_or_default(),
        echo: echo_in(choice.message.rest),
        calls: choice
            .message
            .tool_calls
            .into_iter()
            .flatten()
            .map(ToolCall::from)
            .collect(),
        flaw,
        tokens: Tokens::stated(&usage),
    };
    reply.unless_broken_off(choice.finish_reason.as_deref())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(message: &Value, finish_reason: &str) -> serde_json::Result<Reply> {
        let choice = json!({"message": message, "finish_reason": finish_reason});
        let body = json!({"choices": [choice], "usage": {"prompt_tokens": null}});
        reply(body.to_string().as_bytes())
    }

    #[test]
    fn reasoning_and_signatures_go_back_with_a_tool_call() {
        let call = json!({"id": "a", "type": "function", "extra_content": {"google": {"thought_signature": "s"}},
            "function": {"name": "bash", "arguments": "{\"command\":\"ls\"}"}});
        let turn = json!({"role": "assistant", "content": "", "reasoning_content": "", "reasoning": "Hm.", "tool_calls": [call]});
        let mut said = turn.clone();
        said["annotations"] = json!([]);
        assert_eq!(message(&read(&said, "tool_calls").unwrap().turn()), turn);
    }

    #[test]
    fn text_may_come_in_parts_but_not_broken_off() {
        let parts = json!({"content": [{"type": "thinking", "thinking": []}, {"type": "text", "text": "So."}]});
        let reply = read(&parts, "stop").unwrap();
        assert_eq!((reply.text.as_str(), reply.tokens), ("So.", None));
        assert!(read(&parts, "insufficient_system_resource").is_err());
    }
}
