//! A model server on loopback that answers from a script.

use std::collections::VecDeque;
use std::sync::Mutex;

use serde_json::{Value, json};
use tokio::runtime::Runtime;
use wiremock::matchers::{method, path};
use wiremock::{Mock, MockServer, Request, Respond, ResponseTemplate};

use crate::harness::Place;

pub const KEY: &str = "sk-test-0123456789";

pub fn completion(message: Value, finish_reason: &str) -> ResponseTemplate {
    ResponseTemplate::new(200).set_body_json(json!({
        "id": "scripted",
        "object": "chat.completion",
        "created": 0,
        "model": "scripted",
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
    }))
}

pub fn says(text: impl ToString) -> ResponseTemplate {
    completion(
        json!({"role": "assistant", "content": text.to_string()}),
        "stop",
    )
}

fn events(events: &[Value]) -> ResponseTemplate {
    let line = |event: &Value| match event["type"].as_str() {
        Some(kind) => format!("event: {kind}\ndata: {event}\n\n"),
        None => format!("data: {event}\n\n"),
    };
    ResponseTemplate::new(200).set_body_raw(
        String::from_iter(events.iter().map(line)),
        "text/event-stream",
    )
}

/// As a real server does, it states the usage only if `request` asks for that.
pub fn streamed_completion(text: &str, request: &Value) -> ResponseTemplate {
    let chunk = |choices: Value, usage: Value| json!({"id": "scripted", "object": "chat.completion.chunk", "created": 0, "model": "scripted", "choices": choices, "usage": usage});
    let mut chunks = vec![
        chunk(
            json!([{"index": 0, "delta": {"role": "assistant", "content": text}}]),
            Value::Null,
        ),
        chunk(
            json!([{"index": 0, "delta": {}, "finish_reason": "stop"}]),
            Value::Null,
        ),
    ];
    if request["stream_options"]["include_usage"] == true {
        chunks.push(chunk(
            json!([]),
            json!({"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}),
        ));
    }
    events(&chunks)
}

/// Of the Responses API, with one item after its reasoning.
pub fn response(item: Value, is_streamed: bool) -> ResponseTemplate {
    let output = [
        json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}),
        item,
    ];
    let usage = json!({"input_tokens": 100, "input_tokens_details": {"cached_tokens": 60}, "output_tokens": 10,
        "output_tokens_details": {"reasoning_tokens": 4}, "total_tokens": 110});
    let whole = json!({"id": "resp_1", "object": "response", "status": "completed", "output": output, "usage": usage});
    if !is_streamed {
        return ResponseTemplate::new(200).set_body_json(whole);
    }
    let mut all = vec![json!({"type": "response.created", "response": {"id": "resp_1"}})];
    all.extend(output.map(|item| json!({"type": "response.output_item.done", "item": item})));
    all.push(json!({"type": "response.completed", "response": whole}));
    events(&all)
}

pub fn text_item(text: &str) -> Value {
    json!({"type": "message", "id": "msg_1", "role": "assistant", "content": [{"type": "output_text", "text": text}]})
}

pub fn call_item(tool: &str, arguments: Value) -> Value {
    json!({"type": "function_call", "call_id": format!("call{:08x}", rand::random::<u32>()), "name": tool, "arguments": arguments.to_string()})
}

/// Of Anthropic's API: a call of this tool, or else a few words.
pub fn streamed_message(call: Option<(&str, Value)>) -> ResponseTemplate {
    let id = format!("{:08x}", rand::random::<u32>());
    let (block, delta, ending) = match call {
        Some((name, input)) => (
            json!({"type": "tool_use", "id": format!("toolu_{id}"), "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
        None => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": "Done."}),
            "end_turn",
        ),
    };
    let usage = json!({"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": 1});
    events(&[
        json!({"type": "message_start", "message": {"id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": "scripted", "content": [], "usage": usage}}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": ending}, "usage": {"output_tokens": 10}}),
        json!({"type": "message_stop"}),
    ])
}

pub fn refuses(status: u16, reason: &str) -> ResponseTemplate {
    ResponseTemplate::new(status).set_body_json(json!({"error": {"message": reason}}))
}

pub fn asks_about_a_description(request: &Request) -> bool {
    String::from_utf8_lossy(&request.body).contains("Compare that description")
}

pub struct MockModel {
    server: MockServer,
    runtime: Runtime,
}

impl MockModel {
    /// `api` is `OPENAI` or `ANTHROPIC`.
    pub fn start(place: &mut Place, api: &str, answer: impl Respond + 'static) -> Self {
        let runtime = Runtime::new().unwrap();
        let server = runtime.block_on(MockServer::builder().start());
        runtime.block_on(
            Mock::given(method("POST"))
                .respond_with(answer)
                .mount(&server),
        );
        let (url, key) = match api {
            "OPENAI" => (("OPENAI_BASE_URL", server.uri() + "/v1"), "OPENAI_API_KEY"),
            _ => (("ANTHROPIC_BASE_URL", server.uri()), "ANTHROPIC_API_KEY"),
        };
        place.variables.extend([
            url,
            (key, KEY.to_owned()),
            ("NO_PROXY", "127.0.0.1".to_owned()),
        ]);
        Self { server, runtime }
    }

    /// Gives these answers in order, and then the last one again. It finds that every description fits its run.
    pub fn scripted(
        place: &mut Place,
        api: &str,
        answers: impl Into<VecDeque<ResponseTemplate>>,
    ) -> Self {
        let answers = Mutex::new(answers.into());
        Self::start(place, api, move |request: &Request| {
            if asks_about_a_description(request) {
                return says(json!({"matches": true}));
            }
            let mut answers = answers.lock().unwrap();
            if answers.len() > 1 {
                answers.pop_front().unwrap()
            } else {
                answers[0].clone()
            }
        })
    }

    pub fn list_models(&self, names: &[&str]) {
        let listed = json!({"data": Vec::from_iter(names.iter().map(|name| json!({"id": name})))});
        let list = Mock::given(method("GET")).and(path("/v1/models"));
        self.runtime.block_on(
            list.respond_with(ResponseTemplate::new(200).set_body_json(listed))
                .mount(&self.server),
        );
    }

    pub fn bodies(&self) -> Vec<Value> {
        Vec::from_iter(
            self.requests()
                .iter()
                .filter_map(|request| request.body_json().ok()),
        )
    }

    pub fn requests(&self) -> Vec<Request> {
        self.runtime
            .block_on(self.server.received_requests())
            .unwrap()
    }

    /// The last message of each request.
    pub fn prompts(&self) -> Vec<String> {
        let last = |request: &Request| {
            let body: Value = request.body_json().unwrap();
            body["messages"].as_array().unwrap().last().unwrap()["content"]
                .as_str()
                .unwrap_or("")
                .to_owned()
        };
        self.requests().iter().map(last).collect()
    }
}
