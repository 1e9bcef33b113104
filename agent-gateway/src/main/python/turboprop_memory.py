"""Holds a task to its memory limit: with a cgroup where one may be made, and otherwise by sampling."""

from __future__ import annotations

import contextlib
import errno
import os
import sys
import time
from typing import NamedTuple, Protocol

from turboprop_descendants import Descendants, ps


class Limit(Protocol):
    # Seconds until `is_exceeded` should be asked again.
    pause: float

    def enter(self) -> None:
        """In the task's process, before it runs."""

    def is_exceeded(self) -> bool: ...

    def close(self) -> None:
        """Once all of the task's processes have ended."""


class _Files(NamedTuple):
    limit: str
    swap_limit: str
    events: str


_VERSION_1 = _Files(
    "memory.limit_in_bytes", "memory.memsw.limit_in_bytes", "memory.oom_control"
)
_VERSION_2 = _Files("memory.max", "memory.swap.max", "memory.events")


class Cgroup:
    """The kernel kills one process at the limit. The supervisor then ends the rest."""

    pause = 0.5

    def __init__(self, name: str, limit: int) -> None:
        """Raises OSError where this process may not make one."""
        parent, self._files = _parent_cgroup()
        self._path = os.path.join(parent, f"turboprop-{name}")
        os.mkdir(self._path)
        try:
            self._write(self._files.limit, limit)
        except OSError:
            self.close()
            raise
        with contextlib.suppress(OSError):
            self._write(self._files.swap_limit, limit * (self._files is _VERSION_1))

    @staticmethod
    def remove(name: str) -> None:
        with contextlib.suppress(OSError):
            os.rmdir(os.path.join(_parent_cgroup()[0], f"turboprop-{name}"))

    def enter(self) -> None:
        self._write("cgroup.procs", os.getpid())

    def is_exceeded(self) -> bool:
        return _numbers(os.path.join(self._path, self._files.events))["oom_kill"] > 0

    def close(self) -> None:
        with contextlib.suppress(OSError):
            os.rmdir(self._path)

    def _write(self, name: str, value: int) -> None:
        with open(os.path.join(self._path, name), "r+") as file:
            file.write(str(value))


class Sampler:
    """Counts memory that the kernel cannot reclaim, so not mapped files or the page cache."""

    _FASTEST_GROWTH = 4 << 30  # bytes a second
    _SHORTEST_PAUSE = 0.01
    _LONGEST_PAUSE = 0.25

    def __init__(self, limit: int, descendants: Descendants) -> None:
        self.pause = self._SHORTEST_PAUSE
        self._limit = limit
        self._descendants = descendants
        self._processes: set[int] = set()
        self._earlier: set[int] = set()
        self._listed_at = -self._LONGEST_PAUSE

    def enter(self) -> None:
        pass

    def is_exceeded(self) -> bool:
        if time.monotonic() - self._listed_at >= self._LONGEST_PAUSE:
            self._earlier, self._processes = self._processes, self._descendants.find()
            self._listed_at = time.monotonic()
        began = time.monotonic()
        used = self._used()
        until_limit = (self._limit - used) / self._FASTEST_GROWTH
        # Sampling takes a tenth of a core at most.
        shortest = max(self._SHORTEST_PAUSE, 10 * (time.monotonic() - began))
        self.pause = max(shortest, min(until_limit, self._LONGEST_PAUSE))
        return used > self._limit

    def close(self) -> None:
        pass

    def _used(self) -> int:
        if sys.platform != "linux":
            sizes = ps("rss")
            return self._total({pid: int(sizes.get(pid, 0)) for pid in self._processes})
        # The first figure is cheap, but counts a page again for each fork that shares it.
        resident = self._kibibytes("status", "RssAnon:", "RssShmem:", "VmSwap:")
        if self._total(resident) <= self._limit:
            return self._total(resident)
        shares = self._kibibytes("smaps_rollup", "Pss_Anon:", "Pss_Shmem:", "SwapPss:")
        return self._total(shares or resident)

    def _total(self, kibibytes: dict[int, int]) -> int:
        """Between vfork and exec a child shows all of its parent's memory, so new ones count alone."""
        settled = sum(size for pid, size in kibibytes.items() if pid in self._earlier)
        return 1024 * max(settled, max(kibibytes.values(), default=0))

    def _kibibytes(self, file: str, *names: str) -> dict[int, int]:
        """Leaves out a process that has ended, and every one if the kernel is too old to say."""
        sizes = {}
        for pid in self._processes:
            with contextlib.suppress(OSError, KeyError):
                numbers = _numbers(f"/proc/{pid}/{file}")
                sizes[pid] = sum(numbers[name] for name in names)
        return sizes


def limit(name: str, size: int, descendants: Descendants) -> Limit:
    try:
        return Cgroup(name, size)
    except OSError:
        return Sampler(size, descendants)


def container_oom_kills() -> int:
    """How many processes the kernel has killed at the limit of the container that this one is in."""
    for path in (_VERSION_2.events, f"memory/{_VERSION_1.events}"):
        with contextlib.suppress(OSError, KeyError):
            return _numbers(f"/sys/fs/cgroup/{path}")["oom_kill"]
    return 0


def _parent_cgroup() -> tuple[str, _Files]:
    with open("/proc/self/cgroup") as file:
        rows = [line.rstrip("\n").split(":", 2) for line in file]
    paths = {name: path for _, names, path in rows for name in names.split(",")}
    if "memory" in paths:
        return f"/sys/fs/cgroup/memory{paths['memory']}", _VERSION_1
    # In version 2 a cgroup with processes cannot limit children, so tasks go beside this process,
    # provided that the cgroup above it was handed over, as systemd's DelegateSubgroup= does.
    parent = os.path.dirname(f"/sys/fs/cgroup{paths.get('', '/')}")
    if not {"user.delegate", "trusted.delegate"} & set(os.listxattr(parent)):
        raise OSError(errno.EPERM, "none is delegated")
    with open(os.path.join(parent, "cgroup.subtree_control"), "r+") as controllers:
        controllers.write("+memory")
    return parent, _VERSION_2


def _numbers(path: str) -> dict[str, int]:
    with open(path, errors="replace") as file:
        rows = [line.split() for line in file]
    return {row[0]: int(row[1]) for row in rows if len(row) > 1 and row[1].isdigit()}
