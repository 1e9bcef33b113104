"""PgBouncer in front of an installation's PostgreSQL, with its defaults but for the pool's size."""

import os
import shutil
import socket
from collections.abc import Sequence
from pathlib import Path

import yaml

from rig.installation import Installation
from rig.processes import Config, Server, free_port

MODES = ("session", "transaction", "statement")


class PgBouncer(Server):
    """It offers the database once for each pool mode, under the mode's name."""

    def __init__(self, folder: Path, installation: Installation) -> None:
        super().__init__(folder)
        servers = yaml.safe_load((installation.data / "servers.yaml").read_text())
        self._server = servers["turboprop"]["database"]
        self._port = free_port()

    def config(self, mode: str) -> Config:
        return {"turboprop": {"database": {"port": self._port, "name": mode}}}

    def command(self) -> Sequence[str | Path]:
        program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
        if program is None:
            raise RuntimeError("Cannot find pgbouncer: install PgBouncer")
        users, settings = self.folder / "users.txt", self.folder / "pgbouncer.ini"
        users.write_text('"{user}" "{password}"\n'.format(**self._server))
        target = "host={host} port={port} dbname={name}".format(**self._server)
        lines = [
            "[databases]",
            *(f"{mode} = {target} pool_mode={mode}" for mode in MODES),
            "[pgbouncer]",
            "listen_addr = 127.0.0.1",
            f"listen_port = {self._port}",
            "unix_socket_dir =",
            "auth_type = scram-sha-256",
            f"auth_file = {users}",
            "default_pool_size = 50",
        ]
        settings.write_text("\n".join(lines) + "\n")
        # It refuses to run as root.
        return [program, *(["--user=nobody"] if os.geteuid() == 0 else []), settings]

    def is_ready(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0
