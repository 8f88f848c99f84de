//! A project's workspace, made by plain shell in a container that has no gate.

use std::collections::BTreeMap;

use crate::ecosystem::PythonPins;
use crate::execute::Run;
use crate::project::recipe::{Project, Recipe, User};
use crate::sandbox::reader;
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

/// What stands in for the gate's dated index. `working` is the recipe's run in one container.
pub(super) fn pins(recipe: &Recipe, working: &Run) -> Option<PythonPins> {
    Some(PythonPins::new(
        &working.traffic.python_versions,
        recipe.as_of?,
    ))
}

/// The recipe's variables, with those of its [`pins`].
pub(super) fn variables(recipe: &Recipe, working: &Run) -> BTreeMap<String, String> {
    let mut variables = recipe.env.clone();
    if let Some(pins) = pins(recipe, working) {
        pins.add_to(&mut variables);
    }
    variables
}

/// Root's part: the workspace as the sandbox has it, from the file `source` and the [`document_files`].
pub(super) fn workspace(project: &Project, working: &Run, source: &str, document: &str) -> String {
    let (recipe, workspace) = (&project.recipe, &project.workspace);
    let documents = project.procedure.document().text();
    let writes = workspace.document_scripts(documents).into_iter();
    let writes = writes
        .zip(document_files(document, documents))
        .map(|((script, _), (file, _))| format!("({script}) <{file}"));
    let mut commands = vec![format!("({}) <{source}", workspace.unpack_script())];
    commands.extend(writes);
    commands.push(format!("bash -c {}", quote(&workspace.history)));
    commands.extend(pins(recipe, working).map(|pins| {
        format!(
            "printf %s {} >{}",
            quote(&pins.constraints),
            PythonPins::FILE
        )
    }));
    commands.extend((recipe.user == User::Ordinary).then(reader::add));
    String::from_iter(
        commands
            .iter()
            .map(|command| format!("{command} || exit\n")),
    )
}

/// The part of the recipe's user, which ends in the folder of the first step.
pub(super) fn prerequisites(project: &Project) -> String {
    format!(
        "cd {} || exit\n(:\n{}) || exit\n",
        quote(&project.workspace.start),
        shell::script(project.recipe.prerequisites.iter().map(String::as_str)),
    )
}

/// Ends a script of root's: what follows this in its file is run by the recipe's user.
pub(super) fn change_user(recipe: &Recipe) -> String {
    const MARK: &str = "# The ordinary user runs the rest";
    match recipe.user {
        User::Root => String::new(),
        User::Ordinary => {
            let rest = format!("bash -O expand_aliases -c \"$(sed '1,/^{MARK}$/d' \"$0\")\"");
            format!("{}\n{MARK}\n", reader::exec(&rest))
        }
    }
}
