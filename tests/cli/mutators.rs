//! Each mutator breaks a small project in Docker, for the cause that its description gives.

use std::collections::BTreeSet;

use crate::harness::{Place, place_with_docker};

struct Example {
    image: &'static str,
    start: &'static str,
    steps: &'static [&'static str],
    check: &'static str,
    files: &'static [(&'static str, &'static str)],
    /// Each mutator, with words from the log of its failure.
    broken_by: &'static [(&'static str, &'static str)],
}

impl Example {
    fn prove(&self) {
        let place = place_with_docker!();
        place.project(
            "kelp",
            self.steps,
            self.check,
            &format!("image = 'breakme:{}'\nstart = '{}'", self.image, self.start),
        );
        for (path, text) in self.files {
            place.write(&format!("kelp/{path}"), text);
        }
        let names: Vec<&str> = self.broken_by.iter().map(|(name, _)| *name).collect();
        place
            .run(&[
                "generate",
                "kelp.toml",
                "--out=d",
                "--errors=1",
                "--instances=200",
                "--mutators",
                &names.join(","),
            ])
            .assert(0, "");
        let (instances, proofs) = (
            place.read_lines("d/instances.jsonl"),
            place.read_json("d/proofs/kelp.json"),
        );
        let mut unproven = Vec::new();
        for (mutator, cause) in self.broken_by {
            let faults = instances
                .iter()
                .map(|instance| &instance["faults"][0])
                .filter(|fault| fault["mutator"] == *mutator);
            let logs: Vec<&str> = faults
                .map(|fault| {
                    proofs["faults"][fault["id"].as_str().unwrap()]["runs"][0]["log"]
                        .as_str()
                        .unwrap()
                })
                .collect();
            if !logs.iter().any(|log| log.contains(cause)) {
                unproven.push(format!("{mutator} did not fail with `{cause}`: {logs:?}"));
            }
        }
        assert!(
            unproven.is_empty(),
            "{}\n{}",
            unproven.join("\n"),
            place.read("d/rejected.jsonl")
        );
    }
}

const MAIN_C: (&str, &str) = ("src/main.c", "int main(void) { return 0; }\n");

const SCRIPTS: Example = Example {
    image: "python",
    start: "clone",
    steps: &[
        "git clone https://example.org/sea/kelp.git",
        "cd kelp",
        "export DEPTH=3",
        "bash scripts/seed.sh",
        "touch $HOME/seeded",
    ],
    check: "test -e ~/seeded && grep 3 depth",
    files: &[(
        "scripts/seed.sh",
        "[[ $DEPTH ]] && echo $DEPTH >depth || { echo no depth; exit 1; }\n",
    )],
    broken_by: &[
        ("missing-cd", "No such file"),
        ("missing-dollar", "HOME/seeded"),
        ("missing-variable", "no depth"),
        ("script-not-executable", "Permission denied"),
        ("sh-for-bash", "[[: not found"),
        ("stale-branch", "Remote branch"),
        ("step-too-late", "No such file"),
        ("subcommand-typo", "is not a git command"),
        ("unexported-variable", "no depth"),
        ("wrong-directory", "cd: kelp-ma"),
        ("wrong-file-path", "tools/seed.sh: No such file"),
    ],
};

const PYPROJECT: &str = r#"
build-system = { requires = ["flit_core"], build-backend = "flit_core.buildapi" }
[project]
name = "kelp"
version = "1.0"
description = ""
requires-python = ">=3.9,<3.13"
dependencies = ["idna>=3.4"]
optional-dependencies.test = ["iniconfig"]
scripts.kelp = "kelp:main"
[dependency-groups]
dev = []
"#;
const PACKAGE: &[(&str, &str)] = &[
    ("pyproject.toml", PYPROJECT),
    (
        "src/kelp/__init__.py",
        "import idna\ndef main() -> None: ...\n",
    ),
];

const PIP_PROJECT: Example = Example {
    image: "python",
    start: "root",
    steps: &[
        "python3 -m venv .venv",
        "source .venv/bin/activate",
        "pip install -e '.[test]'",
    ],
    check: "python -I -c 'import kelp, iniconfig'",
    files: PACKAGE,
    broken_by: &[
        ("absent-file", "Could not open requirements file"),
        ("absent-setup-script", "can't open file"),
        ("conflicting-version", "conflicting dependencies"),
        ("executed-activation", "Permission denied"),
        ("foreign-activation", "activate"),
        ("install-before-activation", "No module named 'kelp'"),
        ("misplaced-flag", "requires 1 argument"),
        ("missing-argument", "required: ENV_DIR"),
        ("missing-build-backend", "No module named 'flit_core'"),
        ("missing-extra", "No module named 'iniconfig'"),
        ("outdated-pip", "editable mode"),
        ("python-too-new", "python3.13: command not found"),
        ("python-too-old", "python3.8: command not found"),
        ("removed-command", "pyvenv: command not found"),
        ("skipped-dependencies", "No module named 'idna'"),
        ("stray-cd", "does not appear to be a Python project"),
        (
            "user-install-in-environment",
            "Can not perform a '--user' install",
        ),
        ("windows-activation-path", "Scripts/activate: No such file"),
        ("wrong-environment-path", "venv/bin/activate: No such file"),
        ("wrong-extra", "No module named 'iniconfig'"),
    ],
};

const PIP_PACKAGES: Example = Example {
    image: "python",
    start: "root",
    steps: &[
        "pip install -r requirements.txt",
        "pip install 'iniconfig<3' six==1.16.0 python-dotenv",
    ],
    check: "python -c 'import idna, iniconfig, six, dotenv'",
    files: &[("requirements.txt", "idna\n")],
    broken_by: &[
        ("import-name", "No matching distribution found for dotenv"),
        (
            "misnamed-package",
            "No matching distribution found for dotenv-python",
        ),
        (
            "missing-r-flag",
            "No matching distribution found for requirements.txt",
        ),
        ("missing-subcommand", "no such option: -r"),
        ("offline-install", "No matching distribution found for idna"),
        ("package-typo", "No matching distribution"),
        ("removed-option", "no such option"),
        ("single-equals", "Did you mean =="),
        ("typographic-dash", "Invalid requirement"),
        ("unquoted-bound", "3: No such file"),
        (
            "unreleased-version",
            "No matching distribution found for python-dotenv==",
        ),
        (
            "wrong-requirements-path",
            "Could not open requirements file",
        ),
    ],
};

const UV: Example = Example {
    image: "python",
    start: "root",
    steps: &["uv sync", "source .venv/bin/activate", "kelp"],
    check: "kelp",
    files: PACKAGE,
    broken_by: &[
        ("missing-activation", "kelp: command not found"),
        ("unknown-group", "is not defined"),
    ],
};

const POETRY: Example = Example {
    image: "python",
    start: "root",
    steps: &["poetry install", "poetry run kelp"],
    check: "poetry run python -I -c 'import kelp'",
    files: PACKAGE,
    broken_by: &[
        ("missing-install", "Command not found"),
        ("removed-command", "Poetry (2.0.0)"),
    ],
};

const APT: Example = Example {
    image: "python",
    start: "root",
    steps: &[
        "sudo apt-get update",
        "sudo apt-get install -y libinih-dev \\\n  make",
        "cc -o kelp main.c",
    ],
    check: "./kelp",
    files: &[("main.c", "#include <ini.h>\nint main(void) { return 0; }\n")],
    broken_by: &[
        ("broken-continuation", "No targets specified"),
        (
            "misnamed-system-package",
            "Unable to locate package libinih-devel",
        ),
        (
            "missing-index-update",
            "Unable to locate package libinih-dev",
        ),
        ("missing-system-package", "ini.h: No such file"),
    ],
};

const AUTOTOOLS: Example = Example {
    image: "c",
    start: "root",
    steps: &["autoreconf -i", "./configure", "make"],
    check: "./kelp",
    files: &[
        MAIN_C,
        (
            "configure.ac",
            "AC_INIT([kelp], [1])\nAM_INIT_AUTOMAKE([foreign subdir-objects])\nAC_PROG_CC\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
        ),
        (
            "Makefile.am",
            "bin_PROGRAMS = kelp\nkelp_SOURCES = src/main.c\n",
        ),
    ],
    broken_by: &[
        ("absent-compiler", "C compiler cannot create executables"),
        ("missing-dot-slash", "configure: command not found"),
        ("missing-flag", "required file"),
        ("missing-prerequisite", "./configure: No such file"),
        ("steps-out-of-order", "./configure: No such file"),
        ("unknown-target", "No rule to make target"),
    ],
};

const CMAKE: Example = Example {
    image: "c",
    start: "root",
    steps: &["mkdir build", "cd build", "cmake ..", "make"],
    check: "build/kelp",
    files: &[
        MAIN_C,
        (
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.10)\nproject(kelp C)\nadd_executable(kelp src/main.c)\n",
        ),
    ],
    broken_by: &[
        ("other-generator", "no makefile found"),
        ("overwritten-path", "cmake: command not found"),
        ("retired-compiler", "was not found in the PATH"),
        ("wrong-project-path", "CMakeLists.txt"),
    ],
};

const CARGO: Example = Example {
    image: "rust",
    start: "root",
    steps: &["cargo install --path ."],
    check: "kelp",
    files: &[
        (
            "Cargo.toml",
            "[package]\nname = 'kelp'\nversion = '1.0.0'\nedition = '2021'\n",
        ),
        ("src/main.rs", "fn main() {}\n"),
    ],
    broken_by: &[
        ("single-hyphen", "unexpected argument"),
        ("unknown-feature", "feature"),
    ],
};

const CONDA: Example = Example {
    image: "conda",
    start: "root",
    steps: &[
        "conda create --offline -n kelp",
        "conda activate kelp",
        "echo \"$CONDA_DEFAULT_ENV\" > environment",
    ],
    check: "grep kelp environment",
    files: &[],
    broken_by: &[(
        "wrong-conda-environment",
        "Could not find conda environment: kelp-dev",
    )],
};

macro_rules! examples {
    ($($(#[$mark:meta])* $test:ident: $example:ident),*) => {
        const EXAMPLES: &[Example] = &[$($example),*];
        $(#[test] $(#[$mark])* fn $test() { $example.prove(); })*
    };
}

examples!(
    git_and_scripts_are_broken: SCRIPTS,
    #[ignore = "installs real packages many times; `make test-mutators` runs it"]
    a_pip_project_is_broken: PIP_PROJECT,
    #[ignore = "installs real packages many times; `make test-mutators` runs it"]
    pip_packages_are_broken: PIP_PACKAGES,
    #[ignore = "installs real packages many times; `make test-mutators` runs it"]
    uv_is_broken: UV,
    #[ignore = "installs real packages many times; `make test-mutators` runs it"]
    poetry_is_broken: POETRY,
    #[ignore = "installs real packages many times; `make test-mutators` runs it"]
    apt_is_broken: APT,
    #[ignore = "builds another image; `make test-mutators` runs it"]
    autotools_are_broken: AUTOTOOLS,
    #[ignore = "builds another image; `make test-mutators` runs it"]
    cmake_is_broken: CMAKE,
    #[ignore = "builds another image; `make test-mutators` runs it"]
    cargo_is_broken: CARGO,
    #[ignore = "builds another image; `make test-mutators` runs it"]
    conda_is_broken: CONDA
);

#[test]
fn every_mutator_has_an_example() {
    let mutators = Place::without_engine().run(&["mutators", "--json"]).json();
    let names: BTreeSet<&str> = mutators
        .as_array()
        .unwrap()
        .iter()
        .map(|mutator| mutator["name"].as_str().unwrap())
        .collect();
    assert_eq!(
        names,
        EXAMPLES
            .iter()
            .flat_map(|example| example.broken_by)
            .map(|(name, _)| *name)
            // Their example needs a registry, and is in `go.rs`.
            .chain(["get-for-install", "unvendored-build"])
            .collect()
    );
}
