//! What a call of Python or one of its tools means to do.

use super::pip;
use crate::ecosystem::interface::{
    Call, Intent, NeededFile, Package, Proposal, Provision, Purpose, Site, WantedBy,
};
use crate::text::shell::Word;

const SERVERS: &[&str] = &[
    "ipython",
    "jupyter",
    "uvicorn",
    "gunicorn",
    "flask",
    "streamlit",
    "http.server",
];
const LINTERS: &[&str] = &[
    "black",
    "flake8",
    "isort",
    "mypy",
    "pylint",
    "ruff",
    "sphinx-build",
    "mkdocs",
    "coverage",
];
/// How much an old way, or one that installs far more than the tests need, counts against a route.
const DATED_OR_HEAVY: i32 = 6;

fn installed_packages() -> Option<Provision> {
    WantedBy::ProjectCode.wanting("the installed packages")
}

fn pyvenv(site: &Site<'_>) -> Option<Proposal> {
    let description = "`pyvenv` was removed in Python 3.8; `python -m venv` has taken its place.";
    Some(site.splice(
        site.call.range().start..site.call.program.range.end,
        "pyvenv",
        description,
    ))
}

fn poetry_shell(site: &Site<'_>) -> Option<Proposal> {
    let description = "`poetry shell` was removed in Poetry 2, and the set-up does not need it.";
    Some(site.insert("poetry shell".to_owned(), description))
}

/// The folder of the virtual environment that `call` creates.
fn created_environment(call: &Call) -> Option<&str> {
    let skipped = call.value_of(&["-p", "--python", "--prompt"]);
    let mut folders = call.operands().filter(|word| Some(*word) != skipped);
    match call.tool.as_str() {
        "venv" | "virtualenv" => folders.next().map(|word| word.value.as_str()),
        "uv" if call.verb() == "venv" => Some(folders.nth(1).map_or(".venv", |word| &word.value)),
        _ => None,
    }
}

/// Options of uv, uvx and pipx whose value is a package.
const PACKAGE_OPTIONS: &[&str] = &["--with", "-w", "--from", "--spec"];

/// The packages among the options of `uv run`, which end with the word that is taken for the program.
pub(super) fn added_by_uv(wrappers: &[Word], program: &Word) -> Vec<Package> {
    let arguments = Vec::from_iter(wrappers.iter().chain([program]).cloned());
    let options = Call {
        tool: String::new(),
        program: program.clone(),
        wrappers: Vec::new(),
        arguments,
        intent: Intent::default(),
    };
    Package::given_to(&options, PACKAGE_OPTIONS)
}

/// For `uvx` and its kin: the tool that follows the first `skipped` operands, and what is installed with it.
fn fetched_tool(call: &Call, skipped: usize) -> Vec<Package> {
    let mut packages = Package::given_to(call, PACKAGE_OPTIONS);
    let is_value = |word: &Word| {
        packages.iter().any(|package| package.word == *word)
            || call.value_of(&["--python", "-p"]) == Some(word)
    };
    let tool = call
        .operands()
        .skip(skipped)
        .find(|word| !is_value(word))
        .filter(|_| Package::given_to(call, &["--from", "--spec"]).is_empty());
    packages.extend(tool.and_then(|word| Package::of(word, &word.value)));
    packages
}

/// The names that calls other than plain installs send to a registry.
fn also_fetched(call: &Call) -> Vec<Package> {
    let second = call.operands().nth(1).map_or("", |word| &word.value);
    let mut packages = match (call.tool.as_str(), call.verb(), second) {
        ("uvx", ..) => fetched_tool(call, 0),
        ("pipx", "run", _) => fetched_tool(call, 1),
        ("uv", "tool", "run") => fetched_tool(call, 2),
        ("uv", "tool", _) => Package::given_to(call, PACKAGE_OPTIONS),
        ("easy_install", ..) => Package::listed_in(call, 0),
        ("pipenv", "install" | "update" | "upgrade", _)
        | ("pdm" | "rye" | "pixi", "add", _)
        | ("rye", "install", _)
        | ("conda", "update" | "upgrade", _) => Package::listed_in(call, 1),
        ("pipx", "inject", _) | ("poetry" | "pdm", "self", "add") | ("pip", "index", _) => {
            Package::listed_in(call, 2)
        }
        _ => Vec::new(),
    };
    // These take a group, a folder or a version.
    let values = [
        "-G",
        "--group",
        "--categories",
        "-r",
        "--requirements",
        "--python",
    ]
    .map(|option| call.value_of(&[option]));
    packages.retain(|package| !values.contains(&Some(&package.word)));
    packages
}

fn python(call: &Call) -> Intent {
    let mut intent = Intent {
        is_set_up_tool: true,
        loads_packages: call
            .value_of(&["-c"])
            .is_some_and(|code| code.value.contains("import ")),
        ..Intent::of_interpreter(call)
    };
    let is_setup_script = call.verb().ends_with("setup.py");
    intent.purpose = match is_setup_script {
        true if call.has(&["install", "develop"]) => Purpose::Install,
        true if call.has(&["build", "build_ext"]) => Purpose::Prepare,
        true if call.has(&["sdist", "bdist_wheel", "upload"]) => Purpose::Release,
        _ if call.has(&["test"]) => Purpose::Test,
        true => Purpose::Usage,
        // The code of `-c` is no script, whatever words are in it.
        false if call.has(&["-c"]) => Purpose::Usage,
        false => intent.purpose,
    };
    intent.runs_code = !is_setup_script;
    intent.drawback = if is_setup_script { DATED_OR_HEAVY } else { 0 };
    intent
        .needs_files
        .extend((call.verb() == "setup.py").then(|| NeededFile::at("setup.py")));
    intent
}

fn conda(call: &Call) -> Intent {
    let mut intent = Intent::of_subcommand(call, Purpose::Usage);
    let environment = WantedBy::Calls(|later| later.is("conda", "activate"))
        .wanting("the environment that it activates");
    (intent.purpose, intent.provides) = match call.verb() {
        "activate" => (
            Purpose::Activate,
            WantedBy::ProjectCode.wanting("the active environment"),
        ),
        "create" => (Purpose::CreateEnvironment, environment),
        "env" if call.has(&["create", "update"]) => (Purpose::CreateEnvironment, environment),
        "env" => (Purpose::Usage, environment),
        "install" => (Purpose::Tools, installed_packages()),
        _ => (Purpose::Usage, None),
    };
    if matches!(call.verb(), "install" | "create") {
        intent.packages = Package::listed_in(call, 1);
    } else if call.verb() == "env" {
        // It installs all that a file lists.
        intent.installs_more = true;
        intent.pitfalls.needed_subcommand = call
            .arguments
            .first()
            .filter(|_| call.has(&["update"]))
            .cloned();
    }
    intent.drawback = 2 * DATED_OR_HEAVY;
    intent.pitfalls.needs_two_hyphens = true;
    intent.pitfalls.lists_system_packages = true;
    intent
}

/// For uv and Poetry.
fn project_manager(call: &Call) -> Intent {
    let mut intent = Intent::of_subcommand(call, Purpose::Usage);
    match (call.tool.as_str(), call.verb()) {
        (tool @ "uv", "sync") | (tool @ "poetry", "install") => {
            intent.purpose = Purpose::Install;
            intent.action = "install".to_owned();
            intent.provides = installed_packages();
            intent.needs_project_folder = true;
            intent.brings_test_tools = tool == "poetry";
            intent.pitfalls.offline_option = (tool == "uv").then_some("--offline");
            intent.pitfalls.removed_form = (tool == "poetry").then_some(poetry_shell);
        }
        ("poetry", "sync") => intent.purpose = Purpose::Install,
        ("poetry", "shell") => intent.purpose = Purpose::Blocking,
        ("uv", "tool") if call.has(&["run"]) => {}
        ("uv", "tool") => {
            (intent.purpose, intent.packages) = (Purpose::Tools, Package::listed_in(call, 2))
        }
        (_, "add") => intent.packages = Package::listed_in(call, 1),
        _ => {}
    }
    intent.needs_project_folder |= call.tool == "poetry";
    intent.pitfalls.needs_two_hyphens = true;
    intent
}

/// For tox and nox.
fn test_automation(call: &Call) -> Intent {
    let is_tox = call.tool == "tox";
    let is_upkeep = |word: &str| {
        ["lint", "doc", "format", "type", "ruff"]
            .iter()
            .any(|part| word.contains(part))
    };
    let purpose = if is_tox && call.has(&["dev", "devenv", "--devenv"]) {
        Purpose::Install
    } else if call.has(&["-l", "list", "-va", "-av"])
        || call.arguments.iter().any(|word| is_upkeep(&word.value))
    {
        Purpose::Upkeep
    } else {
        Purpose::Test
    };
    let environment = WantedBy::Calls(|later| later.intent.activates.is_some())
        .wanting("the environment that it activates");
    Intent {
        needs_project_folder: is_tox,
        provides: environment.filter(|_| is_tox),
        ..Intent::of(call, purpose)
    }
}

/// Whether it is run with `python -m`, and so is no script of the project with the same name.
pub(super) fn is_module(call: &Call) -> bool {
    call.wrappers.last().is_some_and(|word| word.value == "-m")
}

/// Whether it builds a wheel or a source distribution of the project.
fn makes_archive(call: &Call) -> bool {
    match (call.tool.as_str(), call.verb()) {
        ("build" | "pyproject-build", _) | ("maturin", "sdist") => true,
        ("uv" | "poetry" | "hatch" | "pdm" | "flit" | "rye" | "maturin", "build") => true,
        ("pipx" | "uvx", _) => call.has(&["build", "pyproject-build"]) && !call.has(&["install"]),
        ("pip", "wheel") => pip::installs_project(call),
        ("python" | "setup.py", _) => call.has(&["sdist", "bdist_wheel"]) && !call.has(&["upload"]),
        _ => false,
    }
}

/// The folders that a tool other than pip is told to find the project in.
fn named_folders(call: &Call) -> Vec<String> {
    match call.tool.as_str() {
        "uv" | "poetry" => call.values_of(&["--project", "--directory", "-C", "-P"]),
        "pdm" => call.values_of(&["--project", "-p"]),
        "python" => Vec::from_iter(call.verb().strip_suffix("/setup.py").map(str::to_owned)),
        _ => Vec::new(),
    }
}

fn of_tool(call: &Call) -> Option<Intent> {
    let plain = |purpose| Intent::of(call, purpose);
    Some(match (call.tool.as_str(), call.verb()) {
        ("python", _) => python(call),
        ("pip", _) => pip::interpret(call),
        ("conda", _) => conda(call),
        ("uv" | "poetry", _) => project_manager(call),
        ("tox" | "nox", _) => test_automation(call),
        ("venv" | "virtualenv", _) => plain(Purpose::Usage),
        ("pytest", _) => Intent {
            runs_code: true,
            needs_project_folder: true,
            ..plain(if call.has(&["--collect-only", "--co"]) {
                Purpose::Usage
            } else {
                Purpose::Test
            })
        },
        ("unittest" | "nosetests" | "nose2" | "behave", _) | ("hatch", "test") => {
            plain(Purpose::Test)
        }
        ("pipx", "install") => Intent {
            packages: Package::listed_in(call, 1),
            ..plain(Purpose::Tools)
        },
        ("pipenv" | "pdm" | "flit", "install") | ("pdm" | "pipenv", "sync") => {
            plain(Purpose::Install)
        }
        ("hatch", "env") if call.has(&["create"]) => plain(Purpose::Install),
        ("pipenv" | "hatch", "shell") => plain(Purpose::Blocking),
        ("maturin", "develop" | "dev") => plain(Purpose::Install),
        ("maturin", _) | ("pyproject-build", _) => plain(Purpose::Usage),
        ("build" | "installer", _) if is_module(call) => plain(Purpose::Usage),
        (tool @ ("mkvirtualenv" | "workon"), name) if !name.is_empty() => Intent {
            drawback: DATED_OR_HEAVY,
            ..plain(match tool {
                "workon" => Purpose::Activate,
                _ => Purpose::CreateEnvironment,
            })
        },
        ("pip-sync", _) => plain(Purpose::Requirements),
        ("pre-commit", "install") => Intent::of_subcommand(call, Purpose::Prepare),
        ("pre-commit", _) => Intent::of_subcommand(call, Purpose::Upkeep),
        ("twine" | "bump2version" | "bumpversion", _) => plain(Purpose::Release),
        ("pyenv", _) => plain(Purpose::Download),
        ("setup.py" | "uvx" | "pipx" | "pipenv" | "pdm" | "rye" | "pixi" | "easy_install", _) => {
            plain(Purpose::Usage)
        }
        (tool, _) if SERVERS.contains(&tool) => plain(Purpose::Blocking),
        (tool, _) if LINTERS.contains(&tool) => plain(Purpose::Upkeep),
        _ => return None,
    })
}

pub(super) fn interpret(call: &Call) -> Option<Intent> {
    let (mut intent, tool) = (of_tool(call)?, call.tool.as_str());
    if let Some(folder) = created_environment(call) {
        intent.purpose = Purpose::CreateEnvironment;
        intent.action = "create an environment".to_owned();
        intent.creates = Some(folder.to_owned());
        intent.provides =
            WantedBy::Path(folder.to_owned()).wanting(format!("the folder `{folder}`"));
        let is_last = tool != "uv" && call.last_argument() == folder;
        intent.pitfalls.last_argument = is_last.then_some("the folder of the new environment");
    }
    match (tool, call.verb()) {
        ("venv", _) => intent.pitfalls.removed_form = Some(pyvenv),
        ("pip" | "conda" | "uv" | "poetry", "uninstall" | "remove" | "purge") => {
            intent.removes = Vec::from_iter(call.operands().skip(1).map(|word| word.value.clone()));
        }
        ("pip" | "conda", "list" | "show" | "freeze" | "check") => {
            intent.purpose = Purpose::Inspect
        }
        _ if call
            .arguments
            .iter()
            .any(|word| word.value.contains("[all")) =>
        {
            intent.drawback += DATED_OR_HEAVY
        }
        _ => {}
    }
    for package in also_fetched(call) {
        if intent
            .packages
            .iter()
            .all(|known| known.name != package.name)
        {
            intent.packages.push(package);
        }
    }
    intent.makes_archive = makes_archive(call);
    intent.installs_archive |= tool == "installer" && pip::is_archive(call.last_argument());
    intent.works_on.extend(named_folders(call));
    intent.is_preinstalled = matches!(tool, "pip" | "poetry" | "uv" | "venv" | "virtualenv");
    // uv finds the environment in the folder without its being activated.
    intent.finds_environment = matches!(tool, "uv" | "maturin") || call.is_wrapped_by("uv");
    Some(intent)
}

pub(super) fn is_django(call: &Call) -> bool {
    ["django-admin", "manage.py"].contains(&&*call.tool) || call.verb().ends_with("manage.py")
}
