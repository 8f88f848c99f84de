"""What is in the cupboard."""

import configparser
import os
import sqlite3
import sys
from pathlib import Path


def connect() -> sqlite3.Connection:
    settings = configparser.ConfigParser()
    settings.read_string(Path(os.environ["PANTRY_SETTINGS"]).read_text())
    return sqlite3.connect(Path(settings["storage"]["database"]).expanduser())


def stock(item: str) -> int:
    query = "SELECT TOTAL(amount) FROM deliveries WHERE item = ?"
    return int(connect().execute(query, [item]).fetchone()[0])


def main() -> None:
    command, item, *amount = sys.argv[1:]
    if command == "add":
        with connect() as database:
            database.execute("INSERT INTO deliveries VALUES (?, ?)", [item, *amount])
    print(item, stock(item))
