//! `breakme demo`

use std::path::{Path, PathBuf};

use clap::Args;
use include_dir::{Dir, DirEntry, include_dir};

use super::{SandboxOptions, print};
use crate::benchmark::{self, Parameters, Selection};
use crate::evaluate::agent::{self, Agent, Baseline, Plan};
use crate::evaluate::score::{JudgeReplies, Scores};
use crate::execute::Reuse;
use crate::generate::{Request, generate};
use crate::project::recipe::RecipeFile;
use crate::publish::report;
use crate::sandbox::Engine;
use crate::storage::{output, store};
use crate::text::shell;
use crate::{Result, progress};

static EXAMPLES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/repos/examples");

/// Generate, verify and score a small dataset from the built-in examples
#[derive(Args, Debug)]
#[command(after_help = "Example:\n  breakme demo --out demo")]
pub(super) struct Demo {
    /// Gets the examples, the dataset, two runs and the report
    #[arg(long, value_name = "DIR", default_value = "demo")]
    out: PathBuf,
    #[command(flatten)]
    sandbox: SandboxOptions,
}

fn unpack(folder: &Dir<'_>, target: &Path) -> Result<()> {
    for entry in folder.entries() {
        match entry {
            DirEntry::Dir(inner) => unpack(inner, target)?,
            DirEntry::File(file) => {
                let path = target.join(file.path());
                if fs_err::read(&path).is_ok_and(|found| found != file.contents()) {
                    progress::note(format_args!(
                        "note: {} differs from the built-in example, and is used as it is",
                        path.display()
                    ));
                    continue;
                }
                store::write(&path, file.contents())?;
                // Embedding loses the execute bit, which in the examples goes with `#!`.
                #[cfg(unix)]
                if file.contents().starts_with(b"#!") {
                    fs_err::set_permissions(
                        path,
                        std::os::unix::fs::PermissionsExt::from_mode(0o755),
                    )?;
                }
            }
        }
    }
    Ok(())
}

impl Demo {
    async fn pipeline(&self, engine: &Engine) -> Result<()> {
        engine.sandbox().await?;
        let _lock = output::lock(&self.out, "demo")?;
        let (repos, folder) = (self.out.join("repos"), self.out.join("dataset"));
        unpack(&EXAMPLES, &repos)?;
        let parameters = Parameters {
            instances: 3,
            exportable: true,
            ..Parameters::default()
        };
        let request = Request::whole(RecipeFile::find(&[repos])?, &folder, parameters);
        let conditions = self.sandbox.conditions(Reuse::Everything)?;
        let summary = generate(request, engine, &conditions).await?;
        print(report::generation(&summary, &folder))?;
        summary.problem.map_or(Ok(()), Err)?;

        let dataset = benchmark::verify_or_refuse(&folder)?;
        let everything = Selection::default();
        let run_of = |baseline: Baseline| self.out.join("runs").join(baseline.to_string());
        let score = async |baseline: Baseline| {
            // An earlier demo's run may be of other instances; its results are in the cache.
            let run = run_of(baseline);
            agent::discard(&run, &baseline.to_string())?;
            let plan = Plan {
                agent: &Agent::Baseline(baseline),
                dataset: &dataset,
                selection: &everything,
                repeats: 1,
                folder: &run,
            };
            let answers = agent::run(plan, engine, &conditions).await?;
            Result::<_>::Ok(Scores::new(
                &dataset.instances,
                &everything.of(&dataset)?,
                &answers,
                &JudgeReplies::default(),
            ))
        };
        let (oracle, unchanged) =
            tokio::try_join!(score(Baseline::Oracle), score(Baseline::Unchanged))?;
        print(format!(
            "\n{}",
            report::headline(&[&oracle, &unchanged]).terminal()
        ))?;
        let page = self.out.join("report.html");
        super::report::write(
            &dataset,
            &[Baseline::Oracle, Baseline::Unchanged].map(run_of),
            &page,
        )?;
        let first = dataset
            .instances
            .first()
            .map_or("", |instance| &instance.id);
        print(format!(
            "\nSee an instance and its proof:\n  breakme show {} {first}\nOr open the report:\n  {}\n",
            shell::quote(&folder.to_string_lossy()),
            page.display()
        ))
    }

    pub async fn run(self) -> Result<()> {
        self.sandbox
            .with_engine(None, async |engine| self.pipeline(engine).await)
            .await
    }
}
