"""Shells: many at once, interrupted, and never left behind."""

import asyncio
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import mill
import pytest

import breakme


def test_a_shell_lasts_and_has_no_bearing_on_the_grade(place, data):
    task = data.tasks()[0]
    with data.episode(task.id) as episode:
        assert episode.run("\n".join(mill.STEPS) + "; grain=rye").exit_code == 0
        result = episode.run("echo $grain ${PWD##*/} >&2; false")
        assert (result.exit_code, result.output) == (1, "rye lot\n")
        assert not episode.submit({"script": "true"}).passed
        assert episode.run("sleep 60", timeout=0.2).exit_code == 124
        assert episode.run("exit 3").exit_code == 3
        assert episode.run("ls").output == "README.md\nout\n"
        assert "output limit" in episode.run("yes").output
        assert episode.run("true").exit_code == 137
    with pytest.raises(breakme.InputError, match="closed"):
        episode.run("true")
    place.wait_for_no_containers()


def test_32_are_open_at_once_while_an_answer_is_graded(place, data):
    task = data.tasks()[0]

    async def main():
        episodes = await asyncio.gather(*(data.aepisode(task.id) for _ in range(32)))
        await asyncio.gather(*(episode.arun(f"echo {number} >mine") for number, episode in enumerate(episodes)))
        assert len(place.containers()) >= 32
        assert (await episodes[0].asubmit({"script": ["# at once", *mill.STEPS]})).passed
        results = await asyncio.gather(*(episode.arun("cat mine") for episode in episodes))
        assert [int(result.output) for result in results] == list(range(32))
        await asyncio.gather(*(episode.aclose() for episode in episodes))

    asyncio.run(main())


def test_a_command_holds_neither_the_gil_nor_a_cancelled_shell(data):
    task = data.tasks()[0]
    with ThreadPoolExecutor() as threads, data.episode(task.id) as episode:
        waiting = threads.submit(episode.run, "sleep 600")
        # This returns only if other threads run, and closing ends the command.
        assert data.grade(task.id, "").reward == 0
        episode.close()
        assert isinstance(waiting.exception(), breakme.InputError)

    async def main():
        async with data.aepisode(task.id) as episode:
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(episode.arun("echo early; sleep 600"), 0.5)
            assert (await episode.arun("echo next")).output == "next\n"

    asyncio.run(main())


def test_closed_and_dropped_episodes_keep_no_files_or_containers(place, data):
    task = data.tasks()[0]

    def open_files_after(count):
        for number in range(count):
            episode = data.episode(task.id)
            episode.run("true")
            if number % 2:
                episode.close()
        del episode
        place.wait_for_no_containers()
        return len(os.listdir("/dev/fd"))

    before = open_files_after(2)
    # The connections to the engine that are kept for reuse vary by a few.
    assert open_files_after(8) < before + 6


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_interpreter_leaves_no_container(place, ending):
    program = place.python("episode = data.episode(data.tasks()[0].id); print('open', flush=True); episode.run('sleep 600')")
    assert program.stdout.readline() == "open\n"
    assert len(place.containers()) == 1
    program.send_signal(ending)
    output, _ = program.communicate(timeout=60)
    if ending == signal.SIGINT:
        assert (output.split()[-1], place.containers()) == ("KeyboardInterrupt", [])
    place.wait_for_no_containers()


def test_a_forked_child_is_refused_and_leaves_its_parents_episode_alone(place):
    program = place.python(
        "import os; episode = data.episode(data.tasks()[0].id)\n"
        "if os.fork() == 0: data.tasks()\n"
        "os.wait(); print(episode.run('echo still here').output)"
    )
    output, _ = program.communicate(timeout=60)
    assert "start workers with `spawn`" in output
    assert (output.split()[-2:], program.returncode, place.containers()) == (["still", "here"], 0, [])
