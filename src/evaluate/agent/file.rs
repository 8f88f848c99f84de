//! The file that says how to install and start an outside agent.

use std::collections::BTreeMap;
use std::collections::BTreeSet;
use std::path::Path;

use include_dir::{Dir, include_dir};
use newline_converter::dos2unix;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::storage::store;
use crate::text::shell;
use crate::{Error, Result, limits};

static SHIPPED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/agents");

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct AgentFile {
    pub name: String,
    /// A Python version to put into `/opt/agent` before `install`.
    pub python: Option<String>,
    /// Bash, run once for each image and with no project in it.
    pub install: Option<String>,
    /// Hosts that `install` needs besides the image's package hosts.
    #[serde(default, skip_serializing)]
    pub hosts: BTreeSet<String>,
    /// Bash, run in the start folder.
    pub run: String,
    #[serde(default = "usual_answer")]
    pub answer: String,
    pub trajectory: Option<String>,
    /// Left out of records, which hold their names.
    #[serde(default, skip_serializing)]
    pub env: BTreeMap<String, String>,
}

fn usual_answer() -> String {
    "/run/agent/answer.md".to_owned()
}

impl AgentFile {
    pub(super) fn shipped() -> impl Iterator<Item = String> {
        SHIPPED
            .files()
            .filter_map(|file| Some(file.path().file_stem()?.to_str()?.to_owned()))
    }

    fn from_toml(text: &str) -> Result<Self> {
        let malformed = |cause: &str| {
            Error::Input(format!(
                "malformed agent file (see docs/agents.md): {}",
                cause.trim_end()
            ))
        };
        let mut file: Self =
            toml::from_str(&dos2unix(text)).map_err(|cause| malformed(&cause.to_string()))?;
        if file.name.trim().is_empty() || file.run.trim().is_empty() {
            return Err(malformed("name and run cannot be empty"));
        }
        if file.hosts.iter().any(|host| host.contains(['/', '@', '*'])) {
            return Err(malformed(
                "hosts takes host names, without scheme, path or wildcard",
            ));
        }
        file.hosts = file.hosts.iter().map(|host| host.to_lowercase()).collect();
        if !file.env.keys().all(|name| shell::is_variable(name)) {
            return Err(malformed("[env] takes names of variables"));
        }
        if [&file.answer]
            .into_iter()
            .chain(&file.trajectory)
            .any(|path| !path.starts_with('/'))
        {
            return Err(malformed(
                "answer and trajectory take whole paths in the container, such as /run/agent/answer.md",
            ));
        }
        Ok(file)
    }

    /// By its path, or else by the name of a shipped one.
    pub(super) fn find(name: &str) -> Result<Option<Self>> {
        let text = match SHIPPED.get_file(format!("{name}.toml")) {
            _ if Path::new(name).is_file() => {
                store::read_text(Path::new(name), limits::TEXT_BYTES)?
            }
            Some(shipped) => store::decode(shipped.contents()),
            None => return Ok(None),
        };
        Self::from_toml(&text)
            .map(Some)
            .map_err(|error| error.at(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_shipped_file_reads_and_is_bash() {
        for name in AgentFile::shipped() {
            let file = AgentFile::find(&name).unwrap().unwrap();
            assert!(
                file.name == name
                    && shell::is_complete(&file.run)
                    && shell::is_complete(&file.install.unwrap())
            );
        }
    }
}
