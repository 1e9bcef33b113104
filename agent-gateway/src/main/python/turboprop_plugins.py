"""Imports flytekit's plugins into a fork server, except those that a fork could not inherit."""

from __future__ import annotations

import contextlib
import importlib
import os
import threading
import warnings
from collections.abc import Collection, Iterator
from typing import Any

GROUP = "flytekit.plugins"

# pyarrow's allocator has this thread, and carries on without it in a fork.
FORK_SAFE_THREADS = {"jemalloc_bg_thd"}


class StartsThread(BaseException):
    """Names a plugin. It is no Exception, so that no library's handler swallows it."""


@contextlib.contextmanager
def loading_plugins(deferred: Collection[str]) -> Iterator[list[Any]]:
    """Gives the entry points that it held back. Raises StartsThread if another starts a thread."""
    held_back: list[Any] = []
    # flytekit depends on the backport, which takes over the search for packages once it is imported.
    modules = ("importlib.metadata", "importlib_metadata")
    kinds = [importlib.import_module(name).EntryPoint for name in modules]
    originals = {kind: kind.load for kind in kinds}

    def load(self: Any) -> Any:
        original = originals[type(self)]
        if self.group != GROUP:
            return original(self)
        if self.name in deferred:
            held_back.append(self)
            return None
        had_threads = has_threads()
        loaded = original(self)
        if not had_threads and has_threads():
            raise StartsThread(self.name)
        return loaded

    for kind in kinds:
        kind.load = load
    try:
        yield held_back
    finally:
        for kind, original in originals.items():
            kind.load = original


def has_threads() -> bool:
    """Whether a fork would lack a thread that it needs."""
    if threading.active_count() > 1:
        return True
    if _native_threads():
        # OpenBLAS, which numpy loads, stops its threads for a fork and starts them again on use.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            child = os.fork()
        if child == 0:
            os._exit(0)
        os.waitpid(child, 0)
    return bool(_native_threads())


def _native_threads() -> set[str]:
    """Only Linux shows them."""
    names = set()
    with contextlib.suppress(FileNotFoundError):
        for thread in set(os.listdir("/proc/self/task")) - {str(os.getpid())}:
            with (
                contextlib.suppress(OSError),
                open(f"/proc/self/task/{thread}/comm") as name,
            ):
                names.add(name.read().strip())
    return names - FORK_SAFE_THREADS
