"""A server in a process of its own, which can be stopped, killed and started again."""

import os
import random
import signal
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, Self, TypeVar

import psutil
import yaml

T = TypeVar("T")
Config = Mapping[str, Any]
PATIENCE = 240.0

_handed_out: set[int] = set()


def free_port(host: str = "127.0.0.1") -> int:
    """A port below those of outgoing connections, so it stays free over a restart."""
    # Each worker of pytest-xdist has ports of its own.
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    workers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))
    ports = range(10_000 + worker, 20_000, workers)
    for port in random.SystemRandom().sample(ports, len(ports)):
        with socket.socket() as probe, suppress(OSError):
            probe.bind((host, port))
            if port not in _handed_out:
                _handed_out.add(port)
                return port
    raise OSError("found no free port")


def eventually(
    probe: Callable[[], T | None], what: str, timeout: float = PATIENCE
) -> T:
    """Poll until `probe` returns something truthy, and return that."""
    deadline = time.monotonic() + timeout
    while not (value := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.05)
    return value


def is_running(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def write_config(path: Path, configs: Sequence[Config]) -> Path:
    """One file with a document for each of `configs`, of which later ones win."""
    path.write_text(yaml.safe_dump_all([dict(config) for config in configs]))
    return path


class Server(ABC):
    def __init__(self, folder: Path, env: Mapping[str, str] | None = None) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.env = {**os.environ, "AWS_EC2_METADATA_DISABLED": "true", **(env or {})}
        # Further arguments to Popen, such as `cwd`.
        self.spawn_options: dict[str, Any] = {"cwd": folder}
        # What comes before the command, to run it as another user.
        self.prefix: list[str] = []
        self._output = folder / "output.log"
        self._process: subprocess.Popen[bytes] | None = None
        self._orphans: list[psutil.Process] = []

    @abstractmethod
    def command(self) -> Sequence[str | Path]: ...

    @abstractmethod
    def is_ready(self) -> bool: ...

    @property
    def process(self) -> subprocess.Popen[bytes]:
        if self._process is None:
            raise RuntimeError(f"the server in {self.folder} was never started")
        return self._process

    def output(self) -> str:
        """What it has printed since it last started."""
        return self._output.read_text(errors="replace")

    def log(self) -> str:
        return self.output()

    def descendants(self) -> list[psutil.Process]:
        return psutil.Process(self.process.pid).children(recursive=True)

    def spawn(self) -> Self:
        """Start it without waiting."""
        if self._output.exists():
            with (self.folder / "earlier.log").open("a") as earlier:
                earlier.write(self.output())
        with self._output.open("wb") as output:
            self._process = subprocess.Popen(
                [*self.prefix, *self.command()],
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                **self.spawn_options,
            )
        return self

    def wait_until_ready(self) -> Self:
        try:
            eventually(
                lambda: self.process.poll() is not None or self.is_ready(), "a server"
            )
        except TimeoutError:
            self.kill()
        if self.process.poll() is not None:
            raise RuntimeError(f"no start in {self.folder}:\n{self.log()[-6000:]}")
        return self

    def start(self) -> Self:
        return self.spawn().wait_until_ready()

    def kill(self) -> None:
        """kill -9 of this one process. What it started lives on until `close`."""
        self._orphans += self.descendants()
        self.process.kill()
        self.process.wait()

    def interrupt(self) -> int:
        """Ctrl-C, which a terminal sends to the whole process group."""
        os.killpg(self.process.pid, signal.SIGINT)
        return self.process.wait(PATIENCE)

    def stop(self) -> None:
        if self._process is None or self._process.poll() is not None:
            return
        self._orphans += self.descendants()
        self._process.terminate()
        try:
            self._process.wait(120)
        except subprocess.TimeoutExpired:
            self.kill()
            raise

    def close(self) -> None:
        try:
            self.stop()
        finally:
            for orphan in self._orphans:
                with suppress(psutil.NoSuchProcess):
                    orphan.kill()

    def __enter__(self) -> Self:
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_: object) -> None:
        self.close()


class HttpServer(Server):
    """A server with gRPC, health and metrics on one port."""

    host = "127.0.0.1"
    port: int

    @property
    def endpoint(self) -> str:
        return f"localhost:{self.port}"

    def get(self, path: str) -> tuple[int, str]:
        connection = HTTPConnection(self.host, self.port, timeout=60)
        try:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def answers(self, path: str) -> bool:
        try:
            return self.get(path)[0] == 200
        except OSError:
            return False
