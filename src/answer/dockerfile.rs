//! A Dockerfile as a script for the recipe's image. No I/O.

use parse_dockerfile::{Command, Instruction, RunInstruction, Source};

use crate::recipe::Workspace;
use crate::shell::quote;

/// `line` without its continuations, and the comments between them.
fn joined(line: &str) -> String {
    let lines = line
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'));
    lines
        .map(|line| line.trim_end().strip_suffix('\\').unwrap_or(line))
        .collect()
}

fn run(run: &RunInstruction<'_>) -> String {
    let command = match (&run.arguments, run.here_docs.first()) {
        (Command::Exec(words), _) => {
            Vec::from_iter(words.value.iter().map(|word| quote(&word.value))).join(" ")
        }
        (Command::Shell(line), Some(body)) if line.value.trim().is_empty() => {
            body.value.to_string()
        }
        (Command::Shell(line), Some(body)) => {
            format!("({}) <<'BREAKME'\n{}BREAKME", line.value, body.value)
        }
        (Command::Shell(line), None) => joined(line.value),
        _ => String::new(),
    };
    format!("(eval {})", quote(&command))
}

fn copy(sources: &[Source<'_>], target: &str) -> String {
    let line = |source: &Source<'_>| match source {
        Source::Path(path) => format!("copy_in {} \"$breakme_target\"", quote(&path.value)),
        Source::HereDoc(body) => format!("printf %s {} >\"$breakme_target\"", quote(&body.value)),
        _ => "true".to_owned(),
    };
    let copies = Vec::from_iter(sources.iter().map(line)).join(" && ");
    format!("breakme_target=\"{target}\" && {copies}")
}

/// What the instructions do while an image is built. `FROM`, `USER` and those for a running
/// container are passed over.
pub(super) fn commands(dockerfile: &str) -> Result<String, String> {
    let parsed = parse_dockerfile::parse(dockerfile)
        .map_err(|cause| format!("it is not a Dockerfile: {cause}"))?;
    let command = |instruction: &Instruction<'_>| {
        Some(match instruction {
            Instruction::Run(instruction) => run(instruction),
            Instruction::Workdir(folder) => {
                format!("mkdir -p \"{0}\" && cd \"{0}\"", folder.arguments.value)
            }
            Instruction::Arg(variable) => format!("export {}", variable.arguments.value),
            Instruction::Env(variables) => {
                match variables.arguments.value.split_once(char::is_whitespace) {
                    Some((name, value)) if !name.contains('=') => {
                        format!("export {name}=\"{}\"", value.trim().trim_matches('"'))
                    }
                    _ => format!("export {}", variables.arguments.value),
                }
            }
            Instruction::Copy(files) => copy(&files.src, &files.dest.value),
            Instruction::Add(files) => copy(&files.src, &files.dest.value),
            _ => return None,
        })
    };
    Ok(parsed
        .instructions
        .iter()
        .filter_map(command)
        .map(|command| format!("{command} || exit\n"))
        .collect())
}

/// A script of the [`commands`] and `then`, with the workspace as the build's context and as what it clones.
pub(crate) fn dockerfile_script(
    dockerfile: &str,
    then: &str,
    workspace: &Workspace,
) -> Result<String, String> {
    let clone = workspace.bare_clone.as_deref().unwrap_or("true");
    Ok(format!(
        "{clone} || exit\nbreakme_root={}\n{}{}eval {}\nexit\n",
        quote(&workspace.root),
        include_str!("dockerfile.sh"),
        commands(dockerfile)?,
        quote(then)
    ))
}
