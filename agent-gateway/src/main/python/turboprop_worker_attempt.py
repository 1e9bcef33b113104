"""One attempt in a warm pod, from its start until its result is released."""

from __future__ import annotations

import base64
import contextlib
import fcntl
import os
import shutil
import signal
import threading
import time
import traceback
from collections.abc import Callable
from typing import Any

import turboprop_log
from turboprop_memory import container_oom_kills
from turboprop_worker_launcher import Launcher

# The pages of the blob store's copy of a log, and how many of them are kept.
PAGE_BYTES = 128 * 1024
KEPT_PAGES = 64
ANSWER_BYTES = 8 * PAGE_BYTES
NOTES_BYTES = 8 * 1024
LOG_INTERVAL_SECONDS = 0.4
LONGEST_WATCH_SECONDS = 4


class Attempt:
    def __init__(self, folder: str) -> None:
        self.ended = threading.Event()
        # The last line of its claim file, "oom", or "refused".
        self.ending: str | None = None
        self.ended_at = 0
        self._folder = folder
        self._lock = threading.Lock()
        self._supervisor: int | None = None
        self._stopping = False
        self._oom_kills = 0

    def start(
        self, launcher: Launcher, task: dict[str, Any], on_end: Callable[[], None]
    ) -> None:
        def run() -> None:
            try:
                self.end(self._run(launcher, task))
            except Exception:  # noqa: BLE001
                # The task may still run. Only the container's end is sure to stop it.
                traceback.print_exc()
                os._exit(128 + signal.SIGKILL)
            on_end()
            for scratch in ("cwd", "tmp"):
                shutil.rmtree(self._path(scratch), ignore_errors=True)

        threading.Thread(target=run, daemon=True).start()

    def stop(self) -> None:
        with self._lock, contextlib.suppress(ProcessLookupError):
            self._stopping = True
            if self._supervisor:
                os.kill(self._supervisor, signal.SIGTERM)

    def end(self, ending: str) -> None:
        self.ended_at = time.time_ns() // 1_000_000
        self.ending = ending
        self.ended.set()

    def watch(self, start: int, known: int) -> dict[str, Any]:
        """The log goes on from `start`, or from the first page that is still worth storing."""
        log = self._path("log")
        deadline = time.monotonic() + LONGEST_WATCH_SECONDS
        is_behind = turboprop_log.length(log) >= start + ANSWER_BYTES
        while not is_behind and not self.ended.wait(LOG_INTERVAL_SECONDS):
            if turboprop_log.length(log) > known or time.monotonic() > deadline:
                break
        # The log is complete if the attempt had ended before the log was measured.
        ending = self.ending
        length = turboprop_log.length(log)
        start = max(start, (length // PAGE_BYTES - KEPT_PAGES) * PAGE_BYTES)
        text = turboprop_log.read(log, start, min(length - start, ANSWER_BYTES))
        return {
            "ending": ending,
            "endedAt": self.ended_at,
            "oomKills": self._oom_kills,
            "notes": self._notes(),
            "logStart": start,
            "logLength": length,
            "log": base64.urlsafe_b64encode(text).decode(),
        }

    def delete(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _run(self, launcher: Launcher, task: dict[str, Any]) -> str:
        earlier_kills = container_oom_kills()
        launcher.launch(self._folder, task["argv"], task["variables"])
        with open(self._path("claim")) as claim:
            supervisor = int(claim.readline().split()[1])
            with self._lock:
                self._supervisor = supervisor
            if self._stopping:
                self.stop()
            fcntl.lockf(claim, fcntl.LOCK_SH)
            with self._lock:
                self._supervisor = None
            *earlier, ending = ["", *claim.read().splitlines()]
        if not earlier or not earlier[-1].startswith("ended "):
            raise RuntimeError("A supervisor was killed before its task had ended")
        self._oom_kills = container_oom_kills() - earlier_kills
        failed = ending not in ("exit 0", "stopped")
        return "oom" if failed and self._oom_kills else ending

    def _notes(self) -> list[str]:
        with (
            contextlib.suppress(OSError),
            open(self._path("notes"), errors="replace") as notes,
        ):
            return notes.read(NOTES_BYTES).splitlines()
        return []

    def _path(self, name: str) -> str:
        return os.path.join(self._folder, name)
