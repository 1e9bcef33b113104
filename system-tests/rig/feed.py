"""Holds the event feed to its contract, after whatever a backend has run."""

import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from flyteidl.admin.common_pb2 import NamedEntityIdentifier, ResourceListRequest
from flyteidl.admin.node_execution_pb2 import NodeExecutionListRequest
from flyteidl.admin.project_pb2 import ProjectListRequest
from flyteidl.admin.task_execution_pb2 import TaskExecutionListRequest
from flyteidl.core.execution_pb2 import NodeExecution, TaskExecution, WorkflowExecution
from flyteidl.service.admin_pb2_grpc import AdminServiceStub

from rig import asyncapi, sdk
from rig.api import Api
from rig.kafka import Kafka
from rig.package import JAVA
from rig.processes import PATIENCE, eventually

TRANSITIONS = "turboprop.transitions"
FINAL = {"SUCCEEDED", "FAILED", "ABORTED"}

# An execution, one of its parts and the phase of that, as the example consumers print.
Line = tuple[str, ...]


def audit(api: Api, kafka: Kafka) -> str:
    """Waits until every execution has ended. Raises, or says what it has checked."""
    admin = AdminServiceStub(api.channel)
    eventually(
        lambda: all(_phase(e) in FINAL for e in _executions(admin)),
        "every execution to end",
    )
    executions = _executions(admin)
    answered = {line for e in executions for line in _lines(admin, e)}
    stories = _stories(kafka)
    in_flyte = _in_flyte(stories)
    for language, lines in run_examples(kafka).items():
        rebuilt = {(*line[:2], in_flyte.get(line[:2], line[2])) for line in lines}
        assert rebuilt == answered, (
            f"Only the {language} consumer says {sorted(rebuilt - answered)[:20]}, "
            f"and only the API says {sorted(answered - rebuilt)[:20]}"
        )
    for execution in executions:
        _check_story(execution, stories[_key(execution.id)])
    statuses = _check_statuses(kafka, stories)
    records = asyncapi.check(kafka)
    return (
        f"The feed agrees with the API on {len(answered)} phases in {len(executions)} "
        f"executions and has all {statuses} task statuses. "
        f"{records} records match the AsyncAPI file."
    )


def run_examples(kafka: Kafka) -> dict[str, set[Line]]:
    """What each of the package's example consumers prints."""
    examples = sdk.PACKAGE / "examples" / "consumer"
    with tempfile.TemporaryDirectory() as generated:
        sdk.protoc(f"--python_out={generated}")
        python = [sys.executable, examples / "phases.py", kafka.address]
        java = [JAVA, "-XX:TieredStopAtLevel=1", "-cp", f"{sdk.PACKAGE}/sdk/java/*"]
        return {
            "Python": _run(python, PYTHONPATH=generated),
            "Java": _run([*java, examples / "Phases.java", kafka.address]),
        }


def _run(command: list[Any], **env: str) -> set[Line]:
    printed = subprocess.check_output(
        command, env={**os.environ, **env}, text=True, timeout=PATIENCE
    )
    return {tuple(line.split("\t")) for line in printed.splitlines()}


def _key(id: Any) -> str:
    return f"{id.project}/{id.domain}/{id.name}"


def _phase(execution: Any) -> str:
    return str(WorkflowExecution.Phase.Name(execution.closure.phase))


def _all(method: Any, request: Any, field: str) -> Iterator[Any]:
    request.limit = 500
    while True:
        page = method(request, timeout=PATIENCE)
        yield from getattr(page, field)
        if not page.token:
            return
        request.token = page.token


def _executions(admin: Any) -> list[Any]:
    """With those that are archived, or whose project is."""
    anything = "value_in(state,0;1)"
    projects = ProjectListRequest(filters=anything)
    requests = [
        ResourceListRequest(
            id=NamedEntityIdentifier(project=project.id, domain=domain.id),
            filters=anything,
        )
        for project in _all(admin.ListProjects, projects, "projects")
        for domain in project.domains
    ]
    return [e for r in requests for e in _all(admin.ListExecutions, r, "executions")]


def _lines(admin: Any, execution: Any) -> Iterator[Line]:
    key = _key(execution.id)
    yield key, ".", _phase(execution)
    parents = [""]
    for parent in parents:
        nodes = NodeExecutionListRequest(
            workflow_execution_id=execution.id, unique_parent_id=parent
        )
        for node in _all(admin.ListNodeExecutions, nodes, "node_executions"):
            name = node.id.node_id
            yield key, name, NodeExecution.Phase.Name(node.closure.phase)
            if node.metadata.is_parent_node or node.metadata.is_dynamic:
                parents.append(name)
            tasks = TaskExecutionListRequest(node_execution_id=node.id)
            for task in _all(admin.ListTaskExecutions, tasks, "task_executions"):
                phase = TaskExecution.Phase.Name(task.closure.phase)
                yield key, f"{name}#{task.id.retry_attempt}", phase
                for element in task.closure.metadata.external_resources:
                    phase = TaskExecution.Phase.Name(element.phase)
                    yield key, f"{name}[{element.index}]", phase


def _stories(kafka: Kafka) -> dict[str, list[Any]]:
    """Each execution's transitions as they first came, void ones included."""
    parse = sdk.message("turboprop.v1.Transition").FromString
    by_id: dict[str, Any] = {}
    stories = defaultdict(list)
    for record in kafka.records(TRANSITIONS):
        id, transition = record.headers["ce_id"], parse(record.value)
        assert record.key == _key(transition.execution.ref.id), id
        if id not in by_id:
            by_id[id] = transition
            stories[record.key].append(transition)
        assert by_id[id] == transition, f"two different records have the id {id}"
    return stories


def _in_flyte(stories: dict[str, list[Any]]) -> dict[Line, str]:
    """The attempts and elements that Flyte's API shows otherwise than the feed."""
    phases: dict[Line, str] = {}
    for key, story in stories.items():
        for transition in story:
            attempt, element = transition.attempt_changed, transition.element_changed
            part = f"{attempt.id.node_id}#{attempt.id.attempt}"
            if attempt.report.HasField("futures"):
                phases[key, part] = "SUCCEEDED"
            elif _was_cancelled(attempt.report):
                phases[key, part] = "FAILED"
            elif element.settled and _was_cancelled(element.report):
                phases[key, f"{element.id.node_id}[{element.id.element}]"] = "FAILED"
    return phases


def _was_cancelled(report: Any) -> bool:
    return bool(report.aborted_elsewhere and report.HasField("error"))


def _check_story(execution: Any, story: list[Any]) -> None:
    key = _key(execution.id)
    numbers = [t.sequence for t in story if not t.imposed]
    assert numbers == list(range(1, len(numbers) + 1)), f"{key} has {numbers}"
    assert story[0].execution_changed.phase == WorkflowExecution.QUEUED, key
    described = story[0].execution
    assert _same(described.workflow, execution.closure.workflow_id), key
    assert _same(described.launch_plan, execution.spec.launch_plan), key
    assert execution.spec.labels.values.items() <= described.labels.items(), key
    for transition in story:
        for field in ("workflow", "launch_plan", "labels"):
            assert getattr(transition.execution, field) == getattr(described, field), (
                key
            )


def _same(one: Any, other: Any) -> bool:
    return (_key(one), one.version) == (_key(other), other.version)


def _check_statuses(kafka: Kafka, stories: dict[str, list[Any]]) -> int:
    """Whatever a runner or an agent has reported must have become a transition."""
    told: set[Line] = set()
    for key, story in stories.items():
        for transition in story:
            kind = transition.WhichOneof("kind")
            if kind in ("attempt_changed", "element_changed"):
                change = getattr(transition, kind)
                told.update(_status(key, change.id, r) for r in _sources(change.report))
    parse = sdk.message("turboprop.v1.TaskStatus").FromString
    reported = set()
    for topic in kafka.topics():
        for record in kafka.records(topic) if topic.endswith(".task-status") else []:
            status = parse(record.value)
            reported.add(_status(record.key, status.attempt, status.report))
    assert reported <= told, f"the feed lacks {sorted(reported - told)[:20]}"
    return len(reported)


def _sources(report: Any) -> Iterator[Any]:
    """The report, and what the gateway said if propeller had something to add."""
    yield report
    said = type(report)
    if report.HasField("futures") or report.error.code == "OutputTypeMismatch":
        yield said(phase=TaskExecution.SUCCEEDED, reason=report.reason)
    elif _was_cancelled(report):
        yield said(phase=TaskExecution.FAILED, reason=report.reason)
    elif report.phase == TaskExecution.ABORTED and not report.stop_unconfirmed:
        yield said(phase=TaskExecution.ABORTED)


def _status(key: str, id: Any, report: Any) -> Line:
    """An element's last transition has propeller's verdict, as on a time-out."""
    phase = TaskExecution.Phase.Name(report.phase)
    said = (
        ("ended",)
        if id.HasField("element") and phase in FINAL
        else (phase, report.reason)
    )
    return key, f"{id.node_id}[{id.element}]#{id.attempt}", *said
