//! What one call means to do. It is worked out once; discovery, mutators, scoring and the audit read it.

use std::fmt;

use super::{Call, Ecosystem, Proposal, Purpose, Setup, Site};
use crate::text::shell::Word;

#[derive(Clone, Debug, Default)]
pub(crate) struct Intent {
    pub purpose: Purpose,
    /// The same for calls that can stand in for each other.
    pub action: String,
    pub toolset: Option<&'static Toolset>,
    /// It exits 0 whether or not its job is done, as a dry run does.
    pub is_idle: bool,
    /// The names that it sends to a registry.
    pub packages: Vec<Package>,
    /// It installs something besides those: a folder, an address or a list in a file.
    pub installs_more: bool,
    /// The packages that it uninstalls.
    pub removes: Vec<String>,
    /// The address that it clones.
    pub clones: Option<String>,
    /// The folder that it makes by cloning, or as an environment.
    pub creates: Option<String>,
    /// The folder of the environment that it activates.
    pub activates: Option<String>,
    /// The folders that it builds or installs, where it names them.
    pub works_on: Vec<String>,
    /// It packs the project into an archive that can be installed.
    pub makes_archive: bool,
    /// It installs an archive from the disk.
    pub installs_archive: bool,
    /// It installs what its `packages` are built with, and not them.
    pub installs_their_needs: bool,
    /// After it, the shell exports every variable that is assigned.
    pub exports_assignments: bool,
    /// It reads a script in another shell's language.
    pub is_for_other_shell: bool,
    /// The `make` targets or the like that it names.
    pub targets: Vec<String>,
    /// Its program runs the file that it is given.
    pub is_interpreter: bool,
    /// It runs the project's code, or code that it is given.
    pub runs_code: bool,
    /// It loads packages by name, so they have to be installed.
    pub loads_packages: bool,
    /// Its program only sets projects up, so that it answers says nothing about one.
    pub is_set_up_tool: bool,
    /// Its program is there before any step.
    pub is_preinstalled: bool,
    pub needs_project_folder: bool,
    /// It installs what the tests need without being told to.
    pub brings_test_tools: bool,
    /// It uses an environment in its folder that was never activated.
    pub finds_environment: bool,
    /// Files of the project without which it cannot work.
    pub needs_files: Vec<NeededFile>,
    pub provides: Option<Provision>,
    /// How much less likely it makes a route to work, or to be a good recipe.
    pub drawback: i32,
    pub pitfalls: Pitfalls,
}

impl Intent {
    /// For a program without subcommands.
    pub fn of(call: &Call, purpose: Purpose) -> Self {
        Self {
            purpose,
            action: call.tool.clone(),
            ..Self::default()
        }
    }

    /// For a tool that sets projects up, and whose first operand says what to do.
    pub fn of_subcommand(call: &Call, purpose: Purpose) -> Self {
        Self {
            purpose,
            action: format!("{} {}", call.tool, call.verb()),
            is_set_up_tool: true,
            pitfalls: Pitfalls {
                rejects_unknown_verb: true,
                ..Pitfalls::default()
            },
            ..Self::default()
        }
    }

    /// For a shell or the like. Without a file it waits for input.
    pub fn of_interpreter(call: &Call) -> Self {
        let script = call.verb();
        Self {
            purpose: if script.is_empty() {
                Purpose::Blocking
            } else {
                Purpose::of_script(script)
            },
            action: script.rsplit('/').next().unwrap_or(script).to_owned(),
            is_interpreter: true,
            ..Self::default()
        }
    }

    pub fn of_unknown_program(call: &Call) -> Self {
        let path = &call.program.value;
        Self::of(
            call,
            if path.contains('/') {
                Purpose::of_script(path)
            } else {
                Purpose::Usage
            },
        )
    }

    /// Each package's word and name.
    pub fn package_words(&self) -> impl DoubleEndedIterator<Item = (&Word, &str)> {
        self.packages
            .iter()
            .map(|package| (&package.word, package.name.as_str()))
    }

    /// The folder of the environment that it makes.
    pub fn created_environment(&self) -> Option<&str> {
        self.creates.as_deref().filter(|_| self.clones.is_none())
    }

    /// The address that it clones, and the folder that this makes.
    pub fn clone_target(&self) -> Option<(&str, &str)> {
        self.clones.as_deref().zip(self.creates.as_deref())
    }
}

/// A name that a call asks a registry for.
#[derive(Clone, Debug)]
pub(crate) struct Package {
    /// With its version or extras, if it has any.
    pub word: Word,
    pub name: String,
    /// Its registry adds to projects' names, as in `libkelp-dev`.
    pub is_renamed_by_packagers: bool,
}

impl Package {
    /// The name that `word` begins with, unless it is a path, an archive or an address.
    pub fn name_in(word: &str) -> Option<&str> {
        let path = word.split('[').next().unwrap_or(word);
        let is_archive = [".whl", ".tar.gz", ".zip"]
            .iter()
            .any(|ending| path.ends_with(ending));
        let is_place =
            word.contains("://") || path.starts_with(['.', '~', '$']) || path.contains('/');
        let end = word.find(|c: char| !c.is_alphanumeric() && !"._-".contains(c));
        (!is_place && !is_archive).then(|| &word[..end.unwrap_or(word.len())])
    }

    /// The values of these options, each of which may list several names.
    pub fn given_to(call: &Call, options: &[&str]) -> Vec<Self> {
        let mut packages = Vec::new();
        for (at, word) in call.arguments.iter().enumerate() {
            let (option, joined) = word
                .value
                .split_once('=')
                .map_or((&word.value[..], None), |(option, value)| {
                    (option, Some(value))
                });
            let given = joined.map(|value| (word, value)).or(call
                .arguments
                .get(at + 1)
                .map(|next| (next, &next.value[..])));
            if let Some((word, value)) = given.filter(|_| options.contains(&option)) {
                packages.extend(value.split(',').filter_map(|part| Self::of(word, part)));
            }
        }
        packages
    }

    /// The package that `text`, a part of `word`, begins with.
    pub fn of(word: &Word, text: &str) -> Option<Self> {
        let name = Self::name_in(text).filter(|name| !name.is_empty())?;
        Some(Self {
            word: word.clone(),
            name: name.to_owned(),
            is_renamed_by_packagers: true,
        })
    }

    /// The operands of `call` after the first `skipped`, but for the values of its usual options.
    pub fn listed_in(call: &Call, skipped: usize) -> Vec<Self> {
        let values = [
            "-n",
            "--name",
            "-c",
            "--channel",
            "-p",
            "--prefix",
            "--file",
        ]
        .map(|option| call.value_of(&[option]));
        let package = |word: &Word| Self::of(word, &word.value);
        let operands = call.operands().skip(skipped);
        Vec::from_iter(
            operands
                .filter(|word| !values.contains(&Some(*word)))
                .filter_map(package),
        )
    }
}

#[derive(Clone, Debug)]
pub(crate) struct NeededFile {
    /// Any one of them will do.
    pub paths: Vec<String>,
    /// A step with this purpose may make it.
    pub made_by: Option<Purpose>,
}

impl NeededFile {
    pub fn at(path: &str) -> Self {
        Self {
            paths: vec![path.to_owned()],
            made_by: None,
        }
    }
}

/// What a later call would lack without this one. A guess: only a proof settles it.
#[derive(Clone, Debug)]
pub(crate) struct Provision {
    /// As a fault's description names it.
    pub what: String,
    pub wanted_by: WantedBy,
}

#[derive(Clone, Debug)]
pub(crate) enum WantedBy {
    /// Calls that name this path, or one below it.
    Path(String),
    /// Calls that work only from inside the project.
    ProjectFolder,
    /// Calls of the project's scripts, and of programs that the machine may lack.
    ProjectCode,
    Calls(fn(&Call) -> bool),
}

impl WantedBy {
    pub fn wanting(self, what: impl Into<String>) -> Option<Provision> {
        Some(Provision {
            what: what.into(),
            wanted_by: self,
        })
    }
}

/// Files that other projects have for such a step, each with the command that would use it.
type UsualFiles = fn(&Site<'_>, &Setup<'_>) -> Vec<(&'static str, String)>;

/// How people get a call wrong, as far as the general mutators need to be told.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pitfalls {
    /// What its last argument is, where it cannot do without that.
    pub last_argument: Option<&'static str>,
    /// An option that it needs, and what happens without it.
    pub needed_flag: Option<(Word, String)>,
    /// A subcommand that is easily forgotten.
    pub needed_subcommand: Option<Word>,
    pub rejects_unknown_verb: bool,
    /// It reads `-name` as a row of short options.
    pub needs_two_hyphens: bool,
    /// The option that keeps it from downloading.
    pub offline_option: Option<&'static str>,
    /// The folder that READMEs put on `PATH` for it.
    pub program_folder: Option<&'static str>,
    /// It has to run in the folder that has one of these.
    pub runs_beside: &'static [&'static str],
    /// One of its arguments is the folder that has one of these.
    pub names_folder_of: &'static [&'static str],
    /// The files that it reads lie at the project's top, and nobody looks for them among scripts.
    pub reads_top_files: bool,
    /// It installs libraries and tools that a writer's machine may have had already.
    pub lists_system_packages: bool,
    pub usual_files: Option<UsualFiles>,
    /// The call as an older release of its tool took it.
    pub removed_form: Option<fn(&Site<'_>) -> Option<Proposal>>,
}

/// The tools of one way to set a project up. A route through a document keeps to one.
pub(crate) struct Toolset {
    pub name: &'static str,
    pub ecosystem: &'static dyn Ecosystem,
    /// Whether its routes may take a step of another toolset.
    pub admits: fn(&Toolset, Purpose) -> bool,
    pub uses_environments: bool,
    /// Its test command installs and builds what it needs.
    pub tests_set_up: bool,
    /// Its install command builds first.
    pub install_builds: bool,
    /// The reader adds what the tests need, and prepares files, in steps of their own.
    pub is_piecemeal: bool,
    /// Installing it is all of the set-up, since it does the rest when it runs the tests.
    pub only_runs_tests: bool,
    /// Its environments are made for one section of a document, and serve no other.
    pub has_own_environments: bool,
}

impl Toolset {
    pub const fn new(name: &'static str, ecosystem: &'static dyn Ecosystem) -> Self {
        Self {
            name,
            ecosystem,
            admits: |_, _| false,
            uses_environments: false,
            tests_set_up: false,
            install_builds: false,
            is_piecemeal: false,
            only_runs_tests: false,
            has_own_environments: false,
        }
    }
}

impl PartialEq for Toolset {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl fmt::Debug for Toolset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.ecosystem.name(), self.name)
    }
}
