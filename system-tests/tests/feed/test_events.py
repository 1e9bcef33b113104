"""The manual's examples, the rules for consumers, and Flyte's CloudEvents.

`python -m rig` holds the feed of a whole conformance run against the API.
"""

import uuid

from confluent_kafka import Producer
from flyteidl.core.execution_pb2 import NodeExecution, TaskExecution, WorkflowExecution
from flyteidl.event import cloudevents_pb2
from flytekit import Labels, Options
from google.protobuf import json_format

from rig import eventually, feed, sdk
from rig.docs import examples
from workflows import agent_tasks, maps


def test_topics_are_created_as_configured(loud):
    kafka = loud.kafka
    assert kafka.topics()[feed.TRANSITIONS] == 2
    assert kafka.settings(feed.TRANSITIONS)["retention.ms"] == str(3 * 86_400_000)


def test_the_manuals_examples(loud, client, tmp_path):
    options = Options(labels=Labels({"team": "tides"}))
    inputs = {"a": 1, "b": 2, "c": 3}
    run = client.launch(agent_tasks.sum_of_three, inputs, options=options)
    assert run.wait() == "SUCCEEDED"

    env = {"TURBOPROP_HOME": str(sdk.PACKAGE), "KAFKA": loud.kafka.address}
    generate, listen, *rebuild = (
        example.run({"my-run": run.name}, env, cwd=tmp_path)
        for example in examples("docs/using/events.md", "sh", "python")
    )
    assert generate == ""
    assert listen.splitlines() == [
        f"{phase} {agent_tasks.sum_of_three.name} {{'team': 'tides'}}"
        for phase in ("QUEUED", "RUNNING", "SUCCEEDED")
    ]
    assert len(rebuild) == 2
    for printed in rebuild:
        assert f"flytesnacks/development/{run.name}\tn1#0\tSUCCEEDED\n" in printed


def test_example_consumers_follow_the_rules_for_repeats_and_imposed_outcomes(loud):
    id = {"project": "made", "domain": "up", "name": "story"}
    execution = {"ref": {"id": id, "uid": str(uuid.uuid4())}}

    def node(name, phase):
        return {"node_changed": {"node_id": name, "phase": phase}}

    story = [
        (1, {"execution_changed": {"phase": "QUEUED"}}),
        (2, node("done", "RUNNING")),
        (3, node("done", "SUCCEEDED")),
        (2, node("done", "RUNNING")),
        (4, node("open", "RUNNING")),
        (5, node("open", "SUCCEEDED")),
        (6, {"execution_changed": {"phase": "SUCCEEDED"}}),
        (5, {"execution_changed": {"phase": "FAILED"}, "imposed": True}),
        (7, node("late", "RUNNING")),
    ]
    transition = sdk.message("turboprop.v1.Transition")
    producer = Producer({"bootstrap.servers": loud.kafka.address})
    for number, fields in story:
        value = transition(execution=execution, sequence=number, **fields)
        producer.produce(feed.TRANSITIONS, value.SerializeToString(), "made/up/story")
    assert producer.flush(120) == 0

    for lines in feed.run_examples(loud.kafka).values():
        told = {part: phase for key, part, phase in lines if key == "made/up/story"}
        assert told == {".": "FAILED", "done": "SUCCEEDED", "open": "ABORTED"}


def test_flytes_cloud_events_v2_tell_the_story_in_order(loud, client):
    options = Options(labels=Labels({"team": "tides"}))
    run = client.launch(maps.cubes, {"sides": [2, 3]}, options=options)
    key = f"flytesnacks/development/{run.name}"
    kafka = loud.kafka

    def parsed(record):
        prefix, _, name = record.headers["ce_type"].rpartition(".")
        assert prefix == "com.flyte.resource.cloudevents"
        assert record.headers["content-type"] == "application/json"
        event = getattr(cloudevents_pb2, f"CloudEvent{name}")()
        return record.headers, json_format.Parse(record.value, event)

    def whole_story():
        events = [parsed(r) for r in kafka.records("flyte-v2") if r.key == key]
        last = events[-1][1] if events else None
        is_own = isinstance(last, cloudevents_pb2.CloudEventWorkflowExecution)
        return is_own and last.raw_event.phase == WorkflowExecution.SUCCEEDED and events

    events = eventually(whole_story, "the last event")
    assert run.phase == "SUCCEEDED", "an event follows the record"
    transitions = [r.headers for r in kafka.records(feed.TRANSITIONS) if r.key == key]
    changes = [h["ce_id"] for h in transitions if h["ce_type"].endswith("_changed")]
    assert [headers["ce_id"] for headers, _ in events] == changes
    assert all(event.labels == {"team": "tides"} for _, event in events)

    by_source = {headers["ce_source"]: event for headers, event in events}
    last = by_source[f"{run.name}/end-node"]
    assert last.launch_plan_id.name == maps.cubes.name
    assert list(last.output_interface.outputs.variables) == ["o0"]
    cubes = last.raw_event.output_data.literals["o0"].collection.literals
    assert [cube.scalar.primitive.integer for cube in cubes] == [8, 27]
    node = by_source[f"{run.name}/n0"]
    assert node.raw_event.phase == NodeExecution.SUCCEEDED
    assert "cube" in node.task_exec_id.task_id.name
    assert list(node.output_interface.outputs.variables) == ["o0"]
    elements = {
        (event.raw_event.task_id.name, element.index)
        for headers, event in events
        if headers["ce_source"] == f"{run.name}/n0/0"
        for element in event.raw_event.metadata.external_resources
        if element.phase == TaskExecution.SUCCEEDED
    }
    assert elements == {(node.task_exec_id.task_id.name, index) for index in (0, 1)}
