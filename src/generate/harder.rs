//! A harder instance from one that was solved: a model proposes a fault, and it takes an earlier one's place.

use std::collections::BTreeSet;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::OnceCell;

use super::inject::{Candidate, FaultWriter, OneDrift, Suggestion};
use super::one_world::WorldGeneration;
use super::overview::excerpt;
use super::recipe_work::RecipeWork;
use super::worlds::{self, ProvenWorld, WorldFlaw};
use super::{ModelInjector, NO_CUSTOM};
use crate::benchmark::{
    Dataset, ImageAndHosts, Instance, Manifest, OtherProjects, Parameters, Preset, Records,
    Rejection, Stock, Writer,
};
use crate::execute::Conditions;
use crate::fault::{Fault, World};
use crate::model::{Message, NoReply};
use crate::progress::Task;
use crate::project::recipe::Project;
use crate::sandbox::Engine;
use crate::text::document::Splice;
use crate::{Error, Result};

/// In one round.
const MOST_PROPOSALS: usize = 3;
const MOST_READINGS: usize = 2;
const MOST_FILES_AT_ONCE: usize = 6;
const MOST_BYTES_PER_FILE: usize = 12_000;

/// An instance that a solver solved, and how.
pub(crate) struct Lesson<'a> {
    pub dataset: &'a Dataset,
    pub instance: &'a Instance,
    /// The solver's commands, their outputs and its answer.
    pub attempt: String,
    /// What became of the proposals of earlier rounds.
    pub earlier: Vec<String>,
    /// The ids of the faults of this instance and of earlier rounds, none of which gets another chance.
    pub tried: BTreeSet<String>,
}

/// What a model proposed, and why it gave no instance, if it did not.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Proposed {
    pub proposal: String,
    pub rejected: Option<String>,
}

/// As `prompts/harden.md` asks for it.
#[derive(Deserialize)]
struct Reply {
    read: Option<Vec<String>>,
    drift: Option<OneDrift>,
    error: Option<Suggestion>,
}

/// Or the words in which the model is told why not.
type Tried<T> = Result<Result<T, String>>;

struct Hardener<'a> {
    work: &'a RecipeWork<'a>,
    injector: &'a ModelInjector,
    lesson: &'a Lesson<'a>,
    /// In the instance's world.
    project: &'a Project,
    stock: Stock,
}

impl<'a> Hardener<'a> {
    async fn own_world(&self) -> Result<ProvenWorld> {
        match self.project.world.as_deref() {
            None => worlds::published(self.work, &self.stock).await,
            Some(world) => {
                let proven = worlds::prove_one(self.work, world, &[], &self.stock).await?;
                proven.map_err(|_| self.lesson.instance.misfit())
            }
        }
    }

    /// The world that has `drift` too, the fault that its stale step is, and its corrections of the documents.
    async fn drifted(
        &self,
        drift: &OneDrift,
    ) -> Tried<(WorldGeneration<'a>, Candidate, Vec<Splice>)> {
        let site = match drift.site_in(self.project, &self.injector.model.settings.name) {
            Ok(site) => site,
            Err(flaw) => return Ok(Err(flaw.to_string())),
        };
        let (published, before) = (self.work.project, self.project.world.as_deref().cloned());
        let before = before.or_else(|| World::new(&published.procedure, &[], &[]));
        let read = |path: &str| published.checkout.exact_text_at(path);
        let joined = before.and_then(|world| world.with_site(&site, &published.procedure, &read));
        let Some((world, twin)) =
            joined.filter(|(world, _)| published.checkout.with_changes(&world.files).is_some())
        else {
            return Ok(Err(
                "it collides with an earlier change of that step or those files".to_owned(),
            ));
        };
        let proven = match worlds::prove_one(self.work, &world, &[twin], &self.stock).await? {
            Ok(proven) => proven,
            Err(WorldFlaw::AsksForOtherPackages) => {
                return Ok(Err(
                    "it asks for a package that the project does not use".to_owned()
                ));
            }
            Err(WorldFlaw::Recipe(flaw)) => {
                let changed = published.in_world(&world, self.work.engine.cache())?;
                return Ok(Err(format!(
                    "with the changed project and the new step, {}",
                    flaw.into_error(&changed)
                )));
            }
        };
        let project = proven.runs.project();
        let stale = proven
            .twins
            .faults(&FaultWriter::of(project), project)
            .pop();
        let generation = WorldGeneration::new(self.work, proven, &self.stock);
        Ok(stale
            .map(|stale| (generation, stale, site.splices))
            .ok_or("the old step cannot be put back".to_owned()))
    }

    async fn edited(
        &self,
        error: &Suggestion,
    ) -> Tried<(WorldGeneration<'a>, Candidate, Vec<Splice>)> {
        Ok(
            match error.write(
                &FaultWriter::of(self.project),
                &self.injector.model.settings.name,
            ) {
                Ok(fault) => Ok((
                    WorldGeneration::new(self.work, self.own_world().await?, &self.stock),
                    fault.into(),
                    Vec::new(),
                )),
                Err(flaw) => Err(flaw.to_string()),
            },
        )
    }

    /// Proves `new`, and an instance of it with as many of the earlier faults as keep the level.
    async fn instance_with(
        &self,
        world: &mut WorldGeneration<'_>,
        new: Candidate,
        corrections: &[Splice],
    ) -> Tried<()> {
        if self.lesson.tried.contains(&new.fault.id) {
            return Ok(Err("that error has been tried".to_owned()));
        }
        if let Some(reason) = world.prove_one(new).await? {
            return Ok(Err(reason.to_string()));
        }
        // A model's are kept longest, so that its rounds add up, and then those that show least.
        let mut earlier = self.lesson.instance.bare_faults();
        earlier.sort_by_key(|fault| (fault.model.is_none(), !fault.is_silent(), !fault.is_late()));
        for fault in &earlier {
            let is_apart = |other: &Fault| other.own_places().is_disjoint(&fault.own_places());
            let carried = FaultWriter::of(world.runs.project()).carried(fault, corrections);
            if let Some(carried) = carried
                .filter(|_| world.proven.len() < earlier.len() && world.proven.iter().all(is_apart))
                && world.fit_together(&Vec::from_iter(world.proven.iter().chain([&carried.fault])))
            {
                world.prove_one(carried).await?;
            }
        }
        // Those of twins and earlier releases cannot be proposed anew here.
        for decoy in self
            .stock
            .pool
            .worlds
            .iter()
            .flat_map(|pooled| &pooled.decoys)
        {
            let carried = FaultWriter::of(world.runs.project()).carried_decoy(decoy, corrections);
            world
                .decoys
                .extend(carried.filter(|new| world.decoys.iter().all(|other| other.id != new.id)));
        }
        world.prove_instances(vec![world.proven.clone()]).await?;
        world.require_no_trouble()?;
        Ok(world
            .instances
            .first()
            .map(drop)
            .ok_or("the set-up passes with it and the other errors together".to_owned()))
    }

    async fn try_proposal(
        &self,
        reply: &Reply,
    ) -> Result<(String, Result<WorldGeneration<'a>, String>)> {
        let (summary, prepared) = match (&reply.drift, &reply.error) {
            (Some(drift), _) => (drift.summary(), self.drifted(drift).await?),
            (None, Some(error)) => (error.summary(), self.edited(error).await?),
            (None, None) => (
                String::new(),
                Err(match reply.read {
                    Some(_) => "no more files can be read",
                    None => "put the object under the key `drift` or `error`",
                }
                .to_owned()),
            ),
        };
        let made = match prepared {
            Ok((mut world, new, corrections)) => self
                .instance_with(&mut world, new, &corrections)
                .await?
                .map(|()| world),
            Err(reason) => Err(reason),
        };
        Ok((summary, made))
    }

    async fn opening(&self) -> Result<String> {
        let Lesson {
            instance,
            attempt,
            earlier,
            ..
        } = self.lesson;
        let mut values = self
            .injector
            .material(self.project, self.work.tools().await?);
        let drifts = self.project.world.iter().flat_map(|world| &world.drifts);
        values["faults"] = instance
            .bare_faults()
            .iter()
            .map(|fault| &*fault.description)
            .collect();
        values["drifted"] = drifts.map(|drift| drift.step + 1).collect();
        (values["attempt"], values["earlier"]) = (json!(attempt), json!(earlier));
        (values["readings"], values["most_files"]) =
            (MOST_READINGS.into(), MOST_FILES_AT_ONCE.into());
        self.injector.prompts.render("harden.md", values)
    }

    /// Asks until a proposal gives an instance, or the round's proposals are used up.
    async fn converse(&self) -> Result<(Vec<Proposed>, Option<WorldGeneration<'a>>)> {
        let (mut messages, files) = (
            vec![Message::User(self.opening().await?)],
            self.project.source_files(),
        );
        let (mut record, mut readings) = (Vec::new(), 0);
        while record.len() < MOST_PROPOSALS {
            self.work.task.stage("asking for a harder fault", 0);
            let (proposal, made) = match self.injector.model.ask::<Reply>(&mut messages).await {
                Ok(Ok(Reply {
                    read: Some(paths),
                    drift: None,
                    error: None,
                })) if readings < MOST_READINGS => {
                    readings += 1;
                    let shown = |path| {
                        (
                            path,
                            files
                                .text(path)
                                .map_or("[There is no such text file.]".to_owned(), |text| {
                                    excerpt(text, MOST_BYTES_PER_FILE)
                                }),
                        )
                    };
                    let shown = Vec::from_iter(
                        paths
                            .iter()
                            .map(String::as_str)
                            .take(MOST_FILES_AT_ONCE)
                            .map(shown),
                    );
                    messages.push(self.again(json!({"reason": null, "files": shown}))?);
                    continue;
                }
                Ok(Ok(reply)) => self.try_proposal(&reply).await?,
                Ok(Err(unusable)) => (String::new(), Err(unusable.to_string())),
                Err(NoReply::Rejected(reason)) => (String::new(), Err(reason)),
                Err(no_reply) => return Err(no_reply.into()),
            };
            record.push(Proposed {
                proposal,
                rejected: made.as_ref().err().cloned(),
            });
            match made {
                Ok(world) => return Ok((record, Some(world))),
                Err(reason) => messages.push(self.again(json!({"reason": reason}))?),
            }
        }
        Ok((record, None))
    }

    fn again(&self, values: serde_json::Value) -> Result<Message> {
        Ok(Message::User(
            self.injector.prompts.render("harden-again.md", values)?,
        ))
    }

    /// As a dataset of that one instance.
    fn write(&self, mut world: WorldGeneration<'_>, out: &Path) -> Result<()> {
        let (work, disclosure) = (
            self.work,
            self.lesson.dataset.manifest.disclosure.unwrap_or_default(),
        );
        world.finish();
        let mut stock = Stock {
            pool: self.stock.pool.clone(),
            ..Stock::default()
        };
        stock.pool.worlds.clear();
        stock.replace_world(world.pooled, world.proofs, world.rejected);
        let mut writer = Writer::new(out, &[])?;
        writer.add_project(work.project, &mut stock, &work.image.hosts, disclosure)?;
        let name = &work.project.name;
        let manifest = Manifest {
            offered: vec![name.clone()],
            disclosure: Some(disclosure),
            licences: [(name.clone(), work.project.checkout.licence())].into(),
            retired: self.lesson.dataset.manifest.retired.clone(),
            choices: self.lesson.dataset.manifest.choices.clone(),
            ..Manifest::new(work.parameters.clone())
        };
        // The project stays in the split that it is in.
        let split = self.lesson.instance.attributes.split;
        world
            .instances
            .iter_mut()
            .for_each(|instance| instance.attributes.split = split);
        let records = Records {
            manifest,
            instances: world.instances,
            rejected: stock.rejected,
        };
        writer.finish(records, OtherProjects::Refuse).map(drop)
    }
}

impl WorldGeneration<'_> {
    /// Returns why it is rejected, if it is. Trouble is an error, since the round has to be done again.
    async fn prove_one(&mut self, candidate: Candidate) -> Result<Option<Rejection>> {
        let rejection = self.prove(vec![candidate]).await?.pop().flatten();
        self.require_no_trouble().map(|()| rejection)
    }

    fn require_no_trouble(&self) -> Result<()> {
        let is_ours = |trouble: &&crate::sandbox::Trouble| {
            !matches!(trouble, crate::sandbox::Trouble::Limit(_))
        };
        match (
            self.no_reply.clone(),
            self.rejected
                .iter()
                .find_map(|one| one.run.trouble().filter(is_ours)),
        ) {
            (Some(no_reply), _) => Err(no_reply.into()),
            (None, Some(trouble)) => Err(Error::from(trouble.clone())),
            (None, None) => Ok(()),
        }
    }
}

/// Returns what the model proposed. If the last of that is not rejected, `out` is a dataset of the new instance.
pub(crate) async fn harder_instance(
    lesson: &Lesson<'_>,
    injector: &ModelInjector,
    out: &Path,
    engine: &Engine,
    conditions: &Conditions,
) -> Result<Vec<Proposed>> {
    let (dataset, name) = (lesson.dataset, lesson.instance.world_name());
    let published = dataset
        .recipe_file(name.repo)
        .load_from_dataset(engine)
        .await?;
    let project = dataset.project(name, engine).await?;
    let proofs = dataset.proofs(name)?;
    let work = RecipeWork {
        project: &published,
        parameters: &Parameters {
            // It rejects a fault that has no evidence.
            preset: Preset::Hard,
            injector: Some(injector.model.settings.name.clone()),
            reviewer: None,
            ..dataset.manifest.parameters_of(name.repo).clone()
        },
        custom: &NO_CUSTOM,
        model: Some(injector),
        sandbox: engine.sandbox().await?,
        image: ImageAndHosts::new(&project.recipe, Some(&proofs), engine)
            .await?
            .image,
        task: &Task::new(name.repo),
        tools: OnceCell::new(),
        engine,
        conditions,
    };
    let hardener = Hardener {
        work: &work,
        injector,
        lesson,
        project: &project,
        stock: dataset.stock_of(name)?,
    };
    let (record, world) = hardener.converse().await?;
    world.map(|world| hardener.write(world, out)).transpose()?;
    Ok(record)
}
