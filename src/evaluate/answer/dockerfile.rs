//! A Dockerfile as a script for one of our images, where that gives what it would really build.
//! No I/O.

use std::collections::{BTreeMap, BTreeSet};

use parse_dockerfile::{Command, Dockerfile, Flag, Instruction, RunInstruction, Source, Stage};

use crate::ecosystem;
use crate::execute::BROUGHT;
use crate::project::recipe::Workspace;
use crate::text::shell::quote;

/// What our images have and a bare or slim one has not, each with the Debian packages that bring it.
const TOOLCHAIN: &[(&str, &str)] = &[
    ("autoreconf", "autoconf"),
    ("cargo", "cargo"),
    ("cc", "build-essential gcc g++ clang"),
    ("cmake", "cmake"),
    ("configure", "build-essential gcc g++"),
    ("curl", "curl"),
    ("g++", "build-essential g++"),
    ("gcc", "build-essential gcc g++"),
    ("git", "git"),
    ("make", "build-essential make"),
    ("meson", "meson"),
    ("ninja", "ninja-build meson"),
    ("pip", "pip python3-pip python3-venv python3-full"),
    (
        "python",
        "python3 python3-pip python3-venv python3-full python3-dev python-is-python3",
    ),
    ("sudo", "sudo"),
    ("venv", "python3-venv python3-full"),
    ("wget", "wget"),
];
/// What a slim image of Python has of those.
const IN_SLIM_PYTHON: &str = "python3-full";

/// Why a Dockerfile is not run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum NotRun {
    /// It gives no image in which the project could work.
    Unbuildable(String),
    /// Our images cannot show what it builds.
    CannotBeJudged(String),
}

/// The image that a Dockerfile starts from, as far as ours can stand for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Base {
    /// The recipe's own, or Debian with build tools.
    Alike,
    /// The official image of Python 3 with this minor version.
    Python(u8),
    /// Debian without any tools.
    BareDebian,
    /// Its packages differ from Debian's, so a failure on ours shows nothing.
    Ubuntu,
}

/// What a build does.
pub(crate) struct Build {
    pub base: Base,
    /// The paths that it takes from its context.
    pub sources: Vec<String>,
    commands: String,
}

fn cannot<T>(reason: impl ToString) -> Result<T, NotRun> {
    Err(NotRun::CannotBeJudged(reason.to_string()))
}

fn base_of(image: &str, recipe_image: &str) -> Result<Base, NotRun> {
    let name = image.split('@').next().unwrap_or(image);
    let name = name
        .trim_start_matches("docker.io/")
        .trim_start_matches("library/");
    let (name, tag) = name.split_once(':').unwrap_or((name, "latest"));
    let version = Vec::from_iter(
        tag.split('-')
            .next()
            .unwrap_or("")
            .split('.')
            .map(str::parse::<u8>),
    );
    let other = || {
        cannot(format_args!(
            "none of breakme's images can stand for its base, {image}"
        ))
    };
    match (name, &version[..]) {
        _ if image == recipe_image || image.starts_with(&format!("{recipe_image}-")) => {
            Ok(Base::Alike)
        }
        ("scratch", _) => Err(NotRun::Unbuildable(
            "an image from scratch has no shell or tool".to_owned(),
        )),
        _ if tag.contains("alpine") || tag.contains("windows") => other(),
        ("python", [Ok(3), Ok(minor), ..]) => Ok(Base::Python(*minor)),
        ("python", [Ok(3) | Err(_)]) | ("buildpack-deps" | "gcc" | "rust", _) => Ok(Base::Alike),
        ("debian", _) => Ok(Base::BareDebian),
        ("ubuntu", _) => Ok(Base::Ubuntu),
        _ => other(),
    }
}

/// `text` with the defaults of the `ARG`s before the first `FROM`.
fn with_arguments(text: &str, file: &Dockerfile<'_>) -> String {
    let defaults = file
        .global_args()
        .filter_map(|variable| variable.arguments.value.split_once('='));
    // Of two names that begin alike, the longer goes first.
    BTreeMap::from_iter(defaults)
        .into_iter()
        .rev()
        .fold(text.to_owned(), |text, (name, value)| {
            let value = value.trim().trim_matches(['"', '\'']);
            text.replace(&format!("${{{name}}}"), value)
                .replace(&format!("${name}"), value)
        })
}

/// The last stage and those that it is built on, in order. The others leave nothing in the image.
fn final_stages<'a, 'b>(file: &'b Dockerfile<'a>) -> Vec<Stage<'a, 'b>> {
    let mut chain: Vec<Stage<'a, 'b>> = Vec::new();
    for stage in Vec::from_iter(file.stages()).into_iter().rev() {
        let name = stage.from.as_.as_ref().map(|(_, name)| &name.value);
        let is_parent = |child: &Stage<'_, '_>| {
            name.is_some_and(|name| {
                name.eq_ignore_ascii_case(&with_arguments(&child.from.image.value, file))
            })
        };
        if chain.last().is_none_or(is_parent) {
            chain.push(stage);
        }
    }
    chain.reverse();
    chain
}

/// `line` without its continuations, and the comments between them.
fn joined(line: &str) -> String {
    let lines = line
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'));
    lines
        .map(|line| line.trim_end().strip_suffix('\\').unwrap_or(line))
        .collect()
}

fn command_of(run: &RunInstruction<'_>) -> String {
    match (&run.arguments, run.here_docs.first()) {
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
    }
}

/// Whether the flag brings in files from another stage, an image or the builder's machine.
fn takes_from_elsewhere(flag: &Flag<'_>) -> bool {
    let is_scratch_space =
        |mount: &str| mount.contains("type=cache") || mount.contains("type=tmpfs");
    flag.name.value == "from"
        || flag.name.value == "mount"
            && !flag
                .value
                .as_ref()
                .is_some_and(|mount| is_scratch_space(&mount.value))
}

/// The instructions so far.
struct Translation {
    build: Build,
    shell: String,
    is_root: bool,
    /// The packages that a base without tools has been given; `None` for one that has them all.
    packages: Option<BTreeSet<String>>,
    cloned: BTreeSet<String>,
}

impl Translation {
    fn run(&mut self, run: &RunInstruction<'_>) -> Result<String, NotRun> {
        if !self.is_root {
            return cannot("it runs a command as another user than root");
        }
        let command = command_of(run);
        for call in ecosystem::calls(&command) {
            if let Some(packages) = &mut self.packages {
                packages.extend(
                    call.intent
                        .package_words()
                        .map(|(_, name)| name.to_lowercase()),
                );
                let is_lacking = |(tool, bringers): &(&str, &str)| {
                    *tool == call.tool && !bringers.split(' ').any(|name| packages.contains(name))
                };
                // What a script calls cannot be seen.
                let runs_script = packages.is_empty()
                    && (call.program.value.starts_with("./")
                        || matches!(call.tool.as_str(), "sh" | "bash"));
                if runs_script || TOOLCHAIN.iter().any(is_lacking) {
                    return cannot(format_args!(
                        "it calls {}, which may work on our images and not on its base",
                        call.tool
                    ));
                }
            }
            self.cloned
                .extend(call.intent.clone_target().map(|(url, _)| url.to_owned()));
        }
        if self.cloned.len() > 1 {
            return cannot("it clones more than the project");
        }
        // A here-document may name its own interpreter.
        let shell = if command.starts_with("#!")
            && command
                .lines()
                .next()
                .is_some_and(|line| line.contains("bash"))
        {
            "bash -c"
        } else {
            &self.shell
        };
        Ok(format!(
            "{shell} {}",
            quote(&format!("eval \"$breakme_functions\"\n{command}"))
        ))
    }

    fn copy(
        &mut self,
        sources: &[Source<'_>],
        target: &str,
        function: &str,
    ) -> Result<String, NotRun> {
        let mut commands = vec![format!("breakme_target=\"{target}\"")];
        for source in sources {
            commands.push(match source {
                Source::Path(path)
                    if path.value.contains("://") || path.value.starts_with("git@") =>
                {
                    return cannot(format_args!("it adds {} from the network", path.value));
                }
                Source::Path(path) => {
                    self.build.sources.push(path.value.to_string());
                    format!("{function} \"{}\" \"$breakme_target\"", path.value)
                }
                Source::HereDoc(body) => {
                    format!("printf %s {} >\"$breakme_target\"", quote(&body.value))
                }
                _ => "true".to_owned(),
            });
        }
        Ok(commands.join(" && "))
    }

    /// Those for a running container, such as `CMD`, are passed over.
    fn add(&mut self, instruction: &Instruction<'_>) -> Result<(), NotRun> {
        let flags: &[Flag<'_>] = match instruction {
            Instruction::Run(run) => &run.options,
            Instruction::Copy(files) => &files.options,
            _ => &[],
        };
        if flags.iter().any(takes_from_elsewhere) {
            return cannot("it takes files from another stage or image, or mounts them");
        }
        let command = match instruction {
            Instruction::Run(run) => self.run(run)?,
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
            Instruction::Copy(files) => self.copy(&files.src, &files.dest.value, "copy_in")?,
            Instruction::Add(files) => self.copy(&files.src, &files.dest.value, "add_in")?,
            Instruction::Shell(words) => {
                self.shell =
                    Vec::from_iter(words.arguments.iter().map(|word| quote(&word.value))).join(" ");
                return Ok(());
            }
            Instruction::User(user) => {
                self.is_root = matches!(
                    user.arguments.value.trim().split(':').next(),
                    Some("root" | "0")
                );
                return Ok(());
            }
            _ => return Ok(()),
        };
        self.build.commands += &format!("{command} || exit\n");
        Ok(())
    }
}

pub(super) fn parsed(dockerfile: &str) -> Result<Dockerfile<'_>, String> {
    parse_dockerfile::parse(dockerfile).map_err(|cause| format!("it is not a Dockerfile: {cause}"))
}

impl Build {
    pub fn of(dockerfile: &str, recipe_image: &str) -> Result<Self, NotRun> {
        let file = parsed(dockerfile).map_err(NotRun::Unbuildable)?;
        let stages = final_stages(&file);
        let first = stages
            .first()
            .ok_or_else(|| NotRun::Unbuildable("it has no FROM".to_owned()))?;
        let image = with_arguments(&first.from.image.value, &file);
        let base = base_of(&image, recipe_image)?;
        let mut translation = Translation {
            build: Self {
                base,
                sources: Vec::new(),
                commands: String::new(),
            },
            shell: "/bin/sh -c".to_owned(),
            is_root: true,
            packages: match base {
                Base::BareDebian | Base::Ubuntu => Some(BTreeSet::new()),
                _ => (image.contains("python:") && image.contains("slim"))
                    .then(|| [IN_SLIM_PYTHON.to_owned()].into()),
            },
            cloned: BTreeSet::new(),
        };
        for variable in file.global_args() {
            translation.build.commands += &format!("{} 2>/dev/null\n", variable.arguments.value);
        }
        stages
            .iter()
            .flat_map(|stage| stage.instructions)
            .try_for_each(|instruction| translation.add(instruction))?;
        Ok(translation.build)
    }

    /// Its commands and `then`. The checkout is what it clones and, under the files that the answer
    /// brought, its context.
    pub fn script(&self, then: &str, workspace: &Workspace) -> String {
        format!(
            "{} || exit\nexport breakme_root={} breakme_context={BROUGHT} breakme_functions={}\n{}{}eval {}\nexit\n",
            workspace.bare_clone.as_deref().unwrap_or("true"),
            quote(&workspace.root),
            quote(include_str!("dockerfile-git.sh")),
            include_str!("dockerfile.sh"),
            self.commands,
            quote(then)
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_our_images_can_stand_for_is_run() {
        for (dockerfile, expected) in [
            ("FROM scratch\nRUN make", "Err(Unbuildable"),
            (
                "FROM python:3.11 AS a\nRUN make\nFROM scratch",
                "Err(Unbuildable",
            ),
            (
                "ARG V=3.9\nFROM docker.io/library/python:${V}-slim",
                "Ok(Python(9))",
            ),
            ("FROM python", "Ok(Alike)"),
            ("FROM breakme:python-0123456789ab", "Ok(Alike)"),
            ("FROM breakme:python3.8", "Err(CannotBeJudged"),
            ("FROM python:2.7", "Err(CannotBeJudged"),
            ("FROM python:3.11-alpine", "Err(CannotBeJudged"),
            ("FROM fedora", "Err(CannotBeJudged"),
            (
                "FROM debian\nRUN apt-get install -y curl\nRUN pip install .",
                "Err(CannotBeJudged",
            ),
            ("FROM debian\nRUN ./build.sh", "Err(CannotBeJudged"),
            (
                "FROM python:3.11-slim\nRUN pip install . && make",
                "Err(CannotBeJudged",
            ),
            (
                "FROM python:3.11-slim\nRUN apt install make && pip install . && make",
                "Ok(Python(11))",
            ),
            (
                "FROM ubuntu:24.04\nRUN apt-get install -y make && make",
                "Ok(Ubuntu)",
            ),
            (
                "FROM gcc AS a\nFROM gcc\nCOPY --from=a /a /a",
                "Err(CannotBeJudged",
            ),
            (
                "FROM gcc\nRUN --mount=type=bind,target=/a make",
                "Err(CannotBeJudged",
            ),
            (
                "FROM gcc\nRUN --mount=type=cache,target=/a make\nUSER app",
                "Ok(Alike)",
            ),
            ("FROM gcc\nUSER app\nRUN make", "Err(CannotBeJudged"),
            ("FROM gcc\nADD https://a.test/b /", "Err(CannotBeJudged"),
            (
                "FROM gcc\nRUN git clone https://a.test/b && git clone https://a.test/c",
                "Err(CannotBeJudged",
            ),
        ] {
            let found = format!(
                "{:?}",
                Build::of(dockerfile, "breakme:python").map(|build| build.base)
            );
            assert!(found.starts_with(expected), "{dockerfile}: {found}");
        }
    }

    #[test]
    fn a_stage_that_the_last_does_not_build_on_is_not_run() {
        let file = "FROM gcc AS base\nRUN touch first\nFROM base AS tests\nRUN touch aside\nFROM BASE\nRUN touch last";
        let commands = Build::of(file, "breakme:c").unwrap().commands;
        assert_eq!(
            ["first", "aside", "last"].map(|word| commands.contains(word)),
            [true, false, true]
        );
    }
}
