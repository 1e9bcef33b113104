"""Finds and ends the processes that a task has started, in whatever session they are."""

from __future__ import annotations

import contextlib
import os
import signal
import sys
import time
from collections.abc import Iterable

import turboprop_linux as linux

# The gateway names the attempt's folder in this, and every process of the task inherits it.
ATTEMPT_VARIABLE = "_TURBOPROP_ATTEMPT"
_LONGEST_PAUSE = 1.0


class Descendants:
    """The descendants of this process. Create it before the first child."""

    def __init__(self) -> None:
        try:
            linux.become_subreaper()
            self.is_complete = True
        except OSError:
            # An orphan is then known only if `find` saw it while it had its parent.
            self.is_complete = False
        self._seen: set[int] = set()

    def find(self) -> set[int]:
        parents = _parents()
        orphans = set() if self.is_complete else self._seen & parents.keys()
        self._seen = _with_descendants({os.getpid(), *orphans}, parents) - {os.getpid()}
        return self._seen

    def end(self) -> None:
        """Returns once all have ended. For a task that left nothing behind, that is one system call."""
        if not self.is_complete:
            _kill(self.find())
        pause = 0.001
        while _has_children():
            _kill(self.find())
            time.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)


def end_orphans(folder: str, task: int | None) -> None:
    """Ends what is left of the attempt in this folder, after its supervisor was killed."""
    known = {task} if task else set()
    while True:
        parents = _parents()
        marked = {pid for pid in parents if _belongs_to(pid, folder)}
        known = _with_descendants(marked | (known & parents.keys()), parents)
        if not known:
            return
        _kill(known)
        time.sleep(0.01)


def ps(column: str) -> dict[int, str]:
    """For systems without /proc."""
    import subprocess

    command = ["ps", "-A", "-o", "pid=", "-o", "stat=", "-o", f"{column}="]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as listing:
        rows = [line.split() for line in listing.communicate()[0].splitlines()]
    return {
        int(pid): value
        for pid, state, value in rows
        if not state.startswith("Z") and int(pid) != listing.pid
    }


def _parents() -> dict[int, int]:
    """Every process that has not ended, with its parent."""
    if sys.platform != "linux":
        return {pid: int(parent) for pid, parent in ps("ppid").items()}
    parents = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        fields = _read(f"/proc/{name}/stat").rpartition(b")")[2].split()
        # A process whose first thread has ended is called a zombie while the others run on.
        if fields and (fields[0] != b"Z" or int(fields[17]) > 1):
            parents[int(name)] = int(fields[1])
    return parents


def _with_descendants(roots: set[int], parents: dict[int, int]) -> set[int]:
    children: dict[int, list[int]] = {}
    for pid, parent in parents.items():
        children.setdefault(parent, []).append(pid)
    found, to_visit = set(roots), list(roots)
    while to_visit:
        new = set(children.get(to_visit.pop(), ())) - found
        found |= new
        to_visit += new
    return found


def _belongs_to(pid: int, folder: str) -> bool:
    """By its mounts or its environment. Children inherit both, and cannot drop the mounts."""
    mounted = os.fsencode(f"/{os.path.basename(folder)} ")
    variable = os.fsencode(f"{ATTEMPT_VARIABLE}={folder}")
    return mounted in _read(f"/proc/{pid}/mountinfo") or variable in _read(
        f"/proc/{pid}/environ"
    ).split(b"\0")


def _read(path: str) -> bytes:
    with contextlib.suppress(OSError), open(path, "rb", buffering=0) as file:
        return file.read()
    return b""


def _kill(pids: Iterable[int]) -> None:
    for pid in pids:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(pid, signal.SIGKILL)


def _has_children() -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True
