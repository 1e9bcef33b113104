"""Earliest deadline first: in admin's queue, and for the gateway's slots."""

import pytest
from flytekit import Labels, Options

from flows import queueing
from harness import DOMAIN, PROJECT
from rig import Sandbox, eventually

GATED = {"project": PROJECT, "domain": DOMAIN, "name": queueing.gated.name}
SCARCE = {
    "turboprop": {
        "admission": {"launchPlans": [{**GATED, "limit": 2}]},
        "process": {"slots": 1},
    }
}


@pytest.fixture(scope="module")
def sandbox(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("scarce"), SCARCE) as running:
        yield running


@pytest.fixture(scope="module")
def connection(connect, sandbox):
    return connect(sandbox)


def launch(backend, entity, quality, **inputs):
    options = Options(labels=Labels({"turboprop.io/qos": quality}))
    return backend.launch(entity, inputs, options=options)


def explain(sandbox, run):
    id = {"project": PROJECT, "domain": DOMAIN, "name": run.name}
    return sandbox.api.call("ExplainExecution", id=id)


def finish(run):
    run.until_signal("go")
    run.backend.remote.set_signal("go", run.name, True)
    assert run.wait() == "SUCCEEDED"


def until_waiting_for_a_slot(run):
    run.until(lambda: run.nodes(), "node")
    (node,) = run.nodes()
    run.until(lambda: any(t.closure.reason for t in run.tasks(node)), "wait")


def test_high_tier_is_next_of_fifty_one_even_after_a_crash(sandbox, backend):
    first, second = (backend.start(queueing.gated) for _ in range(2))
    patient = [launch(backend, queueing.gated, "low") for _ in range(50)]
    urgent = launch(backend, queueing.gated, "high")
    assert explain(sandbox, urgent).queue_position == 1
    sandbox.kill()
    sandbox.start()
    assert explain(sandbox, patient[-1]).queue_position == 51

    finish(first)
    urgent.until_signal("go")
    assert {run.phase for run in patient} == {"QUEUED"}
    finish(second)
    patient[0].until_signal("go")
    assert {run.phase for run in patient[1:]} == {"QUEUED"}


def test_stream_of_urgent_work_does_not_starve_the_patient(sandbox, backend):
    backend.start(queueing.gated).until_signal("go")
    running = backend.start(queueing.gated)
    running.until_signal("go")
    patient = launch(backend, queueing.gated, "3s")
    deadline = explain(sandbox, patient).deadline.ToNanoseconds()

    while True:
        urgent = launch(backend, queueing.gated, "1ms")
        finish(running)
        if explain(sandbox, urgent).deadline.ToNanoseconds() > deadline:
            break
        urgent.until_signal("go")
        assert patient.phase == "QUEUED"
        running = urgent
    patient.until_signal("go")
    assert urgent.phase == "QUEUED"


def test_high_tier_gets_the_next_slot_with_no_limit_set(backend, journal):
    def start(name, quality):
        return launch(backend, queueing.turn, quality, journal=journal.path, name=name)

    start("holder", "medium").until_recorded(journal, "start", "holder")
    runs = [start(tier, tier) for tier in ("low", "medium", "high")]
    for run in runs:
        until_waiting_for_a_slot(run)
    for name in ("low", "medium", "high", "holder"):
        journal.release(name)
    assert [run.wait() for run in runs] == ["SUCCEEDED"] * 3
    assert journal.names("start") == ["holder", "high", "medium", "low"]


def test_one_task_behind_a_wide_map_gets_one_of_the_next_slots(backend, journal):
    wide = backend.start(queueing.wide, journal=journal.path, indexes=[*range(10_000)])
    wide.until(lambda: journal.names("start"), "element")
    small = backend.start(queueing.turn, journal=journal.path, name="small")
    until_waiting_for_a_slot(small)

    for name in ("small", *(f"element{index}" for index in range(5))):
        journal.release(name)
    eventually(lambda: len(journal.names("start")) > 3, "the next turns")
    assert "small" in journal.names("start")[:3]
    assert small.wait() == "SUCCEEDED"
