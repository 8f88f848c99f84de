"""maturin's build, with `breakme-verifier` in the wheel. maturin itself packs a module or programs, and not both."""

import json
import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import maturin
from maturin import (
    build_sdist,
    get_requires_for_build_editable,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
    prepare_metadata_for_build_editable,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_editable",
    "prepare_metadata_for_build_wheel",
]

VERIFIER = "breakme-verifier"

os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"


def add_verifier() -> None:
    if shutil.which("cargo") is None:
        raise SystemExit("breakme is built with Rust, and cargo is not on PATH; install it with rustup")
    command = ["cargo", "build", "--locked", "--release", "--bin", VERIFIER, "--message-format=json-render-diagnostics"]
    messages = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    [program] = filter(None, (json.loads(message).get("executable") for message in messages))
    shutil.copy(program, Path("python/breakme") / VERIFIER)


def build_wheel(
    wheel_directory: str, config_settings: Mapping[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    add_verifier()
    return maturin.build_wheel(wheel_directory, config_settings, metadata_directory)


def build_editable(
    wheel_directory: str, config_settings: Mapping[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    add_verifier()
    return maturin.build_editable(wheel_directory, config_settings, metadata_directory)
