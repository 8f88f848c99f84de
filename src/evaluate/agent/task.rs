//! What every agent is told of an instance. Nothing in it comes from the faults. No I/O.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::model::prompts::Prompts;
use crate::project::recipe::{Project, Start};
use crate::{Result, ecosystem};

const MOST_FILES: usize = 300;

/// The programs that the check calls, and the paths it names that the set-up has to make.
fn needs_of_check(project: &Project) -> BTreeSet<String> {
    let facts = &project.checkout.facts;
    let mut needs = BTreeSet::new();
    for call in ecosystem::calls(&project.recipe.check.run) {
        // As `poetry` in `poetry run pytest`.
        let wrapper = call
            .wrappers
            .windows(2)
            .find(|pair| pair[1].value == "run")
            .map(|pair| &pair[0]);
        let module = call
            .value_of(&["-m"])
            .filter(|_| call.intent.is_interpreter);
        let paths = call
            .operands()
            .filter(|word| word.value.contains('/') && !word.value.contains([' ', ':']))
            .chain(call.value_of(&["-C"]));
        let to_be_made =
            paths.filter(|word| !facts.has_file(&word.value) && !facts.has_folder(&word.value));
        needs.extend(
            wrapper
                .into_iter()
                .chain([&call.program])
                .chain(module)
                .chain(to_be_made)
                .map(|word| format!("`{}`", word.value)),
        );
    }
    needs
}

/// The statement alone, which is the same for every instance of a project.
pub(crate) fn task_statement(project: &Project, prompts: &Prompts) -> Result<String> {
    prompts.render("task.md", statement(project, ""))
}

/// The values for `prompts/task.md` and the prompts that include it.
pub(crate) fn statement(project: &Project, faulty: &str) -> Value {
    let (recipe, procedure) = (&project.recipe, &project.procedure);
    let mut sections: Vec<String> = procedure
        .steps()
        .iter()
        .filter_map(|step| {
            Some(format!(
                "\"{}\"",
                procedure.document().headings(step).next()?
            ))
        })
        .collect();
    sections.dedup();
    let mut files: Vec<&str> = project.checkout.facts.paths().collect();
    files.sort_by_key(|path| path.matches('/').count());
    files.truncate(MOST_FILES);
    files.sort_unstable();
    json!({
        "project": project.name,
        "document": recipe.document,
        "sections": sections,
        "start": project.workspace.start,
        "root": project.workspace.root,
        "is_cloned": recipe.start == Start::Clone,
        "inherited": recipe.check.inherited(),
        "tools": needs_of_check(project),
        "files": files,
        "lines": Vec::from_iter(faulty.lines()),
    })
}
