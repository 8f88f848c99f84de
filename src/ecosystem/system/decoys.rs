//! Other ways to write the calls of the shell, git, apt and the services' clients.

use regex::regex;

use crate::ecosystem::interface::{Respelling, Site};
use crate::text::shell::Word;

/// Other ways to write a path that is relative to the current folder.
fn paths(path: &str) -> Vec<String> {
    let Some(found) = regex!(r"^(\./)?([\w.][\w./-]*?)(/)?$").captures(path) else {
        return Vec::new();
    };
    let (name, slash) = (&found[2], found.get(3).map_or("", |_| "/"));
    let mut all = vec![format!("./{name}{slash}"), format!("\"$PWD/{name}\"")];
    all.retain(|other| other != path);
    all
}

pub(super) fn respellings(site: &Site<'_>) -> Vec<Respelling> {
    let (call, program) = (&site.call, &site.call.program);
    let first = call.operands().next();
    let respelled = |word: &Word| {
        Vec::from_iter(
            paths(&site.text[word.range.clone()])
                .iter()
                .map(|path| site.spelled(word, path)),
        )
    };
    match (call.tool.as_str(), first) {
        ("apt" | "apt-get", Some(verb)) => {
            let options = [
                "-q",
                "--no-install-suggests",
                "--no-remove",
                "-o Dpkg::Use-Pty=0",
            ];
            [
                site.with_options(verb, &options),
                site.with_synonyms(&[["apt", "apt-get"]]),
            ]
            .concat()
        }
        ("git", Some(verb)) if verb.value == "clone" => site.with_options(
            verb,
            &[
                "--single-branch",
                "--recurse-submodules",
                "--no-hardlinks",
                "--origin upstream",
            ],
        ),
        ("cd", Some(folder)) => [respelled(folder), site.with_options(program, &["-P"])].concat(),
        ("source" | ".", Some(file)) => {
            [respelled(file), site.with_synonyms(&[["source", "."]])].concat()
        }
        ("mkdir", _) => site.with_options(program, &["-m 755", "-v"]),
        ("cp", _) => site.with_options(program, &["-p", "-f", "-L"]),
        ("export", _) => vec![site.spelled(program, "declare -x")],
        ("psql", _) => site.with_options(program, &["-X", "-q", "--no-password"]),
        ("createdb" | "createuser", _) => site.with_options(program, &["--echo"]),
        ("ldconfig", _) => site.with_options(program, &["-v", "-i"]),
        ("service", _) if call.has(&["start"]) => site.with_synonyms(&[["start", "restart"]]),
        _ if program.value.starts_with("./") => respelled(program),
        _ => Vec::new(),
    }
}
