"""The embedded Kafka and PostgreSQL, as `turboprop servers` runs them."""

import os
import pwd
import stat

import psutil

from rig import Installation, eventually
from rig.processes import is_running


def test_postgres_needs_no_user_namespace_and_ends_with_a_killed_jvm(tmp_path):
    # Most containers forbid user namespaces, which root would otherwise use.
    unshare = tmp_path / "unshare"
    unshare.write_text("#!/bin/sh\nexit 1\n")
    unshare.chmod(0o755)
    tmp_path.chmod(0o700)
    servers = Installation(tmp_path / "servers")
    servers.env["PATH"] = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"

    with servers:
        settings = servers.data / "servers.yaml"
        written = settings.read_text()
        assert stat.S_IMODE(settings.stat().st_mode) == 0o600
        pid_file = servers.data / "postgres" / "data" / "postmaster.pid"
        postgres = psutil.Process(int(pid_file.read_text().split()[0]))
        assert postgres.uids().real == (os.geteuid() or pwd.getpwnam("nobody").pw_uid)

        servers.kill()
        eventually(lambda: not is_running(postgres), "PostgreSQL to stop by itself")

        servers.env["PATH"] = os.environ["PATH"]
        servers.start()
        assert settings.read_text() == written
