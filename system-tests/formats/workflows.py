"""The catalog of a new fixture. Every task and workflow takes `x` and gives `x`."""

from typing import Any

from flyteidl.core.dynamic_job_pb2 import DynamicJobSpec

from chaos.workflows import DOMAIN, INPUT, INTEGER, PROJECT, STRING, Message, scalar

SYNC, ASYNC = "formats_call", "formats_job"
SIGNAL, APPROVAL = "go", "fine"
# A fixture outlives every shorter time, so a timer is either this far off or overdue.
CENTURY = {"seconds": 100 * 365 * 24 * 3600}
SOON = {"seconds": 30}


def identifier(kind: str, name: str) -> Message:
    place = {"project": PROJECT, "domain": DOMAIN}
    return {"resource_type": kind, **place, "name": name, "version": "1"}


def _interface(given: Message = INTEGER, result: Message = INTEGER) -> Message:
    return {
        "inputs": {"variables": {"x": {"type": given}}},
        "outputs": {"variables": {"x": {"type": result}}},
    }


def _task(name: str, kind: str, types: Message | None = None, **more: Any) -> Message:
    return {
        "id": identifier("TASK", name),
        "type": kind,
        "interface": types or _interface(),
        "metadata": more,
    }


TASKS = [
    _task("step", SYNC),
    _task("total", SYNC, _interface(given={"collection_type": INTEGER})),
    _task("inflate", SYNC, _interface(result=STRING)),
    _task("measure", ASYNC, _interface(given=STRING)),
    _task("job", ASYNC, timeout=CENTURY),
    _task("flaky", ASYNC, retries={"retries": 1}),
    _task("broken", ASYNC),
    _task("expand", ASYNC),
    _task(
        "cached",
        ASYNC,
        discoverable=True,
        discovery_version="1",
        cache_serializable=True,
    ),
]


def _of(node: str) -> Message:
    return {"promise": {"node_id": node, "var": "x"}}


def _node(id: str, source: str | Message, **kind: Any) -> Message:
    binding = _of(source) if isinstance(source, str) else source
    return {"id": id, "inputs": [{"var": "x", "binding": binding}], **kind}


def _run(task: str, id: str, source: str | Message = INPUT) -> Message:
    return _node(id, source, task_node={"reference_id": identifier("TASK", task)})


def _chain(*tasks: str) -> list[Message]:
    return [_run(t, f"n{i}", f"n{i - 1}" if i else INPUT) for i, t in enumerate(tasks)]


def _after(gate: Message) -> list[Message]:
    return [gate, _run("step", "n0") | {"upstream_node_ids": [gate["id"]]}]


def _sleep(duration: Message) -> list[Message]:
    return _after({"id": "gate", "gate_node": {"sleep": {"duration": duration}}})


def _inner(**reference: Message) -> list[Message]:
    return [_node("n0", INPUT, workflow_node=reference), _run("step", "n1", "n0")]


def _branch() -> list[Message]:
    negative = {
        "operator": "LT",
        "left_value": {"var": "x"},
        "right_value": {"primitive": {"integer": 0}},
    }
    choice = {
        "case": {"condition": {"comparison": negative}, "then_node": _run("step", "a")},
        "else_node": _run("job", "b"),
    }
    return [_node("n0", INPUT, branch_node={"if_else": choice})]


def _map() -> list[Message]:
    elements = {"collection": {"bindings": [scalar(0), _of(INPUT), scalar(1)]}}
    array = {
        "node": _run("job", "element", elements),
        "parallelism": 1,
        "is_original_sub_node_interface": {"value": True},
        "data_mode": "INDIVIDUAL_INPUT_FILES",
    }
    return [_node("n0", elements, array_node=array), _run("total", "n1", "n0")]


def futures(x: int) -> bytes:
    """The graph that the task `expand` leaves."""
    plan = {"launchplan_ref": identifier("LAUNCH_PLAN", "single")}
    spec = DynamicJobSpec(
        nodes=[
            _run("step", "d0", scalar(x)),
            _run("job", "d1", "d0"),
            _node("d2", "d1", workflow_node=plan),
        ],
        tasks=[task for task in TASKS if task["id"]["name"] in ("step", "job")],
        outputs=[{"var": "x", "binding": _of("d2")}],
        min_successes=3,
    )
    return bytes(spec.SerializeToString())


_ASK = {"signal_id": SIGNAL, "type": INTEGER, "output_variable_name": "x"}
_APPROVE = {"approve": {"signal_id": APPROVAL}}

# The last node gives the output. A workflow comes after those that it refers to.
WORKFLOWS = {
    "single": _chain("step"),
    "job": _chain("step", "job", "step"),
    "limited": _chain("job"),
    "retry": _chain("flaky"),
    "cached": _chain("cached"),
    "hit": _chain("cached", "job"),
    "large": _chain("inflate", "measure"),
    "dynamic": _chain("expand"),
    "broken": _chain("step", "broken"),
    "cleanup": _chain("broken"),
    "branch": _branch(),
    "map": _map(),
    "sub": _inner(sub_workflow_ref=identifier("WORKFLOW", "job")),
    "parent": _inner(launchplan_ref=identifier("LAUNCH_PLAN", "job")),
    "nap": _sleep(SOON),
    "hibernation": _sleep(CENTURY),
    "signal": [
        {"id": "gate", "gate_node": {"signal": _ASK}},
        _run("step", "n0", "gate"),
    ],
    "approval": _after(_node("gate", INPUT, gate_node=_APPROVE)),
}


def _template(name: str) -> Message:
    nodes = WORKFLOWS[name]
    return {
        "id": identifier("WORKFLOW", name),
        "interface": _interface(),
        "nodes": nodes,
        "outputs": [{"var": "x", "binding": _of(nodes[-1]["id"])}],
        "failure_node": _run("job", "on-failure") if name == "cleanup" else None,
    }


def workflow(name: str) -> Message:
    inner = [_template("job")] if name == "sub" else []
    return {"template": _template(name), "sub_workflows": inner}


def launch_plan(name: str) -> Message:
    parameter = {"var": {"type": INTEGER}, "required": True}
    return {
        "workflow_id": identifier("WORKFLOW", name),
        "default_inputs": {"parameters": {"x": parameter}},
    }


def scheduled_plan(x: int) -> Message:
    schedule = {"cron_schedule": {"schedule": f"@every {SOON['seconds']}s"}}
    return {
        "workflow_id": identifier("WORKFLOW", "single"),
        "fixed_inputs": {"literals": {"x": scalar(x)}},
        "entity_metadata": {"schedule": schedule},
    }
