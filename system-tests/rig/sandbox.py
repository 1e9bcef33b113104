"""`turboprop up`."""

import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from rig.api import Api
from rig.kafka import Kafka
from rig.package import built, turboprop
from rig.processes import Config, HttpServer, eventually, free_port, write_config
from rig.users import User


class Sandbox(HttpServer):
    """Each of `configs` is what a YAML file would hold. A restart reads them anew."""

    def __init__(
        self,
        folder: Path,
        *configs: Config,
        heap: str | None = None,
        env: Mapping[str, str] | None = None,
        launcher: Path | None = None,
        user: User | None = None,
    ) -> None:
        """A `user` must be able to reach `folder`: see `User.make_folder`."""
        self.user = user or User()
        super().__init__(folder, {**self.user.variables, **(env or {})})
        os.chown(folder, self.user.uid, self.user.gid)
        self.prefix = self.user.prefix
        self.configs = list(configs)
        self.launcher = built(launcher or self.user.launcher, "package")
        self.port = free_port()
        self.data = folder / "data"
        self.python = self.user.python
        if heap:
            self.env["JAVA_OPTS"] = f"{self.env.get('JAVA_OPTS', '')} -Xmx{heap}"

    def command(self) -> Sequence[str | Path]:
        return [
            *(self.launcher, "up", "--port", str(self.port)),
            *("--data-dir", self.data, "--python", self.python),
            *("--config", write_config(self.folder / "config.yaml", self.configs)),
        ]

    def is_ready(self) -> bool:
        return self.answers("/healthcheck")

    def log(self) -> str:
        file = self.data / "turboprop.log"
        return (
            file.read_text(errors="replace") if file.exists() else ""
        ) + self.output()

    @cached_property
    def api(self) -> Api:
        return Api(self.endpoint)

    @property
    def kafka(self) -> Kafka:
        """At the address that it has printed."""
        line = eventually(
            lambda: re.search(r"Kafka +(\S+:\d+)", self.output()), "Kafka"
        )
        return Kafka(line[1])

    def cli(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        """Run a client command, such as `clusters`, against this sandbox."""
        return turboprop(*arguments, "--endpoint", self.endpoint)
