"""Kafka, PostgreSQL and any number of services, each in a process of its own."""

import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Literal

import yaml

from rig.api import Api
from rig.kafka import Kafka
from rig.package import JAVA, LAUNCHER, archive_options, built, service_jar, turboprop
from rig.processes import Config, HttpServer, Server, free_port, write_config

ServiceName = Literal["admin", "propeller", "gateway"]


class Service(HttpServer):
    def __init__(
        self, name: ServiceName, folder: Path, servers: Path, configs: Sequence[Config]
    ) -> None:
        super().__init__(folder)
        self.name = name
        self.configs = list(configs)
        self.java_options = [
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            *archive_options(name),
            *self.env.get("JAVA_OPTS", "").split(),
        ]
        self.port = free_port()
        self.env["TURBOPROP_HTTP_PORT"] = str(self.port)
        self.env["TURBOPROP_CONFIG"] = f"{servers},{folder / 'config.yaml'}"

    def command(self) -> Sequence[str | Path]:
        write_config(self.folder / "config.yaml", self.configs)
        return [JAVA, *self.java_options, "-jar", service_jar(self.name)]

    def is_ready(self) -> bool:
        return self.answers("/q/health/ready")

    @cached_property
    def api(self) -> Api:
        return Api(self.endpoint)

    def cli(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        """Run a client command, such as `clusters`, against this admin."""
        return turboprop(*arguments, "--endpoint", self.endpoint)


class Installation(Server):
    """`turboprop servers`, and the services added to it, which all get `configs`."""

    def __init__(self, folder: Path, *configs: Config, partitions: int = 2) -> None:
        super().__init__(folder)
        self.configs = list(configs)
        self.partitions = partitions
        self.data = folder / "data"
        self.services: list[Service] = []

    def command(self) -> Sequence[str | Path]:
        return [built(LAUNCHER, "package"), "servers", "--data-dir", self.data]

    def is_ready(self) -> bool:
        return "are ready" in self.output()

    @property
    def kafka(self) -> Kafka:
        settings = yaml.safe_load((self.data / "servers.yaml").read_text())
        return Kafka(settings["turboprop"]["kafka"]["bootstrapServers"])

    def add(
        self,
        name: ServiceName,
        *configs: Config,
        cluster: str = "default",
        heap: str = "512m",
        java_options: Sequence[str] = (),
    ) -> Service:
        """Start one more instance, without waiting. Add an admin before gateways."""
        instance = f"{name}-{len(self.services)}"
        process = {
            "python": sys.executable,
            "workDir": str(self.data / "tasks" / cluster),
        }
        if admins := [other for other in self.services if other.name == "admin"]:
            process["apiEndpoint"] = admins[0].endpoint
        own = {
            "cluster": cluster,
            "instance": instance,
            "kafka": {"partitions": self.partitions},
            "admin": {"seedProjects": "flytesnacks"},
            "process": process,
        }
        service = Service(
            name,
            self.folder / instance,
            self.data / "servers.yaml",
            [{"turboprop": own}, *self.configs, *configs],
        )
        service.java_options += [f"-Xmx{heap}", *java_options]
        self.services.append(service)
        return service.spawn()

    def wait_for_services(self) -> None:
        """Wait for all that were added, except those stopped or killed since."""
        for service in self.services:
            if service.process.returncode is None:
                service.wait_until_ready()

    def close(self) -> None:
        with ExitStack() as stack:
            stack.callback(super().close)
            for service in self.services:
                stack.callback(service.close)
