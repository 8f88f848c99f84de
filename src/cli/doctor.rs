//! `breakme doctor`

use clap::Args;

use super::{ModelOptions, SandboxOptions, print};
use crate::model::{self, Api};
use crate::publish::report;
use crate::sandbox::{Builtin, Engine, host_certificates};
use crate::storage::cache::Cache;
use crate::{Error, Result};

/// Say what this machine lacks, and how to get it
#[derive(Args, Debug)]
#[command(after_help = "Examples:\n  breakme doctor\n  breakme doctor --model NAME")]
pub(super) struct Doctor {
    /// Also make one small call to this model, and say what is wrong with it
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Its server's protocol [default: as for `run`]
    #[arg(long, value_enum, requires = "model")]
    api: Option<Api>,
}

enum State {
    Ready(String),
    /// Not there, and perhaps not needed.
    Note(String),
    Missing(Error),
}

impl From<Result<String>> for State {
    fn from(result: Result<String>) -> Self {
        result.map_or_else(Self::Missing, Self::Ready)
    }
}

fn program(name: &str, advice: &str) -> State {
    match std::process::Command::new(name).arg("--version").output() {
        Ok(output) => State::Ready(String::from_utf8_lossy(&output.stdout).trim().to_owned()),
        Err(_) => State::Note(format!("not installed; {advice}")),
    }
}

fn certificates() -> Result<String> {
    Ok(match host_certificates()?.matches("BEGIN").count() {
        0 => "the system's; set SSL_CERT_FILE if a proxy of yours signs with its own".to_owned(),
        count => format!("{count} from SSL_CERT_FILE"),
    })
}

async fn docker(engine: &Engine) -> Result<Vec<(&'static str, State)>> {
    let sandbox = engine.sandbox().await?;
    let image = if sandbox.has_image(&Builtin::default()).await? {
        State::Ready(sandbox.image(&Builtin::default().to_string()).await?.name)
    } else {
        State::Note(
            "not built yet; the first command that needs it builds it, in a few minutes".to_owned(),
        )
    };
    Ok(vec![
        ("engine", sandbox.describe().await.into()),
        ("image", image),
    ])
}

impl Doctor {
    pub async fn run(self) -> Result<()> {
        let cache = Cache::open()
            .and_then(|cache| cache.scratch().map(|_| cache.root().display().to_string()));
        let mut states = vec![
            ("cache", cache.into()),
            ("certificates", certificates().into()),
        ];
        states.extend(
            SandboxOptions::default()
                .with_engine(None, docker)
                .await
                .unwrap_or_else(|error| vec![("engine", State::Missing(error))]),
        );
        states.push((
            "mmdebstrap",
            program(
                "mmdebstrap",
                "needed only where no image registry answers: `sudo apt-get install mmdebstrap`",
            ),
        ));
        states.push((
            "git",
            program(
                "git",
                "needed only for git sources: `sudo apt-get install git`",
            ),
        ));
        if let Some(name) = self.model {
            let probe = async {
                model::probe(&ModelOptions::for_probe(name, self.api).connect(None, 0)?).await
            };
            states.push(("model", probe.await.into()));
        }
        let row = |(name, state): &(&str, State)| {
            let (mark, text) = match state {
                State::Ready(text) => ("ok", text.clone()),
                State::Note(text) => ("note", text.clone()),
                State::Missing(error) => ("missing", error.to_string()),
            };
            vec![(*name).to_owned(), mark.to_owned(), text]
        };
        print(report::table(
            &["part", "state", "detail"],
            3,
            states.iter().map(row),
        ))?;
        let missing = states.iter().find_map(|(name, state)| match state {
            State::Missing(error) if *name == "model" => {
                Some(error.reworded(format!("the model cannot be used: {error}")))
            }
            State::Missing(_) => Some(Error::Infrastructure(format!(
                "breakme cannot run here yet: see {name} above"
            ))),
            _ => None,
        });
        missing.map_or(Ok(()), Err)
    }
}
