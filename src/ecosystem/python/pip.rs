//! What a call of pip means to do.

use crate::ecosystem::interface::{
    Call, Intent, NeededFile, Package, Purpose, Setup, Site, WantedBy,
};
use crate::text::shell::{self, Word};

/// What one argument of `pip install` stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum InstallArgument<'a> {
    /// A name that goes to a registry, perhaps with extras and a version.
    Package {
        name: &'a str,
    },
    /// A folder or archive, perhaps with extras.
    Local {
        path: &'a str,
        extras: &'a str,
    },
    RequirementsFile,
    Url,
}

/// Options of pip and uv whose value is not something to install.
const VALUED_OPTIONS: &str = "-c --constraint -f --find-links -i --index-url --extra-index-url -t --target --prefix --root \
    --src --no-binary --only-binary --group -p --python --python-version --platform --upgrade-strategy -C \
    --config-settings --extra --trusted-host --timeout --cache-dir -d --dest -w --wheel-dir";
const PROJECT_FILES: &[&str] = &["pyproject.toml", "setup.py"];

fn classify(value: &str) -> InstallArgument<'_> {
    let (path, extras) = value.split_once('[').unwrap_or((value, ""));
    match Package::name_in(value) {
        Some(name) => InstallArgument::Package { name },
        None if value.contains("://") => InstallArgument::Url,
        None => InstallArgument::Local {
            path,
            extras: extras.trim_end_matches(']'),
        },
    }
}

/// The things that a `pip install` call installs; none for other calls.
pub(super) fn install_arguments(call: &Call) -> Vec<(&Word, InstallArgument<'_>)> {
    let verb = call.verb();
    if call.tool != "pip" || !matches!(verb, "install" | "download" | "wheel") {
        return Vec::new();
    }
    let after_verb = call.arguments.iter().skip_while(|word| word.value != verb);
    after_verb
        .clone()
        .zip(after_verb.skip(1))
        .filter(|(_, word)| !word.value.starts_with('-'))
        .filter_map(|(before, word)| {
            let argument = match (before.value.as_str(), classify(&word.value)) {
                ("-r" | "-Ur" | "--requirement", _) => InstallArgument::RequirementsFile,
                ("-e" | "--editable", InstallArgument::Package { name }) => {
                    InstallArgument::Local {
                        path: name,
                        extras: "",
                    }
                }
                (option, _) if VALUED_OPTIONS.split(' ').any(|valued| valued == option) => {
                    return None;
                }
                (_, argument) => argument,
            };
            Some((word, argument))
        })
        .collect()
}

/// Whether it installs the checkout itself.
pub(super) fn installs_project(call: &Call) -> bool {
    install_arguments(call)
        .iter()
        .any(|(_, argument)| matches!(argument, InstallArgument::Local { .. }))
}

/// By pip itself, and not by uv's imitation of it.
pub(super) fn is_pip_install(call: &Call) -> bool {
    call.is("pip", "install") && !call.is_wrapped_by("uv")
}

/// A built distribution or a packed source, perhaps by a pattern such as `dist/*`.
pub(super) fn is_archive(path: &str) -> bool {
    [".whl", ".tar.gz", ".zip"]
        .iter()
        .any(|ending| path.ends_with(ending))
        || path.ends_with('*') && (path.contains("dist/") || path.contains("wheel"))
}

fn purpose_of(word: &Word, argument: &InstallArgument<'_>) -> Purpose {
    let is_for_manual = || {
        word.value
            .split(|c: char| !c.is_alphabetic())
            .any(|part| matches!(part, "doc" | "docs"))
    };
    match argument {
        InstallArgument::Local { path, .. } if is_archive(path) => Purpose::Published,
        InstallArgument::Local { .. } => Purpose::Install,
        InstallArgument::Url => Purpose::Published,
        InstallArgument::Package { .. } if shell::placeholders(&word.value).next().is_some() => {
            Purpose::Usage
        }
        InstallArgument::Package { .. } => Purpose::Tools,
        InstallArgument::RequirementsFile if is_for_manual() => Purpose::Upkeep,
        InstallArgument::RequirementsFile => Purpose::Requirements,
    }
}

fn requirements_files(site: &Site<'_>, _: &Setup<'_>) -> Vec<(&'static str, String)> {
    let files = ["requirements.txt", "requirements-dev.txt"]
        .into_iter()
        .filter(|_| is_pip_install(&site.call));
    Vec::from_iter(files.map(|file| (file, format!("{} install -r {file}", site.invocation()))))
}

pub(super) fn interpret(call: &Call) -> Intent {
    let arguments = install_arguments(call);
    let mut intent = Intent::of_subcommand(call, Purpose::Usage);
    for (word, argument) in &arguments {
        match argument {
            InstallArgument::Package { name } if !name.is_empty() => {
                intent.packages.push(Package {
                    word: (*word).clone(),
                    name: name.to_string(),
                    is_renamed_by_packagers: false,
                })
            }
            InstallArgument::RequirementsFile => {
                intent.needs_files.push(NeededFile::at(&word.value))
            }
            InstallArgument::Local { path, .. } if is_archive(path) => {
                intent.installs_archive = call.verb() == "install"
            }
            InstallArgument::Local { path, .. } => intent.works_on.push(path.to_string()),
            _ => {}
        }
    }
    let folders = call.values_of(&["-f", "--find-links"]);
    intent.installs_archive |= call.verb() == "install"
        && intent.works_on.is_empty()
        && !intent.packages.is_empty()
        && folders.iter().any(|folder| !folder.contains("://"));
    intent.installs_more = arguments.len() > intent.packages.len();
    intent.pitfalls.reads_top_files = true;
    intent.pitfalls.last_argument =
        (call.last_argument() == ".").then_some("the path of the project");
    if installs_project(call) {
        intent.needs_project_folder = true;
        intent.pitfalls.runs_beside = PROJECT_FILES;
        intent.pitfalls.names_folder_of = PROJECT_FILES;
        intent.pitfalls.usual_files = Some(requirements_files);
    }
    if call.verb() == "install" {
        let purposes = arguments
            .iter()
            .map(|(word, argument)| purpose_of(word, argument));
        let groups = call.argument(&["--group"]).map(|_| Purpose::Requirements);
        intent.purpose = purposes.chain(groups).max().unwrap_or(Purpose::Usage);
        intent.action = "install".to_owned();
        intent.provides = WantedBy::ProjectCode.wanting("the installed packages");
        intent.pitfalls.offline_option = Some("--no-index");
        intent.pitfalls.program_folder = Some("$HOME/.local/bin");
        intent.pitfalls.needed_subcommand = match &call.arguments[..] {
            _ if call.is_wrapped_by("uv") => Some(call.program.clone()),
            [verb, option, ..] if option.value.starts_with('-') => Some(verb.clone()),
            _ => None,
        };
    }
    intent
}

#[cfg(test)]
mod tests {
    use crate::ecosystem::{calls, requested_packages};

    #[test]
    fn wrappers_are_seen_through() {
        for command in [
            "pip install x",
            "sudo -H python3.11 -m pip install x",
            "CC=gcc .venv/bin/pip3 install x",
            "uv pip install x",
            "poetry run pip install x > log",
        ] {
            let call = &calls(command)[0];
            assert!(call.is("pip", "install"), "{command}");
            assert_eq!(&command[call.arguments[1].range.clone()], "x");
        }
    }

    #[test]
    fn only_registry_names_are_requested() {
        for (command, names) in [
            ("pip install -U pip -r requirements.txt", vec!["pip"]),
            ("pip install requirements.txt", vec!["requirements-txt"]),
            (
                "pip install -e .[test,build] 'Flask_Login>=0.6' dist/a.whl",
                vec!["flask-login"],
            ),
            ("pip install e .", vec!["e"]),
            ("cargo install --path cli", vec![]),
            ("cargo install path .", vec!["path"]),
            (
                "conda create -n kelp -c conda-forge python=3.11",
                vec!["python"],
            ),
            ("sudo apt-get install -y libffi-dev", vec!["libffi-dev"]),
            ("cd docs && uv tool install tox", vec!["tox"]),
            (
                "uvx --python 3.12 --with a,b ruff check src",
                vec!["a", "b", "ruff"],
            ),
            ("uvx --from=httpie http get", vec!["httpie"]),
            ("uv tool run ruff check", vec!["ruff"]),
            ("uv run --with rich python a.py", vec!["rich"]),
            (
                "pipx run cowsay moo; pipx inject tox tox-uv",
                vec!["cowsay", "tox-uv"],
            ),
            (
                "pipenv install --dev six; pipenv install -r requirements.txt",
                vec!["six"],
            ),
            (
                "pdm add -G test six; poetry self add a; easy_install b",
                vec!["a", "b", "six"],
            ),
            (
                "apt-get build-dep jq; npm install left; npx right now",
                vec!["jq", "left", "right"],
            ),
        ] {
            assert_eq!(
                Vec::from_iter(requested_packages(command)),
                names,
                "{command}"
            );
        }
    }
}
