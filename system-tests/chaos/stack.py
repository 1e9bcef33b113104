"""Kafka, PostgreSQL, a store, agents and replicas of each service, with a link on every path."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

import psutil

from chaos import release, workflows
from chaos.agent import Agent
from chaos.backing import FRUGAL, Kafka, Postgres, compile_servers
from chaos.links import HOST, Link, StoreLink
from chaos.stores import Bucket, Folder, Store
from rig import S3, Server, Service, eventually, free_port
from rig.installation import ServiceName
from rig.processes import Config, write_config

SERVICES: tuple[ServiceName, ...] = ("admin", "propeller", "gateway")
REPLICAS = 2
PARTITIONS = 4
STOP_TIMEOUT = 15
StoreKind = Literal["s3", "folder"]
AnyLink = TypeVar("AnyLink", bound=Link)


class Replica(Service):
    """With a folder as the store, its link `store` is not used."""

    def __init__(
        self,
        name: ServiceName,
        folder: Path,
        kafka: Link,
        postgres: Link,
        store: StoreLink,
    ) -> None:
        super().__init__(name, folder, folder.parent / "shared.yaml", [])
        self.kafka = kafka
        self.postgres = postgres
        self.store = store
        # The built release that it runs instead of this source's build.
        self.release: Path | None = None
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
        command = list(super().command())
        if self.release:
            command[-1] = release.jar(self.release, self.name)
        # Through a pipe, the log goes on while the process may not write to files.
        return ["bash", "-c", 'exec "$@" > >(cat) 2>&1', "bash", *command]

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

    def __init__(
        self,
        folder: Path,
        session_timeout: int,
        store: StoreKind = "s3",
        release: Path | None = None,
        warm_starts: bool = True,
    ) -> None:
        self.folder = folder
        self.session_timeout = session_timeout
        self.journal = folder / "journal"
        self.replicas: list[Replica] = []
        self._store_kind = store
        self._release = release
        self._warm_starts = warm_starts
        self._databases = 0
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

    def sql(self, statement: str, *values: object) -> list[tuple[Any, ...]]:
        return self.postgres.sql(statement, *values)

    def queued_rows(self) -> int:
        """What the services have yet to send, or have put off."""
        tables = self.sql(
            "select schemaname || '.' || tablename from pg_tables"
            " where tablename in ('outbox', 'deferred', 'deferred_transitions')"
        )
        counts = (f"(select count(*) from {table})" for (table,) in tables)
        return int(self.sql(f"select {' + '.join(counts)}")[0][0])

    @contextmanager
    def blobs_away(self) -> Iterator[None]:
        """As if the server were down, or the volume unmounted."""
        with ExitStack() as outage:
            if isinstance(self.store, Folder):
                self.store.mount("nothing")
                outage.callback(self.store.mount, "volume")
            for replica in self.replicas:
                outage.enter_context(replica.store.down())
            yield

    def new_postgres(self) -> Postgres:
        """Not yet started."""
        server = Postgres(self.folder / f"postgres-{self._databases}")
        self._databases += 1
        self._exits.callback(server.close)
        return server

    def fail_over(self, to: Postgres) -> None:
        self.postgres = to
        for replica in self.replicas:
            replica.postgres.target = to.port

    def _start(self) -> None:
        (self.folder / "tmp").mkdir(parents=True)
        self._exits.callback(self._kill_tasks)
        self.store = self._start_store()
        near = Agent(self.journal, self.store, workflows.SYNC, workflows.ASYNC)
        far = Agent(self.journal, self.store, workflows.FAR)
        self.agents = [self._exits.enter_context(agent) for agent in (near, far)]
        self.agent_link = self._own(Link(near.port))
        self.far_link = self._own(Link(far.port))

        compile_servers(self.folder)
        names = [(name, n) for name in SERVICES for n in range(REPLICAS + 1)]
        kafka_links = [self._own(Link(free_port())) for _ in names]
        self.kafka = Kafka(self.folder / "kafka", kafka_links)
        self.postgres = self.new_postgres()
        self._exits.callback(_kill, self.kafka)
        for server in [self.kafka.spawn(), self.postgres.spawn()]:
            server.wait_until_ready()

        write_config(self.folder / "shared.yaml", self._configs())
        for (name, n), link in zip(names, kafka_links, strict=True):
            replica = self._add(name, self.folder / f"{name}-{n}", link)
            if n < REPLICAS:
                replica.release = self._release
                replica.spawn()
        for replica in self.running():
            replica.wait_until_ready()

    def _start_store(self) -> Store:
        if self._store_kind == "folder":
            return Folder(self.folder)
        return Bucket(self._exits.enter_context(S3(self.folder / "s3")))

    def _add(self, name: ServiceName, folder: Path, kafka: Link) -> Replica:
        server = self.store.server if isinstance(self.store, Bucket) else None
        store = self._own(StoreLink(server.port if server else free_port()))
        postgres = self._own(Link(self.postgres.port))
        replica = Replica(name, folder, kafka, postgres, store)
        if server:
            connection = {"endpoint": f"http://{HOST}:{store.port}"}
            replica.configs.append({"storage": {"connection": connection}})
        self.replicas.append(replica)
        self._exits.callback(_kill, replica)
        return replica

    def _own(self, link: AnyLink) -> AnyLink:
        self._exits.callback(link.close)
        return link

    def _configs(self) -> list[Config]:
        own = {
            "kafka": {
                "partitions": PARTITIONS,
                "sessionTimeout": f"{self.session_timeout}s",
            },
            "database": {"name": "postgres", "password": self.postgres.password},
            "admin": {"seedProjects": "flytesnacks"},
            "gateway": {"stopTimeout": f"{STOP_TIMEOUT}s"},
            "process": {
                "python": sys.executable,
                "workDir": str(self.folder / "tasks"),
                "warmStarts": self._warm_starts,
                "slots": 16,
            },
        }
        far = {"endpoint": f"{HOST}:{self.far_link.port}", "insecure": True}
        agents = {
            "defaultAgent": {"endpoint": f"{HOST}:{self.agent_link.port}"},
            "agents": {"far": far},
            "agentForTaskTypes": {workflows.FAR: "far"},
            "webApi": {"caching": {"resyncInterval": "3s"}},
        }
        store: Config = {"turboprop": {"storage": {"path": self.store.root}}}
        if isinstance(self.store, Bucket):
            store = self.store.server.config
        return [{"turboprop": own, "plugins": {"agent-service": agents}}, store]

    def jobs(self) -> dict[str, float]:
        """By output prefix, the start of each job that goes on and that a gateway has polled."""
        return {p: at for agent in self.agents for p, at in agent.known_jobs().items()}

    def running_attempts(self) -> list[str]:
        """The output prefixes of those that run as processes."""
        return [task.info["cmdline"][-2] for task in self.tasks()]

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
