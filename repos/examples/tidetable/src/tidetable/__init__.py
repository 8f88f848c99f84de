"""Tide heights from harmonic constants."""

import csv
import json
import sys
from pathlib import Path

from harmonics import superpose

INDEX = Path(sys.prefix) / "harbours.json"
LUNAR_HOURS = 12.42
SOLAR_HOURS = 12.0


def index(table: Path) -> None:
    with table.open(newline="") as rows:
        harbours = {row["name"]: row for row in csv.DictReader(rows)}
    INDEX.write_text(json.dumps(harbours))


def height(name: str, hour: float) -> float:
    harbour = json.loads(INDEX.read_text())[name]
    waves = [(float(harbour["m2"]), LUNAR_HOURS), (float(harbour["s2"]), SOLAR_HOURS)]
    return float(harbour["mean"]) + superpose(waves, hour)


def main() -> None:
    command, *arguments = sys.argv[1:]
    if command == "index":
        index(Path(arguments[0]))
    else:
        print(f"{height(arguments[0], float(arguments[1])):.2f} m")
