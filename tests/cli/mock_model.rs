//! A model server on loopback that answers from a script.

use std::collections::VecDeque;
use std::sync::Mutex;

use serde_json::{Value, json};
use tokio::runtime::Runtime;
use wiremock::matchers::method;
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
