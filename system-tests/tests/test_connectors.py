"""The connectors of the sandbox's own Python. The tests share a sandbox, in order."""

import shutil
import stat
from pathlib import Path

import psutil
import pytest

from flows import connected
from rig import Sandbox, eventually
from rig.package import ROOT
from rig.processes import is_running
from workflows import basics


@pytest.fixture(scope="module")
def sandbox(ordinary, folder_of):
    """What is put in its `packages` is as good as installed."""
    with folder_of(ordinary) as folder:
        packages, temporary = folder / "packages", folder / ("long" * 30)
        packages.mkdir()
        temporary.mkdir()
        temporary.chmod(0o777)
        env = {
            "PYTHONPATH": str(packages),
            "JAVA_OPTS": f"-Djava.io.tmpdir={temporary}",
            "TURBOPROP_INSTANCE": "not-for-connectors",
        }
        with Sandbox(folder, env=env, user=ordinary) as running:
            running.packages = packages
            yield running


@pytest.fixture(scope="module")
def connection(connect, sandbox):
    return connect(sandbox)


def servers(sandbox):
    def serves(process):
        try:
            return any("turboprop_connectors" in word for word in process.cmdline())
        except psutil.NoSuchProcess:
            return False

    return list(filter(serves, sandbox.descendants()))


def sensing(backend, path):
    run = backend.start(connected.waiting, path=str(path))
    run.until(lambda: run.phases().get("n0") == "RUNNING", "running sensor")
    run.until(lambda: run.attempts("n0") == ["RUNNING"], "running attempt")
    return run


def test_nothing_is_started_for_plain_tasks(sandbox, backend):
    assert backend.start(basics.price, units=6).result() == 42
    assert servers(sandbox) == []


def test_a_python_without_the_extra_is_told_what_to_install(sandbox, backend):
    hidden = sandbox.packages / "prometheus_client.py"
    hidden.write_text("raise ModuleNotFoundError('none', name='prometheus_client')")
    try:
        error = backend.start(connected.waiting, path="/").failure()
        assert f"{sandbox.python} -m pip install 'flytekit[connector]'" in error.message
        assert backend.start(connected.own_type, n=4).result() == 8
    finally:
        hidden.unlink()
    assert backend.start(connected.waiting, path="/").result() == 4


def test_a_webhook(sandbox, backend):
    url = f"http://127.0.0.1:{sandbox.port}/healthcheck"
    assert backend.start(connected.calling, url=url).result()["status_code"] == 200


def test_a_connector_that_is_installed_meanwhile(sandbox, backend):
    error = backend.start(connected.shouting, text="ahoy").failure()
    assert error.message.endswith("'shout': no agent serves it")

    shutil.copy(ROOT / "examples" / "agent" / "shouter.py", sandbox.packages)
    about = sandbox.packages / "shouter-1.dist-info"
    about.mkdir()
    (about / "METADATA").write_text("Name: shouter\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[flytekit.plugins]\nshouter = shouter\n")
    assert backend.start(connected.shouting, text="ahoy").result() == "AHOY"
    eventually(lambda: "shout (sync)" in sandbox.cli("agents").stdout, "the listing")


def test_a_sensor_that_is_not_installed_is_named(backend):
    error = backend.start(connected.own_sensor, path="/").failure()
    assert "Cannot import the sensor's module 'flows.connected'" in error.message


def test_they_are_private(sandbox, backend):
    assert backend.start(connected.waiting, path="/").result() == 4
    [server] = servers(sandbox)
    assert [c for c in server.net_connections() if c.status == psutil.CONN_LISTEN] == []
    socket = Path(server.cmdline()[-1])
    assert socket.is_socket()
    assert stat.S_IMODE(socket.parent.stat().st_mode) == 0o700
    assert "TURBOPROP_INSTANCE" not in server.environ()


def test_a_sensor_outlives_its_server(sandbox, backend, shared_path):
    run = sensing(backend, shared_path / "delivery")
    [server] = servers(sandbox)
    server.kill()
    (shared_path / "delivery").touch()
    assert run.result() == 4
    assert run.attempts("n0") == ["SUCCEEDED"]


def test_a_sensor_outlives_the_sandbox_and_the_server_does_not(
    sandbox, backend, shared_path
):
    run = sensing(backend, shared_path / "delivery")
    [server] = servers(sandbox)
    folder = Path(server.cmdline()[-1]).parent
    sandbox.kill()
    eventually(lambda: not is_running(server), "the connectors to end")
    assert not folder.exists()

    sandbox.start()
    (shared_path / "delivery").touch()
    assert run.result() == 4
    assert run.attempts("n0") == ["SUCCEEDED"]

    [server] = servers(sandbox)
    folder = Path(server.cmdline()[-1]).parent
    backend.terminate_leftovers()
    sandbox.stop()
    eventually(lambda: not is_running(server), "the connectors to end")
    assert not folder.exists()
