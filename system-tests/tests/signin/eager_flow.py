import asyncio
import os
from pathlib import Path

from flytekit import eager, task


@task
def add_one(n: int) -> int:
    return n + 1


@eager
async def pausing(folder: str) -> int:
    """Between its two children, it lends its key to the test."""
    first = add_one(n=1)
    Path(folder, "draft").write_text(os.environ["_TURBOPROP_TASK_KEY"])
    Path(folder, "draft").rename(Path(folder, "key"))
    while not Path(folder, "go").exists():
        await asyncio.sleep(0.05)
    return add_one(n=first)
