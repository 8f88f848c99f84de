//! The flags of every command that may ask a model.

use std::num::{NonZeroU16, NonZeroU32};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use clap::Args;

use crate::evaluate::agent::ModelNeed;
use crate::model::prompts::Prompts;
use crate::model::{Api, Endpoint, Model, Settings, TokenField};
use crate::storage::cache::Cache;
use crate::{Error, Result};

/// OpenAI advises 25,000 for a model that reasons.
const USUAL_MAX_TOKENS: u32 = 32_000;
const PROBE_SECONDS: NonZeroU32 = NonZeroU32::new(60).unwrap();

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Model")]
pub(super) struct ModelOptions {
    /// The model's name [default: gpt-6.1-terra, or claude-sonnet-5-5 for Anthropic]
    #[arg(long, value_name = "NAME", env = "BREAKME_MODEL")]
    model: Option<String>,
    /// The server's protocol [default: by the first API_KEY or BASE_URL variable that is set; responses at OpenAI]
    #[arg(long, value_enum)]
    api: Option<Api>,
    /// The most tokens in one reply, with its reasoning [default: 32000, or what the model allows]
    #[arg(long, value_name = "N")]
    max_tokens: Option<NonZeroU32>,
    /// What the server calls that cap [default: max_completion_tokens at OpenAI, else max_tokens]
    #[arg(long, value_enum, value_name = "FIELD")]
    max_tokens_field: Option<TokenField>,
    /// The sampling temperature [default: the server's]
    #[arg(long, value_name = "T")]
    temperature: Option<f64>,
    /// Start no request once this many tokens are spent
    #[arg(long, value_name = "N")]
    token_budget: Option<u64>,
    /// Requests at once
    #[arg(long, value_name = "N", default_value = "16")]
    model_jobs: NonZeroU16,
    /// Seconds that one request may take
    #[arg(long, value_name = "SECONDS", default_value = "600")]
    model_timeout: NonZeroU32,
    /// A folder of prompts to use in place of the built-in ones of the same name
    #[arg(long, value_name = "DIR")]
    prompts: Option<PathBuf>,
}

impl ModelOptions {
    /// For one small call.
    pub fn for_probe(model: String, api: Option<Api>) -> Self {
        Self {
            model: Some(model),
            api,
            max_tokens: None,
            max_tokens_field: None,
            temperature: None,
            token_budget: None,
            model_jobs: NonZeroU16::MIN,
            model_timeout: PROBE_SECONDS,
            prompts: None,
        }
    }

    pub fn is_named(&self) -> bool {
        self.model.is_some()
    }

    /// `name` comes before `--model`.
    pub fn connect(&self, name: Option<&str>, seed: u64) -> Result<Model> {
        self.connect_sharing(name, seed, &Arc::default())
    }

    /// For one of several models that `--token-budget` bounds together, and that have `spent` so much.
    pub fn connect_sharing(
        &self,
        name: Option<&str>,
        seed: u64,
        spent: &Arc<AtomicU64>,
    ) -> Result<Model> {
        let mut endpoint = Endpoint::from_variables(self.api, variable)?;
        endpoint.token_field = self.max_tokens_field.unwrap_or(endpoint.token_field);
        let settings = Settings {
            name: name
                .or(self.model.as_deref())
                .unwrap_or(endpoint.api.default_model())
                .to_owned(),
            endpoint,
            max_tokens: self.max_tokens.map_or(USUAL_MAX_TOKENS, NonZeroU32::get),
            is_max_tokens_chosen: self.max_tokens.is_some(),
            temperature: self.temperature,
            timeout: Duration::from_secs(self.model_timeout.get().into()),
            jobs: self.model_jobs.get().into(),
            budget: self.token_budget,
            spent: Arc::clone(spent),
            seed,
        };
        Model::new(settings, &Cache::open()?)
    }

    /// As [`Self::connect_sharing`], for an agent that may speak only one API, or need no model.
    pub fn connect_agent(
        &self,
        need: ModelNeed,
        name: Option<&str>,
        spent: &Arc<AtomicU64>,
    ) -> Result<Option<Model>> {
        let is_asked_for = name.is_some() || self.is_named() || self.api.is_some();
        let spoken = match need {
            ModelNeed::None => return Ok(None),
            ModelNeed::Optional if !is_asked_for && Endpoint::set_up(variable).next().is_none() => {
                return Ok(None);
            }
            ModelNeed::Optional | ModelNeed::Any => None,
            ModelNeed::Openai => Some(Api::Openai),
            ModelNeed::Anthropic => Some(Api::Anthropic),
        };
        if let Some((spoken, api)) = spoken
            .zip(self.api)
            .filter(|(spoken, api)| api.family() != *spoken)
        {
            return Err(Error::Input(format!(
                "this agent speaks {spoken}, not {api}; leave out --api"
            )));
        }
        let options = Self {
            api: self.api.or(spoken),
            ..self.clone()
        };
        options.connect_sharing(name, 0, spent).map(Some)
    }

    pub fn prompts(&self) -> Result<Prompts> {
        Prompts::load(self.prompts.as_deref())
    }
}
