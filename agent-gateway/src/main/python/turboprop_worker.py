"""The main process of a warm pod. It runs the attempts that a gateway sends it.

Each attempt has an id, starts at most once, and keeps its result until the gateway releases it.
Results are also kept in the container's termination message, so that they outlast the worker:

    result ID EPOCH_MILLISECONDS ENDING

A worker that runs nothing and hears from no gateway exits. It needs nothing but the standard
library. `turboprop_worker_server` describes the requests.
"""

from __future__ import annotations

import contextlib
import json
import os
import signal
import threading
import time
from typing import Any, NoReturn

from turboprop_worker_attempt import Attempt
from turboprop_worker_launcher import Launcher
from turboprop_worker_server import serve

SETTINGS_VARIABLE = "_TURBOPROP_WORKER"
TERMINATION_MESSAGE = "/dev/termination-log"

# How long the worker waits for a gateway: when it is empty, and when it is new or has a result.
LEASE_SECONDS = 30
LONG_LEASE_SECONDS = 120
# How long a worker that was told to terminate waits for its last results to be fetched.
LINGER_SECONDS = 2
REMEMBERED_RELEASES = 10_000
CHECK_SECONDS = 0.1


class Worker:
    def __init__(self, launcher: Launcher, concurrency: int) -> None:
        self._launcher = launcher
        self._concurrency = concurrency
        self._lock = threading.RLock()
        self._attempts: dict[str, Attempt] = {}
        self._released: dict[str, None] = {}
        self._heard_at = time.monotonic() + LONG_LEASE_SECONDS - LEASE_SECONDS
        self._draining = False
        self._terminating = False

    def handle(self, action: str, body: dict[str, Any]) -> dict[str, Any]:
        self._heard_at = time.monotonic()
        if action == "ping":
            return {}
        if action == "drain":
            self._draining = True
            return {}
        id = body["id"]
        if action == "start":
            self._start(id, body)
        elif action == "stop":
            self._claim(id, "stopped").stop()
        elif action == "release":
            self._release(id)
        elif action == "watch":
            return self._watch(id, body["from"], body["known"])
        else:
            raise KeyError(action)
        return {}

    def run(self) -> NoReturn:
        """Exits the process once the worker is not needed, or cannot go on."""
        signal.signal(signal.SIGTERM, self._on_sigterm)
        while not self._terminating:
            time.sleep(CHECK_SECONDS)
            _reap_orphans()
            with self._lock:
                if self._is_unwanted():
                    self._save_results()
                    os._exit(0)
        with self._lock:
            attempts = list(self._attempts.values())
        for attempt in attempts:
            attempt.stop()
        for attempt in attempts:
            attempt.ended.wait()
        deadline = time.monotonic() + LINGER_SECONDS
        while self._attempts and time.monotonic() < deadline:
            time.sleep(CHECK_SECONDS)
        os._exit(128 + signal.SIGTERM)

    def _on_sigterm(self, number: int, frame: object) -> None:
        self._terminating = True

    def _is_unwanted(self) -> bool:
        silence = time.monotonic() - self._heard_at
        if not self._attempts:
            return self._draining or silence > LEASE_SECONDS
        return self._running() == 0 and silence > LONG_LEASE_SECONDS

    def _running(self) -> int:
        return sum(attempt.ending is None for attempt in self._attempts.values())

    def _start(self, id: str, task: dict[str, Any]) -> None:
        with self._lock:
            if self._terminating or self._running() >= self._concurrency:
                self._claim(id, "stopped" if self._terminating else "refused")
            elif id not in self._attempts and id not in self._released:
                attempt = Attempt(self._launcher.new_folder())
                self._attempts[id] = attempt
                attempt.start(self._launcher, task, self._save_results)

    def _claim(self, id: str, ending: str) -> Attempt:
        """An attempt that has not started gets this ending, so that it never will."""
        with self._lock:
            attempt = self._attempts.get(id)
            if attempt is None:
                attempt = Attempt(self._launcher.new_folder())
                attempt.end(ending)
                if id not in self._released:
                    self._attempts[id] = attempt
            return attempt

    def _watch(self, id: str, start: int, known: int) -> dict[str, Any]:
        with self._lock:
            if id not in self._attempts and id not in self._released:
                return {"unknown": True}
            attempt = self._claim(id, "stopped")
        return {**attempt.watch(start, known), "terminating": self._terminating}

    def _release(self, id: str) -> None:
        attempt = self._claim(id, "stopped")
        attempt.stop()
        attempt.ended.wait()
        with self._lock:
            self._attempts.pop(id, None)
            self._released[id] = None
            if len(self._released) > REMEMBERED_RELEASES:
                del self._released[next(iter(self._released))]
        self._save_results()
        attempt.delete()

    def _save_results(self) -> None:
        with self._lock, contextlib.suppress(OSError):
            lines = [
                f"result {id} {attempt.ended_at} {attempt.ending}\n"
                for id, attempt in self._attempts.items()
                if attempt.ending not in (None, "stopped")
            ]
            # Truncating a file to nothing makes some file systems flush it.
            descriptor = os.open(TERMINATION_MESSAGE, os.O_WRONLY)
            with open(descriptor, "w") as message:
                message.write("".join(lines) or "\n")
                message.truncate()


def _reap_orphans() -> None:
    """As process 1, the worker inherits the supervisors of a fork server that has ended."""
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def main() -> NoReturn:
    # Process 1 ignores a signal that it has no handler for.
    signal.signal(signal.SIGTERM, lambda number, frame: os._exit(128 + number))
    settings = json.loads(os.environ.pop(SETTINGS_VARIABLE))
    launcher = Launcher(settings["store"], settings["grace_seconds"])
    worker = Worker(launcher, settings["concurrency"])
    serve(settings["port"], settings["identity"], settings["client"], worker.handle)
    worker.run()
