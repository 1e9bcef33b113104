"""The benchmark's Java agent and client, each in a process of its own."""

import json
import select
import socket
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from rig import Server, free_port
from rig.package import JAVA, ROOT, built

_TARGET = ROOT / "system-tests" / "bench" / "target"
_PROGRESS_SECONDS = 15


def _command(main: str, port: int) -> list[str]:
    libraries = built(_TARGET / "classpath", "package").read_text()
    return [
        # C1 only keeps their compilers off the cores being measured.
        *(JAVA, "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xmx2g"),
        *("-XX:+ExitOnOutOfMemoryError", "-cp", f"{_TARGET / 'classes'}:{libraries}"),
        *(f"turboprop.bench.{main}", str(port)),
    ]


class Agent(Server):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.port = free_port()

    def command(self) -> Sequence[str | Path]:
        return _command("IncrementAgent", self.port)

    def is_ready(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Client:
    """Gives commands to ScaleClient.java, which times executions and checks their results."""

    def __init__(self, admin_port: int) -> None:
        self.process = subprocess.Popen(
            _command("ScaleClient", admin_port),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def ask(
        self, *command: str | int, progress: Callable[[], str] = lambda: "running"
    ) -> list[float]:
        commands, answers = self.process.stdin, self.process.stdout
        assert commands and answers
        line = " ".join(map(str, command))
        print(line, file=commands, flush=True)
        while not select.select([answers], [], [], _PROGRESS_SECONDS)[0]:
            print(f"  {line}: {progress()}", file=sys.stderr)
        if not (answer := answers.readline()):
            raise RuntimeError(f"the client failed in `{line}`")
        return list(json.loads(answer))

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
