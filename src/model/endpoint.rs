//! Which server to ask and with what key, from the usual variables.

use clap::ValueEnum;
use reqwest::Url;
use secrecy::{ExposeSecret, SecretString};
use serde::Serialize;

use crate::{Error, Result};

/// A shorter key is a stand-in for a local server, such as `test`, and would be found in any text.
const SHORTEST_KEY: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ValueEnum, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Api {
    /// Chat completions: OpenAI, Gemini, DeepSeek, vLLM, llama.cpp, Ollama
    Openai,
    /// Anthropic's Messages
    Anthropic,
}

/// What an OpenAI-compatible server calls the cap on a reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
#[value(rename_all = "snake_case")]
pub(crate) enum TokenField {
    MaxTokens,
    MaxCompletionTokens,
}

#[derive(Clone, Debug)]
pub(crate) struct Endpoint {
    pub api: Api,
    pub token_field: TokenField,
    pub(super) url: Url,
    pub(super) key: Option<SecretString>,
}

impl Api {
    pub fn key_variable(self) -> &'static str {
        match self {
            Self::Openai => "OPENAI_API_KEY",
            Self::Anthropic => "ANTHROPIC_API_KEY",
        }
    }

    pub fn url_variable(self) -> &'static str {
        match self {
            Self::Openai => "OPENAI_BASE_URL",
            Self::Anthropic => "ANTHROPIC_BASE_URL",
        }
    }

    /// Its maker's base address, and the path that follows any base.
    pub(super) fn address(self) -> (&'static str, &'static str) {
        match self {
            Self::Openai => ("https://api.openai.com/v1", "chat/completions"),
            Self::Anthropic => ("https://api.anthropic.com", "v1/messages"),
        }
    }

    pub fn default_model(self) -> &'static str {
        match self {
            Self::Openai => "gpt-4.1-mini",
            Self::Anthropic => "claude-sonnet-4-5",
        }
    }
}

impl Endpoint {
    /// Without `api`, the first whose variables are set.
    pub fn from_variables(
        api: Option<Api>,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Self> {
        let variable = |name: &str| {
            variable(name)
                .map(|value| value.trim().to_owned())
                .filter(|value| !value.is_empty())
        };
        let candidates = api.map_or_else(|| vec![Api::Openai, Api::Anthropic], |api| vec![api]);
        let is_set = |api: &&Api| {
            variable(api.key_variable())
                .or(variable(api.url_variable()))
                .is_some()
        };
        let Some(&api) = candidates.iter().find(is_set) else {
            let keys: Vec<&str> = candidates.iter().map(|api| api.key_variable()).collect();
            return Err(Error::Input(format!(
                "no model is set up: set {}, or {} for a server of your own",
                keys.join(" or "),
                candidates[0].url_variable()
            )));
        };
        let (usual, path) = api.address();
        let base = variable(api.url_variable()).unwrap_or_else(|| usual.to_owned());
        let mut url = Url::parse(&base)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or_else(|| {
                Error::Input(format!(
                    "{} is not an address; write it like {usual}",
                    api.url_variable()
                ))
            })?;
        let prefix = url
            .path()
            .trim_end_matches('/')
            .trim_end_matches(path)
            .trim_end_matches('/');
        let prefix = if api == Api::Anthropic {
            prefix.trim_end_matches("/v1")
        } else {
            prefix
        };
        url.set_path(&format!("{prefix}/{path}"));
        let key = variable(api.key_variable());
        if key
            .as_ref()
            .is_some_and(|key| !key.bytes().all(|byte| byte.is_ascii_graphic()))
        {
            return Err(Error::Input(format!(
                "{} has characters that no key has; set it again",
                api.key_variable()
            )));
        }
        Ok(Self {
            api,
            // OpenAI's reasoning models refuse the older name, and many other servers the newer.
            token_field: if base.starts_with(usual) {
                TokenField::MaxCompletionTokens
            } else {
                TokenField::MaxTokens
            },
            url,
            key: key.map(SecretString::from),
        })
    }

    /// The address without what could be a secret.
    pub fn address(&self) -> String {
        format!(
            "{}{}",
            self.url.origin().ascii_serialization(),
            self.url.path()
        )
    }

    /// Servers repeat the key in their errors.
    pub fn redact(&self, text: &str) -> String {
        self.key
            .as_ref()
            .filter(|key| key.expose_secret().len() >= SHORTEST_KEY)
            .map_or_else(
                || text.to_owned(),
                |key| text.replace(key.expose_secret(), "[key]"),
            )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(variables: &[(&str, &str)]) -> Result<String> {
        let variable = |name: &str| {
            Some(
                variables
                    .iter()
                    .find(|(known, _)| *known == name)?
                    .1
                    .to_owned(),
            )
        };
        Endpoint::from_variables(None, variable).map(|endpoint| endpoint.address())
    }

    #[test]
    fn the_variables_choose_the_api_and_the_address() {
        for (variables, expected) in [
            (
                &[("OPENAI_API_KEY", "k\n")][..],
                "https://api.openai.com/v1/chat/completions",
            ),
            (
                &[("OPENAI_API_KEY", ""), ("ANTHROPIC_API_KEY", "k")],
                "https://api.anthropic.com/v1/messages",
            ),
            (
                &[("OPENAI_BASE_URL", "http://me:pw@localhost:8/v1/?key=k")],
                "http://localhost:8/v1/chat/completions",
            ),
            (
                &[("OPENAI_BASE_URL", "http://localhost/v1/chat/completions")],
                "http://localhost/v1/chat/completions",
            ),
            (
                &[("ANTHROPIC_BASE_URL", "http://localhost/v1")],
                "http://localhost/v1/messages",
            ),
        ] {
            assert_eq!(address(variables).unwrap(), expected);
        }
        assert!(
            address(&[])
                .unwrap_err()
                .to_string()
                .contains("set OPENAI_API_KEY or ANTHROPIC_API_KEY")
        );
        assert!(
            address(&[("OPENAI_BASE_URL", "localhost:8000")])
                .unwrap_err()
                .to_string()
                .contains("not an address")
        );
    }
}
