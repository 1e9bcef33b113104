"""The load's flytekit task. Only its own process imports this."""

import os
import time
from typing import NamedTuple

from flytekit import current_context, task


class Result(NamedTuple):
    x: int


@task
def add_one(x: int) -> Result:
    prefix = current_context().output_metadata_prefix
    with open(os.environ["CHAOS_JOURNAL"], "a") as journal:
        journal.write(f"{time.time()} call {prefix}\n")
    return Result(x + 1)
