//! Asks a model: from the cache if it can, within the limits, and again after a passing mishap.

use std::fmt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use backon::{ExponentialBuilder, Retryable};
use futures_util::TryFutureExt;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::{Semaphore, SetOnce};

use super::chat::{Echo, Message, Reply, Tokens, Tools, Unusable};
use super::transport::{Mishap, Transport};
use super::{Api, Endpoint, anthropic, json, openai};
use crate::cache::{Cache, Shelf};
use crate::turns::Turns;
use crate::{Error, Result, digest, store};

const RETRIES: usize = 4;
/// After this many requests in a row have used up their retries, the server counts as gone.
const MOST_LOST: u32 = 8;

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub endpoint: Endpoint,
    pub name: String,
    /// For one reply.
    pub max_tokens: u32,
    pub temperature: Option<f64>,
    pub timeout: Duration,
    /// Requests at once.
    pub jobs: usize,
    /// No request starts once this many tokens are spent.
    pub budget: Option<u64>,
}

/// What one invocation asked and got.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Usage {
    /// Sent to the server, retries included.
    pub requests: u64,
    pub retries: u64,
    /// Replies from the cache, whose tokens are not counted.
    pub cached: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// Answers that had to be taken out of a fence or prose.
    pub fenced: u64,
    pub truncated: u64,
    pub refused: u64,
    pub malformed: u64,
    /// Questions that got no reply at all.
    pub unanswered: u64,
}

impl Usage {
    fn add(&mut self, flaw: &Unusable) {
        *match flaw {
            Unusable::Truncated => &mut self.truncated,
            Unusable::Refused => &mut self.refused,
            Unusable::Malformed(_) => &mut self.malformed,
        } += 1;
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            requests,
            retries,
            cached,
            input_tokens,
            output_tokens,
            fenced,
            truncated,
            refused,
            malformed,
            unanswered,
        } = self;
        write!(
            f,
            "{requests} requests ({retries} retries), {cached} cached replies, {input_tokens} tokens in and {output_tokens} out; \
             {fenced} fenced, {truncated} truncated, {refused} refused, {malformed} malformed, {unanswered} unanswered"
        )
    }
}

/// Why there is no reply.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Silence {
    /// Of the key, the model or the account. It ends the command.
    #[error("{0}")]
    Denied(String),
    #[error("{0}")]
    Rejected(String),
    #[error("{0}; run the same command again")]
    Unavailable(String),
    #[error("the token budget is spent; raise --token-budget, and the replies so far are free")]
    OverBudget,
}

impl From<Silence> for Error {
    fn from(silence: Silence) -> Self {
        match silence {
            Silence::Denied(_) | Silence::Rejected(_) => Self::input(silence),
            Silence::Unavailable(_) | Silence::OverBudget => {
                Self::Infrastructure(silence.to_string())
            }
        }
    }
}

pub(crate) struct Model {
    pub settings: Settings,
    transport: Transport,
    replies: PathBuf,
    turns: Turns,
    slots: Semaphore,
    usage: Mutex<Usage>,
    lost_in_a_row: AtomicU32,
    denial: SetOnce<String>,
}

impl Model {
    pub fn new(settings: Settings, cache: &Cache) -> Result<Self> {
        Ok(Self {
            transport: Transport::new(settings.endpoint.clone(), settings.timeout)?,
            replies: cache.shelf(Shelf::Replies),
            turns: Turns::default(),
            slots: Semaphore::new(settings.jobs),
            usage: Mutex::default(),
            lost_in_a_row: AtomicU32::new(0),
            denial: SetOnce::new(),
            settings,
        })
    }

    fn count(&self) -> MutexGuard<'_, Usage> {
        self.usage.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn usage(&self) -> Usage {
        *self.count()
    }

    /// Does `work`, unless the server of `model` denies a request first.
    pub async fn unless_denied<T>(
        model: Option<&Self>,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let Some(model) = model else {
            return work.await;
        };
        let result = tokio::select! {
            biased;
            denial = model.denial.wait() => Err(Error::input(denial)),
            result = work => result,
        };
        model
            .denial
            .get()
            .map_or(result, |denial| Err(Error::input(denial)))
    }

    /// Sends within the limits, and again after a passing mishap. Also gives the delay before the
    /// request that was answered.
    async fn persist<T, F: Future<Output = Result<T, Mishap>>>(
        &self,
        send: impl Fn() -> F,
    ) -> Result<(T, Duration), Silence> {
        let asked = Instant::now();
        let _slot = self.slots.acquire().await.expect("it is never closed");
        let usage = self.usage();
        if let Some(denial) = self.denial.get() {
            return Err(Silence::Denied(denial.clone()));
        } else if self
            .settings
            .budget
            .is_some_and(|budget| usage.input_tokens.saturating_add(usage.output_tokens) >= budget)
        {
            return Err(Silence::OverBudget);
        } else if self.lost_in_a_row.load(Ordering::Relaxed) >= MOST_LOST {
            return Err(Silence::Unavailable(format!(
                "{} has stopped answering",
                self.settings.endpoint.address()
            )));
        }
        let send = || {
            self.count().requests += 1;
            let delay = asked.elapsed();
            send().map_ok(move |reply| (reply, delay))
        };
        let backoff = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(250))
            .with_max_times(RETRIES)
            .with_jitter();
        let sent = send
            .retry(backoff)
            .when(|mishap| matches!(mishap, Mishap::Passing(..)))
            .adjust(|mishap, planned| match mishap {
                Mishap::Passing(_, Some(asked)) => planned.map(|_| *asked),
                _ => planned,
            })
            .notify(|_, _| self.count().retries += 1);
        let reply = sent.await.map_err(|mishap| match mishap {
            Mishap::Passing(message, _) | Mishap::Lasting(message) => {
                self.lost_in_a_row.fetch_add(1, Ordering::Relaxed);
                Silence::Unavailable(message)
            }
            Mishap::Rejected(message) => Silence::Rejected(message),
            Mishap::Fatal(message) => {
                self.denial.set(message.clone()).ok();
                Silence::Denied(message)
            }
        })?;
        self.lost_in_a_row.store(0, Ordering::Relaxed);
        Ok(reply)
    }

    fn spend(&self, tokens: Tokens) {
        let mut usage = self.count();
        usage.input_tokens = usage.input_tokens.saturating_add(tokens.input);
        usage.output_tokens = usage.output_tokens.saturating_add(tokens.output);
    }

    async fn fetch(&self, request: &Value) -> Result<(Reply, Duration), Silence> {
        let (mut reply, delay) = self
            .persist(|| self.transport.send(request))
            .await
            .inspect_err(|_| self.count().unanswered += 1)?;
        self.spend(
            *reply
                .tokens
                .get_or_insert_with(|| Tokens::estimate(request, &reply.text)),
        );
        Ok((reply, delay))
    }

    /// Sends an outside agent's own request, and gives the answer's content type and body, its
    /// tokens and its delay.
    pub(super) async fn pass_on(
        &self,
        request: &Value,
    ) -> Result<(String, String, Tokens, Duration), Silence> {
        let ((content_type, body), delay) = self.persist(|| self.transport.post(request)).await?;
        let tokens = Tokens::stated_in(&body).unwrap_or_else(|| Tokens::estimate(request, &body));
        self.spend(tokens);
        Ok((content_type, body, tokens, delay))
    }

    /// A new reply, never a cached one, since repeats have to be samples of their own; and how long
    /// queueing and retries delayed it.
    pub async fn sample(
        &self,
        messages: &[Message],
        tools: Tools,
    ) -> Result<(Reply, Duration), Silence> {
        let (mut reply, delay) = self.fetch(&self.request(messages, tools).0).await?;
        if tools == Tools::None {
            reply.echo.clear();
        }
        reply.flaw.iter().for_each(|flaw| self.count().add(flaw));
        Ok((reply, delay))
    }

    /// The request's body, and the file for its reply.
    fn request(&self, messages: &[Message], tools: Tools) -> (Value, PathBuf) {
        let mut request = match self.settings.endpoint.api {
            Api::Openai => openai::request(&self.settings, messages, tools),
            Api::Anthropic => anthropic::request(&self.settings, messages, tools),
        };
        // Left out unless asked for, because many models refuse it.
        if let Some(temperature) = self.settings.temperature {
            request["temperature"] = temperature.into();
        }
        let key = digest::of_value(&(self.settings.endpoint.address(), &request));
        (request, self.replies.join(format!("{key}.json")))
    }

    /// Drops the cached reply to these messages.
    pub fn forget(&self, messages: &[Message]) {
        fs_err::remove_file(self.request(messages, Tools::None).1).ok();
    }

    async fn reply(&self, messages: &[Message]) -> Result<Reply, Silence> {
        let (request, path) = self.request(messages, Tools::None);
        let _turn = self.turns.take(path.display().to_string()).await;
        if let Ok(reply) = store::read_json(&path) {
            self.count().cached += 1;
            return Ok(reply);
        }
        let (reply, _) = self.fetch(&request).await?;
        let record = store::to_json(&reply);
        let stored = tokio::task::spawn_blocking(move || store::write(&path, record)).await;
        stored
            .unwrap_or(Err(Error::Interrupted))
            .map_err(|cause| Silence::Unavailable(cause.to_string()))?;
        Ok(reply)
    }

    /// Asks for a JSON object, and adds the reply to `messages`.
    pub async fn ask<T: DeserializeOwned>(
        &self,
        messages: &mut Vec<Message>,
    ) -> Result<Result<T, Unusable>, Silence> {
        let reply = Reply {
            calls: Vec::new(),
            echo: Echo::new(),
            ..self.reply(messages).await?
        };
        messages.push(reply.turn());
        let Reply { text, flaw, .. } = reply;
        let answer = flaw.map_or_else(
            || json::extract_json(&text).map_err(Unusable::Malformed),
            Err,
        );
        let mut usage = self.count();
        match &answer {
            Ok((_, is_wrapped)) => usage.fenced += u64::from(*is_wrapped),
            Err(flaw) => usage.add(flaw),
        }
        Ok(answer.map(|(value, _)| value))
    }
}
