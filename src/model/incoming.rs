//! The body of a server's answer, read in whole lines and without the key.

use reqwest::Response;

use super::failure::RequestFailure;
use super::stream::StreamSummary;
use super::{Api, Endpoint};
use crate::error::with_causes;
use crate::limits;
use crate::storage::store;

pub(super) fn lost(address: &str, cause: reqwest::Error) -> RequestFailure {
    RequestFailure::Passing(
        format!("{address}: {}", with_causes(&cause.without_url())),
        None,
    )
}

pub(super) struct Incoming {
    pub response: Response,
    pub summary: StreamSummary,
    /// For a client that did not ask for that chunk, and may fail on it.
    pub drops_usage_chunk: bool,
    endpoint: Endpoint,
    address: String,
    unfinished_line: Vec<u8>,
}

impl Incoming {
    pub fn new(response: Response, endpoint: &Endpoint, api: Api) -> Self {
        Self {
            response,
            summary: StreamSummary::default(),
            drops_usage_chunk: false,
            endpoint: endpoint.clone(),
            address: endpoint.address_of(api),
            unfinished_line: Vec::new(),
        }
    }

    fn require_room(&self, bytes: usize) -> Result<(), RequestFailure> {
        match bytes as u64 > limits::TEXT_BYTES {
            true => Err(RequestFailure::Lasting(format!(
                "{} answered with over {} MiB",
                self.address,
                limits::TEXT_BYTES >> 20
            ))),
            false => Ok(()),
        }
    }

    /// The lines that have come, or `None` at the end. Nothing is lost if this is cancelled.
    pub async fn next_lines(&mut self) -> Result<Option<String>, RequestFailure> {
        let end = loop {
            let chunk = self
                .response
                .chunk()
                .await
                .map_err(|cause| lost(&self.address, cause))?;
            let start = self.unfinished_line.len();
            let Some(chunk) = chunk else { break start };
            self.unfinished_line.extend_from_slice(&chunk);
            self.require_room(self.unfinished_line.len())?;
            if let Some(last) = memchr::memrchr(b'\n', &chunk) {
                break start + last + 1;
            }
        };
        let text = self
            .endpoint
            .redact(&store::decode(&self.unfinished_line[..end]));
        self.unfinished_line.drain(..end);
        let is_passed_on = |line: &&str| !(self.summary.read(line) && self.drops_usage_chunk);
        Ok((end > 0).then(|| text.split_inclusive('\n').filter(is_passed_on).collect()))
    }

    /// Adds the rest to `text`, which keeps what has come if this is cancelled.
    pub async fn read_into(&mut self, text: &mut String) -> Result<(), RequestFailure> {
        while let Some(lines) = self.next_lines().await? {
            *text += &lines;
            self.require_room(text.len())?;
        }
        Ok(())
    }
}
