//! A Harbor task folder for each instance.

use crate::execute::{Conditions, Executor, Run};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;

use super::case::{
    ANSWER, ARTIFACTS, CASE, CHECK_FILES, CONSENT, Case, DOCUMENT, FORMAT, SOURCE, STAGE,
};
use super::prebuilt::{Prebuilt, TaskImages};
use super::program;
use crate::benchmark::{self, CANARY, Dataset, ImageAndHosts, Instance, Split};
use crate::evaluate::agent::{self, oracle};
use crate::model::prompts::Prompts;
use crate::project::recipe::{Project, User};
use crate::publish::exchange::lay_out::{self, document_files};
use crate::sandbox::{Builtin, Engine, Image, reader};
use crate::storage::{digest, store};
use crate::text::shell::quote;
use crate::{Error, Result, ecosystem};

const SETTINGS: &str = "task.toml";
/// What `breakme run` gives an agent.
const AGENT_SECONDS: u64 = 1800;
/// For what is not a recipe's own commands: copying, and rolling the container back.
const SPARE_SECONDS: u64 = 600;

#[derive(Args, Debug, Default, PartialEq, Eq)]
#[command(next_help_heading = "Harbor", about = None, long_about = None)]
#[group(id = "harbor")]
pub(crate) struct Options {
    /// Take the images from this repository of a registry, as cloud sandboxes must
    #[arg(long, value_name = "NAME", value_parser = repository)]
    image_repository: Option<String>,
    /// Name each task's two images in its task.toml, for runners that build none, and write the script that builds them
    #[arg(long)]
    prebuilt: bool,
    /// A build of breakme-verifier for the images' platform [default: the one beside breakme]
    #[arg(long, value_name = "FILE")]
    verifier: Option<PathBuf>,
}

fn repository(text: &str) -> Result<String, &'static str> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-/:".contains(c);
    let has_tag = text
        .rsplit('/')
        .next()
        .is_some_and(|last| last.contains(':'));
    (text.starts_with(char::is_alphanumeric) && text.chars().all(is_plain) && !has_tag)
        .then(|| text.to_owned())
        .ok_or("give a repository without a tag, such as registry.example.org/team/breakme")
}

fn tag_in(repository: &str, image: &Image) -> String {
    let digits = image.id.rsplit(':').next().unwrap_or_default();
    format!("{repository}:{digits:.12}")
}

/// `text` as one word of a Dockerfile.
fn dockerfile_word(text: &str) -> Result<String> {
    if text.contains(['\n', '\r']) {
        return Err(Error::Input(format!(
            "a Dockerfile cannot hold the line break in {text:?}; take it out of the recipe's env"
        )));
    }
    let escaped = text.replace('\\', r"\\").replace('"', r#"\""#);
    Ok(format!("\"{}\"", escaped.replace('$', r"\$")))
}

/// The lines that make the recipe's user the agent's.
fn user_lines(project: &Project) -> String {
    if project.recipe.user == User::Root {
        return String::new();
    }
    let image = Builtin::named(&project.recipe.image);
    let image = image.and_then(|image| ecosystem::image_named(image.short_name()));
    let folders = image.iter().flat_map(|image| image.path);
    let in_home = folders.filter_map(|folder| folder.strip_prefix("/root/"));
    let path = in_home
        .chain([".local/bin"])
        .map(|folder| format!("{}/{folder}:", reader::HOME));
    format!(
        "RUN install -d -o reader {ARTIFACTS}\nENV USER=reader PATH={}$PATH\nUSER reader\n",
        String::from_iter(path)
    )
}

fn lay_out_script(project: &Project, working: &Run) -> String {
    let (source, document) = (format!("{STAGE}/{SOURCE}"), format!("{STAGE}/{DOCUMENT}"));
    lay_out::workspace(project, working, &source, &document)
        + &lay_out::change_user(&project.recipe)
        + &lay_out::prerequisites(project)
}

fn agent_dockerfile(project: &Project, working: &Run, image: &str) -> Result<String> {
    let mut text = format!("FROM {image}\nUSER 0\nENTRYPOINT []\n");
    // Not in task.toml, where Harbor would fill `${NAME}` in from the host.
    for (name, value) in &lay_out::variables(&project.recipe, working) {
        text += &format!("ENV {name}={}\n", dockerfile_word(value)?);
    }
    Ok(format!(
        "{text}COPY {SOURCE} {DOCUMENT}* lay-out.sh {STAGE}/\nRUN bash {STAGE}/lay-out.sh && rm -r {STAGE}\n{}WORKDIR {}\n",
        user_lines(project),
        dockerfile_word(&project.workspace.start)?
    ))
}

/// Harbor's list takes no ports.
fn without_port(host: &str) -> &str {
    let name = host
        .rsplit_once(':')
        .filter(|(_, port)| port.parse::<u16>().is_ok());
    name.map_or(host, |(name, _)| name).trim_matches(['[', ']'])
}

/// The verifier's container takes its network from `environment` too.
fn settings(
    project: &Project,
    instance: &Instance,
    hosts: &BTreeSet<String>,
    prebuilt: Option<&TaskImages>,
) -> String {
    let limits = project.recipe.limits;
    let seconds = |runs: usize| runs as u64 * u64::from(limits.seconds) + SPARE_SECONDS;
    let mut settings = json!({
        "schema_version": "1.4",
        "task": {
            "name": format!("breakme/{}", instance.id),
            "description": format!("Find the errors in the set-up instructions of {}, and set it up", project.name),
        },
        "metadata": {"repo": project.name, "split": instance.attributes.split.unwrap_or(Split::Test)},
        "agent": {"timeout_sec": AGENT_SECONDS},
        "verifier": {"environment_mode": "separate", "timeout_sec": seconds(instance.faults.len() + 1)},
        "environment": {
            "build_timeout_sec": seconds(1),
            "memory_mb": limits.memory_mb,
            "network_mode": "allowlist",
            "allowed_hosts": BTreeSet::from_iter(hosts.iter().map(|host| without_port(host))),
        },
    });
    if let Some(images) = prebuilt {
        let with = |image: &str, folder: &str| {
            let mut environment = settings["environment"].clone();
            (environment["docker_image"], environment["workdir"]) = (image.into(), folder.into());
            environment
        };
        (settings["environment"], settings["verifier"]["environment"]) = (
            with(&images.agent, &project.workspace.start),
            with(&images.verifier, "/"),
        );
    }
    let table = toml::to_string(&settings).expect("it has no null");
    format!("# canary: {CANARY}\n{table}")
}

/// A task's own files but for its settings, by their paths in its folder.
fn texts(project: &Project, case: &Case, image: &str) -> Result<Vec<(String, String)>> {
    let (instance, answer) = (&case.instance, format!("{ARTIFACTS}/{ANSWER}"));
    let document = instance.faulty_document(project)?;
    let mut statement = agent::statement(project, &document);
    statement["answer"] = answer.as_str().into();
    let instruction = Prompts::load(None)?.render("external.md", statement)?;
    let oracle = oracle(instance, project);
    let texts = [
        (
            "instruction.md",
            format!("<!-- canary: {CANARY} -->\n\n{instruction}\n"),
        ),
        (
            "environment/Dockerfile",
            agent_dockerfile(project, &case.working, image)?,
        ),
        (
            "environment/lay-out.sh",
            lay_out_script(project, &case.working),
        ),
        (
            &format!("solution/{ANSWER}"),
            store::to_pretty_json(&oracle),
        ),
        (
            "solution/solve.sh",
            format!(
                "#!/bin/bash\nmkdir -p {ARTIFACTS} && cp \"$(dirname \"$0\")/{ANSWER}\" {answer}\n"
            ),
        ),
        (
            "tests/Dockerfile",
            format!(
                "FROM {image}\nUSER 0\nENTRYPOINT []\nENV {CONSENT}=1\nCOPY . /tests/\nWORKDIR /\n"
            ),
        ),
        ("tests/test.sh", include_str!("test.sh").to_owned()),
        (&format!("tests/{CASE}"), store::to_json(case)),
    ];
    let mut texts = Vec::from(texts.map(|(path, text)| (path.to_owned(), text)));
    texts.extend(document_files(
        &format!("environment/{DOCUMENT}"),
        &document,
    ));
    Ok(texts)
}

/// Large files, each stored once however many tasks have it.
#[derive(Default)]
struct Copies(BTreeMap<PathBuf, PathBuf>);

impl Copies {
    fn add(&mut self, from: &Path, to: PathBuf) -> Result<()> {
        fs_err::create_dir_all(to.parent().unwrap_or(&to))?;
        let first = self.0.get(from);
        if first.is_none_or(|first| fs_err::hard_link(first, &to).is_err()) {
            store::copy(from, &to)?;
            self.0.insert(from.to_owned(), to);
        }
        Ok(())
    }
}

/// Returns what is left for the user to do, so that the images are where the tasks look for them.
pub(crate) async fn export(
    dataset: &Dataset,
    instances: &[&Instance],
    options: &Options,
    out: &Path,
    engine: &Engine,
) -> Result<String> {
    let projects = benchmark::by_world(instances.iter().copied());
    dataset
        .require_allowed_hosts(&Vec::from_iter(projects.keys().copied()), engine)
        .await?;
    dataset.fetch_sources(instances, engine).await;
    let (mut copies, mut pushes) = (Copies::default(), BTreeSet::new());
    let mut prebuilt = options
        .prebuilt
        .then(|| Prebuilt::new(options.image_repository.as_deref()));
    for (world, instances) in projects {
        let (repo, project) = (world.repo, dataset.project(world, engine).await?);
        let proofs = dataset.proofs(world)?;
        let ImageAndHosts { image, hosts } =
            ImageAndHosts::new(&project.recipe, Some(&proofs), engine).await?;
        let executor = Executor::with_hosts(
            engine.sandbox().await?,
            &project,
            image.clone(),
            hosts.clone(),
            &Conditions::default(),
        );
        executor.hold_agents_to(&proofs.recipe, &proofs.recipe.fresh);
        let hosts = &(&image.hosts | &hosts) | engine.allowed_hosts();
        // Whoever reaches the project's forge can read its working document.
        let hosts = &hosts
            - &(&BTreeSet::from_iter(project.recipe.source.git_host()) - &project.recipe.hosts);
        let mut name = engine.sandbox().await?.runnable_name(&image).await?;
        let program = program::find(options.verifier.as_deref(), &image)?;

        let evidence = executor
            .confirmed_evidence()
            .await
            .map_err(|trouble| Error::from(trouble).at(repo))?;
        if let Some(repository) = options
            .image_repository
            .as_ref()
            .filter(|_| !options.prebuilt)
        {
            let tag = tag_in(repository, &image);
            pushes.insert(format!(
                "Push an image with: docker tag {} {tag} && docker push {tag}\n",
                quote(&name)
            ));
            name = tag;
        }
        let (workspace, proof) = (&project.workspace, proofs.recipe);
        let shared = [
            (format!("environment/{SOURCE}"), &workspace.source),
            (format!("tests/{SOURCE}"), &workspace.source),
            (format!("tests/{CHECK_FILES}"), &workspace.check_files),
            (format!("tests/{}", program::NAME), &program),
        ];
        let large = shared
            .iter()
            .filter(|_| options.prebuilt)
            .map(|(_, file)| digest::of_file(file));
        let large = (&image.id, large.collect::<Result<Vec<_>, _>>()?);
        for instance in instances {
            let case = Case {
                format: FORMAT,
                instance: instance.clone(),
                recipe: project.recipe.clone(),
                evidence: evidence.clone(),
                manifests: project.checkout.facts.manifests().clone(),
                working: proof.fresh.clone(),
                document: project.procedure.document().text().to_owned(),
                workspace: workspace.clone(),
            };
            let folder = out.join(&instance.id);

            for (path, file) in &shared {
                copies.add(file, folder.join(path))?;
            }
            let texts = texts(&project, &case, &name).map_err(|error| error.at(repo))?;
            let images = prebuilt
                .as_mut()
                .map(|all| all.add(&instance.id, &digest::short(&(&large, &texts))));
            store::write(
                &folder.join(SETTINGS),
                settings(&project, instance, &hosts, images.as_ref()),
            )?;
            for (path, text) in texts {
                store::write(&folder.join(path), text)?;
            }
        }
    }
    prebuilt.map_or_else(
        || Ok(String::from_iter(pushes)),
        |prebuilt| prebuilt.write(out),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_stays_text_in_a_dockerfile() {
        assert_eq!(dockerfile_word(r#"a "$b" \"#).unwrap(), r#""a \"\$b\" \\""#);
        assert!(dockerfile_word("a\nRUN b").is_err());
    }

    #[test]
    fn a_repository_may_have_a_port_but_no_tag() {
        assert!(repository("localhost:5000/team/breakme").is_ok());
        assert!(
            ["", "breakme:1", "a b", "a\nRUN b", "-a"]
                .map(repository)
                .iter()
                .all(Result::is_err)
        );
    }
}
