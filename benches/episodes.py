"""Times the start of an episode against a bare `docker run`, and looks for growth over many.

Takes a dataset and the projects to time. The first also gets the long series.
"""

import asyncio
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import breakme

SAMPLES = 15
AT_ONCE = 32
IN_A_ROW = 200
WARMING = 20


def seconds(work: Callable[[], object]) -> float:
    started = time.monotonic()
    work()
    return time.monotonic() - started


def docker(*arguments: str) -> list[str]:
    return subprocess.run(["docker", *arguments], check=True, capture_output=True, text=True).stdout.split()


def containers() -> list[str]:
    return docker("ps", "--all", "--quiet", "--filter", "label=breakme.cache")


def time_start(data: breakme.Dataset, task: breakme.Task) -> None:
    # The image, the source and the working recipe's run are charged to neither.
    with data.episode(task.id):
        image = json.loads("".join(docker("inspect", containers()[0])))[0]["Image"]
    bare, own = [], []
    for _ in range(SAMPLES):
        bare.append(seconds(lambda: docker("run", "--rm", image, "true")))
        episode = data.aepisode(task.id)
        own.append(seconds(lambda: episode.run("true")))  # noqa: B023
        episode.close()
    bare_median, own_median = statistics.median(bare), statistics.median(own)
    print(f"| {task.repo} | {bare_median:.2f} s | {own_median:.2f} s | {own_median / bare_median:.2f} |", flush=True)


def in_use() -> str:
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    megabytes = pages * os.sysconf("SC_PAGE_SIZE") / 1e6
    return f"{megabytes:.1f} MB | {len(os.listdir('/dev/fd'))} | {len(os.listdir('/proc/self/task'))} | {len(containers())}"


def in_a_row(data: breakme.Dataset, task: breakme.Task) -> None:
    print("\n| After | Memory | Open files | Threads | Containers |\n|---|--:|--:|--:|--:|")
    for count in range(1, WARMING + IN_A_ROW + 1):
        with data.episode(task.id) as episode:
            episode.run("ls")
            episode.submit({"errors": [{"line": count}], "script": "false"})
        if count % (IN_A_ROW // 2) == WARMING:
            print(f"| {count} in a row | {in_use()} |", flush=True)


async def at_once(data: breakme.Dataset, task: breakme.Task) -> None:
    episodes = [data.aepisode(task.id) for _ in range(AT_ONCE)]
    await asyncio.gather(*(episode.arun("true") for episode in episodes))
    print(f"| {AT_ONCE} open at once | {in_use()} |")
    await asyncio.gather(*(episode.aclose() for episode in episodes))
    print(f"| closing them | {in_use()} |")


def main(folder: str, *projects: str) -> None:
    with breakme.Dataset(folder) as data:
        tasks = [data.tasks(repo=project)[0] for project in projects]
        print("| Project | `docker run` | Episode | Ratio |\n|---|--:|--:|--:|")
        for task in tasks:
            time_start(data, task)
        in_a_row(data, tasks[0])
        asyncio.run(at_once(data, tasks[0]))


if __name__ == "__main__":
    main(*sys.argv[1:])
