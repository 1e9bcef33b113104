"""Kafka, PostgreSQL, an agent and replicas of each service, with a link on every path."""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import psutil
import psycopg

from chaos.agent import Agent
from chaos.links import HOST, Link
from rig import Server, Service, eventually, free_port
from rig.installation import ServiceName
from rig.package import JAVA, LAUNCHER, built
from rig.processes import write_config

SERVICES: tuple[ServiceName, ...] = ("admin", "propeller", "gateway")
REPLICAS = 2
PARTITIONS = 4
# Starts are most of a run's cost, and these options shorten them.
FRUGAL = ["-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Xshare:auto", "-Xmn48m"]
_LIBRARIES = LAUNCHER.parents[1] / "lib" / "lib"


class Backing(Server):
    """Kafka or PostgreSQL, from the package's libraries."""

    def __init__(self, kind: str, folder: Path, class_path: str) -> None:
        super().__init__(folder / kind)
        self._command: list[str | Path] = [JAVA, *FRUGAL, "-XX:+UseSerialGC"]
        self._command += ["-Xmx384m", "-cp", class_path]
        self._command += ["-Djava.util.logging.manager=org.jboss.logmanager.LogManager"]
        self._command += ["Servers", kind, self.folder]

    def command(self) -> Sequence[str | Path]:
        return self._command

    def is_ready(self) -> bool:
        return "The server is ready" in self.output()


class Replica(Service):
    def __init__(self, name: ServiceName, folder: Path, kafka: Link, postgres: Link):
        super().__init__(name, folder, folder.parent / "shared.yaml", [])
        self.kafka = kafka
        self.postgres = postgres
        self.java_options += [*FRUGAL, "-Xmx256m", "-XX:+ExitOnOutOfMemoryError"]
        self.java_options += [f"-Djava.io.tmpdir={folder.parent / 'tmp'}"]
        own = {
            "instance": folder.name,
            "kafka": {"bootstrapServers": f"{HOST}:{kafka.port}"},
            "database": {"port": postgres.port},
        }
        self.configs.append({"turboprop": own})

    def __str__(self) -> str:
        return self.folder.name

    def command(self) -> Sequence[str | Path]:
        # Through a pipe, the log goes on while the process may not write to files.
        return ["bash", "-c", 'exec "$@" > >(cat) 2>&1', "bash", *super().command()]

    @property
    def is_meant_to_run(self) -> bool:
        return self._process is not None and self._process.returncode is None

    def has_exited(self) -> bool:
        """Unlike `poll`, this leaves `is_meant_to_run` as it is."""
        return psutil.Process(self.process.pid).status() == psutil.STATUS_ZOMBIE

    def come_up(self) -> None:
        """Start it until it listens. A start during an outage may fail, as in a pod."""

        def is_up() -> bool:
            if not self.is_meant_to_run or self.process.poll() is not None:
                self.spawn()
            return "Listening on" in self.output()

        eventually(is_up, f"{self} to start")


class Stack:
    """Tasks write the journal and watch the blob store come and go, so `folder` is a shared one."""

    def __init__(self, folder: Path, session_timeout: int) -> None:
        self.folder = folder
        self.session_timeout = session_timeout
        self.kafka_port = free_port()
        self.blobs = folder / "blobs"
        self.journal = folder / "journal"
        self.replicas: list[Replica] = []
        self._exits = ExitStack()

    def __enter__(self) -> Self:
        try:
            self._start()
        except BaseException:
            self._exits.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    def running(self, *services: str) -> list[Replica]:
        return [
            replica
            for replica in self.replicas
            if replica.is_meant_to_run and replica.name in (services or SERVICES)
        ]

    def wait_until_ready(self) -> None:
        for replica in self.running():
            eventually(replica.is_ready, f"{replica} to be ready")

    def sql(self, statement: str) -> list[tuple[Any, ...]]:
        with psycopg.connect(self._database, autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def outbox_rows(self) -> int:
        schemas = ("admin", "propeller_default", "gateway_default")
        counts = (f"(select count(*) from {schema}.outbox)" for schema in schemas)
        return int(self.sql(f"select {' + '.join(counts)}")[0][0])

    @contextmanager
    def blobs_away(self) -> Iterator[None]:
        """As if the volume were unmounted."""
        self._mount("nothing")
        try:
            yield
        finally:
            self._mount("volume")

    def _mount(self, target: str) -> None:
        draft = self.folder / "blobs.new"
        draft.symlink_to(target)
        draft.replace(self.blobs)

    def _start(self) -> None:
        for name in ("volume", "tmp"):
            (self.folder / name).mkdir(parents=True)
        self._mount("volume")
        self._exits.callback(self._kill_tasks)
        self.agent = self._exits.enter_context(Agent(self.journal))
        self.agent_link = self._link(self.agent.port)

        class_path = self._compile()
        self.kafka = Backing("kafka", self.folder, class_path)
        self.postgres = Backing("postgres", self.folder, class_path)
        names = [(name, n) for name in SERVICES for n in range(REPLICAS + 1)]
        # A listener for each replica leads it back to its own link.
        listeners = {port: self._link(port) for port in (free_port() for _ in names)}
        self._configure_kafka(listeners)
        self._exits.callback(self.postgres.close)
        self._exits.callback(_kill, self.kafka)
        for server in [self.kafka.spawn(), self.postgres.spawn()]:
            server.wait_until_ready()

        port = self._configure_services()
        for (name, n), link in zip(names, listeners.values(), strict=True):
            replica = Replica(name, self.folder / f"{name}-{n}", link, self._link(port))
            self.replicas.append(replica)
            self._exits.callback(_kill, replica)
            if n < REPLICAS:
                replica.spawn()
        for replica in self.running():
            replica.wait_until_ready()

    def _link(self, target: int) -> Link:
        link = Link(target)
        self._exits.callback(link.close)
        return link

    def _compile(self) -> str:
        built(LAUNCHER, "services")
        libraries = f"{_LIBRARIES}/boot/*:{_LIBRARIES}/main/*"
        source = Path(__file__).with_name("Servers.java")
        options = ["-J-XX:TieredStopAtLevel=1", "-proc:none", "-cp", libraries]
        subprocess.run([f"{JAVA}c", *options, "-d", self.folder, source], check=True)
        return f"{self.folder}:{libraries}"

    def _configure_kafka(self, links: dict[int, Link]) -> None:
        controller = free_port()
        own = {"DIRECT": self.kafka_port, "CONTROLLER": controller}
        bound = own | {f"L{port}": port for port in links}
        advertised = own | {f"L{port}": link.port for port, link in links.items()}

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
            "log.dirs": self.kafka.folder / "data",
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
        (self.kafka.folder / "server.properties").write_text("".join(lines))

    def _configure_services(self) -> int:
        server = self.postgres.folder / "server"
        port = int((server / "port").read_text())
        password = (server / "password").read_text()
        self._database = f"postgresql://turboprop:{password}@{HOST}:{port}/postgres"
        own = {
            "kafka": {
                "partitions": PARTITIONS,
                "sessionTimeout": f"{self.session_timeout}s",
            },
            "database": {"name": "postgres", "password": password},
            "storage": {"path": str(self.blobs)},
            "admin": {"seedProjects": "flytesnacks"},
            "process": {
                "python": sys.executable,
                "workDir": str(self.folder / "tasks"),
                "warmStarts": False,
                "slots": 16,
            },
        }
        agents = {
            "defaultAgent": {"endpoint": f"{HOST}:{self.agent_link.port}"},
            "webApi": {"caching": {"resyncInterval": "3s"}},
        }
        config = {"turboprop": own, "plugins": {"agent-service": agents}}
        write_config(self.folder / "shared.yaml", [config])
        return port

    def tasks(self) -> list[psutil.Process]:
        """This stack's task processes. They outlive the gateway that started them."""
        return [
            process
            for process in psutil.process_iter(["cmdline"])
            if str(self.journal) in (process.info["cmdline"] or [])
        ]

    def _kill_tasks(self) -> None:
        for process in self.tasks():
            with suppress(psutil.NoSuchProcess):
                process.kill()


def _kill(server: Server) -> None:
    """A clean stop would add nothing but time. One that never started is passed over."""
    with suppress(RuntimeError, psutil.NoSuchProcess):
        if server.process.returncode is None:
            server.kill()
    server.close()
