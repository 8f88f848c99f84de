//! What every agent is told of an instance. Nothing in it comes from the faults. No I/O.

use serde_json::{Value, json};

use crate::Result;
use crate::model::prompts::Prompts;
use crate::project::recipe::{Project, Start};

const MOST_FILES: usize = 300;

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
        "tools": Vec::from_iter(project.needs_of_check().iter().map(|word| format!("`{word}`"))),
        "clone": project.workspace.bare_clone,
        "files": files,
        "lines": Vec::from_iter(faulty.lines()),
    })
}
