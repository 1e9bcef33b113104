"""Deleting executions, evicting cache entries, and expiry by age."""

import os

import grpc
import pytest
from flyteidl.core.catalog_pb2 import CatalogCacheStatus
from flytekit.types.file import FlyteFile
from google.protobuf.json_format import MessageToDict

from flows import keepsakes, record, talk
from harness import eventually, refused, unique
from rig import Sandbox
from workflows import control


def delete(sandbox, run):
    answer = sandbox.api.call("DeleteExecution", id=MessageToDict(run.id))
    return answer.deleted_executions


def parts(sandbox, run):
    """What is left in the execution's folders, such as `data/n0`."""
    found = set()
    for kind in ("metadata", "data"):
        folder = sandbox.data / "blobs" / kind / "flytesnacks/development" / run.name
        for path, names, _ in os.walk(folder):
            if os.path.dirname(path) == str(folder):
                found.update(f"{kind}/{name}" for name in names)
    return found


def until_left(sandbox, run, *nodes):
    wanted = {f"{kind}/{node}" for kind in ("metadata", "data") for node in nodes}
    eventually(lambda: parts(sandbox, run) <= wanted, f"only {wanted} to be left")
    assert parts(sandbox, run) == wanted


def exists(run):
    try:
        return bool(run.phase)
    except grpc.RpcError as error:
        assert error.code().name == "NOT_FOUND"
        return False


def cache_status(run, node):
    return CatalogCacheStatus.Name(
        run.node(node).closure.task_node_metadata.cache_status
    )


def test_an_execution_goes_with_its_children_and_data(sandbox, backend):
    text = unique("t") * 5000
    run = backend.start(keepsakes.parent, text=text)
    assert run.result() == text
    child = run.child(keepsakes.two_notes, "n0")
    assert {"data/n0", "metadata/n1", "metadata/_values"} <= parts(sandbox, child)

    with refused("FAILED_PRECONDITION", f"child of {run.name}"):
        delete(sandbox, child)
    assert delete(sandbox, run) == 2

    assert not exists(run) and not exists(child)
    until_left(sandbox, run)
    until_left(sandbox, child)
    stored = (sandbox.data / "blobs/content").rglob("*.pb")
    assert not any(text.encode() in file.read_bytes() for file in stored)
    with refused("NOT_FOUND"):
        delete(sandbox, run)
    again = backend.launch(keepsakes.parent, {"text": "new"}, execution_name=run.name)
    assert again.result() == "new"


def test_data_goes_while_another_execution_holds_a_signal(sandbox, backend):
    asking = backend.start(control.ask, base=1)
    asking.until_signal("bonus")
    backend.remote.set_input("bonus", asking.name, 2)
    assert asking.result() == 3
    run = backend.start(keepsakes.two_notes, text="gone")
    run.wait()

    delete(sandbox, run)
    until_left(sandbox, run)


def test_a_running_execution_is_not_deleted(sandbox, backend, journal):
    run = backend.start(control.held, journal=journal.path)
    with refused("FAILED_PRECONDITION", "has not ended"):
        delete(sandbox, run)
    assert exists(run)


def test_an_execution_stays_while_it_is_being_recovered(sandbox, backend):
    source = backend.start(record.deep_gate, base=30)
    source.child(record.child_that_asks, "child").until_signal("deep")
    source.terminate("to be recovered")
    source.wait()
    recovery = source.recover()

    with refused("FAILED_PRECONDITION", f"{recovery.name} is recovering it"):
        delete(sandbox, source)
    recovery.terminate("enough")
    recovery.wait()
    assert delete(sandbox, source) == 2
    assert exists(recovery)


@pytest.mark.parametrize("padding", ["", "x" * 50_000], ids=["inline", "stored"])
def test_a_file_stays_while_another_execution_points_to_it(sandbox, backend, padding):
    source = backend.start(keepsakes.two_notes, text="kept")
    source.wait()
    uri = source.synced().outputs.literals["o1"].scalar.blob.uri
    parcel = keepsakes.Parcel(FlyteFile(uri, remote_path=False), padding)
    user = backend.start(keepsakes.unpack, parcel=parcel)
    assert user.result() == "kept"

    delete(sandbox, source)
    until_left(sandbox, source, "n1")
    again = user.relaunch()
    assert again.result() == "kept"

    delete(sandbox, user)
    delete(sandbox, again)
    until_left(sandbox, source)


def test_a_cache_entry_outlives_its_writer_until_it_is_evicted(sandbox, backend):
    text = unique("t")
    writer = backend.start(keepsakes.cached_note, text=text)
    assert writer.result() == text
    delete(sandbox, writer)
    until_left(sandbox, writer, "n1")

    reader = backend.start(keepsakes.cached_note, text=text)
    assert reader.result() == text
    assert cache_status(reader, "n1") == "CACHE_HIT"

    def evict(node):
        id = MessageToDict(reader.id)
        return sandbox.api.call("EvictCache", id=id, node_id=node).evicted_entries

    assert [evict("n0"), evict("n1"), evict("n1")] == [0, 1, 0]
    with refused("NOT_FOUND", "no node 'n9'"):
        evict("n9")
    rerun = backend.start(keepsakes.cached_note, text=text)
    assert rerun.result() == text
    assert cache_status(rerun, "n1") == "CACHE_POPULATED"
    assert "data/n1" in parts(sandbox, writer)

    delete(sandbox, reader)
    until_left(sandbox, writer)


def test_finished_executions_expire_by_age(tmp_path, connect, agents, journal):
    def keeping(max_age):
        return {"turboprop": {"retention": {"maxAge": max_age, "interval": "200ms"}}}

    with Sandbox(tmp_path / "sandbox", agents.config, keeping("1h")) as sandbox:
        backend = connect(sandbox)
        running = backend.start(control.held, journal=journal.path)
        finished = backend.start(keepsakes.parent, text="old")
        child = finished.child(keepsakes.two_notes, "n0")
        assert finished.result() == "old"

        probe = backend.start(keepsakes.two_notes, text="probe")
        probe.wait()
        delete(sandbox, probe)
        until_left(sandbox, probe)
        assert exists(finished)

        sandbox.stop()
        sandbox.configs[1:] = [keeping("1s")]
        sandbox.start()
        until_left(sandbox, finished)
        until_left(sandbox, child)
        assert not exists(finished) and not exists(child)
        assert running.phase == "RUNNING"
        running.terminate("the test is over")


def test_prefixes_hold_what_tasks_touch_and_are_cleared_too(tmp_path, connect):
    prefixes = {
        "propeller": {"metadata-prefix": "team/meta"},
        "server": {"dataProxy": {"upload": {"storagePrefix": "team/in"}}},
    }
    with Sandbox(tmp_path, prefixes) as sandbox:
        blobs = sandbox.data / "blobs"
        run = connect(sandbox).start(talk.count, lines=1)
        assert run.wait() == "SUCCEEDED"
        (node,) = (each.id.node_id for each in run.nodes().values())
        id, attempt = MessageToDict(run.id), {"node_id": node}
        chunks = sandbox.api.call("ReadLog", id=id, attempt=attempt)
        assert "line 0" in "".join(chunk.text for chunk in chunks)
        assert list(blobs.glob("team/in/_uploads/flytesnacks/**/*.tar.gz"))
        assert not (blobs / "uploads").exists()
        (inputs,) = blobs.rglob("inputs.pb")
        assert inputs.is_relative_to(blobs / "team/meta/flytesnacks/development")

        delete(sandbox, run)
        eventually(lambda: not inputs.exists(), "the attempt's files to go")
