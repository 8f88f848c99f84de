//! Each mutator breaks a small project in Docker, for the cause that its description gives.

use std::collections::BTreeSet;

use crate::harness::{Place, place_with_docker};

struct Example {
    image: &'static str,
    start: &'static str,
    steps: &'static [&'static str],
    /// What the task says of the check. A missing step that only the check shows needs one.
    goal: Option<&'static str>,
    check: &'static str,
    files: &'static [(&'static str, &'static str)],
    /// Each mutator, with words from the log of its failure.
    broken_by: &'static [(&'static str, &'static str)],
}

impl Example {
    fn prove(&self) {
        let place = place_with_docker!();
        let promise = self.goal.map(|goal| {
            format!(
                "check.promises = [{{ goal = {goal:?}, run = {:?} }}]",
                self.check
            )
        });
        place.project(
            "kelp",
            self.steps,
            self.check,
            &format!(
                "image = 'breakme:{}'\nstart = '{}'\n{}",
                self.image,
                self.start,
                promise.unwrap_or_default()
            ),
        );
        for (path, text) in self.files {
            place.write(&format!("kelp/{path}"), text);
        }
        require_broken(&place, self.broken_by);
    }
}

/// Requires each of these to break `kelp.toml`, with those words in the log. Leaves the dataset `d`.
fn require_broken(place: &Place, broken_by: &[(&str, &str)]) {
    let names = Vec::from_iter(broken_by.iter().map(|(name, _)| *name)).join(",");
    place
        .breakme(&format!(
            "generate kelp.toml --out=d --errors=1 --instances=200 --mutators={names}"
        ))
        .assert(0, "");
    let instances = place.read_lines("d/instances.jsonl");
    let mut unproven = Vec::new();
    for (mutator, cause) in broken_by {
        let own = instances
            .iter()
            .filter(|instance| instance["faults"][0]["mutator"] == *mutator);
        let logs = Vec::from_iter(
            own.map(|instance| place.run_of("d", instance, &instance["faults"][0])["log"].take()),
        );
        if !logs.iter().any(|log| log.as_str().unwrap().contains(cause)) {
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
    goal: None,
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
    goal: None,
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
    goal: None,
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
    goal: None,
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
    goal: None,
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
    goal: None,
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
    goal: None,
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
    goal: None,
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
    goal: None,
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
    goal: None,
    check: "grep kelp environment",
    files: &[],
    broken_by: &[(
        "wrong-conda-environment",
        "Could not find conda environment: kelp-dev",
    )],
};

const OWN_NAMES: Example = Example {
    image: "python",
    start: "root",
    steps: &[
        "export KELP_SETTINGS=tidal",
        "python kelp.py init-db",
        "python kelp.py --with-fronds",
        "make migrate",
        "python manage.py",
    ],
    goal: None,
    check: "test -e migrated -a -e served",
    files: &[
        (
            "kelp.py",
            "import argparse, os\nos.environ['KELP_SETTINGS']\nparser = argparse.ArgumentParser()\n\
             parser.add_argument('verb', nargs='?', choices=['init-db'])\n\
             parser.add_argument('--with-fronds', action='count')\nparser.parse_args()\n",
        ),
        ("Makefile", "migrate:\n\ttouch migrated\n"),
        ("manage.py", "import settings\nopen('served', 'w')\n"),
        ("settings.py", "SECRET_KEY = 'kelp'\n"),
    ],
    broken_by: &[
        ("rename-command", "invalid choice"),
        ("rename-option", "unrecognized arguments"),
        ("rename-target", "No rule to make target"),
        ("rename-variable", "KeyError: 'KELP_"),
        ("require-variable", "SECRET"),
    ],
};

const SETUPTOOLS: Example = Example {
    image: "python",
    start: "root",
    steps: &["pip install 'six<1.16'", "pip install -e '.[test]'"],
    goal: None,
    check: "cd /; python -c 'import kelp, iniconfig, six; assert six.__version__ < \"1.16\", \"too new\"'",
    files: &[
        (
            "pyproject.toml",
            "[project]\nname = 'kelp'\nversion = '1'\ndependencies = ['idna']\n[project.optional-dependencies]\ntest = ['iniconfig']\n",
        ),
        (
            "src/kelp/__init__.py",
            "import idna\nopen(__path__[0] + '/depths.csv')\n",
        ),
        ("src/kelp/depths.csv", ""),
    ],
    broken_by: &[
        ("dropped-pin", "too new"),
        ("move-dependency", "No module named 'idna'"),
        ("not-editable", "depths.csv"),
        ("rename-extra", "No module named 'iniconfig'"),
    ],
};

const SERVICES: Example = Example {
    image: "python",
    start: "root",
    steps: &[
        "sudo apt-get update && sudo apt-get install -y postgresql",
        "sudo service postgresql start",
        "sudo -u postgres psql -c \"CREATE USER kelp PASSWORD 'sea'\"",
        "sudo -u postgres createdb -O kelp reef",
        "mkdir logs",
        "cp .env.example .env",
        "export DATABASE_URL=postgres://kelp:sea@localhost/reef",
        "cd logs",
        "bash ../kelp.sh migrate",
        "bash ../kelp.sh count",
    ],
    goal: None,
    check: "test -s logs/count",
    files: &[
        (".env.example", "TABLE=fronds\n"),
        (
            "kelp.sh",
            "set -e; . ../.env\nif [[ $1 == migrate ]]; then sql='CREATE TABLE'; else sql='SELECT count(*) FROM'; fi\n\
             [[ $1 == migrate ]] && columns='()'\npsql \"$DATABASE_URL\" -c \"$sql $TABLE $columns\" >$1\n",
        ),
    ],
    broken_by: &[
        ("misnamed-copy", ".env: No such file"),
        ("missing-data-step", "database \"reef\" does not exist"),
        ("missing-owner", "permission denied for schema public"),
        ("missing-service-start", "Is the server running"),
        ("step-too-early", "cd: logs: No such file"),
        ("wrong-address", "\"reef_dev\" does not exist"),
    ],
};

const CMAKE_OPTION: Example = Example {
    image: "c",
    start: "root",
    steps: &["cmake .", "make"],
    goal: None,
    check: "make test",
    files: &[(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.10)\nproject(kelp NONE)\noption(KELP_TESTS \"\" ON)\n\
         if(KELP_TESTS)\nenable_testing()\nadd_test(one true)\nendif()\n",
    )],
    broken_by: &[("flip-default", "No rule to make target 'test'")],
};

const PREFIX: Example = Example {
    steps: &["autoreconf -i", "./configure", "make", "make install"],
    check: "kelp && echo installed",
    broken_by: &[
        ("change-prefix", "kelp: command not found"),
        ("separate-install", "kelp: command not found"),
    ],
    ..AUTOTOOLS
};

const DJANGO: Example = Example {
    image: "python",
    start: "root",
    steps: &[
        "pip install 'django<5.3'",
        "python manage.py migrate",
        "python manage.py loaddata beds",
        "python manage.py runserver --noreload &>log &",
    ],
    goal: Some("The site answers, and has its fronds."),
    check: "curl -fsS --retry 20 --retry-connrefused --retry-max-time 8 localhost:8000 && python -c \
            \"import sqlite3; assert sqlite3.connect('reef.db').execute('select * from kelp_frond').fetchall(), 'no fronds'\"",
    files: &[
        (
            "manage.py",
            "import os\nos.environ['DJANGO_SETTINGS_MODULE'] = 'settings'\n\
             from django.core import management\nmanagement.execute_from_command_line()\n",
        ),
        (
            "settings.py",
            "SECRET_KEY = 'kelp'\nDEBUG = True\nUSE_TZ = False\nINSTALLED_APPS = ['kelp']\nDEFAULT_AUTO_FIELD = 'django.db.models.AutoField'\n\
             MIDDLEWARE = [\n    'django.middleware.common.CommonMiddleware',\n]\nROOT_URLCONF = 'kelp'\n\
             DATABASES = {\n    'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': 'reef.db'},\n}\n",
        ),
        (
            "kelp/__init__.py",
            "from django.http import HttpResponse\nfrom django.urls import path\nurlpatterns = [path('', lambda _: HttpResponse('kelp'))]\n",
        ),
        (
            "kelp/models.py",
            "from django.db.models import Model\nclass Bed(Model): pass\nclass Frond(Model): pass\n",
        ),
        ("kelp/migrations/__init__.py", ""),
        (
            "kelp/migrations/0001_initial.py",
            "from django.db import migrations, models\nclass Migration(migrations.Migration):\n    operations = \
             [migrations.CreateModel(name, [('id', models.AutoField(primary_key=True))]) for name in ('Bed', 'Frond')]\n",
        ),
        (
            "kelp/fixtures/beds.json",
            r#"[{"model": "kelp.bed", "pk": 1, "fields": {}}, {"model": "kelp.frond", "pk": 1, "fields": {}}]"#,
        ),
    ],
    broken_by: &[
        ("require-cache-table", "returned error: 500"),
        ("require-profile", "no such table: kelp_frond"),
        ("skip-migrations", "no such table: kelp_"),
        ("split-fixture", "AssertionError"),
    ],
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
    conda_is_broken: CONDA,
    #[ignore = "proves two worlds; `make test-mutators` runs it"]
    a_projects_own_names_drift: OWN_NAMES,
    #[ignore = "installs real packages many times; `make test-mutators` runs it"]
    packaging_drifts: SETUPTOOLS,
    #[ignore = "installs real packages many times; `make test-mutators` runs it"]
    services_are_broken: SERVICES,
    #[ignore = "builds another image; `make test-mutators` runs it"]
    a_default_is_flipped: CMAKE_OPTION,
    #[ignore = "builds another image; `make test-mutators` runs it"]
    a_prefix_is_changed: PREFIX,
    #[ignore = "installs real packages many times; `make test-mutators` runs it"]
    a_django_site_drifts: DJANGO
);

const SNIPPET: &[(&str, &str)] = &[
    ("dropped-item", "stages"),
    ("rename-setting", "KeyError"),
    ("swapped-items", "stages"),
    ("wrong-key", "KeyError"),
    ("wrong-separator", "stages"),
    ("wrong-unit", "cache"),
    ("wrong-value", "port"),
];

#[test]
#[ignore = "proves two worlds; `make test-mutators` runs it"]
fn a_snippet_is_broken() {
    let place = place_with_docker!();
    let snippet =
        "[kelp]\nstages = wash, dry\ncache = 64MB\ndata_dir = .\nlisten_addr = localhost:8310";
    place.write(
        "kelp/README.md",
        format!(
            "Save this as `kelp.ini`:\n\n```ini\n{snippet}\n```\n\n```sh\npython kelp.py\n```\n"
        ),
    );
    place.write(
        "kelp/kelp.py",
        "import configparser\nread = configparser.ConfigParser()\nread.read('kelp.ini')\nown = read['kelp']\n\
         assert own['stages'].split(', ') == ['wash', 'dry']\nown['data_dir']\nassert own['cache'].endswith('MB')\n\
         assert own['listen_addr'].endswith(':8310'), 'port'\nopen('ran', 'w')\n",
    );
    place.write(
        "kelp.toml",
        "source = 'kelp'\ndocument = 'README.md'\ncheck.run = 'test -e ran'\nsteps = [\n\
         { line = 4, text = '[kelp] stages ... localhost:8310', run = 'echo {{}} >kelp.ini' },\n\
         { line = 12, text = 'python kelp.py' }]\n",
    );
    require_broken(&place, SNIPPET);
}

const SENTENCES: &[(&str, &str)] = &[
    ("omitted-prerequisite", "bc: command not found"),
    ("wrong-package", "jq: command not found"),
    ("wrong-version", "too old"),
];

#[test]
#[ignore = "installs real packages many times; `make test-mutators` runs it"]
fn sentences_are_broken() {
    let place = place_with_docker!();
    place.write(
        "kelp/README.md",
        "You need jq and bc.\n\nInstall idna 3.4 with pip.\n\n```sh\nbash weigh.sh\n```\n",
    );
    place.write(
        "kelp/weigh.sh",
        "set -e\njq -n 1\nbc <<<1\npython -c 'import idna; assert idna.__version__ >= \"3.4\", \"too old\"'\ntouch ran\n",
    );
    place.write(
        "kelp.toml",
        "source = 'kelp'\ndocument = 'README.md'\ncheck.run = 'test -e ran'\nprerequisites = ['apt-get update']\nsteps = [\n\
         { line = 1, text = 'jq and bc', run = 'apt-get install -y {{jq}} {{bc}}' },\n\
         { line = 3, text = 'idna 3.4', run = 'pip install {{idna}}=={{3.4}}' },\n\
         { line = 6, text = 'bash weigh.sh' }]\n",
    );
    require_broken(&place, SENTENCES);
}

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
            .chain(SNIPPET.iter().chain(SENTENCES))
            .map(|(name, _)| *name)
            // Theirs are in `drifting.rs` and `families.rs`.
            .chain(["rename-file", "earlier-command", "later-index"])
            // Their example needs a registry, and is in `go.rs`.
            .chain(["get-for-install", "unvendored-build"])
            .collect()
    );
}
