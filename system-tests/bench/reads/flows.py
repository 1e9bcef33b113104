"""The workflows whose rows are multiplied."""

from datetime import timedelta

from flytekit import dynamic, map_task, task, wait_for_input, workflow
from flytekit.exceptions.user import FlyteRecoverableException


@task
def increment(x: int) -> int:
    """Add one."""
    return x + 1


@task(retries=1)
def refuse(x: int) -> None:
    raise FlyteRecoverableException(f"{x} is out of stock")


@dynamic
def spread(x: int) -> list[int]:
    return [increment(x=x), increment(x=x + 1)]


@workflow
def succeeds(x: int = 1) -> list[int]:
    """A task, a dynamic graph and a map."""
    results: list[int] = map_task(increment)(x=spread(x=increment(x=x)))
    return results


@workflow
def fails(x: int = 1) -> None:
    refuse(x=x)


@workflow
def waits() -> None:
    wait_for_input("go", timeout=timedelta(days=1), expected_type=bool)
