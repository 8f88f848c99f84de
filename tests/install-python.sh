#!/usr/bin/env bash
# Installs the last commit with pip, from a wheel and from its git address. Outside the checkout, each
# then runs the demo, a Harbor export, and an episode and a grade from Python.
set -euo pipefail
checkout=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$checkout/target}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export BREAKME_CACHE=$work/cache

git clone --quiet "$checkout" clone
python3 -m venv from-wheel
python3 -m venv from-git
from-wheel/bin/pip wheel --quiet --no-deps --wheel-dir wheels ./clone
ls -l wheels
from-wheel/bin/pip install --quiet wheels/*.whl
from-git/bin/pip install --quiet "git+file://$work/clone"

rm -rf clone
for root in from-wheel from-git; do
    cd "$work/$root"
    bin/breakme demo --out demo >/dev/null
    bin/breakme export harbor demo/dataset --limit 1 --out tasks
    bin/python - <<'PYTHON'
import importlib.metadata, importlib.util, json
import breakme

data = breakme.Dataset("demo/dataset")
task = data.tasks()[0]
predictions = map(json.loads, open("demo/runs/oracle/predictions.jsonl"))
oracle = next(one for one in predictions if one["id"] == task.id)
assert task.repo in task.statement and data.grade(task.id, "I cannot tell.").reward == 0
with data.episode(task.id) as episode:
    assert episode.run("ls").exit_code == 0
    grade = episode.submit(oracle)
assert (grade.reward, grade.passed, grade.solved) == (1, True, True)
assert importlib.util.find_spec("breakme_taskset") and importlib.metadata.entry_points(group="inspect_ai")
PYTHON
done
echo "Both installs ran the demo, and graded from Python."
