//! `check`: whether a project's documents still work.

use serde_json::json;

use crate::harness::{Place, place_with_docker};
use crate::mock_model::{MockModel, says};

fn example(place: &Place, name: &str) {
    place.copy(&format!("repos/examples/{name}"), name);
}

#[test]
fn working_documents_pass_and_nothing_is_written() {
    let place = place_with_docker!();
    for name in ["wordfreq", "tidetable", "pantry"] {
        example(&place, name);
        let files = || {
            place.shell(&format!(
                "ls -A | grep -v cache; find {name} -printf '%p %T@\\n'"
            ))
        };
        let before = files();
        place
            .workflow("check-readme.yml", name)
            .assert(0, "The documents work");
        assert_eq!(files(), before);
    }
}

#[test]
fn a_slip_is_blamed_on_its_own_line() {
    let place = place_with_docker!();
    for (name, from, to, line) in [
        ("wordfreq", "make check", "make chekc", 17),
        ("tidetable", "uv pip install -e", "uv pip instal -e", 21),
        ("tidetable", "uv venv", "uv vnev", 18),
    ] {
        place.shell(&format!("rm -rf {name}"));
        example(&place, name);
        place.edit(&format!("{name}/README.md"), from, to);
        let found = place
            .run(&["check", name, "--json"])
            .assert(1, "do not work")
            .printed_json();
        assert_eq!(
            (&found["file"], &found["line"]),
            (&json!("README.md"), &json!(line)),
            "{found}"
        );
        assert!(
            found["command"].as_str().unwrap().starts_with(to) && found["log"] != "",
            "{found}"
        );
    }
    place
        .run(&["check", "tidetable", "--annotations"])
        .assert(1, "::error file=tidetable/README.md,line=18,");
    place.edit("wordfreq/README.md", "    make chekc\n", "    make check\n");
    place.edit(
        "wordfreq/README.md",
        "    bash scripts",
        "    tar xf wordfreq-<version>.tar.gz\n    cd wordfreq-<version>\n    bash scripts",
    );
    place.edit(
        "wordfreq/README.md",
        "sudo make install",
        "sudo make install\n\nTo plot it:\n\n    make plots",
    );
    place
        .run(&["check", "wordfreq"])
        .assert(0, "The documents work");
    place.write("empty/README.md", "# Nothing to do\n");
    place
        .run(&["check", "empty"])
        .assert(2, "there is nothing to check");
}

#[test]
fn a_recipe_gives_the_check_and_finds_its_steps_after_an_edit() {
    let place = place_with_docker!();
    place.small_project("mill", "");
    place.edit("mill/README.md", "# mill\n", "# mill\n\nIt grinds.\n");
    let check = || place.breakme("check mill --repos=.");
    check().assert(0, "as `test -f out/made` shows");
    place.edit("mill/README.md", "cd out", "cd outt");
    check().assert(1, "README.md:7: `cd outt` failed with exit code 1");
    place.edit("mill/README.md", "cd outt\n", "");
    check().assert(1, "the check `test -f out/made` failed");
    place.edit(
        "mill/README.md",
        "mkdir out\n",
        "mkdir out\ncd out\nmake oven\n",
    );
    place
        .breakme("check --recipe=mill.toml")
        .assert(1, "README.md:8: `make oven` failed");
}

#[test]
fn a_models_fix_is_shown_only_once_it_is_proven() {
    let mut place = place_with_docker!();
    place.small_project("mill", "");
    place.edit("mill/README.md", "cd out", "cd outt");
    let fix = |new: &str| says(json!({"edits": [{"line": 5, "old": "cd outt", "new": new}]}));
    let replies = ["cd outt || true", "cd oat", "cd out", "cd ."].map(fix);
    let model = MockModel::scripted(&mut place, "OPENAI", replies);
    let check = || place.breakme("check --recipe=mill.toml --model=scripted");
    let outcome = check();
    outcome.assert(1, "-cd outt\n+cd out\n");
    assert!(!outcome.stdout.contains("oat") && place.read("mill/README.md").contains("outt"));
    assert!(model.prompts()[2].contains("`cd oat` on line 5 failed"));
    place.shell("rm -r cache");
    assert!(
        !check()
            .assert(1, "none of the model's 3 fixes was proven")
            .stdout
            .contains("+cd")
    );
}
