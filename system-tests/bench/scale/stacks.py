"""What the workloads run on: a sandbox, or each service in a process of its own."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import psycopg
import yaml
from prometheus_client.parser import text_string_to_metric_families

from bench.scale.java import Agent, Client
from rig import Installation, Sandbox, Service, eventually
from rig.installation import ServiceName
from rig.processes import Config, HttpServer

PARTITIONS = 16
# The launcher and the rig stop at C1, choose the serial collector and use saved classes.
# Later options win.
_OPTIMISING = "-XX:TieredStopAtLevel=4"
_AS_IN_THE_IMAGES = [
    *(_OPTIMISING, "-XX:-UseSerialGC", "-XX:+UseG1GC"),
    *("-XX:+ExitOnOutOfMemoryError", "-XX:SharedArchiveFile="),
]


def metrics(server: HttpServer) -> dict[str, float]:
    """Each sample's sum over all its labels, by name, and over each one, as name:value."""
    sums: dict[str, float] = defaultdict(float)
    for family in text_string_to_metric_families(server.get("/q/metrics")[1]):
        for sample in family.samples:
            for key in ("", *(f":{value}" for value in set(sample.labels.values()))):
                sums[sample.name + key] += sample.value
    return dict(sums)


class Stack(ABC):
    """An engine with the benchmark's agent and a client. `exits` ends them all."""

    mode: str
    admin: HttpServer
    gateway: HttpServer

    def __init__(
        self, folder: Path, heap: str, configs: Sequence[Config], exits: ExitStack
    ) -> None:
        self.heap = heap
        self.agent = exits.enter_context(Agent(folder / "agent"))
        service = {"defaultAgent": {"endpoint": f"127.0.0.1:{self.agent.port}"}}
        self._start(folder, [{"plugins": {"agent-service": service}}, *configs], exits)
        self.client = Client(self.admin.port)
        exits.callback(self.client.close)

    @abstractmethod
    def _start(self, folder: Path, configs: list[Config], exits: ExitStack) -> None: ...

    def agent_calls(self) -> int:
        sums = metrics(self.gateway)
        return int(sums["turboprop_agent_calls_seconds_count:ExecuteTaskSync"])


class OneProcess(Stack):
    """The sandbox, whose one heap holds the three services and Kafka."""

    mode = "sandbox"

    def _start(self, folder: Path, configs: list[Config], exits: ExitStack) -> None:
        sandbox = Sandbox(folder / "sandbox", *configs, heap=self.heap)
        self.admin = self.gateway = exits.enter_context(sandbox)


class Separate(Stack):
    """Each service has the heap to itself."""

    mode = "separate"

    def _start(self, folder: Path, configs: list[Config], exits: ExitStack) -> None:
        self._exits = exits
        self.servers = Installation(folder, *configs, partitions=PARTITIONS)
        options = self.servers.env.get("JAVA_OPTS", "")
        self.servers.env["JAVA_OPTS"] = f"{options} {_OPTIMISING}"
        exits.enter_context(self.servers)
        self.admin = self._add("admin")
        self.gateway = self._add("gateway")
        self.scale_propellers(1)

        settings = yaml.safe_load((self.servers.data / "servers.yaml").read_text())
        database = settings["turboprop"]["database"]
        database["dbname"] = database.pop("name")
        self._sql = exits.enter_context(psycopg.connect(**database, autocommit=True))

    def _add(self, name: ServiceName) -> Service:
        service = self.servers.add(name, heap=self.heap, java_options=_AS_IN_THE_IMAGES)
        # Its data is about to be deleted, so a clean stop would add nothing but time.
        self._exits.callback(service.process.kill)
        return service

    @property
    def services(self) -> list[Service]:
        """Those that have not been stopped or killed."""
        return [s for s in self.servers.services if s.process.returncode is None]

    @property
    def propellers(self) -> list[Service]:
        return [service for service in self.services if service.name == "propeller"]

    def scale_propellers(self, count: int) -> bool:
        """Waits until that many share the partitions evenly. True if any is new."""
        missing = count - len(self.propellers)
        for surplus in self.propellers[count:]:
            surplus.stop()
        for _ in range(missing):
            self._add("propeller")
        self.servers.wait_for_services()

        def is_even() -> bool:
            owned = [self.partitions(propeller) for propeller in self.propellers]
            return sum(owned) == PARTITIONS and max(owned) - min(owned) <= 1

        eventually(is_even, f"{count} propellers to share the partitions")
        return missing > 0

    def partitions(self, propeller: Service) -> int:
        return int(metrics(propeller).get("turboprop_runtime_partitions", 0))

    def number(self, query: str) -> int:
        rows: list[tuple[Any, ...]] = self._sql.execute(query).fetchall()
        return int(rows[0][0])
