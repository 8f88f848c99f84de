//! `breakme bump`

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;

use super::{SandboxOptions, print};
use crate::execute::Reuse;
use crate::generate::discover::{Adder, AllowedEdits};
use crate::project::recipe::RecipeFile;
use crate::publish::report;
use crate::storage::store;
use crate::{Error, Result};

/// Move a recipe to another release of its project, and keep your edits
#[derive(Args, Debug)]
#[command(
    after_help = "Examples:\n  breakme bump repos/twine.toml 6.0.1\n  breakme bump repos/mine.toml"
)]
pub(super) struct Bump {
    recipe: PathBuf,
    /// A version, a git revision or a whole source [default: the newest, or a folder as it is now]
    release: Option<String>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sandbox: SandboxOptions,
}

impl Bump {
    pub async fn run(self) -> Result<()> {
        let conditions = self.sandbox.conditions(Reuse::Everything)?;
        if self.recipe.is_dir() {
            return Err(
                Error::input("it is a folder; name one recipe in it").at(self.recipe.display())
            );
        }
        let file = RecipeFile::find(std::slice::from_ref(&self.recipe))?.remove(0);
        let folder = self
            .recipe
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty());
        self.sandbox
            .with_engine(None, async |engine| {
                let adder = Adder {
                    engine,
                    conditions: &conditions,
                    repos: folder.unwrap_or(Path::new(".")),
                    base: Path::new(""),
                    document: None,
                    allowed_edits: AllowedEdits::default(),
                    adviser: None,
                    budget: Duration::MAX,
                    force: false,
                };
                let summary = adder.bump(&file, self.release.as_deref()).await?;
                print(match self.json {
                    true => store::to_pretty_json(&summary),
                    false => report::summary(&summary),
                })
            })
            .await
    }
}
