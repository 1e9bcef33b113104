"""What clients can read of an execution: nodes, the stream of transitions, data."""

from urllib.request import urlopen

import grpc
from flyteidl.service import dataproxy_pb2
from flyteidl.service.dataproxy_pb2_grpc import DataProxyServiceStub
from google.protobuf.json_format import MessageToDict

from flows import record
from workflows import control, dynamics


def test_flytekit_syncs_every_kind_of_node_at_every_stage(backend, journal):
    run = backend.start(record.every_kind, journal=journal.path, n=5)

    def synced_phase():
        run.synced(nodes=True)
        return run.phases().get("plain")

    run.until(lambda: synced_phase() == "RUNNING", "running job")
    run.until_signal("go")
    run.until_recorded(journal, "start", "plain")
    journal.release("plain")
    run.until(lambda: synced_phase() == "SUCCEEDED", "finished job")
    backend.remote.set_signal("go", run.name, 100)

    assert run.result() == 8 + 42 + 101 + 201 + 9
    nodes = run.synced(nodes=True).node_executions
    assert nodes["plain"].task_executions[0].outputs["o0"] == 6
    assert nodes["nested"].outputs["o0"] == 8
    assert nodes["child"].workflow_executions[0].outputs["o0"] == 42
    assert nodes["grown"].outputs["o0"] == [100, 101]
    assert nodes["mapped"].outputs["o0"] == [1, 8]
    inside = {
        child.metadata.spec_node_id
        for node in nodes.values()
        for child in node.subworkflow_node_executions.values()
    }
    assert {"first", "second", "dn0", "dn1"} <= inside
    assert any(name.endswith("positive") for name in inside)
    elements = run.tasks("mapped")[0].closure.metadata.external_resources
    assert [element.index for element in elements] == [0, 1]


def test_flytekit_syncs_an_execution_that_was_cut_short(backend, journal):
    run = backend.start(record.every_kind, journal=journal.path, n=5)
    run.until_signal("go")
    run.terminate("enough")

    assert run.wait() == "ABORTED"
    assert run.synced(nodes=True).node_executions["plain"].is_done


def test_watch_pushes_transitions_and_can_resume(sandbox, backend, journal):
    run = backend.start(control.held, journal=journal.path)

    def watch(**fields):
        return sandbox.api.call("WatchExecution", id=MessageToDict(run.id), **fields)

    stream = watch()
    seen = []
    for transition in stream:
        seen.append(transition)
        if transition.HasField("attempt_changed"):
            break
    run.until_recorded(journal, "start", "slow")
    journal.release("slow")
    seen.extend(stream)

    assert [t.sequence for t in seen] == list(range(1, len(seen) + 1))
    outputs = seen[-1].execution_changed.outputs.inline.literals
    assert outputs["o0"].scalar.primitive.integer == 2
    assert list(watch(fromSequence=4)) == seen[3:]
    assert list(watch(executionOnly=True)) == [
        t for t in seen if t.HasField("execution_changed")
    ]


def test_flyte_urls_resolve_at_any_depth(backend):
    run = backend.start(dynamics.fan_out, count=2)
    assert run.wait() == "SUCCEEDED"
    inner = run.node("n0", "dn1")

    assert backend.remote.get(inner.input_uri).get("a", int) == 1
    assert backend.remote.get(inner.closure.output_uri).get("o0", int) == 101
    total = backend.remote.get(run.execution.closure.outputs.uri + "/o1")
    assert total.scalar.primitive.integer == 201


def test_a_deck_is_downloaded_by_link_and_by_url(sandbox, backend):
    run = backend.start(record.illustrated, n=42)
    assert run.result() == 43

    with grpc.insecure_channel(sandbox.endpoint) as channel:
        link = DataProxyServiceStub(channel).CreateDownloadLink(
            dataproxy_pb2.CreateDownloadLinkRequest(
                artifact_type="ARTIFACT_TYPE_DECK",
                node_execution_id=run.node("draw").id,
            )
        )
    with urlopen(link.pre_signed_urls.signed_url[0]) as page:
        assert b"The answer is 42" in page.read()
    deck = backend.remote.get(f"flyte://v1/flytesnacks/development/{run.name}/draw/d")
    assert "The answer is 42" in str(getattr(deck, "data", deck))


def test_an_output_of_100_megabytes_reaches_flytekit(backend):
    text = backend.start(record.lengthy, megabytes=100).result()

    assert len(text) == 100_000_000
    assert text.endswith("0123456789")
