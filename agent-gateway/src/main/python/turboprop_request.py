"""What the gateway asks of a supervisor."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Request(NamedTuple):
    argv: list[str]
    env: dict[str, str]
    # The attempt's own folder, which exists.
    folder: str
    tmp: str
    cwd: str
    # What the working folder starts as, if it is not to be empty.
    source: str | None
    grace_seconds: float
    # In bytes, or 0.
    memory_limit: int
    # How many GPUs to take, and a lock file for each that the host has, by its id.
    gpus: int
    gpu_locks: dict[str, str]
    # Whether the host has mount namespaces. The fields below need one.
    isolated: bool
    # Folders of stored data. The task's changes to them are private, but its new files are kept.
    stores: list[str]
    # Folders in which all its changes are private.
    protected: list[str]
    # Folders in which all of the task's changes are kept.
    outputs: list[str]
    # In a warm pod: the image's folders that the working folder stands in for.
    replaced: Sequence[str] = ()

    @staticmethod
    def parse(text: bytes) -> Request:
        return Request(**json.loads(text))

    def path(self, name: str) -> str:
        return os.path.join(self.folder, name)

    def relocated(self, search_path: Iterable[str]) -> list[str]:
        """Puts the task's own code before any older copy of it in the image."""
        result = []
        for entry in search_path:
            if "site-packages" not in entry and "dist-packages" not in entry:
                result += [
                    self.cwd + entry.removeprefix(folder)
                    for folder in set(self.replaced)
                    if f"{entry}/".startswith(f"{folder}/")
                ]
            result.append(entry)
        return result

    def task_env(self) -> dict[str, str]:
        if "PYTHONPATH" not in self.env:
            return self.env
        path = self.relocated(self.env["PYTHONPATH"].split(os.pathsep))
        return {**self.env, "PYTHONPATH": os.pathsep.join(path)}

    def note(self, sentence: str) -> None:
        """Adds to the attempt's reason."""
        with (
            contextlib.suppress(OSError),
            open(self.path("notes"), "a", encoding="utf-8", errors="replace") as notes,
        ):
            print(" ".join(sentence.split()), file=notes)
