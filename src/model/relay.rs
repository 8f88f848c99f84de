//! Passes one attempt's requests from an agent in a container to the model, within its limits.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use futures_util::{StreamExt, stream};
use reqwest::StatusCode;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use serde_json::json;
use tokio::sync::OwnedSemaphorePermit;

use super::client::Answered;
use super::failure::RequestFailure;
use super::incoming::Incoming;
use super::request::{Request, passed_headers};
use super::transport::Rest;
use super::{Api, Budget, Model, NoReply, Tokens, Unusable};
use crate::sandbox::{MODEL_HOST, ModelAnswer, ModelRequest, ModelRoute};

#[derive(Clone, Debug, Default)]
pub(crate) struct Spent {
    pub requests: u32,
    pub requests_past_budget: u32,
    first_request: Option<Instant>,
    pub tokens: Tokens,
    /// Replies that the token limit cut off.
    pub truncated_replies: u32,
    /// Of its requests, by queueing and retries.
    pub delay: Duration,
    /// Whether a request was turned down for going past those limits.
    pub is_over: bool,
    /// Why the latest request got no reply, if it did not.
    pub no_reply: Option<NoReply>,
    failed_at: Option<Instant>,
    /// Since when the server has owed a reply or its next part. It stays set if the agent hangs up.
    pub silent_since: Option<Instant>,
}

pub(crate) struct Relay {
    model: Arc<Model>,
    most_requests: u32,
    most_tokens: u64,
    /// With the words that ask for the answer once it is spent.
    budget: (Budget, String),
    spent: Mutex<Spent>,
}

impl fmt::Debug for Relay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.spent().fmt(f)
    }
}

/// `status` is one that clients do not retry.
fn refusal(status: StatusCode, message: &str) -> ModelAnswer {
    let error = json!({"type": "invalid_request_error", "message": format!("breakme: {message}")});
    ModelAnswer {
        status,
        headers: HeaderMap::from_iter([(
            CONTENT_TYPE,
            HeaderValue::from_static("application/json"),
        )]),
        body: stream::iter([json!({"type": "error", "error": error}).to_string().into()]).boxed(),
    }
}

/// A reply that is passed on while it is written. It is counted when it ends, or the agent hangs up.
struct OpenStream {
    relay: Arc<Relay>,
    request: Request,
    asked_at: Instant,
    incoming: Box<Incoming>,
    failure: Option<RequestFailure>,
    _slot: OwnedSemaphorePermit,
}

impl OpenStream {
    async fn next(mut self) -> Option<(Bytes, Self)> {
        let (model, next) = (&self.relay.model, self.incoming.next_lines().await);
        self.relay.spent().silent_since = Some(Instant::now());
        self.failure = match next {
            Ok(Some(lines)) => return Some((lines.into(), self)),
            Ok(None) => model
                .is_stream_truncated(&self.request, &self.incoming)
                .err(),
            Err(failure) => Some(failure),
        };
        None
    }
}

impl Drop for OpenStream {
    fn drop(&mut self) {
        let (model, summary) = (&self.relay.model, &self.incoming.summary);
        let ending = summary.is_truncated();
        self.relay
            .count(summary.tokens(&self.request.body), ending == Ok(true));
        // An agent may hang up as soon as it has read an error.
        let stated = || {
            summary.error.as_ref().and(
                model
                    .is_stream_truncated(&self.request, &self.incoming)
                    .err(),
            )
        };
        let failure = self.failure.take().or_else(stated);
        if ending.is_ok() || failure.is_some() {
            self.relay.settle(
                self.asked_at,
                failure.map(|failure| model.no_reply(failure)),
            );
        }
    }
}

impl Relay {
    pub fn new(
        model: Arc<Model>,
        most_requests: u32,
        most_tokens: u64,
        budget: (Budget, String),
    ) -> Self {
        Self {
            model,
            most_requests,
            most_tokens,
            budget,
            spent: Mutex::default(),
        }
    }

    /// What the agent takes for its server's base address.
    pub fn base_url(api: Api) -> String {
        format!(
            "http://{MODEL_HOST}{}",
            if api == Api::Anthropic { "" } else { "/v1" }
        )
    }

    pub fn spent(&self) -> MutexGuard<'_, Spent> {
        self.spent.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn admit(&self) -> bool {
        let mut spent = self.spent();
        let (first, tokens) = (
            *spent.first_request.get_or_insert_with(Instant::now),
            spent.tokens.total(),
        );
        let time = first.elapsed().saturating_sub(spent.delay);
        spent.requests_past_budget +=
            u32::from(self.budget.0.is_spent(spent.requests, tokens, time));
        spent.is_over |= spent.requests >= self.most_requests
            || tokens >= self.most_tokens
            || spent.requests_past_budget > Budget::TURNS_TO_ANSWER;
        spent.requests += u32::from(!spent.is_over);
        !spent.is_over
    }

    /// Notes how a request has ended. Only one that was made after a failure can make up for it.
    fn settle(&self, asked_at: Instant, no_reply: Option<NoReply>) {
        let mut spent = self.spent();
        spent.silent_since = None;
        if no_reply.is_some() || spent.failed_at.is_none_or(|failed| failed < asked_at) {
            spent.failed_at = no_reply.is_some().then(Instant::now);
            spent.no_reply = no_reply;
        }
    }

    fn count(&self, tokens: Tokens, is_truncated: bool) {
        self.model.spend(tokens);
        if is_truncated {
            self.model.count_flaw(&Unusable::Truncated);
        }
        let mut spent = self.spent();
        spent.tokens.add(tokens);
        spent.truncated_replies += u32::from(is_truncated);
    }

    async fn answer(self: Arc<Self>, asked: ModelRequest) -> ModelAnswer {
        let mut request = match Request::of_agent(&asked, &self.model.settings) {
            Ok(request) => request,
            Err(reason) => return refusal(StatusCode::NOT_FOUND, &reason),
        };
        if !self.admit() {
            return refusal(
                StatusCode::BAD_REQUEST,
                "this attempt has reached its limit of steps or tokens",
            );
        }
        if self.spent().requests_past_budget > 0 {
            request.add_user_text(&self.budget.1);
        }
        let asked_at = Instant::now();
        self.spent().silent_since.get_or_insert(asked_at);
        let passed = self.model.pass_on(&request).await;
        self.settle(asked_at, passed.as_ref().err().cloned());
        let Answered {
            answer,
            delay,
            slot,
        } = match passed {
            Ok(answered) => answered,
            Err(no_reply) => return refusal(StatusCode::BAD_REQUEST, &no_reply.to_string()),
        };
        self.spent().delay += delay;
        let start = stream::iter([Bytes::from(answer.text)]);
        let body = match answer.rest {
            Rest::Nothing {
                tokens,
                is_truncated,
            } => {
                self.count(tokens, is_truncated);
                start.boxed()
            }
            Rest::Stream(incoming) => {
                self.spent().silent_since = Some(Instant::now());
                let open = OpenStream {
                    relay: self,
                    request,
                    asked_at,
                    incoming,
                    failure: None,
                    _slot: slot,
                };
                start.chain(stream::unfold(open, OpenStream::next)).boxed()
            }
        };
        let mut headers = passed_headers(&answer.headers);
        headers
            .entry(CONTENT_TYPE)
            .or_insert(HeaderValue::from_static("application/json"));
        ModelAnswer {
            status: StatusCode::OK,
            headers,
            body,
        }
    }
}

impl ModelRoute for Relay {
    fn forward(self: Arc<Self>, request: ModelRequest) -> BoxFuture<'static, ModelAnswer> {
        Box::pin(self.answer(request))
    }
}
