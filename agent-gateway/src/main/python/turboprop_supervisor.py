"""Runs one attempt and outlives the gateway, so that any gateway on this host can adopt it.

The supervisor creates the attempt's claim file, which only one process can do, and holds a lock on
it until every process of the task has ended. The file gets these lines:

    supervisor PID
    task PID EPOCH_SECONDS
    ended EPOCH_MILLISECONDS
    exit CODE | signal NUMBER | oom LIMIT_BYTES | stopped

A claim that is unlocked and lacks the last line was lost. SIGTERM asks the supervisor to stop the
task. Run as a program, it reads a request from its input and closes its output once the attempt is
claimed. It needs nothing but the standard library.
"""

from __future__ import annotations

import contextlib
import fcntl
import math
import os
import select
import shutil
import signal
import sys
import time
from collections.abc import Callable
from typing import NoReturn

import turboprop_memory as memory
import turboprop_mounts as mounts
from turboprop_additions import Additions
from turboprop_descendants import Descendants
from turboprop_log import Log, open_segment
from turboprop_request import Request

AWAITED_SIGNALS = (signal.SIGCHLD, signal.SIGTERM)
COMMAND_NOT_RUNNABLE = 127
PIPE_BYTES = 64 * 1024
SECONDS_BETWEEN_LISTINGS = 1.0
SECONDS_BETWEEN_TRIES_FOR_GPUS = 0.2


def supervise(request: Request, acknowledge: Callable[[], None]) -> None:
    """Returns only in the task's own process, with its folders and output set up."""
    os.setsid()
    signal.pthread_sigmask(signal.SIG_SETMASK, AWAITED_SIGNALS)
    for number in AWAITED_SIGNALS:
        signal.signal(number, lambda number, frame: None)
    claim = _claim(request.path("claim"))
    acknowledge()
    if claim is None:
        os._exit(0)
    _write_output_to(open_segment(request.path("log")))
    gpus = _take_gpus(request)
    if gpus is None:
        _end(claim, "stopped")
    additions = Additions(request)
    _prepare_folders(request)

    descendants = Descendants()
    name = os.path.basename(request.folder)
    size = request.memory_limit
    limit = memory.limit(name, size, descendants) if size else None
    output, sink = os.pipe()
    task = os.fork()
    if task == 0:
        for descriptor in (output, *gpus):
            os.close(descriptor)
        additions.close()
        _write_output_to(sink)
        _become_task(request, claim, limit)
        return
    os.close(sink)
    # Both sides set the group, so that it exists whichever of them runs first.
    with contextlib.suppress(PermissionError, ProcessLookupError):
        os.setpgid(task, task)
    ending = _Watch(request, task, output, descendants, limit).until_end()
    if ending == "exit 0":
        additions.keep()
    for descriptor in gpus:
        os.close(descriptor)
    _end(claim, ending)


def execute(argv: list[str], env: dict[str, str]) -> NoReturn:
    """Replaces this process with the command."""
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execvpe(argv[0], argv, env)
    except OSError as error:
        print(f"Cannot run {argv[0]}: {error.strerror}", file=sys.stderr, flush=True)
        os._exit(COMMAND_NOT_RUNNABLE)


class _Watch:
    """Copies a running task's output, stops it when asked to, and holds it to its limit."""

    def __init__(
        self,
        request: Request,
        task: int,
        output: int,
        descendants: Descendants,
        limit: memory.Limit | None,
    ) -> None:
        self._request = request
        self._task = task
        self._output = output
        self._descendants = descendants
        self._limit = limit
        self._log = Log(request.path("log"))
        self._signals, signalled = os.pipe()
        for descriptor in (output, signalled):
            os.set_blocking(descriptor, False)
        signal.set_wakeup_fd(signalled, warn_on_full_buffer=False)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        self._sources = [self._signals, output]
        self._stopping = False
        self._out_of_memory = False
        self._due: dict[Callable[[], None], float] = {}
        if limit:
            self._after(limit.pause, self._check_memory)
        if not descendants.is_complete:
            self._list_descendants()

    def until_end(self) -> str:
        """As in a container, whatever the task leaves running ends with it."""
        status = None
        while status is None:
            status = self._next_event()
        self._signal_group(signal.SIGKILL)
        self._descendants.end()
        # Bounded, in case a process that was not found is still writing.
        for _ in range(32):
            self._copy_output()
        if self._limit:
            self._out_of_memory |= self._limit.is_exceeded()
            self._limit.close()
        if self._stopping:
            return "stopped"
        if self._out_of_memory:
            return f"oom {self._request.memory_limit}"
        if os.WIFSIGNALED(status):
            return f"signal {os.WTERMSIG(status)}"
        return f"exit {os.WEXITSTATUS(status)}"

    def _next_event(self) -> int | None:
        """Gives the task's status once it has ended."""
        wait = min(self._due.values(), default=math.inf) - time.monotonic()
        timeout = None if wait == math.inf else max(wait, 0)
        ready, _, _ = select.select(self._sources, [], [], timeout)
        if self._output in ready:
            self._copy_output()
        for action, at in list(self._due.items()):
            if at <= time.monotonic():
                del self._due[action]
                action()
        if self._signals not in ready:
            return None
        if signal.SIGTERM in os.read(self._signals, PIPE_BYTES) and not self._stopping:
            self._stopping = True
            self._signal_group(signal.SIGTERM)
            self._after(self._request.grace_seconds, self._kill)
        while (child := os.waitpid(-1, os.WNOHANG))[0]:
            if child[0] == self._task:
                return child[1]
        return None

    def _after(self, seconds: float, action: Callable[[], None]) -> None:
        self._due[action] = time.monotonic() + seconds

    def _copy_output(self) -> None:
        if self._output in self._sources:
            with contextlib.suppress(BlockingIOError):
                if data := os.read(self._output, PIPE_BYTES):
                    self._log.write(data)
                else:
                    self._sources.remove(self._output)

    def _check_memory(self) -> None:
        if self._limit and not self._limit.is_exceeded():
            self._after(self._limit.pause, self._check_memory)
        else:
            self._out_of_memory = True
            self._kill()

    def _list_descendants(self) -> None:
        self._descendants.find()
        self._after(SECONDS_BETWEEN_LISTINGS, self._list_descendants)

    def _kill(self) -> None:
        # The task may have left its group. It is not reaped yet, so the id is still its own.
        self._signal_group(signal.SIGKILL)
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(self._task, signal.SIGKILL)

    def _signal_group(self, number: signal.Signals) -> None:
        # For a group of nothing but zombies, macOS answers "not permitted".
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._task, number)


def _claim(path: str) -> int | None:
    """The claim is locked and names its supervisor before anyone can see it."""
    draft = f"{path}.{os.getpid()}"
    descriptor = os.open(
        draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND, 0o600
    )
    fcntl.lockf(descriptor, fcntl.LOCK_EX)
    _record(descriptor, f"supervisor {os.getpid()}")
    try:
        os.link(draft, path)
    except FileExistsError:
        return None
    finally:
        os.unlink(draft)
    return descriptor


def _record(claim: int, lines: str) -> None:
    os.write(claim, f"{lines}\n".encode())


def _end(claim: int, ending: str) -> NoReturn:
    _record(claim, f"ended {time.time_ns() // 1_000_000}\n{ending}")
    os.close(claim)
    os._exit(0)


def _write_output_to(sink: int) -> None:
    source = os.open(os.devnull, os.O_RDONLY)
    os.dup2(source, 0)
    os.dup2(sink, 1)
    os.dup2(sink, 2)
    os.close(source)
    os.close(sink)


def _take_gpus(request: Request) -> list[int] | None:
    """Locks hold across gateways and their restarts. Gives the locks, or None if stopped first."""
    while signal.SIGTERM not in signal.sigpending():
        locks: dict[str, int] = {}
        for device, path in request.gpu_locks.items():
            if len(locks) < request.gpus:
                locks[device] = os.open(path, os.O_WRONLY | os.O_CREAT, 0o600)
                try:
                    fcntl.lockf(locks[device], fcntl.LOCK_EX | fcntl.LOCK_NB)
                except OSError:
                    os.close(locks.pop(device))
        if len(locks) == request.gpus:
            if request.gpu_locks:
                request.env["CUDA_VISIBLE_DEVICES"] = ",".join(locks)
            return list(locks.values())
        for descriptor in locks.values():
            os.close(descriptor)
        time.sleep(SECONDS_BETWEEN_TRIES_FOR_GPUS)
    return None


def _prepare_folders(request: Request) -> None:
    # While this folder exists, a gateway knows that the attempt is yet to be reported.
    os.mkdir(request.path("work"))
    if request.isolated:
        mounts.isolate(request)
    os.mkdir(request.tmp, 0o700)
    os.makedirs(request.cwd, 0o700, exist_ok=True)
    if request.source:
        shutil.copytree(request.source, request.cwd, dirs_exist_ok=True)


def _become_task(request: Request, claim: int, limit: memory.Limit | None) -> None:
    os.setpgid(0, 0)
    _record(claim, f"task {os.getpid()} {int(time.time())}")
    os.close(claim)
    if limit:
        limit.enter()
    if request.isolated:
        mounts.drop_privileges()
    os.chdir(request.cwd)
    for number in AWAITED_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())


def main() -> NoReturn:
    request = Request.parse(sys.stdin.buffer.read())
    supervise(request, lambda: _write_output_to(os.open(os.devnull, os.O_WRONLY)))
    execute(request.argv, request.task_env())


if __name__ == "__main__":
    main()
