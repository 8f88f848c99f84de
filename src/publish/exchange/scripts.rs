//! A folder per instance that replays its proof with nothing but `docker run`.

use std::path::Path;

use super::lay_out::{self, document_files};
use crate::Result;
use crate::benchmark::{Combination, Dataset, Instance, by_world};
use crate::execute::Run;
use crate::fault::Step;
use crate::project::recipe::{Project, User};
use crate::sandbox::Engine;
use crate::storage::store;
use crate::text::shell::{self, quote};

/// Lays the workspace out, runs `steps`, and ends with the check.
fn script(project: &Project, working: &Run, steps: &[Step]) -> String {
    let (recipe, workspace) = (&project.recipe, &project.workspace);
    let variables: String = lay_out::variables(recipe, working)
        .iter()
        .map(|(name, value)| format!("export {name}={}\n", quote(value)))
        .collect();
    let steps = recipe.commands(steps);
    let expectation = recipe.check.expectation().map(|expected| {
        format!(
            "sed -E 's/\\x1b\\[[0-9;?]*[A-Za-z]//g' /tmp/check.log | {}\n",
            expected.command()
        )
    });
    let files = lay_out::workspace(
        project,
        working,
        "/replay/source.tar",
        "/replay/original-document",
    );
    let (environment, unpack) = match recipe.user {
        User::Root => ("/run/replay-environment", "tar -xf /replay/check-files.tar"),
        // The mounted folder may be closed to the user.
        User::Ordinary => (
            "/run/breakme/environment",
            "sudo cat /replay/check-files.tar | tar -xf -",
        ),
    };
    let note_variables = format!("export -p >{environment}\n");
    let start = match recipe.user {
        User::Root => note_variables + &files,
        User::Ordinary => files + &lay_out::change_user(recipe) + &note_variables,
    };
    format!(
        r#"#!/bin/bash
# Run as: docker run --rm -v "$PWD":/replay:ro "$(cat image)" bash /replay/SCRIPT
exec </dev/null
shopt -s expand_aliases

# The workspace
{variables}{start}{prerequisites}
# The steps
{steps}
# The check, in a new shell
(cd {root} && {unpack}) || exit
declare -p {inherited} >>{environment} 2>/dev/null
cd {root} || exit
/usr/bin/env -i "$BASH" -c 'source {environment}; eval "$0"' {check} >/tmp/check.log 2>&1
status=$?
cat /tmp/check.log
[[ $status == 0 ]] || exit "$status"
{expectation}"#,
        prerequisites = lay_out::prerequisites(project),
        steps = shell::script(steps.iter().map(String::as_str)),
        root = quote(&workspace.root),
        inherited = recipe.check.inherited().join(" "),
        check = quote(&recipe.check.script()),
        expectation = expectation.unwrap_or_default(),
    )
}

fn export_instance(
    project: &Project,
    working: &Run,
    instance: &Instance,
    image: &str,
    folder: &Path,
) -> Result<()> {
    let Combination { faults, decoys } = instance.whole();
    let (original, broken) = (
        project.variant(&[], &decoys)?,
        project.variant(&faults, &decoys)?,
    );
    let mut files = vec![
        ("image".to_owned(), format!("{image}\n")),
        (
            "original.sh".to_owned(),
            script(project, working, &original.steps),
        ),
        (
            "broken.sh".to_owned(),
            script(project, working, &broken.steps),
        ),
    ];
    files.extend(document_files("original-document", &original.text));
    files.extend(document_files("faulty-document", &broken.text));
    for (fault, number) in faults.iter().zip(1..) {
        files.push((
            format!("only-{number}.sh"),
            script(project, working, &project.variant(&[fault], &[])?.steps),
        ));
    }
    files
        .iter()
        .try_for_each(|(name, text)| store::write(&folder.join(name), text))?;
    store::copy(&project.workspace.source, &folder.join("source.tar"))?;
    store::copy(
        &project.workspace.check_files,
        &folder.join("check-files.tar"),
    )
}

pub(crate) async fn export_scripts(
    dataset: &Dataset,
    instances: &[&Instance],
    out: &Path,
    engine: &Engine,
) -> Result<()> {
    dataset.fetch_sources(instances, engine).await;
    for (name, instances) in by_world(instances.iter().copied()) {
        let project = dataset.project(name, engine).await?;
        let sandbox = engine.sandbox().await?;
        let proofs = dataset.proofs(name)?;
        let image = sandbox
            .recorded_image(&proofs.image, &project.recipe.image)
            .await?;
        let image = sandbox.runnable_name(&image).await?;
        for instance in instances {
            export_instance(
                &project,
                &proofs.recipe.fresh,
                instance,
                &image,
                &out.join(&instance.id),
            )?;
        }
    }
    Ok(())
}
