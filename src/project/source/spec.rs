//! How a source is written, in a recipe and on the command line.

use std::fmt;
use std::str::FromStr;

use reqwest::Url;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ecosystem::{self, Registry};
use crate::sandbox::host_of;

/// Where a project comes from. A missing version or revision means the newest.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub(crate) enum Source {
    /// A folder or an archive.
    Path(String),
    Git {
        url: String,
        revision: Option<String>,
    },
    Package {
        registry: &'static Registry,
        name: String,
        version: Option<String>,
    },
}

/// The parts of a git address that can hold a token, each with its mark. Over ssh the user's name
/// is no secret, and is needed.
fn secrets_of(url: &str) -> Vec<&str> {
    let Some((scheme, rest)) = url
        .split_once("://")
        .filter(|(scheme, _)| *scheme != "file")
    else {
        return Vec::new();
    };
    let (address, query) = rest.split_at(rest.find(['?', '#']).unwrap_or(rest.len()));
    let authority = address.split('/').next().unwrap_or("");
    let login = authority
        .rfind('@')
        .map_or("", |at| match scheme.to_lowercase().contains("ssh") {
            true => authority[..at]
                .find(':')
                .map_or("", |colon| &authority[colon..at]),
            false => &authority[..=at],
        });
    [login, query]
        .into_iter()
        .filter(|part| part.len() > 1)
        .collect()
}

/// An address that cannot be read stands for itself, which no user has allowed.
pub(super) fn host_of_git(url: &str) -> String {
    let host = match url.contains("://") {
        true => Url::parse(url).ok().map(|url| host_of(&url)),
        false => url
            .split_once(':')
            .and_then(|(login, _)| login.rsplit('@').next())
            .map(str::to_owned),
    };
    host.unwrap_or_else(|| without_secrets_in(url, url))
        .to_lowercase()
}

/// `text` without what is secret in `url`.
pub(super) fn without_secrets_in(text: &str, url: &str) -> String {
    secrets_of(url)
        .iter()
        .fold(text.to_owned(), |text, secret| text.replace(secret, ""))
}

impl Source {
    fn package(registry: &'static Registry, text: &str) -> Result<Self, String> {
        let Registry {
            prefix, separator, ..
        } = registry;
        let (name, version) = text
            .split_once(separator)
            .map_or((text, None), |(name, version)| (name, Some(version)));
        let is_plain = |part: &str, also: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric())
                && part
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || also.contains(c))
        };
        let (name, version) = (name.trim(), version.map(str::trim));
        if !is_plain(name, "._+-") || !version.is_none_or(|version| is_plain(version, "._+-~:!")) {
            return Err(format!(
                "`{prefix}{text}` is not a package; write {prefix}NAME{separator}VERSION"
            ));
        }
        Ok(Self::Package {
            registry,
            name: name.to_owned(),
            version: version.map(str::to_owned),
        })
    }

    fn git(text: &str) -> Result<Self, String> {
        let path_start = match text.find("://") {
            Some(scheme) => text[scheme + 3..]
                .find('/')
                .map_or(text.len(), |at| scheme + 3 + at),
            None => text.find(':').unwrap_or(0),
        };
        if text.to_lowercase().starts_with("http") && text[..path_start].contains('@') {
            return Err("a source's address must hold no credentials, since recipes store it; use git's credential helper".to_owned());
        }
        let (url, revision) = match text[path_start..].rfind('@') {
            Some(at) => (&text[..path_start + at], Some(&text[path_start + at + 1..])),
            None => (text, None),
        };
        if url.starts_with('-')
            || revision.is_some_and(|revision| revision.is_empty() || revision.starts_with('-'))
        {
            let shown = without_secrets_in(text, url);
            return Err(format!("`{shown}` is not a git source; write URL@REVISION"));
        }
        Ok(Self::Git {
            url: url.to_owned(),
            revision: revision.map(str::to_owned),
        })
    }

    /// Takes `FOLDER@REVISION` for a repository on this machine, unless a file has that very name.
    pub fn localized(self, base: &std::path::Path) -> Self {
        let Self::Path(path) = &self else { return self };
        let parts = path.rsplit_once('@').filter(|_| !base.join(path).exists());
        let url = parts.and_then(|(folder, revision)| {
            Some(format!(
                "file://{}@{revision}",
                base.join(folder).canonicalize().ok()?.display()
            ))
        });
        url.and_then(|url| Self::git(&url).ok()).unwrap_or(self)
    }

    /// The host that this machine's own git would contact for it.
    pub fn git_host(&self) -> Option<String> {
        match self {
            Self::Git { url, .. } if !self.is_local() => Some(host_of_git(url)),
            _ => None,
        }
    }

    /// Whether it lives on this machine only, so that a dataset has to carry it.
    pub fn is_local(&self) -> bool {
        match self {
            Self::Path(_) => true,
            Self::Git { url, .. } => url.starts_with("file://"),
            Self::Package { .. } => false,
        }
    }
}

impl FromStr for Source {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        for registry in ecosystem::registries() {
            let prefix = registry.prefix;
            if text
                .get(..prefix.len())
                .is_some_and(|start| start.eq_ignore_ascii_case(prefix))
            {
                return Self::package(registry, &text[prefix.len()..]);
            }
        }
        if text.contains("://") || text.starts_with("git@") {
            return Self::git(text.trim_start_matches("git+"));
        }
        if text.is_empty() {
            return Err(
                "the source is empty; name a folder, an archive, URL@REVISION or a package"
                    .to_owned(),
            );
        }
        Ok(Self::Path(text.to_owned()))
    }
}

/// Without any token, since this is what is shown and stored.
impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (start, separator, pin) = match self {
            Self::Path(path) => (path.clone(), "", &None),
            Self::Git { url, revision } => (without_secrets_in(url, url), "@", revision),
            Self::Package {
                registry,
                name,
                version,
            } => (
                format!("{}{name}", registry.prefix),
                registry.separator,
                version,
            ),
        };
        write!(f, "{start}")?;
        pin.iter().try_for_each(|pin| write!(f, "{separator}{pin}"))
    }
}

impl TryFrom<String> for Source {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Source> for String {
    fn from(source: Source) -> Self {
        source.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sources_read_back_as_written() {
        for text in [
            "pypi:a_b==1.0",
            "crate:hx@0.7.1",
            "deb:x=1:2.0-1",
            "../a b",
            "git@example.org:a/b.git@v1",
            "file:///a/b@release/1",
        ] {
            assert_eq!(text.parse::<Source>().unwrap().to_string(), text);
        }
        let expected = Source::Git {
            url: "ssh://git@example.org/a".into(),
            revision: None,
        };
        assert_eq!("ssh://git@example.org/a".parse(), Ok(expected));
    }

    #[test]
    fn options_and_secrets_are_refused() {
        for text in [
            "pypi:--index-url==1",
            "pypi:a>=1",
            "crate:a@1;id",
            "file:///a@--upload-pack=x",
            "https://me:secret@example.org/a",
        ] {
            assert!(
                !text.parse::<Source>().unwrap_err().contains("secret"),
                "{text}"
            );
        }
    }
}
