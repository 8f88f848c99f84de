"""How often `breakme check`, given no recipe, fails a dataset's faulty documents.

Takes the program, a dataset and how many instances to draw. The working documents of their
projects are checked too, since a failure tells nothing where those fail as well. Exports leave
out the instances that invent a package name, so none is sent to a registry.
"""

import json
import random
import subprocess
import sys
import tarfile
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

Record = dict[str, Any]
STEP_SECONDS = 120
AT_ONCE = 2
# `check` was mended on the instances of seed 0.
SEED = 1


def check(program: str, archive: Path, path: str, document: str) -> Record:
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder, archive.name.removesuffix(".tar.gz"))
        with tarfile.open(archive) as files:
            files.extractall(project, filter="data")
        (project / path).write_bytes(document.encode())
        options = ["--json", f"--document={path}", f"--timeout={STEP_SECONDS}"]
        done = subprocess.run(
            [program, "check", *options], cwd=project, capture_output=True, check=False
        )
    found: Record = json.loads(done.stdout or "{}")
    return found | {"exit": done.returncode, "error": done.stderr.decode()[-300:]}


def export(program: str, dataset: str, folder: Path) -> list[Record]:
    for kind in ("jsonl", "enconda"):
        command = [program, "export", kind, dataset, "--out", str(folder / kind)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    texts = (file.read_text() for file in sorted(folder.glob("jsonl/*.jsonl")))
    return [json.loads(line) for text in texts for line in text.split("\n") if line]


def main(program: str, dataset: str, count: int, folder: Path) -> None:
    rows = export(program, dataset, folder)
    faulty = [row for row in rows if row["faults"]]
    drawn = random.Random(SEED).sample(faulty, min(count, len(faulty)))
    projects = {row["repo"] for row in drawn}
    controls = [row for row in rows if not row["faults"] and row["repo"] in projects]

    def checked(row: Record) -> Record:
        archive = folder / "enconda" / f"{row['repo']}.tar.gz"
        found = check(program, archive, row["document_path"], row["document"])
        lines = [fault["line"] for fault in row["faults"]]
        found |= {"id": row["id"], "repo": row["repo"], "fault_lines": lines}
        print(json.dumps(found), file=sys.stderr, flush=True)
        return found

    with ThreadPoolExecutor(AT_ONCE) as pool:
        results = list(pool.map(checked, controls + drawn))
    passing = {found["repo"] for found in results[: len(controls)] if found["exit"] == 0}
    print(f"working documents: {len(passing)} of {len(controls)} pass")
    for title, repos in (("all", projects), ("of projects that pass", passing)):
        own = [found for found in results[len(controls) :] if found["repo"] in repos]
        failed = [found for found in own if found["exit"] == 1]
        named = sum(found["line"] in found["fault_lines"] for found in failed)
        missed = sum(found["exit"] == 0 for found in own)
        print(f"faulty, {title}: {len(failed)} of {len(own)} fail and {missed} pass;", end=" ")
        print(f"{named} name the line of a fault")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(str(Path(sys.argv[1]).resolve()), sys.argv[2], int(sys.argv[3]), Path(scratch))
