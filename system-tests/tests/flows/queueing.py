"""Workflows that show where they ran, and when they got their turn."""

import os
import time
from datetime import timedelta
from functools import partial

from flytekit import LaunchPlan, map_task, task, wait_for_input, workflow

from workflows.journal import Journal

PATIENCE = timedelta(minutes=10)


@task
def folder() -> str:
    """Each cluster's gateway works in a folder named after the cluster."""
    return os.environ["_TURBOPROP_ATTEMPT"]


@workflow
def locate() -> str:
    return folder()


@workflow
def family() -> tuple[str, str]:
    """Runs a task, waits for the signal `go`, and then runs a child execution."""
    own = folder()
    go = wait_for_input("go", timeout=PATIENCE, expected_type=bool)
    childs = LaunchPlan.get_or_create(locate)()
    own >> go
    go >> childs
    return own, childs


@workflow
def gated() -> bool:
    """Holds its place, and no slot, until the signal `go`."""
    return wait_for_input("go", timeout=PATIENCE, expected_type=bool)


@task
def turn(journal: str, name: str) -> None:
    """Holds its slot until it is released."""
    book = Journal(journal)
    book.write("start", name)
    deadline = time.monotonic() + PATIENCE.total_seconds()
    while not book.read("release", name):
        assert time.monotonic() < deadline, "never released"
        time.sleep(0.02)


@task
def element(journal: str, index: int) -> None:
    turn.task_function(journal=journal, name=f"element{index}")


@workflow
def wide(journal: str, indexes: list[int]) -> None:
    map_task(partial(element, journal=journal))(index=indexes)
