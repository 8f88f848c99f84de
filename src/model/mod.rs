//! Chat models over HTTP. The only place that knows their APIs.

mod anthropic;
mod chat;
mod client;
mod endpoint;
mod json;
mod openai;
mod relay;
mod stream;
mod transport;

pub(crate) use chat::{Message, Reply, Tools, Unusable};
pub(crate) use client::{Model, Settings, Silence, Usage};
pub(crate) use endpoint::{Api, Endpoint, TokenField};
pub(crate) use json::{extract_json, without_reasoning};
pub(crate) use relay::Relay;
pub(crate) use transport::retry_after;
