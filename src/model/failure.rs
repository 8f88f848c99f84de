//! What a server's refusal of a request calls for. No I/O.

use std::time::{Duration, SystemTime};

use reqwest::StatusCode;
use reqwest::header::{HeaderMap, HeaderValue};
use serde_json::Value;

use super::{Api, Endpoint};
use crate::sandbox::retry_after;

const LONGEST_MESSAGE: usize = 300;
/// Servers report these as a bad request or a rate limit, though no request will do better.
const SPENT_ACCOUNT: &[&str] = &[
    "insufficient_quota",
    "credit balance",
    "api usage limits",
    "spend_limit_reached",
];
const BAD_KEY: &[&str] = &["api key", "api_key"];
const UNKNOWN_MODEL: &[&str] = &[
    "model_not_found",
    "model not exist",
    "invalid model",
    "not a valid model",
];
const FLAGGED: &[&str] = &["flagged", "moderation"];

/// What a conversation can bring on itself: it has outgrown the model, or was filtered.
const ABOUT_THE_CONVERSATION: &[&str] = &[
    "context length",
    "context_length",
    "context size",
    "context_size",
    "context window",
    "context limit",
    "too long",
    "too many tokens",
    "maximum number of tokens",
    "reduce the length",
    "content_filter",
    "content management policy",
    "content policy",
    "content_policy",
];

#[derive(Debug, PartialEq, Eq)]
pub(super) enum RequestFailure {
    /// Worth another try, after this long if the server says.
    Passing(String, Option<Duration>),
    /// The server's fault, and it asks for no other try.
    Lasting(String),
    /// For what the conversation holds, such as its length.
    Rejected(String),
    /// For anything else in the request, which may be in every request.
    Invalid(String),
    /// No request will do better: a bad key, a wrong address or a spent quota.
    Fatal(String),
    /// As `Fatal`, where the server may just lack the model.
    NotFound(String),
}

impl RequestFailure {
    pub fn message(&self) -> &str {
        let (Self::Passing(message, _)
        | Self::Lasting(message)
        | Self::Rejected(message)
        | Self::Invalid(message)
        | Self::Fatal(message)
        | Self::NotFound(message)) = self;
        message
    }
}

/// The `error` of an answer, which some servers put in a list.
fn error_in(body: &str) -> Value {
    let parsed: Value = serde_json::from_str(body).unwrap_or_default();
    parsed.get(0).unwrap_or(&parsed)["error"].clone()
}

/// A server's reason for a refusal, on one line.
fn reason_in(body: &str) -> String {
    let error = error_in(body);
    let said = error["message"].as_str().or(error.as_str()).unwrap_or(body);
    let line = Vec::from_iter(said.split_whitespace()).join(" ");
    line.chars().take(LONGEST_MESSAGE).collect()
}

/// The reason, and the parameter that it is about.
pub(super) fn blame_in(body: &str) -> String {
    format!(
        "{} {}",
        reason_in(body),
        error_in(body)["param"].as_str().unwrap_or_default()
    )
}

/// A server that has already sent its 200 reports a failure in the body.
pub(super) fn not_a_reply(
    endpoint: &Endpoint,
    api: Api,
    body: &str,
    cause: impl std::fmt::Display,
) -> RequestFailure {
    let (error, headers) = (error_in(body), HeaderMap::new());
    let stated = error["code"].as_u64();
    if let Some(status) = stated.and_then(|code| StatusCode::from_u16(code.try_into().ok()?).ok()) {
        return failure(endpoint, api, status, &headers, body);
    }
    match failure(endpoint, api, StatusCode::BAD_REQUEST, &headers, body) {
        told @ (RequestFailure::Rejected(_) | RequestFailure::Fatal(_)) if error.is_object() => {
            told
        }
        _ => RequestFailure::Passing(
            format!(
                "{}: its answer is not a chat reply: {cause}",
                endpoint.address_of(api)
            ),
            None,
        ),
    }
}

pub(super) fn failure(
    endpoint: &Endpoint,
    api: Api,
    status: StatusCode,
    headers: &HeaderMap,
    body: &str,
) -> RequestFailure {
    let (error, said) = (error_in(body), reason_in(body));
    let message = format!("{} answered {status}: {said}", endpoint.address_of(api));
    let (key, url) = (api.key_variable(), api.url_variable());
    // Not the whole body: it may repeat the request, and so a README that speaks of keys.
    let gist = format!(
        "{said} {} {} {}",
        error["type"], error["code"], error["details"]
    )
    .to_lowercase();
    let tells = |signs: &[&str]| signs.iter().any(|sign| gist.contains(sign));
    let passing =
        |message| RequestFailure::Passing(message, retry_after(headers, SystemTime::now()));
    let should_retry = headers.get("x-should-retry").map(HeaderValue::as_bytes);
    match status.as_u16() {
        // OpenRouter refuses one input so.
        400 | 403 | 422 if tells(FLAGGED) => RequestFailure::Rejected(message),
        400 | 403 if tells(UNKNOWN_MODEL) => {
            RequestFailure::NotFound(format!("{message}; check --model"))
        }
        401..=403 => RequestFailure::Fatal(format!("{message}; check {key}")),
        400 if tells(BAD_KEY) => RequestFailure::Fatal(format!("{message}; check {key}")),
        400 | 429 if tells(SPENT_ACCOUNT) => {
            RequestFailure::Fatal(format!("{message}; the account of {key} has no quota left"))
        }
        404 => RequestFailure::NotFound(format!("{message}; check --model and {url}")),
        300..=399 | 405 => RequestFailure::Fatal(format!("{message}; check --model and {url}")),
        407 => RequestFailure::Lasting(format!("{message}; check HTTPS_PROXY")),
        413 if headers.contains_key("retry-after") => passing(message),
        408 | 409 | 421 | 423..=425 | 429 | 498.. if should_retry == Some(b"false") => {
            RequestFailure::Lasting(message)
        }
        408 | 409 | 421 | 423..=425 | 429 | 498.. => passing(message),
        _ if should_retry == Some(b"true") => passing(message),
        413 => RequestFailure::Rejected(message),
        400 | 422 if tells(ABOUT_THE_CONVERSATION) => RequestFailure::Rejected(message),
        _ => RequestFailure::Invalid(message),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_is_read_in_each_form_and_capped() {
        let now = httpdate::parse_http_date("Wed, 21 Oct 2015 07:28:00 GMT").unwrap();
        for (headers, milliseconds) in [
            (
                &[("retry-after", "2"), ("retry-after-ms", "250")][..],
                Some(250),
            ),
            (&[("retry-after", "1.5")], Some(1500)),
            (
                &[("retry-after", "Wed, 21 Oct 2015 07:28:03 GMT")],
                Some(3000),
            ),
            (&[("retry-after", "86400")], Some(60_000)),
            (&[("retry-after", "-1")], None),
        ] {
            let headers = headers
                .iter()
                .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
                .collect();
            assert_eq!(
                retry_after(&headers, now),
                milliseconds.map(Duration::from_millis)
            );
        }
    }

    #[test]
    fn an_error_after_a_200_is_told_by_its_words() {
        let endpoint = Endpoint::from_variables(None, |_| Some("http://localhost".into())).unwrap();
        for (code, expected) in [
            ("context_length_exceeded", "Rejected"),
            ("insufficient_quota", "Fatal"),
            ("server_error", "Passing"),
        ] {
            let body = serde_json::json!({"error": {"code": code, "message": "No."}}).to_string();
            let found = not_a_reply(&endpoint, Api::Responses, &body, "");
            assert!(format!("{found:?}").starts_with(expected), "{found:?}");
        }
    }

    #[test]
    fn each_failure_gets_what_it_calls_for() {
        let endpoint = Endpoint::from_variables(None, |_| Some("http://localhost".into())).unwrap();
        let error = |message: &str| serde_json::json!({"error": {"message": message}}).to_string();
        let echoed = r#"{"error": {"message": "too long", "input": "Set your API key"}}"#;
        for (status, should_retry, body, expected) in [
            (
                400,
                "",
                format!("[{}]", error("API key not valid")),
                "Fatal(\"http://localhost/chat/completions answered 400 Bad Request: API",
            ),
            (400, "", error("You are at your API usage limits"), "Fatal"),
            (400, "", error("Model Not Exist"), "NotFound"),
            (
                403,
                "",
                error("It requires moderation. Your input was flagged"),
                "Rejected",
            ),
            (403, "", error("Forbidden"), "Fatal"),
            (400, "", echoed.to_owned(), "Rejected"),
            (400, "true", error("busy"), "Passing"),
            (
                400,
                "",
                error("Unsupported parameter: max_tokens"),
                "Invalid",
            ),
            (418, "", error("teapot"), "Invalid"),
            (413, "", String::new(), "Rejected"),
            (407, "", String::new(), "Lasting"),
            (421, "", String::new(), "Passing"),
            (424, "", String::new(), "Passing"),
            (498, "", String::new(), "Passing"),
            (499, "", String::new(), "Passing"),
            (429, "", error("slow down with this API key"), "Passing"),
            (503, "false", error("down"), "Lasting"),
        ] {
            let header = (
                "x-should-retry".parse().unwrap(),
                should_retry.parse().unwrap(),
            );
            let status = StatusCode::from_u16(status).unwrap();
            let found = failure(
                &endpoint,
                Api::Openai,
                status,
                &HeaderMap::from_iter([header]),
                &body,
            );
            assert!(format!("{found:?}").starts_with(expected), "{found:?}");
        }
    }
}
