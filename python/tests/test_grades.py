"""Tasks and grades."""

import asyncio
import itertools
import pickle
import shutil

import mill
import pytest
from conftest import PROJECTS

import breakme


@pytest.mark.parametrize("model", mill.REWARDS)
def test_a_reply_gets_the_scores_of_the_command(place, data, model):
    replies = {task.id: mill.reply(task.statement, model) for task in data.tasks()}
    grades = [data.grade(id, reply) for id, reply in replies.items()]
    assert [(grade.reward, grade.solved, grade.passed) for grade in grades] == [
        (mill.REWARDS[model], model == "right", model in ("right", "noisy"))
    ] * 2
    scores, own = place.scores(replies), breakme.score(grades)
    shared = own.keys() & scores.keys()
    assert len(shared) > 8
    assert {name: own[name] for name in shared} == pytest.approx({name: scores[name] for name in shared})


def test_scores_pool_counts_and_are_no_means(data):
    one, other = data.tasks()
    grades = [data.grade(task.id, mill.reply(task.statement, model)) for task, model in [(one, "noisy"), (other, "mute")]]
    assert breakme.score(grades)["localization_precision"] == pytest.approx(2 / 3)


def test_a_prediction_is_read_as_a_line_of_a_file_is(data):
    task, other = data.tasks()
    grade = data.grade(task.id, {"id": task.id, "Script": mill.STEPS, "errors": [{"type": "E9", "line": 1}]})
    assert (grade.passed, grade.reward, grade.notes) == (True, 0, ["the answer: `E9` is not a type"])
    assert data.grade(task.id, "\ud800" + mill.reply(task.statement)).solved
    assert "cannot be read" in data.grade(task.id, "").notes[0]
    with pytest.raises(breakme.InputError, match=f"is for {other.id}"):
        data.grade(task.id, {"id": other.id})
    with pytest.raises(breakme.InfrastructureError, match="the model was down"):
        data.grade(task.id, {"inconclusive": "the model was down"})
    with pytest.raises(TypeError, match="not NoneType"):
        data.grade(task.id, None)


def test_a_control_rewards_a_working_script_with_no_alarm(data):
    [control] = data.tasks(level=0, split="dev")
    answers = [{"script": mill.STEPS}, {"script": mill.STEPS, "errors": [{"line": 5}]}, ""]
    assert [data.grade(control.id, answer).reward for answer in answers] == [1, 0, 0]


def test_a_task_shows_no_answer_and_can_be_sent_to_another_process(data):
    [task] = data.tasks(split="test", subset="quick")
    assert (task.repo, task.level) == (PROJECTS["test"], 2)
    assert sum(f": {step}\n" in task.statement for step in mill.STEPS if step.startswith("cd")) == 1
    assert "You have 7 turns" in data.prompt(task.id, turns=7)
    assert pickle.loads(pickle.dumps(task)).statement == task.statement


def test_bad_input_and_trouble_are_exceptions(place, data, tmp_path, monkeypatch):
    task = data.tasks()[0]
    for call, message in [
        (lambda: breakme.Dataset(tmp_path), "dataset"),
        (lambda: data.grade("../absent", ""), "has no task"),
        (lambda: data.episode("absent"), "has no task"),
        (lambda: data.tasks(split="train"), "name dev or test"),
        (lambda: data.fresh_task(level=9), "room for 9 faults"),
    ]:
        with pytest.raises(breakme.InputError, match=message):
            call()
    edited = shutil.copytree(place.dataset, tmp_path / "edited") / "instances.jsonl"
    edited.write_text(edited.read_text().replace("E4", "E2"))
    with pytest.raises(breakme.CorruptDatasetError):
        breakme.Dataset(edited.parent)
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/no.sock")
    with pytest.raises(breakme.InfrastructureError, match="Docker"):
        data.grade(task.id, mill.reply(task.statement))
    monkeypatch.undo()
    assert data.grade(task.id, mill.reply(task.statement)).solved


def test_fresh_tasks_are_new_proven_seeded_and_never_of_the_test_split(place, data):
    tasks = list(itertools.islice(data.fresh_tasks(level=2, seed=1), 3))
    assert {(task.repo, task.level) for task in tasks} == {(PROJECTS["dev"], 2)}
    assert len({task.id for task in tasks[:2] + data.tasks()}) == 4
    assert data.fresh_task(level=2, seed=1) == tasks[0]
    assert data.fresh_task(level=3).level == 3
    with breakme.Dataset(place.dataset) as elsewhere:
        assert elsewhere.grade(tasks[0].id, mill.reply(tasks[0].statement)).solved
        with elsewhere.episode(tasks[0].id) as episode:
            assert episode.run("grep -v '^[#`]' README.md | bash -e").exit_code != 0


def test_endless_tasks_go_on_where_trouble_stopped_them(place, data, monkeypatch):
    tasks = data.fresh_tasks(seed=5)
    with monkeypatch.context() as patch, pytest.raises(breakme.InfrastructureError):
        patch.setenv("DOCKER_HOST", f"unix://{place.folder}/no.sock")
        next(tasks)

    async def first():
        return await anext(tasks)

    assert asyncio.run(first()) == data.fresh_task(seed=5)
