"""The file that BERTHBOOK_SETTINGS names."""

import configparser
import os
from pathlib import Path


def read() -> configparser.ConfigParser:
    settings = configparser.ConfigParser()
    settings.read_string(Path(os.environ["BERTHBOOK_SETTINGS"]).read_text())
    return settings
