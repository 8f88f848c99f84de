//! Whether a project's documents work, followed as a reader would follow them.

mod fixing;
mod with_recipe;

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

pub(crate) use fixing::Fixer;
use serde::Serialize;

use super::planning::candidate::Candidate;
use super::planning::literal::{as_read, literal_draft};
use super::planning::planned::{Planned, Role};
use super::reading::manual::Manual;
use super::trying::checks;
use super::trying::search::{Search, given_up};
use super::trying::trial::{Followed, SideSteps, Stuck, last_lines};
use super::{recipe_files, release_day};
use crate::ecosystem::{Subject, TIMED_OUT};
use crate::execute::{Conditions, Episode};
use crate::progress::Task;
use crate::project::recipe::{Recipe, RecipeFile};
use crate::project::source::{self, Checkout, GitHosts, Source};
use crate::sandbox::Engine;
use crate::{Error, Result};

/// A step may ask for another user or image, each of which takes a new container.
const MOST_STARTS: usize = 4;
const CHECK_SECONDS: u32 = 600;

/// The step at fault.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Breakage {
    pub file: String,
    pub line: usize,
    pub command: String,
    /// What went wrong there, to follow the command in a sentence.
    pub problem: String,
    pub log: String,
}

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Checked {
    pub works: bool,
    /// Each as `README.md:12: make`.
    pub steps: Vec<String>,
    /// Examples that need something of the reader's own, likewise.
    pub skipped: Vec<String>,
    /// What showed that the steps set the project up.
    pub check: Option<String>,
    /// The name of the recipe that was used, if one was.
    pub recipe: Option<String>,
    #[serde(flatten)]
    pub breakage: Option<Breakage>,
    /// A diff of the documents, with which they work.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
}

pub(crate) struct Checker<'a> {
    pub engine: &'a Engine,
    pub conditions: &'a Conditions,
    /// Where the project's recipe is looked for, unless `recipe` names it.
    pub repos: &'a Path,
    pub recipe: Option<&'a RecipeFile>,
    /// Where to start reading, if not at the README.
    pub document: Option<&'a str>,
    /// In place of the one that the documents, the recipe or the project suggest.
    pub check: Option<&'a str>,
    pub fixer: Option<&'a Fixer>,
}

impl Breakage {
    fn at(step: &Planned, problem: String, log: &str) -> Self {
        Self {
            file: step.page.path.clone(),
            line: step.written().map_or(1, |written| written.line()),
            command: step.parsed.text().to_owned(),
            problem,
            log: last_lines(log),
        }
    }

    fn of(stuck: &Stuck) -> Self {
        let mut problem = match stuck.exit_code {
            None | Some(TIMED_OUT) => {
                "ran out of time; raise --timeout if it is only slow".to_owned()
            }
            Some(code) => format!("failed with exit code {code}"),
        };
        for refusal in &stuck.refused {
            problem += &format!("; the gate refused {refusal}");
        }
        Self::at(&stuck.step, problem, &stuck.output)
    }
}

impl Checker<'_> {
    /// What shows that the steps did their job; or what does not, with its output.
    async fn final_check(
        &self,
        episode: &mut Episode,
        candidate: &Candidate,
        subject: &Subject<'_>,
    ) -> Result<Result<String, (String, String)>> {
        if let Some(command) = self.check {
            episode.begin_check().await?;
            let (code, output) = episode.probe(command, CHECK_SECONDS).await?;
            let problem = format!(
                "was the last step, and then the check `{command}` failed with exit code {code}"
            );
            return Ok(if code == 0 {
                Ok(command.to_owned())
            } else {
                Err((problem, output))
            });
        } else if let Some(test) = candidate.steps.iter().find(|step| step.role == Role::Test) {
            return Ok(Ok(test.parsed.text().to_owned()));
        }
        let found = checks::find(episode, subject, candidate, None, None)
            .await?
            .into_iter()
            .next();
        let problem = "was the last step, and then neither a test nor a use of the project works; --check names one";
        Ok(found
            .map(|check| check.run)
            .ok_or((problem.to_owned(), String::new())))
    }

    async fn without_recipe(&self, search: &Search<'_>) -> Result<Checked> {
        let mut base = Recipe::new(search.checkout.source.clone(), String::new());
        // A reader can install the project's own releases.
        base.withhold = Some(Default::default());
        base.limits.seconds = self.conditions.seconds.unwrap_or(base.limits.seconds);
        let no_steps = |detail: &str| {
            Error::Input(format!(
                "there is nothing to check: {}",
                detail.replace(", and --author drafts a from-source section", "")
            ))
        };
        let mut candidate = as_read(search.manual, &base, search.subject)
            .map_err(|given_up| no_steps(&given_up.detail))?;
        let mut checked = Checked::default();
        for _ in 0..MOST_STARTS {
            let project = search.project(literal_draft(&mut candidate, search.subject)?)?;
            let opened = search.executor(&project).await?.open_for_trial().await;
            let mut episode =
                opened.map_err(|run| Error::Infrastructure(given_up(&run, &project).detail))?;
            let mut trial = search.trial(&mut episode, &mut candidate, &project);
            trial.side_steps = SideSteps::HaveToPass;
            let followed = trial.follow().await?;
            checked.skipped.append(&mut trial.left_out);
            checked.steps = Vec::from_iter(candidate.steps.iter().map(Planned::place));
            match followed {
                Followed::StartAgain => continue,
                Followed::Stuck(stuck) => checked.breakage = Some(Breakage::of(&stuck)),
                Followed::ToTheEnd => match self
                    .final_check(&mut episode, &candidate, search.subject)
                    .await?
                {
                    Ok(check) => (checked.works, checked.check) = (true, Some(check)),
                    Err((problem, log)) => {
                        checked.breakage = candidate
                            .steps
                            .last()
                            .map(|last| Breakage::at(last, problem, &log))
                    }
                },
            }
            return Ok(checked);
        }
        Err(Error::Infrastructure(format!(
            "the steps had not ended after {MOST_STARTS} starts"
        )))
    }

    async fn follow(
        &self,
        checkout: Checkout,
        name: &str,
        recipe: Option<&(String, Recipe)>,
        task: &Task,
    ) -> Result<Checked> {
        let checkout = Arc::new(checkout);
        let subject = Subject {
            name,
            facts: &checkout.facts,
        };
        let start = self
            .document
            .or(recipe.map(|(_, recipe)| recipe.document.as_str()));
        let search = Search {
            engine: self.engine,
            conditions: self.conditions,
            checkout: Arc::clone(&checkout),
            subject: &subject,
            manual: &Manual::read(&|path| checkout.read(path), start, &subject),
            check: None,
            may_repair: false,
            released: release_day::of(&checkout, SystemTime::now().into()),
            task,
            failures: Mutex::default(),
            in_progress: Mutex::default(),
        };
        match recipe {
            Some((name, recipe)) => {
                let checked = with_recipe::check(&search, recipe, self.check).await?;
                Ok(Checked {
                    recipe: Some(name.clone()),
                    ..checked
                })
            }
            None => self.without_recipe(&search).await,
        }
    }

    /// The recipe in `repos` that has this source, with its name.
    fn known_recipe(&self, checkout: &Checkout, name: &str) -> Result<Option<(String, Recipe)>> {
        if let Some(file) = self.recipe {
            return Ok(Some((file.name.clone(), file.read()?)));
        }
        let source = recipe_files::source_from(self.repos, checkout, Path::new(""))?;
        let (file, known) = recipe_files::file_for(self.repos, name, &source, checkout);
        let is_wanted = |recipe: &Recipe| self.document.is_none_or(|path| path == recipe.document);
        Ok(known.filter(is_wanted).map(|recipe| (file.name, recipe)))
    }

    /// `base` is what the path of `source` is relative to.
    pub async fn check(&self, source: &Source, base: &Path) -> Result<Checked> {
        let task = Task::new(source);
        let checkout = source::fetch(
            &source.clone().localized(base),
            None,
            base,
            GitHosts::Any,
            self.engine,
        )
        .await?;
        if let Some(path) = self
            .document
            .filter(|path| checkout.resolve(path).is_none())
        {
            return Err(Error::Input(format!(
                "the project has no file {path}; --document takes a path from its top folder"
            )));
        }
        let name = recipe_files::project_name(&checkout, base);
        let recipe = self.known_recipe(&checkout, &name)?;
        let follow =
            async |checkout| Box::pin(self.follow(checkout, &name, recipe.as_ref(), &task)).await;
        let mut checked = follow(checkout.clone()).await?;
        if let Some(fixer) = self.fixer.filter(|_| !checked.works) {
            task.stage("asking the model for a fix", 0);
            checked.fix = fixer.proven_fix(&checkout, &checked, follow).await?;
        }
        Ok(checked)
    }
}
