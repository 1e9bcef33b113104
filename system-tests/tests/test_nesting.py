"""Leases, recovery and gates, across executions and at depth."""

from flyteidl.core.catalog_pb2 import CatalogCacheStatus

from flows import record
from harness import eventually
from workflows import control


def cache_status(run):
    status = run.node("work").closure.task_node_metadata.cache_status
    return CatalogCacheStatus.Name(status)


def holder_and_twins(backend, journal):
    holder = backend.start(record.twin, journal=journal.path)
    holder.until_recorded(journal, "start", "work")
    twins = [backend.start(record.twin, journal=journal.path) for _ in range(2)]
    for twin in twins:
        twin.until(lambda twin=twin: twin.phases() == {"work": "QUEUED"}, "waiting")
    return holder, twins


def test_serialized_twins_wait_and_share_one_result(backend, journal):
    holder, twins = holder_and_twins(backend, journal)
    journal.release("work")

    assert [run.result() for run in (holder, *twins)] == [7, 7, 7]
    assert cache_status(holder) == "CACHE_POPULATED"
    assert [cache_status(twin) for twin in twins] == ["CACHE_HIT", "CACHE_HIT"]
    assert journal.names("start") == ["work"]


def test_one_twin_takes_over_from_a_holder_that_is_aborted(backend, journal):
    holder, twins = holder_and_twins(backend, journal)
    holder.terminate("give way")
    eventually(lambda: len(journal.names("start")) == 2, "a twin to start")
    journal.release("work")

    assert [twin.result() for twin in twins] == [7, 7]
    assert sorted(map(cache_status, twins)) == ["CACHE_HIT", "CACHE_POPULATED"]
    assert journal.names("start") == ["work", "work"]


def recovered(backend, workflow, journal):
    first = backend.start(workflow, journal=journal.path)
    assert first.wait() == "FAILED"
    return first.recover()


def test_recovery_goes_into_a_dynamic_graph(backend, journal):
    run = recovered(backend, record.shaky_graph, journal)

    assert run.result() == 2
    assert run.phases("graph") == {"sound": "RECOVERED", "shaky": "SUCCEEDED"}
    assert journal.names("start") == ["plan", "sound", "shaky", "shaky"]
    assert run.synced(nodes=True).node_executions["graph"].outputs["o0"] == 2


def test_recovery_goes_into_a_map(backend, journal):
    run = recovered(backend, record.shaky_map, journal)

    assert run.result() == [2, 4, 6]
    assert journal.names("start") == ["1", "2", "3", "3"]


def test_recovery_goes_into_a_child_execution(backend, journal):
    run = recovered(backend, record.shaky_child, journal)

    assert run.result() == 42
    child = run.child(control.pair, "child")
    assert child.phases() == {"first": "RECOVERED", "second": "SUCCEEDED"}
    assert journal.names("start") == ["first", "second", "second"]


def test_recovering_a_success_runs_nothing_and_can_be_synced(backend, journal):
    first = recovered(backend, record.shaky_graph, journal)
    assert first.result() == 2
    starts = journal.names("start")

    again = first.recover()

    assert again.result() == 2
    assert again.phases() == {"graph": "RECOVERED"}
    assert "graph" in again.synced(nodes=True).node_executions
    assert journal.names("start") == starts


def test_a_gate_in_a_sub_workflow_in_a_dynamic_task_in_a_child(backend):
    run = backend.start(record.deep_gate, base=30)
    child = run.child(record.child_that_asks, "child")
    child.until_signal("deep")
    assert not run.synced(nodes=True).is_done

    backend.remote.set_signal("deep", child.name, 12)

    assert run.result() == 42
    assert child.result() == 42
