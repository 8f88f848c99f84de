"""One small dataset for all tests, in a folder that has it as `datasets/hard`."""

import hashlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import mill
import pytest

import breakme

# Their names put one into each split.
PROJECTS = {"dev": "mill", "test": "oven"}


class Place:
    def __init__(self, folder):
        self.folder = folder
        self.dataset = folder / "datasets/hard"

    def run(self, script, code=0):
        done = subprocess.run(["bash", "-ec", script], cwd=self.folder, capture_output=True, text=True, check=False)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + (done.stderr if code else "")

    def python(self, program):
        command = [sys.executable, "-c", f"import breakme; data = breakme.Dataset('datasets/hard')\n{program}"]
        return subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def containers(self):
        """Those of this cache."""
        cache = hashlib.sha256(json.dumps(str(self.folder / "cache")).encode()).hexdigest()[:16]
        return self.run(f"docker ps --all --quiet --filter label=breakme.cache={cache}").split()

    def wait_for_no_containers(self):
        deadline = time.monotonic() + 60
        while self.containers():
            assert time.monotonic() < deadline
            time.sleep(0.1)

    def scores(self, replies):
        """What the command gives for these replies by id, under the names that Python has."""
        lines = [json.dumps({"id": id, "reply": reply}) for id, reply in replies.items()]
        (self.folder / "answers.jsonl").write_text("\n".join(lines))
        scores = json.loads(self.run(f"breakme score datasets/hard answers.jsonl --json --id {','.join(replies)}"))
        nested = {f"{group}_{rate}": value for group in ("localization", "type") for rate, value in scores[group].items()}
        return scores | nested


@pytest.fixture(scope="session")
def place(tmp_path_factory):
    if subprocess.run("docker version", shell=True, capture_output=True, check=False).returncode != 0:
        assert "CI" not in os.environ, "CI must have Docker"
        pytest.skip("SKIPPED for want of Docker")
    place, server = Place(tmp_path_factory.mktemp("place")), mill.serve()
    with pytest.MonkeyPatch.context() as patch:
        # No test may reach a model or an account that this machine is set up for.
        for name in [name for name in os.environ if name.endswith(("_API_KEY", "_BASE_URL")) or name == "BREAKME_MODEL"]:
            patch.delenv(name)
        patch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        patch.setenv("OPENAI_API_KEY", "stand-in")
        patch.setenv("BREAKME_CACHE", str(place.folder / "cache"))
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        for name in PROJECTS.values():
            mill.write(place.folder, name)
        generate = "breakme generate *.toml --out datasets/hard --mutators wrong-directory --controls --dev-percent 50"
        # The pools keep the faults that one instance has no use for.
        place.run(f"{generate} --instances 3; {generate} --instances 1; breakme subset datasets/hard quick --level 2")
        yield place
    server.shutdown()


@pytest.fixture
def data(place):
    with breakme.Dataset(place.dataset) as data:
        yield data
    assert place.containers() == []
