//! Recipes whose steps an ordinary user runs.

use serde_json::json;

use crate::harness::{default_image, docker, place_with_docker};
use crate::mock_model::{MockModel, says};

const ORDINARY: &str = "user = 'ordinary'";

#[test]
fn an_ordinary_user_runs_everything_and_is_the_same_after_a_snapshot() {
    let place = place_with_docker!();
    let steps = [
        "git clone https://example.org/you/own.git && cd own && git commit --allow-empty -m mine",
        "mkdir -p ~/.local/bin && cp /usr/bin/id ~/.local/bin/who-am-i && export KEPT=1",
        "! touch /etc/own && sudo touch /etc/own && echo said >/dev/stderr && sleep 2",
        "[[ $KEPT$USER$HOME == 1reader/home/reader && -O ~/first && -O /workspace ]] && sudo rm /etc/own",
        "sudo printenv https_proxy && echo wrong >tests/data && touch made",
    ];
    let check = "test -O made && test -O tests/data && echo $(who-am-i -un) $(cat tests/data)";
    let more = format!(
        "{ORDINARY}\nstart = 'clone'\nprerequisites = ['touch ~/first']\ncheck.expect = 'reader right'"
    );
    place.project("own", &steps, check, &more);
    place.write("own/tests/data", "right");
    place.prove("own", &[]);
    let resumed = place.resumed_after();
    assert!(resumed.contains(&3), "{resumed:?}");

    // The runs that the cache holds are not root's.
    place.edit("own.toml", ORDINARY, "");
    place
        .breakme("generate own.toml --out=root")
        .assert(1, "failed at step 3");
}

#[test]
fn an_agent_and_its_script_are_the_user_s_and_a_dockerfile_root_s() {
    let mut place = place_with_docker!();
    let steps = ["mkdir out", "cd out", "touch made"];
    place.project("own", &steps, "test -O out/made -a $UID != 0", ORDINARY);
    place.generate_wrong_directory("own", &[]);
    let id = &place.ids("d")[0];
    let dockerfile =
        "FROM python:3.11\nCOPY . /app\nWORKDIR /app\nRUN mkdir out && touch out/made /etc/made";
    for answer in [
        json!({"id": id, "script": "test $(id -un) = reader && sudo true && mkdir out && touch out/made"}),
        json!({"id": id, "dockerfile": dockerfile}),
    ] {
        place.write("answers.jsonl", answer.to_string());
        let scores = place.breakme("score d answers.jsonl --json").json();
        assert_eq!(scores["pass_at_1"], 1.0, "{answer}");
    }

    let _model = MockModel::scripted(&mut place, "OPENAI", [says("unused")]);
    let run = r#"test -O "$BREAKME_TASK" -a $UID != 0 && printf '```json\n{"errors": []}\n```\n```bash\nmkdir out; touch out/made\n```' >"$BREAKME_ANSWER""#;
    place.write("agent.toml", format!("name = 'a'\nrun = {}", json!(run)));
    let scores = place.breakme("run d --agent=agent.toml --out=run --json --model=scripted");
    let attempt = place.read(&format!("run/attempts/{id}.json"));
    assert_eq!(scores.json()["pass_at_1"], 1.0, "{attempt}");
}

#[test]
fn an_image_without_sudo_is_named_as_the_cause() {
    let Some(image) = default_image() else { return };
    let script = format!(
        "rm /usr/bin/sudo\n{}",
        include_str!("../../src/sandbox/scripts/add-reader.sh")
    );
    docker(&[
        "run",
        "--rm",
        "--network=none",
        image,
        "bash",
        "-c",
        &script,
    ])
    .assert(1, "the image lacks sudo");
}
