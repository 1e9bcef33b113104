"""Kafka and PostgreSQL from the package's libraries, each in a process of its own."""

import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import psutil
import psycopg

from chaos.links import HOST, Link
from rig import Server, eventually, free_port
from rig.package import JAVA, LAUNCHER, built

# Starts are most of a run's cost, and these options shorten them.
FRUGAL = ["-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Xshare:auto", "-Xmn48m"]
_LIBRARIES = (
    f"{LAUNCHER.parents[1]}/lib/lib/boot/*:{LAUNCHER.parents[1]}/lib/lib/main/*"
)


def compile_servers(folder: Path) -> None:
    """For the servers whose folders are in `folder`."""
    built(LAUNCHER, "services")
    source = Path(__file__).with_name("Servers.java")
    options = ["-J-XX:TieredStopAtLevel=1", "-proc:none", "-cp", _LIBRARIES]
    subprocess.run([f"{JAVA}c", *options, "-d", folder, source], check=True)


class Backing(Server):
    kind: str

    def command(self) -> Sequence[str | Path]:
        return [
            *(JAVA, *FRUGAL, "-XX:+UseSerialGC", "-Xmx384m"),
            *("-cp", f"{self.folder.parent}:{_LIBRARIES}"),
            "-Djava.util.logging.manager=org.jboss.logmanager.LogManager",
            *("Servers", self.kind, self.folder),
        ]

    def is_ready(self) -> bool:
        return "The server is ready" in self.output()


class Postgres(Backing):
    kind = "postgres"

    @property
    def home(self) -> Path:
        return self.folder / "server"

    @property
    def port(self) -> int:
        return int((self.home / "port").read_text())

    @property
    def password(self) -> str:
        return (self.home / "password").read_text()

    def connect(self) -> psycopg.Connection[tuple[Any, ...]]:
        url = f"postgresql://turboprop:{self.password}@{HOST}:{self.port}/postgres"
        return psycopg.connect(url, autocommit=True)

    def sql(self, statement: str, *values: object) -> list[tuple[Any, ...]]:
        with self.connect() as connection:
            cursor = connection.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else []

    def crash(self) -> None:
        """SIGQUIT ends it without a checkpoint, so the next start is a crash recovery."""
        lock = self.home / "data" / "postmaster.pid"
        psutil.Process(int(lock.read_text().split()[0])).send_signal(signal.SIGQUIT)
        eventually(lambda: not lock.exists(), "PostgreSQL to end")
        self.stop()


class Kafka(Backing):
    kind = "kafka"

    def __init__(self, folder: Path, links: Sequence[Link]) -> None:
        """A listener for each link leads its clients back to that link."""
        super().__init__(folder)
        self.port = free_port()
        self.data = folder / "data"
        controller = free_port()
        own = {"DIRECT": self.port, "CONTROLLER": controller}
        bound = own | {f"L{link.target}": link.target for link in links}
        advertised = own | {f"L{link.target}": link.port for link in links}

        def listeners(ports: dict[str, int]) -> str:
            return ",".join(f"{name}://{HOST}:{port}" for name, port in ports.items())

        settings = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "listeners": listeners(bound),
            "advertised.listeners": listeners(advertised),
            "listener.security.protocol.map": ",".join(f"{n}:PLAINTEXT" for n in bound),
            "inter.broker.listener.name": "DIRECT",
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": f"1@{HOST}:{controller}",
            "log.dirs": self.data,
            "auto.create.topics.enable": "false",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "broker.session.timeout.ms": 3000,
            "broker.heartbeat.interval.ms": 500,
            "initial.broker.registration.timeout.ms": 180000,
            "group.initial.rebalance.delay.ms": 0,
            "group.coordinator.threads": 1,
            "metadata.max.idle.interval.ms": 0,
            "log.segment.bytes": 16 << 20,
            "log.index.size.max.bytes": 1 << 20,
            "log.cleaner.dedupe.buffer.size": 2 << 20,
            "num.network.threads": 1,
            "num.io.threads": 2,
            "metric.reporters": "",
        }
        lines = (f"{key}={value}\n" for key, value in settings.items())
        (folder / "server.properties").write_text("".join(lines))
