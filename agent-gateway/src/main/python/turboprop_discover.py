"""Finds a task's ImageSpec in its code, for a client that did not send the recipe.

    turboprop_discover IMAGE CODE RECIPE RESOLVER [ARGUMENT...]

It unpacks the archive CODE into the working folder, loads the task as flytekit would, and writes
the file RECIPE if the code has an ImageSpec for that image.
"""

from __future__ import annotations

import contextlib
import gc
import os
import sys
from pathlib import Path

from flytekit.core.context_manager import ExecutionState, FlyteContextManager
from flytekit.image_spec.image_spec import ImageSpec
from flytekit.tools.fast_registration import download_distribution
from flytekit.tools.module_loader import load_object_from_module
from turboprop_imagespec.recipe import pack


def main(image: str, code: str, recipe: str, resolver: str, *arguments: str) -> None:
    download_distribution(code, ".")
    sys.path.insert(0, os.getcwd())
    context = FlyteContextManager.current_context()
    running = context.new_execution_state().with_params(
        mode=ExecutionState.Mode.TASK_EXECUTION
    )
    with FlyteContextManager.with_context(context.with_execution_state(running)):
        loader = load_object_from_module(resolver)
        loader = loader() if isinstance(loader, type) else loader
        task = loader.load_task(loader_args=list(arguments))
    if spec := _spec_of(image, task):
        Path(recipe).write_bytes(pack(spec))


def _spec_of(image: str, task: object) -> ImageSpec | None:
    for spec in [each for each in gc.get_objects() if type(each) is ImageSpec]:
        with contextlib.suppress(OSError, ValueError):
            if spec.image_name() == image:
                return spec
    # A tag also depends on the client's machine, and on files that may not have come with the code.
    own = getattr(getattr(task, "python_function_task", task), "container_image", None)
    if isinstance(own, ImageSpec):
        repository = "/".join(filter(None, (own.registry, own.name)))
        return own if image.startswith(f"{repository}:") else None
    return None


if __name__ == "__main__":
    main(*sys.argv[1:])
