//! A request on its way to a model's server, and what of an outside agent's is let into it. No I/O.

use reqwest::header::HeaderMap;
use serde_json::{Value, json};

use super::{Api, Settings};
use crate::sandbox::ModelRequest;

/// How the names begin of the headers that are passed on, either way. Keys and accounts are not among them.
const PASSED_HEADERS: &[&str] = &[
    "anthropic-beta",
    "anthropic-version",
    "content-type",
    "openai-beta",
    "openai-model",
    "originator",
    "request-id",
    "session-id",
    "session_id",
    "user-agent",
    "x-app",
    "x-claude-code-",
    "x-codex-",
    "x-openai-",
    "x-reasoning-included",
    "x-request-id",
];
/// How the types begin of the tools that an agent runs itself. One that the model's server runs could read the published document.
const OWN_TOOLS: &[&str] = &[
    "apply_patch",
    "bash_",
    "computer",
    "custom",
    "function",
    "local_shell",
    "memory_",
    "namespace",
    "text_editor_",
    "tool_search",
];
const HOSTED_FIELDS: &[&str] = &["mcp_servers", "web_search_options", "plugins"];

#[derive(Clone, Debug)]
pub(super) struct Request {
    pub api: Api,
    pub body: Value,
    pub headers: HeaderMap,
    /// Whether its address ends in `?beta=true`.
    pub is_beta: bool,
    /// Whether the stream's usage was asked for by us alone.
    pub has_added_usage: bool,
}

pub(super) fn passed_headers(headers: &HeaderMap) -> HeaderMap {
    let passed = headers.iter().filter(|(name, _)| {
        PASSED_HEADERS
            .iter()
            .any(|start| name.as_str().starts_with(start))
    });
    passed
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect()
}

fn is_hosted(tool: &Value) -> bool {
    match tool["type"].as_str() {
        None => false,
        Some("shell") => tool["environment"]["type"]
            .as_str()
            .is_some_and(|place| place != "local"),
        Some(kind) => !OWN_TOOLS.iter().any(|start| kind.starts_with(start)),
    }
}

impl Request {
    pub fn plain(api: Api, body: Value) -> Self {
        Self {
            api,
            body,
            headers: HeaderMap::new(),
            is_beta: false,
            has_added_usage: false,
        }
    }

    /// Or why it is not passed on.
    pub fn of_agent(asked: &ModelRequest, settings: &Settings) -> Result<Self, String> {
        let apis = [Api::Openai, Api::Responses, Api::Anthropic].into_iter();
        let apis =
            Vec::from_iter(apis.filter(|api| api.family() == settings.endpoint.api.family()));
        let api = apis
            .iter()
            .find(|api| asked.url.path().ends_with(api.path()));
        let (Some(&api), Ok(Value::Object(mut fields))) =
            (api, serde_json::from_slice(&asked.body))
        else {
            let paths = Vec::from_iter(apis.iter().map(|api| api.path()));
            return Err(format!(
                "only requests to {} are passed on",
                paths.join(" and ")
            ));
        };
        fields.retain(|name, _| !HOSTED_FIELDS.contains(&name.as_str()));
        if let Some(Value::Array(tools)) = fields.get_mut("tools") {
            tools.retain(|tool| !is_hosted(tool));
            if tools.is_empty() {
                fields.retain(|name, _| name != "tools" && name != "tool_choice");
            }
        }
        let mut body = Value::Object(fields);
        // The run's record states these, so the agent does not get to choose others.
        body["model"] = settings.name.as_str().into();
        if let Some(temperature) = settings.temperature {
            body["temperature"] = temperature.into();
        }
        let has_added_usage = api == Api::Openai
            && body["stream"] == true
            && body["stream_options"]["include_usage"] != true;
        if has_added_usage {
            body["stream_options"] = json!({"include_usage": true});
        }
        let mut headers = passed_headers(&asked.headers);
        // The body is written anew.
        headers.remove("content-type");
        Ok(Self {
            api,
            body,
            headers,
            is_beta: asked.url.query() == Some("beta=true"),
            has_added_usage,
        })
    }

    /// Some servers refuse two messages of the user's in a row.
    pub fn add_user_text(&mut self, text: &str) {
        let (field, kind) = match self.api {
            Api::Responses => ("input", "input_text"),
            Api::Openai | Api::Anthropic => ("messages", "text"),
        };
        let messages = match self.body.get_mut(field) {
            Some(Value::Array(messages)) => messages,
            Some(Value::String(only)) => return *only += &format!("\n\n{text}"),
            _ => return,
        };
        let last = messages.last_mut().filter(|last| last["role"] == "user");
        match last.and_then(|last| last.get_mut("content")) {
            Some(Value::String(content)) => *content += &format!("\n\n{text}"),
            Some(Value::Array(parts)) => parts.push(json!({"type": kind, "text": text})),
            _ => messages.push(json!({"role": "user", "content": text})),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn added_words_take_the_form_of_each_api() {
        let user = |content: Value| json!({"role": "user", "content": content});
        let output = json!({"type": "function_call_output"});
        for (api, before, after) in [
            (
                Api::Responses,
                json!({"input": "a"}),
                json!({"input": "a\n\nb"}),
            ),
            (
                Api::Responses,
                json!({"input": [output]}),
                json!({"input": [output, user(json!("b"))]}),
            ),
            (
                Api::Responses,
                json!({"input": [user(json!([]))]}),
                json!({"input": [user(json!([{"type": "input_text", "text": "b"}]))]}),
            ),
            (
                Api::Anthropic,
                json!({"messages": [user(json!([]))]}),
                json!({"messages": [user(json!([{"type": "text", "text": "b"}]))]}),
            ),
        ] {
            let mut request = Request::plain(api, before);
            request.add_user_text("b");
            assert_eq!(request.body, after);
        }
    }
}
