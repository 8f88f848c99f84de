//! Servers that take only what today's models take, and `doctor --model`.

use serde_json::{Value, json};
use wiremock::{Request, ResponseTemplate};

use crate::agents::{SCRIPT, answer, bash, dataset, run};
use crate::harness::{Outcome, Place, place_with_docker};
use crate::mock_model::{KEY, MockModel, call_item, refuses, response, says, text_item};

#[test]
fn a_model_that_has_tools_only_in_the_responses_api_is_asked_there() {
    let mut place = place_with_docker!();
    dataset(&place);
    let model = MockModel::start(&mut place, "OPENAI", |request: &Request| {
        match (
            request.url.path(),
            request.body_json::<Value>().unwrap()["input"][1].is_null(),
        ) {
            ("/v1/responses", true) => {
                response(call_item("bash", json!({"command": "echo rye"})), false)
            }
            ("/v1/responses", false) => response(text_item(&answer(SCRIPT)), false),
            _ => refuses(
                400,
                "Function tools with reasoning_effort are not supported in /v1/chat/completions. Use /v1/responses.",
            ),
        }
    });
    let scores = run(&place, "shell", &[]).json();
    assert_eq!([&scores["solved"], &scores["tokens"]], [1.0, 220.0]);
    let [_, _, last] = &model.bodies()[..] else {
        panic!("one refusal is enough")
    };
    assert_eq!(
        json!([
            last["max_output_tokens"],
            last["store"],
            last["temperature"]
        ]),
        json!([32000, false, null])
    );
    let [_, reasoning, call, output] = &last["input"].as_array().unwrap()[..] else {
        panic!("{last}")
    };
    assert_eq!(reasoning["encrypted_content"], "sealed");
    assert_eq!(
        [&output["call_id"], &output["output"]],
        [&call["call_id"], &json!("Exit code: 0\nrye\n")]
    );

    place.shell("rm -r run");
    run(&place, "shell", &["--api=responses"]).assert(0, "2 requests (0 retries)");
}

#[test]
fn what_the_user_chose_is_never_dropped_and_a_cut_prompt_is_no_failure_of_the_agent() {
    let mut place = place_with_docker!();
    dataset(&place);
    let _model = MockModel::start(&mut place, "OPENAI", |request: &Request| {
        let body: Value = request.body_json().unwrap();
        let is_long = request.body.len() > 8000;
        let cut = json!({"choices": [{"message": {"content": "Hm."}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 1026}});
        match body["max_tokens"].as_u64() {
            _ if !body["temperature"].is_null() => {
                refuses(400, "`temperature` is deprecated for this model.")
            }
            Some(8193..) => refuses(400, "the valid range of max_tokens is [1, 8192]"),
            _ if is_long => ResponseTemplate::new(200).set_body_json(cut),
            _ if body["tools"].is_array() => bash("seq 9000"),
            _ => says(answer(SCRIPT)),
        }
    });
    run(&place, "zero-shot", &["--temperature=0"]).assert(2, "leave out --temperature");
    run(&place, "zero-shot", &["--max-tokens=9000"]).assert(2, "valid range of max_tokens");
    run(&place, "shell", &[]).assert(3, "OLLAMA_CONTEXT_LENGTH");
    assert_eq!(run(&place, "zero-shot", &[]).json()["solved"], 1.0);
}

#[test]
fn one_long_conversation_leaves_the_cap_of_the_others_alone() {
    let mut place = place_with_docker!();
    dataset(&place);
    let too_long = refuses(
        400,
        "The context length is 40000 tokens, and you asked for 9000 and 32000",
    );
    let model = MockModel::scripted(
        &mut place,
        "OPENAI",
        [too_long, bash("ls"), says(answer(SCRIPT))],
    );
    assert_eq!(run(&place, "shell", &[]).json()["solved"], 1.0);
    let caps = Vec::from_iter(
        model
            .bodies()
            .iter()
            .map(|body| body["max_tokens"].as_u64()),
    );
    assert_eq!(caps, [Some(32000), None, Some(32000)]);
}

fn doctor(
    api: &str,
    reply: impl Fn(&Request) -> ResponseTemplate + Send + Sync + 'static,
) -> Outcome {
    let mut place = Place::new();
    let model = MockModel::start(&mut place, api, reply);
    model.list_models(&["oak", "elm", KEY]);
    place.breakme("doctor --model ash")
}

#[test]
fn doctor_says_what_a_model_takes_or_what_is_wrong() {
    let _ = place_with_docker!();
    doctor("OPENAI", |request| {
        match request.body_json::<Value>().unwrap()["max_tokens"].is_null() {
            true => bash("true"),
            false => refuses(
                400,
                "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
            ),
        }
    })
    .assert(
        0,
        "it calls the cap on a reply `max_completion_tokens`; it calls tools",
    );
    doctor("OPENAI", |request| {
        match (
            request.url.path(),
            request.body_json::<Value>().unwrap()["include"].is_null(),
        ) {
            ("/v1/responses", true) => response(text_item("No."), false),
            ("/v1/responses", false) => ResponseTemplate::new(400).set_body_json(
                json!({"error": {"message": "That is not supported.", "param": "include"}}),
            ),
            _ => refuses(404, "This model is only in v1/responses."),
        }
    })
    .assert(
        0,
        "/v1/responses; it needs the Responses API; it takes no `include`",
    );
    doctor("OPENAI", |_| says("No.")).assert(0, "--no-tool-calls");
    doctor("OPENAI", |_| refuses(401, "Who?")).assert(2, "check OPENAI_API_KEY");
    doctor("OPENAI", |_| refuses(400, "No tools here")).assert(2, "No tools here");
    for api in ["OPENAI", "ANTHROPIC"] {
        doctor(api, |_| refuses(404, "model: ash"))
            .assert(2, "the server has no ash, but [key], elm, oak");
    }
    Place::new()
        .breakme("doctor --model ash")
        .assert(2, "no model is set up");
}
