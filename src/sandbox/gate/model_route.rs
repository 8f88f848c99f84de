//! The way from a container to its model. The key stays on this side of the gate.

use std::fmt::Debug;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use futures_util::stream::BoxStream;
use reqwest::header::HeaderMap;
use reqwest::{StatusCode, Url};

/// The name by which a container asks for its model. The gate answers it; it is never resolved.
pub(crate) const MODEL_HOST: &str = "model.breakme.internal";

pub(crate) struct ModelRequest {
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Bytes,
}

pub(crate) struct ModelAnswer {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: BoxStream<'static, Bytes>,
}

pub(crate) trait ModelRoute: Debug + Send + Sync {
    fn forward(self: Arc<Self>, request: ModelRequest) -> BoxFuture<'static, ModelAnswer>;
}
