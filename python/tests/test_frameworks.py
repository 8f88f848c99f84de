"""The real frameworks on scripted replies, and the manual's examples."""

import json
import os
import re
import shlex
import sys
from pathlib import Path

import mill
import pytest
from conftest import PROJECTS
from inspect_ai.log import read_eval_log

MANUAL = (Path(__file__).parents[2] / "docs/python.md").read_text()


def examples(heading):
    section = MANUAL.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    blocks = re.findall(r"```(\w+)\n(.*?)```", section, re.DOTALL)
    assert blocks
    return "\n".join(f"python -c {shlex.quote(code)}" if language == "python" else code for language, code in blocks)


def require_scores_of_command(place, data, model, found, **chosen):
    expected = place.scores({task.id: mill.reply(task.statement, model) for task in data.tasks(**chosen)})
    assert len(found) == 8
    assert found == pytest.approx({name: expected[name] for name in found})
    assert found["reward"] == mill.REWARDS[model]


def newest(place, pattern):
    return max(place.folder.glob(pattern), key=os.path.getmtime)


def test_every_section_with_an_example_has_a_test():
    sections = [section.split("\n")[0] for section in MANUAL.split("\n## ")[1:] if "```" in section]
    # tests/install-python.sh has the first.
    assert sections == ["Install", "Grade your own agent", "Many at once", "Inspect", "verifiers", "Harbor"]


def test_the_manuals_programs_reach_a_score(place):
    assert "'solved': 1.0" in place.run(examples("Grade your own agent"))
    assert place.run(examples("Many at once")).count("\n") == 8


@pytest.fixture
def later_client(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", f"{sys.prefix}/for-inspect")


def test_inspect_finds_the_task_and_gives_our_scores(place, data, later_client):
    for model, flags in [("noisy", " --epochs 2"), ("half", " -T turns=1")]:
        place.run(examples("Inspect").replace("NAME", model).rstrip() + flags)
        log = read_eval_log(newest(place, "logs/*.eval"))
        assert log.status == "success", log.error
        require_scores_of_command(place, data, model, {name: one.value for name, one in log.results.scores[0].metrics.items()})


def test_trouble_in_inspect_is_an_error_and_no_score(place, later_client):
    place.run(examples("Inspect").replace("NAME", "breaker").rstrip() + " --max-samples 1")
    log = read_eval_log(newest(place, "logs/*.eval"))
    assert [("InfrastructureError" in sample.error.message, bool(sample.scores)) for sample in log.samples] == [(True, False)] * 2


def traces(place):
    episodes = newest(place, "outputs/**/traces.jsonl").read_text().splitlines()
    return [trace for episode in episodes for trace in json.loads(episode)["traces"]]


def test_verifiers_rewards_endless_tasks_as_the_command_does(place, data):
    place.run(examples("verifiers").replace("NAME", "noisy").replace("-n 8", "-n 2"))
    found = traces(place)
    assert len({trace["task"]["data"]["id"] for trace in found} - {task.id for task in data.tasks()}) == 2
    for trace in found:
        assert trace["task"]["data"]["repo"] == PROJECTS["dev"]
        rewards = {name: reward["score"] for name, reward in trace["rewards"].items()}
        require_scores_of_command(place, data, "noisy", rewards | trace["metrics"], split="dev")
    place.wait_for_no_containers()


def test_trouble_in_verifiers_is_an_error_and_no_reward(place):
    place.run(examples("verifiers").replace("NAME", "breaker").replace("--env.taskset.endless", "").rstrip() + " || true")
    [trace] = traces(place)
    assert "Docker engine failed" in json.dumps(trace["errors"])
    assert trace["rewards"].get("reward") is None


@pytest.mark.slow
def test_harbor_runs_prebuilt_images_and_gives_our_scores(place, data, monkeypatch):
    harbor = Path(os.environ["BREAKME_HARBOR_PYTHON"]).with_name("harbor")
    place.run(f"mkdir -p bin docker/cli-plugins; ln -s {harbor} bin; ln -s $(command -v docker-compose) docker/cli-plugins")
    monkeypatch.setenv("PATH", str(place.folder / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("DOCKER_CONFIG", str(place.folder / "docker"))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent))
    monkeypatch.setenv("HARBOR_TELEMETRY", "0")
    export, build, run, *score = examples("Harbor").splitlines()
    place.run(export)
    images = re.findall(r"--tag (\S+)", (place.folder / "tasks/build-images.sh").read_text())
    try:
        place.run(build)
        # Nothing more can be built. Harbor enforces the list of hosts with an image that it pulls, and the tests need no registry.
        place.run("echo BROKEN | tee tasks/*/*/Dockerfile; sed -i '/^network_mode =/d; /^allowed_hosts =/d' tasks/*/task.toml")
        place.run(f"{run} --yes")
        assert re.search(r"\nsolved +1.000", place.run("\n".join(score)))
        place.run(run.replace("oracle", "harbor_agent:Reader --model half --job-name half --yes"))
    finally:
        place.run(f"docker rmi {' '.join(images)} || true")
    results = list(place.folder.glob("jobs/half/*/result.json"))
    assert len(results) == 2
    for result in results:
        require_scores_of_command(place, data, "half", json.loads(result.read_text())["verifier_result"]["rewards"])
