"""Small workflows that together have every kind of node, and how each must end.

They are written as protobuf, since importing flytekit would cost more than a short run's
whole load. Every task and workflow takes `x`, and all but the shell commands give `x`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from flyteidl.core.dynamic_job_pb2 import DynamicJobSpec
from flyteidl.core.literals_pb2 import LiteralMap

Message = dict[str, Any]

PROJECT, DOMAIN = "flytesnacks", "development"
SYNC, ASYNC = "chaos_call", "chaos_job"
# A second agent serves this type, so that it can be away for long and hold up little.
FAR = "chaos_far"
# Above this size a value travels through the blob store.
LARGE = 25 * 1024
SIGNAL, SIGNAL_VALUE = "go", 1000
GATE, GATE_SECONDS = "ask", 8
TICK_SECONDS = 7
INTEGER, STRING = {"simple": "INTEGER"}, {"simple": "STRING"}
INPUT = "start-node"

# Arguments: the journal, the output prefix, seconds to take.
_SCRIPT = """
ulimit -S -f unlimited
note() { echo "$(date +%s.%N) $1 $prefix" >> "$journal"; }
journal=$1 prefix=$2
trap 'note stop; exit 1' TERM
note start
sleep "$3" & wait
note stop
"""


@dataclass(frozen=True)
class Flow:
    """`ends` gives the output, or the code of the error; None if only an abort ends it."""

    name: str
    weight: int
    nodes: list[Message]
    ends: Callable[[int], int | str | None]
    signalled: bool = False
    terminated: bool = False
    takes: Message | None = None


def identifier(kind: str, name: str) -> Message:
    place = {"project": PROJECT, "domain": DOMAIN}
    return {"resource_type": kind, **place, "name": f"chaos.{name}", "version": "1"}


def scalar(value: int | str) -> Message:
    field = "integer" if isinstance(value, int) else "string_value"
    return {"scalar": {"primitive": {field: value}}}


def values(x: int | str) -> Any:
    return LiteralMap(literals={"x": scalar(x)})


def number(literal: Any) -> int:
    return int(literal.scalar.primitive.integer)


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
        "metadata": {"retries": {"retries": 4}, **more},
    }


def _python(journal: Path, code: str) -> Message:
    """What flytekit registers for python_task.py."""
    arguments = (
        "-- pyflyte-execute --inputs {{.input}} --output-prefix {{.outputPrefix}}"
        " --raw-output-data-prefix {{.rawOutputDataPrefix}}"
        " --checkpoint-path {{.checkpointOutputPrefix}}"
        " --prev-checkpoint {{.prevCheckpointPrefix}}"
        " --resolver flytekit.core.python_auto_container.default_task_resolver"
        " -- task-module python_task task-name add_one"
    )
    unpack = ["pyflyte-fast-execute", "--additional-distribution", code]
    container = {
        "image": "unused",
        "args": [*unpack, "--dest-dir", ".", *arguments.split()],
        "env": [{"key": "CHAOS_JOURNAL", "value": str(journal)}],
    }
    return _task("python", "python-task") | {"container": container}


def tasks(journal: Path, code: str) -> list[Message]:
    def shell(name: str, seconds: str) -> Message:
        arguments = [str(journal), "{{.outputPrefix}}", seconds]
        command = ["/bin/sh", "-c", _SCRIPT, "sh", *arguments]
        container = {"image": "unused", "command": command}
        types = {"inputs": _interface()["inputs"]}
        return _task(name, "container", types) | {"container": container}

    cache: Message = {
        "discoverable": True,
        "discovery_version": "1",
        "cache_serializable": True,
    }
    return [
        _task("step", SYNC),
        _task("slow", SYNC),
        _task("total", SYNC, _interface(given={"collection_type": INTEGER})),
        _task("inflate", SYNC, _interface(result=STRING)),
        _task("measure", SYNC, _interface(given=STRING)),
        _task("echo", "echo"),
        *(_task(name, ASYNC) for name in ("job", "flaky", "hold", "broken", "expand")),
        _task("once", ASYNC, retries={"retries": 0}),
        _task("overdue", ASYNC, retries={"retries": 0}, timeout={"seconds": 2}),
        _task("cached", ASYNC, **cache),
        _task("far", FAR),
        _python(journal, code),
        shell("shell", "0.5"),
        shell("shell_hold", "3600"),
    ]


def _of(node: str, variable: str = "x") -> Message:
    return {"promise": {"node_id": node, "var": variable}}


def _node(id: str, source: str | Message, **kind: Any) -> Message:
    binding = _of(source) if isinstance(source, str) else source
    return {"id": id, "inputs": [{"var": "x", "binding": binding}], **kind}


def _run(task: str, id: str, source: str | Message = INPUT) -> Message:
    return _node(id, source, task_node={"reference_id": identifier("TASK", task)})


def _chain(*names: str) -> list[Message]:
    sources = [INPUT, *(f"n{i}" for i in range(len(names)))]
    return [_run(name, f"n{i}", sources[i]) for i, name in enumerate(names)]


def _child(flow: str, id: str, source: str | Message = INPUT) -> Message:
    plan = {"launchplan_ref": identifier("LAUNCH_PLAN", flow)}
    return _node(id, source, workflow_node=plan)


def _branch() -> Message:
    below = {
        "operator": "LT",
        "left_value": {"var": "x"},
        "right_value": {"primitive": {"integer": 50}},
    }
    choice = {
        "case": {"condition": {"comparison": below}, "then_node": _run("step", "low")},
        "else_node": _run("echo", "high"),
    }
    return _node("n0", INPUT, branch_node={"if_else": choice})


def _map(task: str) -> list[Message]:
    elements = {"collection": {"bindings": [_of(INPUT), scalar(1), scalar(2)]}}
    array = {
        "node": _run(task, "element", elements),
        "is_original_sub_node_interface": {"value": True},
        "data_mode": "INDIVIDUAL_INPUT_FILES",
    }
    return [_node("n0", elements, array_node=array), _run("total", "n1", "n0")]


def futures(x: int) -> bytes:
    """The graph that the task `expand` leaves: a step, and a child after it."""
    spec = DynamicJobSpec(
        nodes=[_run("step", "d0", scalar(x)), _child("single", "d1", "d0")],
        tasks=[_task("step", SYNC)],
        outputs=[{"var": "x", "binding": _of("d1")}],
        min_successes=2,
    )
    return bytes(spec.SerializeToString())


_SINGLE = {"sub_workflow_ref": identifier("WORKFLOW", "single")}
_NAP = {"id": "nap", "gate_node": {"sleep": {"duration": {"seconds": 2}}}}
_ASK = {
    "id": GATE,
    "gate_node": {
        "signal": {"signal_id": SIGNAL, "type": INTEGER, "output_variable_name": "x"}
    },
}

_HURRY = _ASK | {"metadata": {"timeout": {"seconds": GATE_SECONDS}}}

# The last node gives the output. A flow comes after those that it refers to.
# The load itself launches none that has no weight.
FLOWS = [
    Flow("single", 30, _chain("step"), lambda x: x + 1),
    Flow("chain", 12, _chain("step", "step", "step"), lambda x: x + 3),
    Flow("job", 8, _chain("job"), lambda x: x + 1),
    Flow("once", 3, _chain("once"), lambda x: x + 1),
    Flow("retry", 3, _chain("flaky", "step"), lambda x: x + 2),
    Flow("branch", 4, [_branch()], lambda x: x + 1 if x < 50 else x),
    Flow("sub", 4, [_node("n0", INPUT, workflow_node=_SINGLE)], lambda x: x + 1),
    Flow("child", 4, [_child("job", "n0"), _run("step", "n1", "n0")], lambda x: x + 2),
    Flow("map", 2, _map("step"), lambda x: x + 6),
    Flow("jobs", 2, _map("job"), lambda x: x + 6),
    Flow("dynamic", 3, _chain("expand"), lambda x: x + 2),
    Flow("cached", 4, _chain("cached"), lambda x: x + 1),
    Flow("large", 3, _chain("inflate", "measure"), lambda x: x + LARGE),
    Flow("length", 0, _chain("measure"), lambda x: None, takes=STRING),
    Flow(
        "bulky",
        1,
        [_run("inflate", "n0"), _child("length", "n1", "n0")],
        lambda x: x + LARGE,
    ),
    Flow("slow", 3, _chain("slow"), lambda x: x + 1),
    Flow("python", 1, _chain("python", "step"), lambda x: x + 2),
    Flow(
        "process",
        2,
        [_run("shell", "n0"), _run("step", "n1") | {"upstream_node_ids": ["n0"]}],
        lambda x: x + 1,
    ),
    Flow(
        "sleep",
        3,
        [_NAP, _run("step", "n0") | {"upstream_node_ids": ["nap"]}],
        lambda x: x + 1,
    ),
    Flow(
        "signal",
        3,
        [_ASK, _run("step", "n0", GATE)],
        lambda x: SIGNAL_VALUE + 1,
        signalled=True,
    ),
    Flow("deadline", 3, [_HURRY, _run("step", "n0", GATE)], lambda x: SIGNAL_VALUE + 1),
    Flow("far", 0, _chain("far"), lambda x: None),
    Flow("fail", 2, [_run("hold", "held"), _run("broken", "n0")], lambda x: "Broken"),
    Flow("timeout", 2, _chain("overdue"), lambda x: "TimeoutExpired"),
    Flow("held", 2, _chain("hold"), lambda x: None, terminated=True),
    Flow(
        "abort",
        1,
        [_child("held", "child"), _run("shell_hold", "shell"), *_map("hold")],
        lambda x: None,
        terminated=True,
    ),
    Flow(
        "race",
        3,
        [_run("job", "n0"), _child("job", "n1", "n0")],
        lambda x: x + 2,
        terminated=True,
    ),
]
BY_NAME = {flow.name: flow for flow in FLOWS}


def _template(flow: Flow) -> Message:
    return {
        "id": identifier("WORKFLOW", flow.name),
        "interface": _interface(given=flow.takes or INTEGER),
        "nodes": flow.nodes,
        "outputs": [{"var": "x", "binding": _of(flow.nodes[-1]["id"])}],
    }


def workflow(flow: Flow) -> Message:
    inner = [_template(FLOWS[0])] if flow.name == "sub" else []
    return {"template": _template(flow), "sub_workflows": inner}


def launch_plan(flow: Flow) -> Message:
    parameter = {"var": {"type": flow.takes or INTEGER}, "required": True}
    return {
        "workflow_id": identifier("WORKFLOW", flow.name),
        "default_inputs": {"parameters": {"x": parameter}},
    }


def scheduled_plan() -> Message:
    """Each tick runs `single` on 0."""
    parameter = {"var": {"type": INTEGER}, "default": scalar(0)}
    schedule = {"cron_schedule": {"schedule": f"@every {TICK_SECONDS}s"}}
    return {
        "workflow_id": identifier("WORKFLOW", "single"),
        "default_inputs": {"parameters": {"x": parameter}},
        "entity_metadata": {"schedule": schedule},
    }
