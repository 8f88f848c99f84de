//! A folder per instance that replays its proof with nothing but `docker run`.

use std::path::Path;

use crate::Result;
use crate::benchmark::{Dataset, Instance};
use crate::fault::{Fault, Step, Variant};
use crate::project::recipe::Project;
use crate::sandbox::Engine;
use crate::storage::store;
use crate::text::document::pages;
use crate::text::shell::{self, quote};

/// The files of joined `documents`. The first is called `name`, and the others `name-2` and so on.
pub(super) fn document_files(name: &str, documents: &str) -> Vec<(String, String)> {
    let file = |(page, number): (pages::Page<'_>, usize)| match number {
        1 => (name.to_owned(), page.text.to_owned()),
        _ => (format!("{name}-{number}"), page.text.to_owned()),
    };
    Vec::from_iter(pages::split(documents).into_iter().zip(1..).map(file))
}

/// Lays the workspace out as the sandbox does, from the file `source` and the [`document_files`].
pub(super) fn lay_out(project: &Project, source: &str, document: &str) -> String {
    let (recipe, workspace) = (&project.recipe, &project.workspace);
    let documents = project.procedure.document().text();
    let writes = workspace.document_scripts(documents).into_iter();
    let writes = writes
        .zip(document_files(document, documents))
        .map(|((script, _), (file, _))| format!("({script}) <{file} || exit\n"));
    format!(
        "({unpack}) <{source} || exit
{writes}bash -c {history} || exit
cd {start} || exit
(:
{prerequisites}) || exit
",
        unpack = workspace.unpack_script(),
        writes = String::from_iter(writes),
        history = quote(&workspace.history),
        start = quote(&workspace.start),
        prerequisites = shell::script(recipe.prerequisites.iter().map(String::as_str)),
    )
}

/// Lays the workspace out, runs `steps`, and ends with the check.
fn script(project: &Project, steps: &[Step]) -> String {
    let (recipe, workspace) = (&project.recipe, &project.workspace);
    let variables: String = recipe
        .env
        .iter()
        .map(|(name, value)| format!("export {name}={}\n", quote(value)))
        .collect();
    let steps = recipe.commands(steps);
    let expectation = recipe.check.expect.iter().map(|expected| {
        format!(
            "sed -E 's/\\x1b\\[[0-9;?]*[A-Za-z]//g' /tmp/check.log | grep -awF -e {} >/dev/null\n",
            quote(expected)
        )
    });
    format!(
        r#"#!/bin/bash
# Run as: docker run --rm -v "$PWD":/replay:ro "$(cat image)" bash /replay/SCRIPT
exec </dev/null
shopt -s expand_aliases

# The workspace
{variables}export -p >/run/replay-environment
{lay_out}
# The steps
{steps}
# The check, in a new shell
(cd {root} && tar -xf /replay/check-files.tar) || exit
declare -p {inherited} >>/run/replay-environment 2>/dev/null
cd {root} || exit
/usr/bin/env -i "$BASH" -c 'source /run/replay-environment; eval "$0"' {check} >/tmp/check.log 2>&1
status=$?
cat /tmp/check.log
[[ $status == 0 ]] || exit "$status"
{expectation}"#,
        lay_out = lay_out(project, "/replay/source.tar", "/replay/original-document"),
        steps = shell::script(steps.iter().map(String::as_str)),
        root = quote(&workspace.root),
        inherited = recipe.check.inherited().join(" "),
        check = quote(&recipe.check.script()),
        expectation = expectation.collect::<String>(),
    )
}

fn export_instance(
    project: &Project,
    instance: &Instance,
    image: &str,
    folder: &Path,
) -> Result<()> {
    let variant = |faults: &[&Fault]| {
        Variant::with(&project.procedure, faults).ok_or_else(|| instance.misfit())
    };
    let faults = instance.bare_faults();
    let (original, broken) = (variant(&[])?, variant(&faults)?);
    let mut files = vec![
        ("image".to_owned(), format!("{image}\n")),
        ("original.sh".to_owned(), script(project, &original.steps)),
        ("broken.sh".to_owned(), script(project, &broken.steps)),
    ];
    files.extend(document_files("original-document", &original.text));
    files.extend(document_files("faulty-document", &broken.text));
    for (fault, number) in faults.iter().zip(1..) {
        files.push((
            format!("only-{number}.sh"),
            script(project, &variant(&[fault])?.steps),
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
    for (repo, instances) in crate::benchmark::by_repo(instances.iter().copied()) {
        let project = dataset.project(repo, engine).await?;
        let sandbox = engine.sandbox().await?;
        let image = sandbox
            .recorded_image(&dataset.proofs(repo)?.image, &project.recipe.image)
            .await?;
        let image = sandbox.runnable_name(&image).await?;
        for instance in instances {
            export_instance(&project, instance, &image, &out.join(&instance.id))?;
        }
    }
    Ok(())
}
