"""Tasks whose recorded outcome could differ from what they did."""

import time
from datetime import timedelta

from flytekit import dynamic, eager, map_task, task, wait_for_input, workflow
from flytekit.exceptions.user import FlyteRecoverableException

from workflows.journal import Journal

GATE_SECONDS = 20


@task
def scale(factors: list[int], n: int) -> int:
    return sum(factors) * n


@task
def triple(n: int) -> int:
    return 3 * n


triples = map_task(triple)
scaled = map_task(scale, bound_inputs={"factors"})


@task(cache=True, cache_version="1")
def note(journal: str, options: dict) -> None:
    Journal(journal).start("note")


@task
def linger(journal: str) -> None:
    book = Journal(journal)
    for _ in range(3000):
        book.write("beat", "linger")
        time.sleep(0.1)


@eager
async def patron(journal: str) -> None:
    linger(journal=journal)


@task
def stumble() -> None:
    raise FlyteRecoverableException("stumbled")


@dynamic(retries=1)
def clumsy() -> None:
    stumble()


@workflow
def prompt() -> int:
    timeout = timedelta(seconds=GATE_SECONDS)
    return triple(n=wait_for_input("n", timeout=timeout, expected_type=int))
