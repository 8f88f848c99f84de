//! The routes that `add` finds, and what their workspaces and recipes have to provide.

use serde_json::Value;

use crate::harness::{Place, place_with_docker};

type Files<'a> = &'a [(&'a str, &'a str)];

const PACKAGING: &str = "[project]\nname = 'kelp'\nversion = '1.0'\n";
const CRATE: &str = "[package]\nname = 'kelp'\nversion = '1.0.0'\n";
const PYTHON: Files<'_> = &[
    ("pyproject.toml", PACKAGING),
    ("requirements.txt", ""),
    ("requirements-fast.txt", ""),
    ("kelp/__init__.py", ""),
    ("core/pyproject.toml", "[project]\nname = 'holdfast'\n"),
    ("vendor/Makefile", "all:\n"),
];
const C: Files<'_> = &[
    ("Makefile", "all:\n"),
    ("configure", ""),
    ("main.c", ""),
    ("env.sh", "export BOARD=host\n"),
    ("vendor/Makefile", "all:\n"),
    ("examples/Makefile", "all:\n"),
];
const VENV: &str = "python -m venv .venv\nsource .venv/bin/activate";

fn block(commands: &str) -> String {
    format!("\n```sh\n{commands}\n```\n\n")
}

fn tab(label: &str, commands: &str) -> String {
    let indented = block(commands).replace('\n', "\n    ");
    format!("=== \"{label}\"\n{}\n\n", indented.trim_end())
}

/// The project `kelp`, whose README has `section` under one heading.
fn write_project(place: &Place, files: Files<'_>, section: &str) {
    for (path, text) in files {
        place.write(&format!("kelp/{path}"), text);
    }
    place.write(
        "kelp/README.md",
        format!("# Kelp\n\n## Install\n\n{section}"),
    );
}

/// What would be tried first.
fn best(files: Files<'_>, section: &str) -> Value {
    let place = Place::without_engine();
    write_project(&place, files, section);
    place.run(&["add", "kelp", "--dry-run", "--json"]).json()
}

#[track_caller]
fn assert_route(files: Files<'_>, section: &str, expected: &str) {
    let expected = Value::from_iter(expected.lines());
    assert_eq!(best(files, section)["steps"], expected, "{section}");
}

/// The route has every command of the block.
#[track_caller]
fn assert_whole(files: Files<'_>, commands: &str) {
    assert_route(files, &block(commands), commands);
}

#[test]
fn a_chain_that_also_tests_cleans_or_computes_a_value_is_a_step() {
    assert_whole(C, "./configure && make && make check && sudo make install");
    assert_whole(C, "./configure\nmake clean && make -j$(nproc)");
    assert_whole(PYTHON, "pip install -e . && pytest");
    assert_whole(C, "make\ncd vendor && make test");
}

#[test]
fn a_clone_stays_if_a_step_goes_through_its_folder() {
    let clone = "git clone https://example.org/sea/kelp.git";
    for rest in [
        "cd kelp/core\npip install -e .",
        "pushd ./kelp\npip install .\npopd",
        "pip install -e kelp",
        "pip install -r kelp/requirements.txt\npip install './kelp[test]'",
    ] {
        assert_whole(PYTHON, &format!("{clone}\n{rest}"));
    }
    assert_whole(C, &format!("{clone}\nmake -C kelp"));
    assert_route(
        PYTHON,
        &block(&format!("{clone}\npip install .")),
        "pip install .",
    );
}

#[test]
fn a_virtual_environment_goes_before_condas() {
    let conda = "conda create -n kelp python=3.11\nconda activate kelp";
    let install = format!("Then:\n{}", block("pip install -e ."));
    for choice in [
        tab("venv", VENV) + &tab("Conda", conda),
        tab("Conda", conda) + &tab("venv", VENV),
        format!("{}Or with conda:\n{}", block(VENV), block(conda)),
    ] {
        assert_route(
            PYTHON,
            &(choice + &install),
            &format!("{VENV}\npip install -e ."),
        );
    }
}

#[test]
fn what_is_built_here_and_then_installed_is_the_checkout() {
    for commands in [
        "pip install build\npython -m build --wheel\npip install dist/*.whl",
        "uv build\npip install dist/kelp-1.0.tar.gz",
        "poetry build && pip install dist/*",
        "python setup.py sdist\npip install dist/kelp-<version>.tar.gz",
        "pip wheel . -w wheels\npip install --no-index --find-links wheels kelp",
        &format!("{VENV}\npip install maturin\nmaturin develop"),
    ] {
        assert_whole(&[PYTHON, &[("setup.py", "")]].concat(), commands);
    }
    let downloaded = block("pip install kelp-1.0-py3-none-any.whl") + &block("pip install .");
    assert_route(PYTHON, &downloaded, "pip install .");
}

#[test]
fn options_and_alternatives_are_left_out_in_any_language() {
    let (install, extra) = (
        block("pip install -e ."),
        block("pip install -r requirements-fast.txt"),
    );
    for lead in [
        "（可选）加速：",
        "Facultatif :",
        "Необязательно:",
        "(任意) 高速化:",
    ] {
        assert_route(
            PYTHON,
            &format!("{lead}\n{extra}Next:\n{install}"),
            "pip install -e .",
        );
        assert_route(
            PYTHON,
            &format!("{install}{lead}\n{extra}"),
            "pip install -e .",
        );
    }
    assert_route(
        PYTHON,
        &block("pip install torch  # optional\npip install ."),
        "pip install .",
    );
    for lead in ["Oder:", "或者：", "Или:"] {
        let section = format!("{}{lead}\n{install}", block("pip install ./core"));
        assert_route(PYTHON, &section, "pip install -e .");
    }
}

#[test]
fn other_shells_and_systems_are_left_out() {
    for ending in ["fish", "csh", "nu"] {
        let commands = format!("{VENV}\nsource .venv/bin/activate.{ending}\npip install .");
        assert_route(PYTHON, &block(&commands), &format!("{VENV}\npip install ."));
    }
    let (ours, theirs) = ("export CC=gcc", "export CC=clang");
    for choice in [
        tab("Linux", ours) + &tab("macOS", theirs),
        format!("On Debian:\n{}On FreeBSD:\n{}", block(ours), block(theirs)),
        block(&format!("{ours}  # Linux\n{theirs}  # macOS")),
        block(&format!(
            "# Arch Linux\n{theirs}\nexport AR=llvm-ar\n# Ubuntu\n{ours}"
        )),
    ] {
        assert_route(
            C,
            &format!("{choice}Then:\n{}", block("make")),
            "export CC=gcc\nmake",
        );
    }
    assert_route(C, &block("# macOS\nexport CC=clang\nmake"), "make");
    assert_route(
        C,
        &format!("On Linux and macOS:\n{}", block("make")),
        "make",
    );
}

#[test]
fn variables_that_the_steps_need_are_set() {
    assert_whole(
        PYTHON,
        "ENV=$HOME/envs/kelp\npython -m venv \"$ENV\"\n. \"$ENV/bin/activate\"\npip install .",
    );
    assert_whole(
        C,
        "JOBS=$(nproc)\ndeclare -x CC=gcc\nunset CFLAGS\nmake -j$JOBS",
    );
    assert_whole(C, "set -a\nBOARD=host\n. ./env.sh\nset +a\nmake");
    assert_route(C, &block("DEBUG=1\nset -e\nsource ~/.bashrc\nmake"), "make");
    let apart = format!(
        "{}## Build\n{}",
        block("TOP=/opt/kelp"),
        block("make PREFIX=$TOP")
    );
    assert_route(C, &apart, "TOP=/opt/kelp\nmake PREFIX=$TOP");
}

#[test]
fn each_part_of_a_checkout_is_built_once() {
    assert_whole(PYTHON, "pip install -e ./core\npip install -e .");
    assert_whole(PYTHON, "cd core\npoetry install\ncd ..\npoetry install");
    assert_whole(PYTHON, "make -C vendor\npip install .");
    assert_whole(C, "cd vendor\nmake\ncd ..\nmake");
    assert_whole(
        C,
        "pushd vendor\n./configure\nmake\npopd\n./configure\nmake",
    );
    let workspace = [
        ("Cargo.toml", CRATE),
        ("a/Cargo.toml", CRATE),
        ("b/Cargo.toml", CRATE),
    ];
    assert_whole(&workspace, "cargo install --path a\ncargo install --path b");
    let apart = format!(
        "{}Then:\n{}",
        block("cd vendor\nmake"),
        block("cd ..\nmake")
    );
    assert_route(C, &apart, "cd vendor\nmake\ncd ..\nmake");
    assert_route(C, &(block("make") + &block("cd examples\nmake")), "make");
    assert_route(
        PYTHON,
        &block("pip install .\npip install -e ."),
        "pip install .",
    );
}

#[test]
fn system_packages_belong_to_the_route_unless_they_are_the_project() {
    assert_whole(
        PYTHON,
        "sudo apt-get install gcc python3-kelp\nsudo apt-get install libkelp-dev\nsudo apt-get build-dep kelp\n\
         pip install .\nsudo apt-get install graphviz",
    );
    let published = block("sudo apt install python3-kelp") + &block("pip install .");
    assert_route(PYTHON, &published, "pip install .");
    assert_whole(PYTHON, "mkvirtualenv kelp\nworkon kelp\npip install .");
    assert_whole(C, "make\nsu -c 'make install'");
}

#[test]
fn a_package_in_a_folder_chooses_the_image() {
    let packaging = format!("{PACKAGING}requires-python = '>=3.13'\n");
    let files = [("backend/pyproject.toml", &packaging[..])];
    for commands in ["cd backend\npip install .", "pip install ./backend"] {
        assert_eq!(
            best(&files, &block(commands))["image"],
            "breakme:python3.13"
        );
    }
}

/// The recipe that `add` proves for the project.
fn added(place: &Place, files: Files<'_>, commands: &str) -> toml::Table {
    write_project(place, files, &block(commands));
    place.breakme("add kelp").assert(0, "kelp");
    place.read("repos/kelp.toml").parse().unwrap()
}

#[test]
fn a_package_in_a_folder_is_checked_there_and_gets_a_pip_that_knows_groups() {
    let place = place_with_docker!();
    let packaging = format!(
        "{PACKAGING}[dependency-groups]\ntest = ['six']\n[build-system]\nrequires = ['flit_core']\nbuild-backend = 'flit_core.buildapi'\n"
    )
    .replace("version", "description = 'Kelp'\nversion");
    let test = "import unittest, kelp, six\nclass Kelp(unittest.TestCase):\n    def test_it(self): assert kelp\n";
    let files = [
        ("backend/pyproject.toml", &packaging[..]),
        ("backend/src/kelp/__init__.py", ""),
        ("backend/tests/test_kelp.py", test),
    ];
    let commands = "python -m venv env\ncd backend\npip install --group test\n../env/bin/pip install . --group test";
    let recipe = added(&place, &files, commands);
    assert_eq!(recipe["steps"].as_array().unwrap().len(), 4);
    assert_eq!(
        recipe["check"]["run"].as_str().unwrap(),
        "cd backend && ../env/bin/python -I -c 'import kelp' && ../env/bin/python -m unittest discover tests"
    );
}

/// Proves the recipe `kelp`, and then the one that its dataset keeps.
fn prove_also_restored(place: &Place) {
    place.prove("kelp", &[]);
    place.shell("mkdir kept; mv kelp-dataset/recipes kelp-dataset/sources kept; rm -rf kelp");
    place
        .breakme("generate kept/recipes/kelp.toml --out=again --mutators=wrong-extra")
        .assert(1, "no recipe has room");
}

#[test]
fn the_empty_folders_of_a_folder_and_of_an_archive_reach_the_workspace() {
    for source in ["kelp", "kelp.tar.gz"] {
        let place = place_with_docker!();
        place.project("kelp", &["touch var/log/made"], "test -e var/log/made", "");
        place.shell("mkdir -p kelp/var/log; tar -czf kelp.tar.gz kelp");
        place.edit(
            "kelp.toml",
            "source = 'kelp'",
            &format!("source = '{source}'"),
        );
        prove_also_restored(&place);
    }
}

#[test]
fn a_git_source_has_the_nearest_tag_of_its_commit() {
    let place = place_with_docker!();
    place.project(
        "kelp",
        &["git describe >version"],
        "grep -x 1.2.0 version",
        "",
    );
    let commit = place.shell(
        "cd kelp; git init -q; git add .; git commit -qm one; git tag v1.0; next() { git commit -q --allow-empty -m next; }
         next; git tag -am two 1.2.0; next; git tag nightly; git rev-parse HEAD; next; git tag v2.0",
    );
    let source = format!(
        "source = 'file://{}@{commit}'",
        place.path("kelp").display()
    );
    place.edit("kelp.toml", "source = 'kelp'", &source);
    prove_also_restored(&place);
}

#[test]
fn a_login_to_another_machine_is_no_step() {
    let local = "export DATABASE_URL=postgres://clerk:tide@localhost/kelp";
    let remote = "export REPORTS=https://key:secret@reports.example.org/1";
    assert_route(
        PYTHON,
        &block(&format!("{local}\n{remote}\npip install .")),
        &format!("{local}\npip install ."),
    );
}

#[test]
fn a_database_s_console_is_no_step() {
    let steps = "pip install .\nmysql -e 'CREATE DATABASE kelp'\nmysql kelp <schema.sql";
    assert_route(PYTHON, &block(&format!("{steps}\nmysql -u root")), steps);
}
