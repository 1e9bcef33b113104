"""The conformance suite's two agents, on free ports."""

import socket
import sys
from collections.abc import Sequence
from pathlib import Path

import yaml

from rig.package import ROOT
from rig.processes import Config, Server, free_port

CONFORMANCE = ROOT / "system-tests" / "conformance"


class Agents(Server):
    def __init__(self, folder: Path) -> None:
        self.port = free_port()
        self.legacy_port = free_port()
        # With these set, the conformance suite uses these agents and starts none.
        self.variables = {
            "CONFORMANCE_AGENT_PORT": str(self.port),
            "CONFORMANCE_LEGACY_AGENT_PORT": str(self.legacy_port),
        }
        super().__init__(folder, self.variables)
        self.spawn_options["cwd"] = CONFORMANCE

    @property
    def config(self) -> Config:
        """What a backend must be told about them."""
        config = yaml.safe_load((CONFORMANCE / "agents" / "config.yaml").read_text())
        service = config["plugins"]["agent-service"]
        service["defaultAgent"]["endpoint"] = f"127.0.0.1:{self.port}"
        service["agents"]["legacy"]["endpoint"] = f"127.0.0.1:{self.legacy_port}"
        return dict(config)

    def command(self) -> Sequence[str | Path]:
        return [sys.executable, "-B", "-m", "agents"]

    def is_ready(self) -> bool:
        # The main agent begins to listen only when the other one answers.
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def kill(self) -> None:
        """kill -9 of both agents."""
        legacy = self.descendants()
        super().kill()
        for process in legacy:
            process.kill()
