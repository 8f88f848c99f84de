//! What a command is for. No I/O.

use std::sync::LazyLock;

use regex::Regex;

use crate::ecosystem::{self, Call, InstallArgument, Subject};
use crate::text::document::{Command, Document};
use crate::text::shell;

/// The tools of one way to set a project up. A route keeps to one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Family {
    Pip,
    Uv,
    Poetry,
    /// pipenv, PDM or hatch, by name.
    Manager(&'static str),
    Conda,
    Tox,
    Cargo,
    Native,
}

/// The set-up roles come first, from the least to the most telling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub(crate) enum Role {
    #[error("enters a folder")]
    Enter,
    #[error("prepares files or variables")]
    Prepare,
    #[error("installs system packages")]
    SystemPackages,
    #[error("activates an environment")]
    Activate,
    #[error("creates an environment")]
    CreateEnvironment,
    #[error("installs tools or dependencies")]
    Tools,
    #[error("installs listed requirements")]
    Requirements,
    #[error("clones the project")]
    Clone,
    #[error("installs what was built")]
    InstallBuilt,
    #[error("builds the project")]
    Build,
    #[error("configures the build")]
    Configure,
    #[error("installs this checkout")]
    Install,
    #[error("runs the tests, which is the check's job")]
    Test,
    #[error("uses the project")]
    Usage,
    #[error("lints, formats or builds the manual")]
    Upkeep,
    #[error("installs a published release, not this checkout")]
    Published,
    #[error("clones another project")]
    OtherProject,
    #[error("downloads from outside the package hosts")]
    Download,
    #[error("needs a container engine")]
    Container,
    #[error("starts a server or waits for input")]
    Blocking,
    #[error("belongs to releasing or deployment")]
    Release,
    #[error("is for another operating system")]
    OtherSystem,
}

impl Role {
    pub fn is_setup(self) -> bool {
        self < Self::Test
    }
}

/// A command with what is known of it.
#[derive(Clone, Debug)]
pub(crate) struct Item {
    pub command: Command,
    pub(super) calls: Vec<Call>,
    /// One for each call.
    pub(super) roles: Vec<Role>,
    /// The most telling role, or the reason why it is no set-up step.
    pub role: Role,
    pub(super) family: Option<Family>,
    pub(super) section: Option<usize>,
    pub(super) is_inline: bool,
    /// Its heading speaks of what the project needs.
    pub(super) is_prerequisite: bool,
    /// Its prose offers it as a choice.
    pub(super) is_optional: bool,
    /// Its prose sets it against what came before.
    pub(super) is_alternative: bool,
}

fn is_any(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

fn pip_role(call: &Call, subject: &Subject<'_>) -> Role {
    let role = |(word, argument): (&shell::Word, InstallArgument<'_>)| match argument {
        InstallArgument::Local { path, .. }
            if path.ends_with(".whl") || path.ends_with(".tar.gz") =>
        {
            Role::Published
        }
        InstallArgument::Local { .. } => Role::Install,
        InstallArgument::Package { name } if subject.is_named(name) => Role::Published,
        InstallArgument::Url => Role::Published,
        InstallArgument::Package { .. } if shell::placeholders(&word.value).next().is_some() => {
            Role::Usage
        }
        InstallArgument::Package { .. } => Role::Tools,
        InstallArgument::RequirementsFile
            if word
                .value
                .split(|c: char| !c.is_alphabetic())
                .any(|part| is_any(part, "doc docs")) =>
        {
            Role::Upkeep
        }
        InstallArgument::RequirementsFile => Role::Requirements,
    };
    let groups = call.argument(&["--group"]).map(|_| Role::Requirements);
    call.install_arguments()
        .into_iter()
        .map(role)
        .chain(groups)
        .max()
        .unwrap_or(Role::Usage)
}

fn make_role(call: &Call, subject: &Subject<'_>) -> Role {
    let skipped = call.value_of(&["-C", "-j", "-f"]);
    let targets = call
        .operands()
        .filter(|word| Some(*word) != skipped && !word.value.contains('='));
    let role = |target: &str| match target {
        _ if target.contains("test") || is_any(target, "check distcheck") => Role::Test,
        _ if subject.is_python()
            && is_any(
                target,
                "install dev develop init setup venv env bootstrap install-dev dev-install deps",
            ) =>
        {
            Role::Install
        }
        "install" => Role::InstallBuilt,
        "all" | "build" => Role::Build,
        "release" | "dist" | "upload" | "publish" | "deploy" => Role::Release,
        _ => Role::Upkeep,
    };
    targets
        .map(|word| role(&word.value))
        .max()
        .unwrap_or(Role::Build)
}

fn script_role(script: &str) -> Role {
    let stem = script
        .rsplit('/')
        .next()
        .unwrap_or(script)
        .split('.')
        .next()
        .unwrap_or("")
        .to_lowercase();
    match stem.as_str() {
        "configure" => Role::Configure,
        "build" => Role::Build,
        _ if script.ends_with("setup.py") => Role::Usage,
        "install" | "setup" | "install_dev" | "install-dev" => Role::Install,
        _ if is_any(&stem, "autogen bootstrap buildconf migrate") => Role::Prepare,
        _ if stem.contains("test") => Role::Test,
        // The project's own helper scripts stand among set-up steps for a reason.
        _ if script.trim_start_matches("./").starts_with("scripts/")
            || script.trim_start_matches("./").starts_with("tools/") =>
        {
            Role::Prepare
        }
        _ => Role::Usage,
    }
}

fn role_of(call: &Call, subject: &Subject<'_>) -> Role {
    let has = |words: &str| call.arguments.iter().any(|word| is_any(&word.value, words));
    let names_project = || {
        call.operands()
            .skip(1)
            .any(|word| subject.is_packaged_as(&word.value))
    };
    let in_subfolder = |script: &str| call.tool == "python" && call.verb().ends_with(script);
    match (call.tool.as_str(), call.verb()) {
        _ if has("--help --version") => Role::Usage,
        _ if has("serve runserver watch") => Role::Blocking,
        _ if call.created_environment().is_some() => Role::CreateEnvironment,
        ("source", path) if path.contains("activate") => Role::Activate,
        ("conda", "activate") => Role::Activate,
        ("conda", "create") => Role::CreateEnvironment,
        ("conda", "env") if has("create update") => Role::CreateEnvironment,
        ("cd" | "pushd", _) => Role::Enter,
        ("git", "clone") => match call.clone_target() {
            Some((url, _)) if subject.is_cloned_from(url) => Role::Clone,
            _ => Role::OtherProject,
        },
        ("git", "submodule") | ("pre-commit", "install") => Role::Prepare,
        ("git", "push" | "tag" | "commit")
        | ("twine" | "bump2version" | "bumpversion", _)
        | (_, "publish" | "upload") => Role::Release,
        ("pip", "install") => pip_role(call, subject),
        ("apt" | "conda" | "pipx", "install")
        | ("poetry" | "uv" | "cargo", "add")
        | ("uv", "tool")
            if names_project() =>
        {
            Role::Published
        }
        ("apt", "install" | "update") => Role::SystemPackages,
        ("conda" | "pipx", "install") | ("uv", "tool") => Role::Tools,
        ("poetry" | "pipenv" | "pdm" | "flit", "install")
        | ("uv" | "poetry" | "pdm" | "pipenv", "sync") => Role::Install,
        ("hatch", "env") if has("create") => Role::Install,
        ("pip-sync", _) => Role::Requirements,
        ("python", _) if in_subfolder("setup.py") && has("install develop") => Role::Install,
        ("python", _) if in_subfolder("setup.py") && has("build build_ext") => Role::Prepare,
        ("python", _) if in_subfolder("setup.py") && has("sdist bdist_wheel upload") => {
            Role::Release
        }
        ("python", _) if has("test") => Role::Test,
        ("tox", _) if has("dev devenv --devenv") => Role::Install,
        ("tox" | "nox", _)
            if has("-l list -va -av")
                || call.arguments.iter().any(|word| {
                    ["lint", "doc", "format", "type", "ruff"]
                        .iter()
                        .any(|part| word.value.contains(part))
                }) =>
        {
            Role::Upkeep
        }
        ("pytest" | "unittest" | "tox" | "nox" | "ctest" | "nosetests", _)
        | ("cargo" | "meson" | "ninja" | "hatch" | "just", "test") => Role::Test,
        ("cargo", "build") => Role::Build,
        ("cargo", "install") if has("--path") => Role::InstallBuilt,
        ("cargo", "install") if names_project() || has("--git") => Role::Published,
        ("cmake", _) if has("--install install") => Role::InstallBuilt,
        ("cmake", _) if has("--build") => Role::Build,
        ("meson" | "ninja", _) if has("install") => Role::InstallBuilt,
        ("meson", "compile") | ("ninja", _) => Role::Build,
        ("cmake" | "meson", _)
            if call.value_of(&["-G"]).is_none_or(|generator| {
                is_any(&generator.value, "Ninja") || generator.value.starts_with("Unix")
            }) =>
        {
            Role::Configure
        }
        ("cmake", _) => Role::OtherSystem,
        ("make", _) => make_role(call, subject),
        ("poetry" | "pipenv" | "hatch", "shell") => Role::Blocking,
        ("bash" | "sh" | "python", script) if !script.is_empty() => script_role(script),
        (tool, _)
            if is_any(
                tool,
                "mkdir cp ln chmod export touch autoreconf aclocal autoconf automake autoheader libtoolize ldconfig",
            ) =>
        {
            Role::Prepare
        }
        (tool, _)
            if is_any(
                tool,
                "brew port yum dnf pacman zypper apk emerge pkg pkg_add choco vcpkg nix-env xcodebuild open",
            ) =>
        {
            Role::OtherSystem
        }
        (tool, _) if is_any(tool, "docker docker-compose podman kubectl helm vagrant") => {
            Role::Container
        }
        (tool, _) if is_any(tool, "curl wget rustup pyenv") => Role::Download,
        (tool, _)
            if is_any(
                tool,
                "bash sh python ipython jupyter uvicorn gunicorn flask streamlit http.server vi vim nano read ccmake",
            ) =>
        {
            Role::Blocking
        }
        (tool, _)
            if is_any(
                tool,
                "black flake8 isort mypy pylint ruff pre-commit sphinx-build mkdocs coverage",
            ) =>
        {
            Role::Upkeep
        }
        _ if call.program.value.contains('/') => script_role(&call.program.value),
        _ => Role::Usage,
    }
}

fn family_of(call: &Call, role: Role, subject: &Subject<'_>) -> Option<Family> {
    let manager = ["pipenv", "pdm", "hatch"]
        .into_iter()
        .find(|name| call.tool == *name || call.is_wrapped_by(name));
    Some(match call.tool.as_str() {
        tool if tool == "poetry" || call.is_wrapped_by("poetry") => Family::Poetry,
        "uv" if call.verb() == "sync" => Family::Uv,
        _ if role == Role::Test && call.is_wrapped_by("uv") => Family::Uv,
        "conda" => Family::Conda,
        "tox" | "nox" if role == Role::Test => Family::Tox,
        "cargo" => Family::Cargo,
        _ if manager.is_some() => Family::Manager(manager?),
        "pip" | "pip-sync" | "python" | "flit" | "tox" | "pytest" | "unittest" => Family::Pip,
        _ if role < Role::InstallBuilt || role > Role::Test => return None,
        _ if subject.is_python() => Family::Pip,
        _ if subject.facts.has_file("Cargo.toml") => Family::Cargo,
        _ => Family::Native,
    })
}

/// What the headings above a command rule out.
fn role_by_heading(document: &Document, command: &Command) -> Option<Role> {
    static RULES: LazyLock<[(Regex, Regex, Role); 3]> = LazyLock::new(|| {
        [
            (r"windows|mac ?os|os ?x|\bmac\b|android|\bios\b|mingw|cygwin|fedora|centos|\barch\b|alpine|cross.?compil", "linux|unix|ubuntu|debian|other", Role::OtherSystem),
            (r"releas(e|ing)\b|deploy|publish", "install|build|source", Role::Release),
            (r"\bdocs\b|(build|generat|writ)\w* (the )?documentation", "install", Role::Upkeep),
        ]
        .map(|(named, unless, role)| (Regex::new(named).unwrap(), Regex::new(unless).unwrap(), role))
    });
    let heading = document.headings(command).next()?.to_lowercase();
    // The only heading is the title, which may have any word in it.
    document.headings(command).nth(1)?;
    RULES
        .iter()
        .find(|(named, unless, _)| named.is_match(&heading) && !unless.is_match(&heading))
        .map(|(_, _, role)| *role)
}

/// Every command of the document with its role.
pub(crate) fn classify(document: &Document, subject: &Subject<'_>) -> Vec<Item> {
    let mut foreign_block = None;
    let item = |command: Command| {
        let calls = ecosystem::calls(command.text());
        let roles: Vec<Role> = calls.iter().map(|call| role_of(call, subject)).collect();
        let (call, mut role) = calls
            .iter()
            .zip(roles.iter().copied())
            .max_by_key(|(_, role)| *role)
            .map_or((None, Role::Usage), |(call, role)| (Some(call), role));
        let family = call.and_then(|call| family_of(call, role, subject));
        if role == Role::OtherProject {
            foreign_block = Some(command.block());
        } else if role == Role::Clone {
            foreign_block = None;
        } else if foreign_block == Some(command.block()) {
            role = Role::OtherProject;
        } else if role <= Role::Test {
            role = role_by_heading(document, &command).unwrap_or(role);
        }
        let names_needs = |heading: &str| {
            ["depend", "requir", "prereq", "ubuntu", "debian"]
                .iter()
                .any(|sign| heading.to_lowercase().contains(sign))
        };
        let is_prerequisite = document.headings(&command).take(2).any(names_needs);
        let lead = document.lead(&command).to_lowercase();
        let says = |signs: &[&str]| signs.iter().any(|sign| lead.contains(sign));
        let is_optional = says(&[
            "optional",
            "if you want",
            "if you wish",
            "if you plan",
            "gpu",
        ]);
        let is_alternative = lead.starts_with("or") && !lead.starts_with("ord")
            || says(&["alternatively", "from source", "instead"]);
        Item {
            is_optional,
            is_alternative,
            is_prerequisite,
            section: document.section(&command),
            is_inline: document.is_inline(&command),
            command,
            calls,
            roles,
            role,
            family,
        }
    };
    document.commands().into_iter().map(item).collect()
}
