"""Handing text to the library, and waiting for its jobs."""

import asyncio
import json
import os
from typing import Any

from breakme._errors import BY_EXIT_CODE, InfrastructureError
from breakme._native import Job


def valid_text(text: str) -> str:
    """A sampled reply may hold half of a surrogate pair, which no Rust string can."""
    if not isinstance(text, str):
        raise TypeError(f"expected a str, not {type(text).__name__}")
    return text.encode(errors="replace").decode()


def _value(job: Job) -> Any:
    outcome = json.loads(job.outcome() or "")
    if "value" in outcome:
        return outcome["value"]
    raise BY_EXIT_CODE.get(outcome["code"], InfrastructureError)(outcome["message"])


def wait(job: Job) -> Any:
    """Other threads run meanwhile. Ctrl-C stops the job."""
    try:
        os.read(job.fileno(), 1)
    finally:
        job.cancel()
    return _value(job)


async def wait_async(job: Job) -> Any:
    """Cancelling this stops the job."""
    loop, ended = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(job.fileno(), ended.set)
    try:
        await ended.wait()
    finally:
        loop.remove_reader(job.fileno())
        job.cancel()
    return _value(job)
