//! The packages and files that an install command asks for.

use std::collections::BTreeSet;

use super::{Call, calls};
use crate::text::shell::Word;

/// What one argument of `pip install` stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum InstallArgument<'a> {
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
const VALUED_OPTIONS: &[&str] = &[
    "-c",
    "--constraint",
    "-f",
    "--find-links",
    "-i",
    "--index-url",
    "--extra-index-url",
    "-t",
    "--target",
    "--prefix",
    "--root",
    "--src",
    "--no-binary",
    "--only-binary",
    "--group",
    "-p",
    "--python",
    "--python-version",
    "--platform",
    "--upgrade-strategy",
    "-C",
    "--config-settings",
    "--extra",
    "--trusted-host",
    "--timeout",
    "--cache-dir",
    "-d",
    "--dest",
    "-w",
    "--wheel-dir",
];

fn classify(value: &str) -> InstallArgument<'_> {
    let (path, extras) = value.split_once('[').unwrap_or((value, ""));
    let is_archive = [".whl", ".tar.gz", ".zip"]
        .iter()
        .any(|ending| path.ends_with(ending));
    if value.contains("://") {
        InstallArgument::Url
    } else if path.starts_with(['.', '~', '$']) || path.contains('/') || is_archive {
        InstallArgument::Local {
            path,
            extras: extras.trim_end_matches(']'),
        }
    } else {
        let end = value.find(|c: char| !c.is_alphanumeric() && !"._-".contains(c));
        InstallArgument::Package {
            name: &value[..end.unwrap_or(value.len())],
        }
    }
}

impl Call {
    /// The things that a `pip install` call installs; none for other calls.
    pub fn install_arguments(&self) -> Vec<(&Word, InstallArgument<'_>)> {
        if self.tool != "pip" || !matches!(self.verb(), "install" | "download" | "wheel") {
            return Vec::new();
        }
        let after_verb = self
            .arguments
            .iter()
            .skip_while(|word| word.value != self.verb());
        after_verb
            .clone()
            .zip(after_verb.skip(1))
            .filter(|(_, word)| !word.value.starts_with('-'))
            .filter_map(
                |(before, word)| match (before.value.as_str(), classify(&word.value)) {
                    ("-r" | "-Ur" | "--requirement", _) => {
                        Some((word, InstallArgument::RequirementsFile))
                    }
                    ("-e" | "--editable", InstallArgument::Package { name }) => Some((
                        word,
                        InstallArgument::Local {
                            path: name,
                            extras: "",
                        },
                    )),
                    (option, _) if VALUED_OPTIONS.contains(&option) => None,
                    (_, argument) => Some((word, argument)),
                },
            )
            .collect()
    }

    /// The words of this call that make a client ask a registry for a name, with that name.
    pub fn registry_names(&self) -> Vec<(&Word, &str)> {
        let skipped = match (self.tool.as_str(), self.verb()) {
            ("cargo", "install") if self.argument(&["--path", "--git"]).is_some() => {
                return Vec::new();
            }
            ("pipx" | "cargo" | "apt" | "conda", "install")
            | ("uv" | "poetry" | "cargo", "add")
            | ("conda", "create") => 1,
            ("uv", "tool") => 2,
            _ => usize::MAX,
        };
        let values = [
            "-n",
            "--name",
            "-c",
            "--channel",
            "-p",
            "--prefix",
            "--file",
        ]
        .map(|option| self.value_of(&[option]));
        let operands = self
            .operands()
            .skip(skipped)
            .filter(|word| !values.contains(&Some(*word)))
            .map(|word| (word, classify(&word.value)));
        operands
            .chain(self.install_arguments())
            .filter_map(|(word, argument)| match argument {
                InstallArgument::Package { name } if !name.is_empty() => Some((word, name)),
                _ => None,
            })
            .collect()
    }
}

/// The spelling under which registries compare names.
pub(crate) fn normalize_name(name: &str) -> String {
    let parts: Vec<&str> = name
        .split(['-', '_', '.'])
        .filter(|part| !part.is_empty())
        .collect();
    parts.join("-").to_lowercase()
}

/// The normalized names that `command` sends to a registry.
pub(crate) fn requested_packages(command: &str) -> BTreeSet<String> {
    calls(command)
        .iter()
        .flat_map(Call::registry_names)
        .map(|(_, name)| normalize_name(name))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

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
        ] {
            assert_eq!(
                Vec::from_iter(requested_packages(command)),
                names,
                "{command}"
            );
        }
    }
}
