"""Runs one attempt and outlives the gateway, so that any gateway on this host can adopt it.

The supervisor creates the attempt's claim file, which only one process can do, and holds a lock on
it until the task's whole process group has ended. The file gets these lines:

    supervisor PID
    task PID EPOCH_SECONDS
    exit CODE | signal NUMBER | stopped

A claim that is unlocked and lacks the last line was lost. SIGTERM asks the supervisor to stop the
task. Run as a program, it reads a request from its input and closes its output once the attempt is
claimed. It needs nothing but the standard library.
"""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import signal
import sys
import time
from collections.abc import Callable
from typing import NamedTuple, NoReturn

AWAITED_SIGNALS = {signal.SIGCHLD, signal.SIGTERM, signal.SIGALRM}
COMMAND_NOT_RUNNABLE = 127


class Request(NamedTuple):
    argv: list[str]
    env: dict[str, str]
    claim: str
    log: str
    cwd: str
    tmp: str
    grace_seconds: float

    @staticmethod
    def parse(text: bytes) -> Request:
        return Request(**json.loads(text))


def supervise(request: Request, acknowledge: Callable[[], None]) -> None:
    """Returns only in the task's own process, with its folder and output set up."""
    os.setsid()
    signal.pthread_sigmask(signal.SIG_SETMASK, AWAITED_SIGNALS)
    # On macOS, a signal that is ignored by default never reaches sigwait.
    signal.signal(signal.SIGCHLD, lambda number, frame: None)
    claim = _claim(request.claim)
    acknowledge()
    if claim is None:
        os._exit(0)
    _write_output_to(request.log)
    os.mkdir(request.tmp, 0o700)
    os.mkdir(request.cwd)
    task = os.fork()
    if task == 0:
        _become_task(request, claim)
        return
    # Both sides set the group, so that it exists whichever of them runs first.
    with contextlib.suppress(PermissionError, ProcessLookupError):
        os.setpgid(task, task)
    _record(claim, _wait(task, request.grace_seconds))
    os.close(claim)
    os._exit(0)


def execute(argv: list[str], env: dict[str, str]) -> NoReturn:
    """Replaces this process with the command."""
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execvpe(argv[0], argv, env)
    except OSError as error:
        print(f"Cannot run {argv[0]}: {error.strerror}", file=sys.stderr, flush=True)
        os._exit(COMMAND_NOT_RUNNABLE)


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


def _record(claim: int, line: str) -> None:
    os.write(claim, f"{line}\n".encode())


def _write_output_to(log: str) -> None:
    source = os.open(os.devnull, os.O_RDONLY)
    sink = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    os.dup2(source, 0)
    os.dup2(sink, 1)
    os.dup2(sink, 2)
    os.close(source)
    os.close(sink)


def _become_task(request: Request, claim: int) -> None:
    os.setpgid(0, 0)
    _record(claim, f"task {os.getpid()} {int(time.time())}")
    os.close(claim)
    os.chdir(request.cwd)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())


def _wait(task: int, grace_seconds: float) -> str:
    """As in a container, whatever the task leaves running ends with it."""
    stopping = False
    while True:
        received = signal.sigwait(AWAITED_SIGNALS)
        ended, status = os.waitpid(task, os.WNOHANG)
        if ended:
            _signal_group(task, signal.SIGKILL)
            return "stopped" if stopping else _ending(status)
        if received == signal.SIGALRM:
            _signal_group(task, signal.SIGKILL)
        elif received == signal.SIGTERM and not stopping:
            stopping = True
            _signal_group(task, signal.SIGTERM)
            signal.setitimer(signal.ITIMER_REAL, grace_seconds)


def _ending(status: int) -> str:
    if os.WIFSIGNALED(status):
        return f"signal {os.WTERMSIG(status)}"
    return f"exit {os.WEXITSTATUS(status)}"


def _signal_group(group: int, number: signal.Signals) -> None:
    # For a group of nothing but zombies, macOS answers "not permitted".
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)


def main() -> NoReturn:
    request = Request.parse(sys.stdin.buffer.read())
    supervise(request, acknowledge=lambda: _write_output_to(os.devnull))
    execute(request.argv, request.env)


if __name__ == "__main__":
    main()
