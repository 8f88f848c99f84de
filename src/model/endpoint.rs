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
    /// Chat completions: Gemini, DeepSeek, OpenRouter, vLLM, llama.cpp, Ollama
    Openai,
    /// OpenAI's Responses
    Responses,
    /// Anthropic's Messages
    Anthropic,
}

/// What an OpenAI-compatible server calls the cap on a reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
#[value(rename_all = "snake_case")]
pub(crate) enum TokenField {
    MaxTokens,
    MaxCompletionTokens,
}

impl TokenField {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::MaxTokens => "max_tokens",
            Self::MaxCompletionTokens => "max_completion_tokens",
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Endpoint {
    pub api: Api,
    pub token_field: TokenField,
    /// Without the path of any API.
    base: Url,
    pub(super) key: Option<SecretString>,
}

impl Api {
    /// The API whose variables and server it shares.
    pub fn family(self) -> Self {
        match self {
            Self::Openai | Self::Responses => Self::Openai,
            Self::Anthropic => Self::Anthropic,
        }
    }

    pub fn key_variable(self) -> &'static str {
        match self {
            Self::Openai | Self::Responses => "OPENAI_API_KEY",
            Self::Anthropic => "ANTHROPIC_API_KEY",
        }
    }

    pub fn url_variable(self) -> &'static str {
        match self {
            Self::Openai | Self::Responses => "OPENAI_BASE_URL",
            Self::Anthropic => "ANTHROPIC_BASE_URL",
        }
    }

    fn makers_address(self) -> &'static str {
        match self {
            Self::Openai | Self::Responses => "https://api.openai.com/v1",
            Self::Anthropic => "https://api.anthropic.com",
        }
    }

    /// What follows a base address.
    pub(super) fn path(self) -> &'static str {
        match self {
            Self::Openai => "chat/completions",
            Self::Responses => "responses",
            Self::Anthropic => "v1/messages",
        }
    }

    pub fn default_model(self) -> &'static str {
        match self {
            Self::Openai | Self::Responses => "gpt-6.1-terra",
            Self::Anthropic => "claude-sonnet-5-5",
        }
    }
}

fn set_value(value: Option<String>) -> Option<String> {
    value
        .map(|value| value.trim().to_owned())
        .filter(|value| !value.is_empty())
}

impl Endpoint {
    /// The families of API that have a key or an address in the variables.
    pub fn set_up(variable: impl Fn(&str) -> Option<String>) -> impl Iterator<Item = Api> {
        [Api::Openai, Api::Anthropic]
            .into_iter()
            .filter(move |api| {
                let names = [api.key_variable(), api.url_variable()];
                names
                    .into_iter()
                    .any(|name| set_value(variable(name)).is_some())
            })
    }

    /// Without `chosen`, the first API whose variables are set.
    pub fn from_variables(
        chosen: Option<Api>,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Self> {
        let candidates = chosen.map_or_else(
            || vec![Api::Openai, Api::Anthropic],
            |api| vec![api.family()],
        );
        let Some(api) = Self::set_up(&variable).find(|api| candidates.contains(api)) else {
            let keys: Vec<&str> = candidates.iter().map(|api| api.key_variable()).collect();
            return Err(Error::Input(format!(
                "no model is set up: set {}, or {} for a server of your own",
                keys.join(" or "),
                candidates[0].url_variable()
            )));
        };
        let (variable, usual) = (|name: &str| set_value(variable(name)), api.makers_address());
        let given = variable(api.url_variable()).unwrap_or_else(|| usual.to_owned());
        let mut base = Url::parse(&given)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or_else(|| {
                Error::Input(format!(
                    "{} is not an address; write it like {usual}",
                    api.url_variable()
                ))
            })?;
        let path = base.path().trim_end_matches('/').to_owned();
        let endings: &[&str] = match api {
            Api::Anthropic => &["/v1/messages", "/v1"],
            _ => &["/chat/completions", "/responses"],
        };
        let prefix = endings.iter().find_map(|ending| path.strip_suffix(ending));
        base.set_path(prefix.unwrap_or(&path));
        let is_at_openai = api == Api::Openai && base.as_str() == usual;
        let takes_responses = is_at_openai || api == Api::Openai && path.ends_with("/responses");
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
            api: chosen.unwrap_or(if takes_responses { Api::Responses } else { api }),
            // OpenAI's reasoning models refuse the older name, and many other servers the newer.
            token_field: if is_at_openai {
                TokenField::MaxCompletionTokens
            } else {
                TokenField::MaxTokens
            },
            base,
            key: key.map(SecretString::from),
        })
    }

    pub(super) fn url(&self, path: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!(
            "{}/{path}",
            self.base.path().trim_end_matches('/')
        ));
        url
    }

    /// Where the server lists its models.
    pub(super) fn models_url(&self) -> Url {
        self.url(if self.api == Api::Anthropic {
            "v1/models"
        } else {
            "models"
        })
    }

    /// The address without what could be a secret.
    pub fn address(&self) -> String {
        self.address_of(self.api)
    }

    pub(super) fn address_of(&self, api: Api) -> String {
        let url = self.url(api.path());
        format!("{}{}", url.origin().ascii_serialization(), url.path())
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
                "https://api.openai.com/v1/responses",
            ),
            (
                &[("OPENAI_BASE_URL", "http://localhost/v1/responses/")],
                "http://localhost/v1/responses",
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
