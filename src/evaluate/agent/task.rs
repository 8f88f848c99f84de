//! What every agent is told of an instance. Nothing in it comes from the faults. No I/O.

use serde_json::{Value, json};

use crate::Result;
use crate::ecosystem::{self, Purpose};
use crate::fault::Quote;
use crate::model::prompts::Prompts;
use crate::project::recipe::{Project, Start, User};
use crate::text::document::{Command, pages};

const MOST_FILES: usize = 300;

/// The statement alone, which is the same for every instance of a project, in either world.
pub(crate) fn task_statement(project: &Project, prompts: &Prompts) -> Result<String> {
    prompts.render("task.md", statement(project, ""))
}

/// What a check asks beyond the stated goals. An agent never sees the check, so it has to be told.
struct Checked {
    loads_project: bool,
    runs_tests: bool,
}

impl Checked {
    fn by(check: &str) -> Self {
        let calls = ecosystem::calls(check);
        Self {
            loads_project: calls.iter().any(|call| call.intent.loads_packages),
            runs_tests: calls
                .iter()
                .any(|call| call.intent.purpose == Purpose::Test),
        }
    }
}

/// The values for `prompts/task.md` and the prompts that include it.
pub(crate) fn statement(project: &Project, faulty: &str) -> Value {
    let (recipe, procedure) = (&project.recipe, &project.procedure);
    let section = |step: &Command| {
        let heading = procedure.document().headings(step).next();
        let file = step.file().unwrap_or(&recipe.document);
        (file.to_owned(), heading.map(|title| format!("\"{title}\"")))
    };
    let mut sections = Vec::from_iter(procedure.steps().iter().map(section));
    sections.dedup();
    let parts = sections
        .chunk_by(|left, right| left.0 == right.0)
        .map(|part| {
            let titles = Vec::from_iter(part.iter().filter_map(|(_, title)| title.as_ref()));
            json!({"file": part[0].0, "sections": titles})
        });
    let documents = pages::files(&recipe.document, faulty);
    let numbered =
        |(path, text): &(&str, &str)| json!({"path": path, "lines": Vec::from_iter(text.lines())});
    let titles = sections.iter().filter(|(file, _)| *file == recipe.document);
    let mut files: Vec<&str> = project.checkout.facts.paths().collect();
    files.sort_by_key(|path| path.matches('/').count());
    files.truncate(MOST_FILES);
    files.sort_unstable();
    let unnamed = project.world.iter().flat_map(|world| &world.variables);
    let mut inherited = recipe.check.inherited();
    inherited.retain(|name| unnamed.clone().all(|unnamed| unnamed != name));
    let checked = Checked::by(&recipe.check.run);
    json!({
        "project": project.name,
        "document": recipe.document,
        "sections": Vec::from_iter(titles.filter_map(|(_, title)| title.as_ref())),
        "parts": Vec::from_iter(parts),
        "has_several_documents": !recipe.further_documents().is_empty(),
        "has_worded_steps": recipe.steps.iter().any(Quote::is_worded),
        "has_services": !recipe.probes().is_empty(),
        "is_root": recipe.user == User::Root,
        "goals": Vec::from_iter(recipe.check.promises.iter().map(|promise| &promise.goal)),
        "loads_project": checked.loads_project,
        "runs_tests": checked.runs_tests,
        "start": project.workspace.start,
        "root": project.workspace.root,
        "is_cloned": recipe.start == Start::Clone,
        "inherited": inherited,
        "keeps_own_variables": unnamed.count() > 0,
        "tools": Vec::from_iter(project.needs_of_check().iter().map(|word| format!("`{word}`"))),
        "clone": project.workspace.bare_clone,
        "files": files,
        "lines": Vec::from_iter(documents[0].1.lines()),
        "further_documents": Vec::from_iter(documents[1..].iter().map(numbered)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agent_is_told_whether_the_check_imports_the_project_and_runs_its_tests() {
        for (check, loads_project, runs_tests) in [
            ("uv run python -I -c 'import kelp'", true, false),
            ("python -c 'import kelp' && python -m pytest -q", true, true),
            ("ldd kelp && make check", false, true),
            ("./kelp --version", false, false),
        ] {
            let checked = Checked::by(check);
            assert_eq!(
                (checked.loads_project, checked.runs_tests),
                (loads_project, runs_tests),
                "{check}"
            );
        }
    }
}
