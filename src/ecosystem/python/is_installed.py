"""Exits 0 if each argument, a normalized name, is an installed distribution. Runs on any Python 3."""

import os
import re
import sys

RECORD = re.compile(r"(.+?)(-\d.*)?\.(dist-info|egg-info|egg-link|egg)$")

installed = set()
# The first entry is the working folder, where a checkout may have a record of its own.
for folder in sys.path[1:]:
    for entry in os.listdir(folder) if os.path.isdir(folder) else [os.path.basename(folder)]:
        found = RECORD.match(entry)
        if found:
            installed.add(re.sub(r"[-_.]+", "-", found.group(1)).lower())
missing = sorted(set(sys.argv[1:]) - installed)
sys.exit("not installed: " + " ".join(missing) if missing else 0)
