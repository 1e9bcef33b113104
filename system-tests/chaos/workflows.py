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
    # The labels of its executions.
    labels: Message | None = None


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


def interface(given: Message = INTEGER, result: Message = INTEGER) -> Message:
    return {
        "inputs": {"variables": {"x": {"type": given}}},
        "outputs": {"variables": {"x": {"type": result}}},
    }


def task_template(
    name: str, kind: str, types: Message | None = None, **more: Any
) -> Message:
    return {
        "id": identifier("TASK", name),
        "type": kind,
        "interface": types or interface(),
        "metadata": {"retries": {"retries": 4}, **more},
    }


def python_container(journal: Path, code: str, module: str, function: str) -> Message:
    """What flytekit registers for a task."""
    arguments = (
        "-- pyflyte-execute --inputs {{.input}} --output-prefix {{.outputPrefix}}"
        " --raw-output-data-prefix {{.rawOutputDataPrefix}}"
        " --checkpoint-path {{.checkpointOutputPrefix}}"
        " --prev-checkpoint {{.prevCheckpointPrefix}}"
        " --resolver flytekit.core.python_auto_container.default_task_resolver"
        f" -- task-module {module} task-name {function}"
    )
    unpack = ["pyflyte-fast-execute", "--additional-distribution", code]
    return {
        "image": "unused",
        "args": [*unpack, "--dest-dir", ".", *arguments.split()],
        "env": [{"key": "CHAOS_JOURNAL", "value": str(journal)}],
    }


def tasks(journal: Path, code: str) -> list[Message]:
    def shell(name: str, seconds: str) -> Message:
        arguments = [str(journal), "{{.outputPrefix}}", seconds]
        command = ["/bin/sh", "-c", _SCRIPT, "sh", *arguments]
        container = {"image": "unused", "command": command}
        types = {"inputs": interface()["inputs"]}
        return task_template(name, "container", types) | {"container": container}

    python = python_container(journal, code, "python_task", "add_one")
    cache: Message = {
        "discoverable": True,
        "discovery_version": "1",
        "cache_serializable": True,
    }
    return [
        task_template("step", SYNC),
        task_template("slow", SYNC),
        task_template("total", SYNC, interface(given={"collection_type": INTEGER})),
        task_template("inflate", SYNC, interface(result=STRING)),
        task_template("measure", SYNC, interface(given=STRING)),
        task_template("echo", "echo"),
        *(
            task_template(name, ASYNC)
            for name in ("job", "flaky", "hold", "broken", "expand")
        ),
        task_template("once", ASYNC, retries={"retries": 0}),
        task_template("overdue", ASYNC, retries={"retries": 0}, timeout={"seconds": 2}),
        task_template("cached", ASYNC, **cache),
        task_template("far", FAR),
        task_template("python", "python-task") | {"container": python},
        shell("shell", "0.5"),
        shell("shell_hold", "3600"),
    ]


def _of(node: str, variable: str = "x") -> Message:
    return {"promise": {"node_id": node, "var": variable}}


def _node(id: str, source: str | Message, **kind: Any) -> Message:
    binding = _of(source) if isinstance(source, str) else source
    return {"id": id, "inputs": [{"var": "x", "binding": binding}], **kind}


def run_task(task: str, id: str, source: str | Message = INPUT) -> Message:
    return _node(id, source, task_node={"reference_id": identifier("TASK", task)})


def chain(*names: str) -> list[Message]:
    sources = [INPUT, *(f"n{i}" for i in range(len(names)))]
    return [run_task(name, f"n{i}", sources[i]) for i, name in enumerate(names)]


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
        "case": {
            "condition": {"comparison": below},
            "then_node": run_task("step", "low"),
        },
        "else_node": run_task("echo", "high"),
    }
    return _node("n0", INPUT, branch_node={"if_else": choice})


def mapped(task: str) -> list[Message]:
    elements = {"collection": {"bindings": [_of(INPUT), scalar(1), scalar(2)]}}
    array = {
        "node": run_task(task, "element", elements),
        "is_original_sub_node_interface": {"value": True},
        "data_mode": "INDIVIDUAL_INPUT_FILES",
    }
    return [_node("n0", elements, array_node=array), run_task("total", "n1", "n0")]


def futures(x: int) -> bytes:
    """The graph that the task `expand` leaves: a step, and a child after it."""
    spec = DynamicJobSpec(
        nodes=[run_task("step", "d0", scalar(x)), _child("single", "d1", "d0")],
        tasks=[task_template("step", SYNC)],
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
    Flow("single", 30, chain("step"), lambda x: x + 1),
    Flow("chain", 12, chain("step", "step", "step"), lambda x: x + 3),
    Flow("job", 8, chain("job"), lambda x: x + 1),
    Flow("once", 3, chain("once"), lambda x: x + 1),
    Flow("retry", 3, chain("flaky", "step"), lambda x: x + 2),
    Flow("branch", 4, [_branch()], lambda x: x + 1 if x < 50 else x),
    Flow("sub", 4, [_node("n0", INPUT, workflow_node=_SINGLE)], lambda x: x + 1),
    Flow(
        "child", 4, [_child("job", "n0"), run_task("step", "n1", "n0")], lambda x: x + 2
    ),
    Flow("map", 2, mapped("step"), lambda x: x + 6),
    Flow("jobs", 2, mapped("job"), lambda x: x + 6),
    Flow("dynamic", 3, chain("expand"), lambda x: x + 2),
    Flow("cached", 4, chain("cached"), lambda x: x + 1),
    Flow("large", 3, chain("inflate", "measure"), lambda x: x + LARGE),
    Flow("length", 0, chain("measure"), lambda x: None, takes=STRING),
    Flow(
        "bulky",
        1,
        [run_task("inflate", "n0"), _child("length", "n1", "n0")],
        lambda x: x + LARGE,
    ),
    Flow("slow", 3, chain("slow"), lambda x: x + 1),
    Flow("python", 1, chain("python", "step"), lambda x: x + 2),
    Flow(
        "process",
        2,
        [
            run_task("shell", "n0"),
            run_task("step", "n1") | {"upstream_node_ids": ["n0"]},
        ],
        lambda x: x + 1,
    ),
    Flow(
        "sleep",
        3,
        [_NAP, run_task("step", "n0") | {"upstream_node_ids": ["nap"]}],
        lambda x: x + 1,
    ),
    Flow(
        "signal",
        3,
        [_ASK, run_task("step", "n0", GATE)],
        lambda x: SIGNAL_VALUE + 1,
        signalled=True,
    ),
    Flow(
        "deadline",
        3,
        [_HURRY, run_task("step", "n0", GATE)],
        lambda x: SIGNAL_VALUE + 1,
    ),
    Flow("far", 0, chain("far"), lambda x: None),
    Flow(
        "fail",
        2,
        [run_task("hold", "held"), run_task("broken", "n0")],
        lambda x: "Broken",
    ),
    Flow("timeout", 2, chain("overdue"), lambda x: "TimeoutExpired"),
    Flow("held", 2, chain("hold"), lambda x: None, terminated=True),
    Flow(
        "abort",
        1,
        [_child("held", "child"), run_task("shell_hold", "shell"), *mapped("hold")],
        lambda x: None,
        terminated=True,
    ),
    Flow(
        "race",
        3,
        [run_task("job", "n0"), _child("job", "n1", "n0")],
        lambda x: x + 2,
        terminated=True,
    ),
]
BY_NAME = {flow.name: flow for flow in FLOWS}


def _template(flow: Flow) -> Message:
    return {
        "id": identifier("WORKFLOW", flow.name),
        "interface": interface(given=flow.takes or INTEGER),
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
