"""kill -9 in the middle of a chain: of the sandbox, and of each service that runs alone."""

import json
import time
from itertools import groupby
from pathlib import Path

import pytest

from flows import outcomes, survival
from harness import eventually
from rig import Installation, Sandbox
from shared_folders import shared_file
from workflows.journal import Journal

SERVICES = ["admin", "propeller", "gateway"]
HELD = "link5"


@pytest.fixture
def journals(shared_path):
    return [Journal(str(shared_file(shared_path / f"{n}.jsonl"))) for n in range(2)]


def crash_and_finish(backend, journals, server):
    """One chain's task ends while the server is down, and the other's after it is back."""
    runs = [backend.start(survival.chain, journal=j.path, hold_at=5) for j in journals]
    for run, journal in zip(runs, journals, strict=True):
        run.until_recorded(journal, "beat", HELD)
    early, late = journals
    server.kill()
    early.release(HELD)
    eventually(lambda: early.read("end", HELD), "the task to end unwatched")
    server.start()
    late.release(HELD)

    for run, journal in zip(runs, journals, strict=True):
        assert_each_link_ran_once(run, journal)


def assert_each_link_ran_once(run, journal):
    assert run.result() == 10123456789
    links = [f"link{index}" for index in range(survival.LINKS)]
    assert journal.names("end") == links, "a finished task ran again"
    # Had two processes run at once, the events of one would surround the other's.
    events = map(json.loads, Path(journal.path).read_text().splitlines())
    turns = [pid for pid, _ in groupby(e["pid"] for e in events if "pid" in e)]
    assert len(turns) == len(set(turns)), "a task ran twice at once"
    assert journal.names("start") == links, "the task in flight was not adopted"
    assert set(run.phases().values()) == {"SUCCEEDED"}


def test_sandbox_is_killed(user, user_path, connect, journals):
    with Sandbox(user_path, user=user) as sandbox:
        crash_and_finish(connect(sandbox), journals, sandbox)


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("separate")) as installation:
        added = {name: installation.add(name) for name in SERVICES}
        installation.wait_for_services()
        yield added


@pytest.mark.parametrize("name", SERVICES)
def test_separate_service_reports_health_and_metrics(services, name):
    for probe in ("live", "ready"):
        status, body = services[name].get(f"/q/health/{probe}")
        assert (status, json.loads(body)["status"]) == (200, "UP")
    status, metrics = services[name].get("/q/metrics")
    assert status == 200
    assert "\njvm_memory_used_bytes{" in metrics
    assert "\nturboprop_" in metrics


@pytest.mark.parametrize("name", SERVICES)
def test_separate_service_is_killed(services, connect, journals, name):
    crash_and_finish(connect(services["admin"]), journals, services[name])


def test_a_signal_set_in_time_counts_although_propeller_returns_late(services, connect):
    backend = connect(services["admin"])
    run = backend.start(outcomes.prompt)
    run.until_signal("n")
    deadline = time.monotonic() + outcomes.GATE_SECONDS
    services["propeller"].kill()
    backend.remote.set_signal("n", run.name, 14)
    eventually(lambda: time.monotonic() > deadline, "the gate's deadline")

    services["propeller"].start()

    assert run.result() == 42
