"""The life of a sandbox: beside another, under Ctrl-C, and with a large output."""

import psutil
import pytest
from flyteidl.admin.execution_pb2 import WorkflowExecutionGetRequest

from flows import survival
from harness import refused
from rig import Sandbox, eventually
from rig.processes import is_running
from workflows import basics


@pytest.fixture
def backend(user_backend):
    return user_backend


@pytest.fixture
def folder(ordinary, folder_of):
    with folder_of(ordinary) as folder:
        yield folder


def processes_of(sandbox):
    """All that it started, including PostgreSQL, which is no descendant."""
    pid_file = sandbox.data / "postgres" / "data" / "postmaster.pid"
    postgres = psutil.Process(int(pid_file.read_text().split()[0]))
    own = psutil.Process(sandbox.process.pid)
    return [own, *sandbox.descendants(), postgres, *postgres.children()]


def listeners(sandbox):
    found = set()
    for process in processes_of(sandbox):
        try:
            sockets = process.net_connections()
        except psutil.NoSuchProcess:
            continue
        found |= {s.laddr for s in sockets if s.status == psutil.CONN_LISTEN}
    return found


def test_two_sandboxes_keep_apart_and_one_resumes_after_ctrl_c(
    user, user_path, backend, connect, journal
):
    # With a heap of its own it saves no classes, which would delay the stop.
    with Sandbox(user_path / "it's the second", heap="1g", user=user) as second:
        other = connect(second)
        held = other.start(survival.chain, journal=journal.path, hold_at=2)
        held.until_recorded(journal, "beat", "link2")
        assert backend.start(basics.diamond, n=4).result() == 56
        with refused("NOT_FOUND"):
            backend.admin.GetExecution(WorkflowExecutionGetRequest(id=held.id))

        kafka_address = second.kafka.address
        task = psutil.Process(journal.read("start", "link2")[0]["pid"])
        started = [task, *processes_of(second)]
        second.interrupt()
        eventually(lambda: not any(map(is_running, started)), "all to end", timeout=30)
        assert second.output().endswith("Turboprop has stopped.\n")
        assert backend.start(basics.price, units=2).result() == 14

        journal.release("link2")
        second.start()
        assert held.result() == 10123456789
        assert journal.names("end") == [f"link{i}" for i in range(survival.LINKS)]
        assert second.kafka.address == kafka_address


def test_ctrl_c_during_the_start_leaves_nothing(user, user_path):
    sandbox = Sandbox(user_path, user=user).spawn()
    try:
        pid_file = sandbox.data / "postgres" / "data" / "postmaster.pid"
        eventually(pid_file.exists, "PostgreSQL to start")
        sandbox.interrupt()
        eventually(lambda: not pid_file.exists(), "PostgreSQL to stop", timeout=30)
        assert sandbox.output().splitlines()[1:] == ["Turboprop has stopped."]
    finally:
        sandbox.close()


def test_a_clean_stop_saves_the_classes_for_the_next_start(ordinary, folder):
    cache = folder / "it's a cache"
    env = {"XDG_CACHE_HOME": str(cache), "JAVA_OPTS": ""}
    with Sandbox(folder, env=env, user=ordinary) as sandbox:
        sandbox.stop()
        [archive] = cache.glob("turboprop/sandbox-*")
        assert archive.suffix == ".jsa"
        assert sandbox.output().endswith("quicker.\nTurboprop has stopped.\n")

        sandbox.env["JAVA_OPTS"] = f"-Xlog:class+load:file={folder}/classes"
        sandbox.start()
        loaded = (folder / "classes").read_text()
        assert "kafka.server.BrokerServer source: shared objects file" in loaded

        ordinary.run(ordinary.launcher, "--version", cwd=folder, env=sandbox.env)
        loaded = (folder / "classes").read_text()
        assert "BrokerServer" not in loaded, "this is still the sandbox's list"
        assert "turboprop.sandbox.Main source: shared objects file" in loaded


def test_everything_listens_on_loopback_only(user_sandbox):
    found = listeners(user_sandbox)
    assert len(found) >= 4, "the API, Kafka's two ports and PostgreSQL"
    assert {address.ip.removeprefix("::ffff:") for address in found} == {"127.0.0.1"}


def test_output_of_100_mb(connection):
    run = connection.start(survival.large, text="0123456789", times=10_000_000)
    text, length = run.result()
    assert length == 100_000_000
    intact = (
        text == "0123456789" * 10_000_000
    )  # pytest would take long to show a difference
    assert intact
