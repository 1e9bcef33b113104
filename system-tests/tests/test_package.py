"""The archive, unpacked outside the checkout, as a new user meets it."""

import os
import shutil
import subprocess
import sysconfig
import tarfile
import tempfile
from pathlib import Path

import pytest

from harness import Run
from rig import Sandbox
from rig.package import ARCHIVE, VERSION, built
from workflows import basics, script


class Unconfigured(Sandbox):
    """`turboprop up` with no option at all."""

    def command(self):
        return [self.launcher, "up"]


@pytest.fixture(scope="module")
def unpacked():
    """A folder that any user can read, unlike pytest's own."""
    with tempfile.TemporaryDirectory(prefix="turboprop unpacked ") as folder:
        os.chmod(folder, 0o755)
        with tarfile.open(built(ARCHIVE, "dist")) as archive:
            archive.extractall(folder, filter="tar")
        yield Path(folder)


@pytest.fixture
def launcher(unpacked):
    return unpacked / f"turboprop-{VERSION}" / "bin" / "turboprop"


def test_version_through_a_link(launcher, tmp_path):
    (tmp_path / "turboprop").symlink_to(launcher)
    printed = subprocess.check_output([tmp_path / "turboprop", "--version"], text=True)
    assert printed == f"turboprop {VERSION}\n"


def test_missing_java_is_named(launcher, tmp_path):
    env = {**os.environ, "JAVA_HOME": str(tmp_path)}
    done = subprocess.run(
        [launcher, "up"], env=env, capture_output=True, text=True, check=False
    )
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    assert "Java 17 or later" in line


def test_pyflyte_run_with_no_configuration(launcher, tmp_path, connect):
    """The only test that needs port 30080."""
    home = tmp_path / "home"
    home.mkdir()
    shutil.copy(script.__file__, home)
    path = f"{sysconfig.get_path('scripts')}{os.pathsep}{os.environ['PATH']}"
    env = {"HOME": str(home), "PATH": path}
    # With a heap of its own it saves no classes, which would delay the stop.
    sandbox = Unconfigured(tmp_path, launcher=launcher, env=env, heap="1g")
    sandbox.env = {k: v for k, v in sandbox.env.items() if not k.startswith("FLYTE")}
    sandbox.port, sandbox.data = 30080, home / ".turboprop"

    # Only its own word shows that what answers on that port is this sandbox.
    sandbox.is_ready = lambda: "is ready on localhost:30080" in sandbox.output()
    with sandbox:
        assert sandbox.get("/healthcheck")[0] == 200
        command = "pyflyte run --remote --name first script.py announce --text ahoy"
        subprocess.run(command.split(), cwd=home, env=sandbox.env, check=True)
        assert Run(connect(sandbox), "first", script.announce).result() == "AHOY AHOY"
        assert (sandbox.data / "turboprop.log").exists()
        assert len(sandbox.output().splitlines()) <= 6, sandbox.output()
        clusters = subprocess.check_output([launcher, "clusters"], env=sandbox.env)
        assert b"default" in clusters


def test_ordinary_user(launcher, connect, ordinary, folder_of):
    with (
        folder_of(ordinary) as folder,
        Sandbox(folder, launcher=launcher, user=ordinary) as sandbox,
    ):
        assert connect(sandbox).start(basics.price, units=6).result() == 42
        assert (sandbox.data / "postgres" / "data").stat().st_uid != 0
