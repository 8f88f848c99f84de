"""Exits 0 if the module that Python finds is the checkout's. The argument describes that, as JSON."""

import hashlib
import importlib.util
import json
import os
import sys

# A set-up may patch a few files, and a build may leave some out.
MOST_PATCHED = 3
LEAST_SHARE = 0.75

expected = json.loads(sys.argv.pop())
# Where Python finds it, and not where the module says that it is.
spec = importlib.util.find_spec(expected["module"])
if spec is None:
    sys.exit(expected["module"] + " is not installed")
folders = list(spec.submodule_search_locations or [os.path.dirname(spec.origin or "")])
present = patched = 0
for name, (sha256, lines) in expected["files"].items():
    paths = [os.path.join(folder, name) for folder in folders]
    for path in [path for path in paths if os.path.isfile(path)][:1]:
        with open(path, "rb") as file:
            content = file.read()
        present += 1
        if hashlib.sha256(content).hexdigest() != sha256:
            patched += 1
            if sum(line.encode() in content for line in lines) < int(LEAST_SHARE * len(lines) + 0.5):
                sys.exit(path + " is not the checkout's")
if patched > MOST_PATCHED or present < max(1, LEAST_SHARE * len(expected["files"])):
    sys.exit(folders[0] + " does not hold the checkout's files")

importlib.import_module(expected["module"])
# An installed dependency has a record beside it, and a stand-in has none.
for name in expected["dependencies"]:
    path = getattr(sys.modules.get(name), "__file__", None) or ""
    folder = os.path.dirname(os.path.dirname(path) if path.endswith("__init__.py") else path)
    if path and os.path.getsize(path) < 200 and not any(
        entry.lower().startswith(name) and entry.endswith("-info") for entry in os.listdir(folder or ".")
    ):
        sys.exit(path + " stands in for a dependency")
