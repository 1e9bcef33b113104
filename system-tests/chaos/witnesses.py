"""Gathers the evidence from the journal, the topics, the API and the process table."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from flyteidl.admin import common_pb2, execution_pb2, node_execution_pb2
from flyteidl.admin.task_execution_pb2 import TaskExecutionListRequest

from chaos import topics, workflows
from chaos.checker import FINAL
from chaos.client import SCHEDULED_PLAN, Client, execution_id, seconds
from chaos.evidence import (
    Attempt,
    Entry,
    Evidence,
    Execution,
    Launch,
    Schedule,
    Transition,
)
from chaos.stack import Stack
from rig import Api

# Reading every node and attempt costs more than running them. So that is done for all
# executions that did not succeed, and for one in this many of the others.
SAMPLE = 10


def gather(
    stack: Stack, client: Client, archive: topics.Archive, evidence: Evidence
) -> None:
    uids = dict(stack.sql("select name, uid from admin.executions"))

    def called(name: str, uid: str) -> str:
        return name if uids.get(name) == uid else f"{name}~{uid}"

    def attempt(output_prefix: str) -> Attempt:
        name, uid, node, number = output_prefix.split("/")[-4:]
        return Attempt(called(name, uid), node, int(number))

    listed = list(_listed(client))
    api = stack.running("admin")[0].api
    evidence.executions = _executions(client, api, listed)
    if evidence.schedule:
        _add_ticks(listed, evidence, evidence.schedule)
    archive.read()
    evidence.transitions = _transitions(archive, api, called)
    commands: dict[str, bytes] = {}
    for id, value in archive.values(topics.COMMANDS):
        if commands.setdefault(id, value) != value:
            uid = id.split("/")[0]
            name = next((name for name in uids if uids[name] == uid), None)
            lost = (name for name in evidence.transitions if name.endswith(f"~{uid}"))
            evidence.forked_commands.append((name or next(lost, uid), id))
    at = "0"
    for line in stack.journal.read_text().splitlines():
        stamp, event, prefix = line.split(" ", 2)
        # An abort can kill a task's `date`. Its line still came after the one before.
        at = stamp or at
        evidence.journal.append(Entry(float(at), event, attempt(prefix)))
    evidence.processes = [attempt(prefix) for prefix in stack.running_attempts()]
    evidence.jobs = {attempt(prefix): at for prefix, at in stack.jobs().items()}


def _add_ticks(listed: list[Any], evidence: Evidence, schedule: Schedule) -> None:
    """An earlier run on the same stack has ticks too, which are left out."""
    ticks = []
    for execution in listed:
        tick = seconds(execution.spec.metadata.scheduled_at)
        if execution.spec.launch_plan.name == SCHEDULED_PLAN["name"] and (
            tick >= schedule.began
        ):
            ticks.append(tick)
            evidence.launches.append(Launch(execution.id.name, 1))
    evidence.schedule = schedule._replace(ticks=tuple(ticks))


def _phase(message: Any) -> str:
    phases = message.DESCRIPTOR.fields_by_name["phase"].enum_type
    return sys.intern(phases.values_by_number[message.phase].name)


def _transitions(
    archive: topics.Archive, api: Api, called: Callable[[str, str], str]
) -> dict[str, list[Transition]]:
    parse = api.message("turboprop.v1.Transition").FromString
    found = defaultdict(list)
    for _, value in archive.values(topics.TRANSITIONS):
        record = parse(value)
        step = Transition(
            record.sequence, hash(value), seconds(record.occurred_at), "request"
        )
        step = step._replace(imposed=record.imposed, restated=record.restated)
        kind = record.WhichOneof("kind")
        change = getattr(record, kind)
        if kind == "execution_changed":
            step = step._replace(kind="execution", phase=_phase(change))
        elif kind == "node_changed":
            step = step._replace(kind="node", phase=_phase(change), node=change.node_id)
        elif kind in ("attempt_changed", "element_changed"):
            element = f"@{change.id.element}" if change.id.HasField("element") else ""
            step = step._replace(
                kind="attempt",
                phase=_phase(change.report),
                node=change.id.node_id + element,
                attempt=change.id.attempt,
                code=change.report.error.code.removeprefix("RetriesExhausted|"),
                stop_unconfirmed=change.report.stop_unconfirmed,
            )
        execution = record.execution.ref
        found[called(execution.id.name, execution.uid)].append(step)
    return dict(found)


def _listed(client: Client) -> Iterator[Any]:
    place = {"project": workflows.PROJECT, "domain": workflows.DOMAIN}
    request = common_pb2.ResourceListRequest(id=place, limit=500)
    while True:
        page = client.call("ListExecutions", request)
        yield from page.executions
        if not page.token:
            return
        request.token = page.token


def _executions(client: Client, api: Api, listed: list[Any]) -> dict[str, Execution]:
    def describe(index: int, listed: Any) -> tuple[str, Execution]:
        name, phase, error = (
            listed.id.name,
            _phase(listed.closure),
            listed.closure.error,
        )
        parent = listed.spec.metadata.parent_node_execution.execution_id.name
        code = error.code.removeprefix("RetriesExhausted|")
        found = Execution(phase, None, code, error.message, parent)
        found = found._replace(created_at=seconds(listed.closure.created_at))
        if phase in FINAL:
            watched = api.call("WatchExecution", id=execution_id(name))
            found = found._replace(sequences=tuple(t.sequence for t in watched))
        if phase == "SUCCEEDED":
            request = execution_pb2.WorkflowExecutionGetDataRequest(id=listed.id)
            outputs = client.call("GetExecutionData", request).full_outputs
            found = found._replace(output=workflows.number(outputs.literals["x"]))
        if phase != "SUCCEEDED" or index % SAMPLE == 0:
            found = found._replace(open_parts=tuple(_open_parts(client, listed.id)))
        return name, found

    with ThreadPoolExecutor(4) as pool:
        return dict(pool.map(describe, range(len(listed)), listed))


def _open_parts(client: Client, execution: Any, parent: str = "") -> Iterator[str]:
    request = node_execution_pb2.NodeExecutionListRequest(
        workflow_execution_id=execution, unique_parent_id=parent, limit=100
    )
    for node in client.call("ListNodeExecutions", request).node_executions:
        if _phase(node.closure) not in FINAL:
            yield node.id.node_id
        if node.id.node_id.endswith(("start-node", "end-node")):
            continue
        request = TaskExecutionListRequest(node_execution_id=node.id, limit=100)
        for attempt in client.call("ListTaskExecutions", request).task_executions:
            if _phase(attempt.closure) not in FINAL:
                yield f"{node.id.node_id}#{attempt.id.retry_attempt}"
        if node.metadata.is_parent_node:
            yield from _open_parts(client, execution, node.id.node_id)
