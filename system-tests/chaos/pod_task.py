"""The flytekit tasks of the load on pods. Only their own processes import this."""

import os
from typing import NamedTuple

from flytekit import current_context, task
from pod_work import work  # type: ignore[import-not-found]


class Result(NamedTuple):
    x: int


def _work(seconds: float) -> None:
    prefix = current_context().output_metadata_prefix
    work(os.environ["CHAOS_JOURNAL"], prefix, seconds)


@task
def add_one(x: int) -> Result:
    _work(x % 4)
    return Result(x + 1)


@task
def hold(x: int) -> Result:
    _work(3600)
    return Result(x)
