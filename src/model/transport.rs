//! One request to a model's server, in the form that the model has been found to take.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use reqwest::header::{HeaderMap, HeaderValue};
use reqwest::{Client, redirect};
use secrecy::ExposeSecret;
use serde_json::{Value, json};

use super::adjustment::{Adjustment, Adjustments, Author};
use super::chat::{Message, Reply, Tools};
use super::failure::{RequestFailure, blame_in, failure, not_a_reply};
use super::incoming::{Incoming, lost};
use super::request::Request;
use super::{Api, Settings, Tokens, Unusable, anthropic, openai, responses};
use crate::error::with_causes;
use crate::{Error, Result};

/// A stream that ends so soon is passed on whole, and can be asked for again if it broke off.
const HELD_BACK: Duration = Duration::from_millis(300);
const LISTING_TIME: Duration = Duration::from_secs(10);
const MOST_MODELS_NAMED: usize = 200;

/// A server's answer to an outside agent's own request.
pub(super) struct Relayed {
    pub headers: HeaderMap,
    /// As much of the body as has come.
    pub text: String,
    pub rest: Rest,
}

pub(super) enum Rest {
    Nothing { tokens: Tokens, is_truncated: bool },
    Stream(Box<Incoming>),
}

pub(super) fn request_body(
    settings: &Settings,
    api: Api,
    messages: &[Message],
    tools: Tools,
) -> Value {
    let mut body = match api {
        Api::Openai => openai::request(settings, messages, tools),
        Api::Responses => responses::request(settings, messages, tools),
        Api::Anthropic => anthropic::request(settings, messages, tools),
    };
    // Left out unless asked for, because many models refuse it.
    if let Some(temperature) = settings.temperature {
        body["temperature"] = temperature.into();
    }
    body
}

pub(super) struct Transport {
    client: Client,
    settings: Settings,
    adjustments: Mutex<Adjustments>,
}

impl Transport {
    pub fn new(settings: Settings) -> Result<Self> {
        let (mut headers, endpoint) = (HeaderMap::new(), &settings.endpoint);
        if let Some(key) = endpoint.key.as_ref().map(ExposeSecret::expose_secret) {
            let (name, value) = match endpoint.api {
                Api::Openai | Api::Responses => ("authorization", format!("Bearer {key}")),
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
            .timeout(settings.timeout)
            .build();
        let client = client.map_err(|cause| {
            Error::Input(format!(
                "check SSL_CERT_FILE and HTTPS_PROXY: {}",
                with_causes(&cause)
            ))
        })?;
        Ok(Self {
            client,
            settings,
            adjustments: Mutex::default(),
        })
    }

    pub fn adjustments(&self) -> MutexGuard<'_, Adjustments> {
        self.adjustments
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// The names of the server's models, if it lists any.
    async fn served_models(&self) -> Option<Vec<String>> {
        let endpoint = &self.settings.endpoint;
        let response = self
            .client
            .get(endpoint.models_url())
            .timeout(LISTING_TIME)
            .send()
            .await
            .ok()?;
        let mut body = String::new();
        Incoming::new(response, endpoint, endpoint.api)
            .read_into(&mut body)
            .await
            .ok()?;
        let listed: Value = serde_json::from_str(&body).ok()?;
        let ids = listed["data"]
            .as_array()?
            .iter()
            .filter_map(|model| model["id"].as_str());
        let mut names = Vec::from_iter(ids.map(|id| format!("{id:.100}")));
        names.sort();
        Some(names).filter(|names| !names.is_empty())
    }

    async fn with_served_models(&self, message: String) -> String {
        let name = &self.settings.name;
        match self.served_models().await {
            None => message,
            Some(names) if names.contains(name) => {
                format!("{message}; the server lists {name}, so it may not speak this API")
            }
            Some(names) => {
                let (named, more) = names.split_at(names.len().min(MOST_MODELS_NAMED));
                let more = if more.is_empty() {
                    String::new()
                } else {
                    format!(" and {} more", more.len())
                };
                format!(
                    "{message}; the server has no {name}, but {}{more}",
                    named.join(", ")
                )
            }
        }
    }

    fn may_lower_cap(&self, author: Author) -> bool {
        author == Author::Breakme && !self.settings.is_max_tokens_chosen
    }

    /// Takes `adjustment` up for all later requests, unless that would undo a choice. `usual` is
    /// what the refusal is without it.
    fn adjust(
        &self,
        adjustment: Adjustment,
        author: Author,
        usual: RequestFailure,
    ) -> RequestFailure {
        let message = usual.message();
        match adjustment {
            // The run's record states it, so it cannot be dropped.
            Adjustment::LeaveOut("temperature") if self.settings.temperature.is_some() => {
                RequestFailure::Fatal(format!("{message}; leave out --temperature"))
            }
            Adjustment::UseResponses if author == Author::Agent => usual,
            Adjustment::LowerCap(_) if !self.may_lower_cap(author) => usual,
            _ => {
                tracing::debug!(%adjustment, "adjusting requests to the model");
                self.adjustments().0.insert(adjustment);
                RequestFailure::Passing(message.to_owned(), Some(Duration::ZERO))
            }
        }
    }

    /// Gives a successful answer. `known` are the adjustments so far.
    async fn post(
        &self,
        mut request: Request,
        author: Author,
        known: &Adjustments,
    ) -> Result<Incoming, RequestFailure> {
        let (endpoint, api) = (&self.settings.endpoint, request.api);
        known.apply(&mut request.body, author);
        let mut url = endpoint.url(api.path());
        if request.is_beta {
            url.query_pairs_mut().append_pair("beta", "true");
        }
        let sent = self
            .client
            .post(url)
            .headers(request.headers.clone())
            .json(&request.body)
            .send();
        let response = sent
            .await
            .map_err(|cause| lost(&endpoint.address_of(api), cause))?;
        let status = response.status();
        tracing::debug!(status = status.as_u16(), "answer from the model");
        let (mut incoming, mut body) = (Incoming::new(response, endpoint, api), String::new());
        if status.is_success() {
            return Ok(incoming);
        }
        // The status of a failure says enough.
        incoming.read_into(&mut body).await.ok();
        let usual = failure(endpoint, api, status, incoming.response.headers(), &body);
        let is_about_request = matches!(status.as_u16(), 400 | 404 | 422);
        let adjustment = known
            .called_for(api, &request.body, &blame_in(&body))
            .filter(|_| is_about_request);
        Err(match (adjustment, usual) {
            // One long conversation says nothing about the others.
            (Some(lower @ Adjustment::LowerCap(_)), RequestFailure::Rejected(_))
                if self.may_lower_cap(author) =>
            {
                return Box::pin(self.post(request, author, &Adjustments([lower].into()))).await;
            }
            (Some(adjustment), usual) => self.adjust(adjustment, author, usual),
            (None, RequestFailure::NotFound(message)) => {
                RequestFailure::NotFound(self.with_served_models(message).await)
            }
            (None, usual) => usual,
        })
    }

    fn require_whole_prompt(
        &self,
        api: Api,
        request: &Value,
        tokens: Tokens,
    ) -> Result<(), RequestFailure> {
        match api == Api::Openai && tokens.shows_cut_prompt(request) {
            true => Err(RequestFailure::Lasting(format!(
                "{} read only {} tokens of a longer conversation; raise its context, for Ollama with OLLAMA_CONTEXT_LENGTH",
                self.settings.endpoint.address_of(api),
                tokens.input
            ))),
            false => Ok(()),
        }
    }

    /// The reply, whose tokens are estimated if the server states none.
    fn reply_in(&self, api: Api, request: &Value, body: &str) -> Result<Reply, RequestFailure> {
        let reply = match api {
            Api::Openai => openai::reply(body.as_bytes()),
            Api::Responses => responses::reply(body.as_bytes()),
            Api::Anthropic => anthropic::reply(body.as_bytes()),
        };
        let mut reply =
            reply.map_err(|cause| not_a_reply(&self.settings.endpoint, api, body, cause))?;
        let calls = reply
            .calls
            .iter()
            .map(|call| Value::from(call.arguments.clone()).to_string().len());
        let written = reply.text.len() + calls.sum::<usize>();
        let tokens = reply
            .tokens
            .get_or_insert_with(|| Tokens::estimate(request, written));
        self.require_whole_prompt(api, request, *tokens)?;
        Ok(reply)
    }

    pub async fn send(&self, messages: &[Message], tools: Tools) -> Result<Reply, RequestFailure> {
        let known = self.adjustments().clone();
        let api = known.api(self.settings.endpoint.api);
        let (request, mut body) = (
            request_body(&self.settings, api, messages, tools),
            String::new(),
        );
        let mut incoming = self
            .post(
                Request::plain(api, request.clone()),
                Author::Breakme,
                &known,
            )
            .await?;
        incoming.read_into(&mut body).await?;
        self.reply_in(api, &request, &body)
    }

    /// As [`Transport::send`], for an answer that is passed on as it comes.
    pub async fn relay(&self, request: &Request) -> Result<Relayed, RequestFailure> {
        let (known, api) = (self.adjustments().clone(), request.api);
        let mut incoming = self.post(request.clone(), Author::Agent, &known).await?;
        incoming.drops_usage_chunk = request.has_added_usage;
        let headers = incoming.response.headers().clone();
        let is_stream = headers
            .get("content-type")
            .is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"));
        let mut text = incoming.next_lines().await?.unwrap_or_default();
        let patience = if is_stream {
            HELD_BACK
        } else {
            self.settings.timeout
        };
        let Ok(read) = tokio::time::timeout(patience, incoming.read_into(&mut text)).await else {
            return Ok(Relayed {
                headers,
                text,
                rest: Rest::Stream(Box::new(incoming)),
            });
        };
        read?;
        let (tokens, is_truncated) = if text.trim_start().starts_with(['{', '[']) {
            let reply = self.reply_in(api, &request.body, &text)?;
            (
                reply.tokens.unwrap_or_default(),
                reply.flaw == Some(Unusable::Truncated),
            )
        } else {
            (
                incoming.summary.tokens(&request.body),
                self.is_stream_truncated(request, &incoming)?,
            )
        };
        Ok(Relayed {
            headers,
            text,
            rest: Rest::Nothing {
                tokens,
                is_truncated,
            },
        })
    }

    /// For a stream that has ended.
    pub fn is_stream_truncated(
        &self,
        request: &Request,
        incoming: &Incoming,
    ) -> Result<bool, RequestFailure> {
        let summary = &incoming.summary;
        self.require_whole_prompt(request.api, &request.body, summary.tokens(&request.body))?;
        let body = json!({"error": summary.error}).to_string();
        summary
            .is_truncated()
            .map_err(|cause| not_a_reply(&self.settings.endpoint, request.api, &body, cause))
    }
}
