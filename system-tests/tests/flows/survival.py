"""Workflows that let a test act in the middle of them, and one with a large output."""

import os
import time

from flytekit import task, workflow

from workflows.journal import Journal

LINKS = 10


@task
def link(journal: str, index: int, value: int, hold_at: int) -> int:
    """Records its start and end, and beats in between for as long as it is held."""
    book, name = Journal(journal), f"link{index}"
    book.write("start", name, pid=os.getpid())
    deadline = time.monotonic() + 400
    while index == hold_at and not book.read("release", name):
        assert time.monotonic() < deadline, "never released"
        book.write("beat", name, pid=os.getpid())
        time.sleep(0.1)
    book.write("end", name, pid=os.getpid())
    return value * 10 + index


@workflow
def chain(journal: str, hold_at: int) -> int:
    """Gives 10123456789 if each link saw its predecessor's result."""
    value = 1
    for index in range(LINKS):
        value = link(journal=journal, index=index, value=value, hold_at=hold_at)
    return value


@task
def repeat(text: str, times: int) -> str:
    return text * times


@task
def measure(text: str) -> int:
    return len(text)


@workflow
def large(text: str, times: int) -> tuple[str, int]:
    repeated = repeat(text=text, times=times)
    return repeated, measure(text=repeated)
