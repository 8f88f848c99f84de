//! One request to a model's server, and what its failure calls for.

use std::time::{Duration, SystemTime};

use reqwest::header::{HeaderMap, HeaderValue};
use reqwest::{Client, StatusCode, redirect};
use secrecy::ExposeSecret;
use serde_json::Value;

use super::chat::Reply;
use super::{Api, Endpoint, Unusable, anthropic, openai, stream};
use crate::error::with_causes;
use crate::sandbox::retry_after;
use crate::storage::store;
use crate::{Error, Result, limits};

const LONGEST_MESSAGE: usize = 300;
/// Servers report these as a bad request or a rate limit, though no request will do better.
const SPENT_ACCOUNT: &[&str] = &[
    "insufficient_quota",
    "credit balance",
    "api usage limits",
    "spend_limit_reached",
];
const BAD_KEY: &[&str] = &["api key", "api_key"];
const UNKNOWN_MODEL: &[&str] = &["model_not_found", "model not exist", "invalid model"];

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
    "flagged",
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
    /// No request will do better: a bad key, an unknown model or a spent quota.
    Fatal(String),
}

/// The `error` of an answer, which some servers put in a list.
fn error_in(body: &str) -> Value {
    let parsed: Value = serde_json::from_str(body).unwrap_or_default();
    parsed.get(0).unwrap_or(&parsed)["error"].clone()
}

fn failure(
    endpoint: &Endpoint,
    status: StatusCode,
    headers: &HeaderMap,
    body: &str,
) -> RequestFailure {
    let error = error_in(body);
    let said = error["message"].as_str().or(error.as_str()).unwrap_or(body);
    let said: String = said
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .chars()
        .take(LONGEST_MESSAGE)
        .collect();
    let message = format!("{} answered {status}: {said}", endpoint.address());
    let (key, url) = (endpoint.api.key_variable(), endpoint.api.url_variable());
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
        401..=403 => RequestFailure::Fatal(format!("{message}; check {key}")),
        400 if tells(BAD_KEY) => RequestFailure::Fatal(format!("{message}; check {key}")),
        400 | 429 if tells(SPENT_ACCOUNT) => {
            RequestFailure::Fatal(format!("{message}; the account of {key} has no quota left"))
        }
        400 if tells(UNKNOWN_MODEL) => RequestFailure::Fatal(format!("{message}; check --model")),
        300..=399 | 404 | 405 => {
            RequestFailure::Fatal(format!("{message}; check --model and {url}"))
        }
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

/// A server's answer to an outside agent's own request.
pub(super) struct Relayed {
    pub content_type: String,
    pub body: String,
    pub is_truncated: bool,
}

pub(super) struct Transport {
    client: Client,
    endpoint: Endpoint,
}

impl Transport {
    pub fn new(endpoint: Endpoint, timeout: Duration) -> Result<Self> {
        let mut headers = HeaderMap::new();
        if let Some(key) = endpoint.key.as_ref().map(ExposeSecret::expose_secret) {
            let (name, value) = match endpoint.api {
                Api::Openai => ("authorization", format!("Bearer {key}")),
                Api::Anthropic => ("x-api-key", key.to_owned()),
            };
            let mut value = HeaderValue::try_from(value).map_err(Error::input)?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        if endpoint.api == Api::Anthropic {
            headers.insert(
                "anthropic-version",
                HeaderValue::from_static(anthropic::VERSION),
            );
        }
        // A redirect would take the key to another host.
        let client = Client::builder()
            .default_headers(headers)
            .redirect(redirect::Policy::none())
            .timeout(timeout)
            .build();
        let client = client.map_err(|cause| {
            Error::Input(format!(
                "check SSL_CERT_FILE and HTTPS_PROXY: {}",
                with_causes(&cause)
            ))
        })?;
        Ok(Self { client, endpoint })
    }

    /// The content type and body of a successful answer, without the key.
    async fn post(&self, request: &Value) -> Result<(String, String), RequestFailure> {
        let endpoint = &self.endpoint;
        let lost = |cause: reqwest::Error| {
            RequestFailure::Passing(
                format!(
                    "{}: {}",
                    endpoint.address(),
                    with_causes(&cause.without_url())
                ),
                None,
            )
        };
        let mut response = self
            .client
            .post(endpoint.url.clone())
            .json(request)
            .send()
            .await
            .map_err(lost)?;
        tracing::debug!(status = response.status().as_u16(), "answer from the model");
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(lost)? {
            body.extend_from_slice(&chunk);
            if body.len() as u64 > limits::TEXT_BYTES {
                // The status of a failure says enough.
                if !response.status().is_success() {
                    break;
                }
                return Err(RequestFailure::Lasting(format!(
                    "{} answered with over {} MiB",
                    endpoint.address(),
                    limits::TEXT_BYTES >> 20
                )));
            }
        }
        let body = endpoint.redact(&store::decode(&body));
        if !response.status().is_success() {
            return Err(failure(
                endpoint,
                response.status(),
                response.headers(),
                &body,
            ));
        }
        let content_type = response
            .headers()
            .get("content-type")
            .and_then(|value| value.to_str().ok());
        Ok((content_type.unwrap_or("application/json").to_owned(), body))
    }

    /// A gateway that has already sent its 200 reports a failure in the body.
    fn not_a_reply(&self, body: &str, cause: impl std::fmt::Display) -> RequestFailure {
        let stated = error_in(body)["code"].as_u64();
        match stated.and_then(|code| StatusCode::from_u16(code.try_into().ok()?).ok()) {
            Some(status) => failure(&self.endpoint, status, &HeaderMap::new(), body),
            None => RequestFailure::Passing(
                format!(
                    "{}: its answer is not a chat reply: {cause}",
                    self.endpoint.address()
                ),
                None,
            ),
        }
    }

    fn reply_in(&self, body: &str) -> Result<Reply, RequestFailure> {
        let reply = match self.endpoint.api {
            Api::Openai => openai::reply(body.as_bytes()),
            Api::Anthropic => anthropic::reply(body.as_bytes()),
        };
        reply.map_err(|cause| self.not_a_reply(body, cause))
    }

    pub async fn send(&self, request: &Value) -> Result<Reply, RequestFailure> {
        self.reply_in(&self.post(request).await?.1)
    }

    /// As [`Transport::send`], for an answer that is passed on as it came.
    pub async fn relay(&self, request: &Value) -> Result<Relayed, RequestFailure> {
        let (content_type, body) = self.post(request).await?;
        let is_truncated = match body.trim_start().starts_with(['{', '[']) {
            true => self.reply_in(&body)?.flaw == Some(Unusable::Truncated),
            false => stream::is_truncated(&body).map_err(|cause| self.not_a_reply(&body, cause))?,
        };
        Ok(Relayed {
            content_type,
            body,
            is_truncated,
        })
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
            (400, "", error("Model Not Exist"), "Fatal"),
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
            let found = failure(&endpoint, status, &HeaderMap::from_iter([header]), &body);
            assert!(format!("{found:?}").starts_with(expected), "{found:?}");
        }
    }
}
