"""What the API says of things that no longer change. A later build may say more, not less."""

from collections.abc import Iterator
from hashlib import sha256
from typing import Any

from google.protobuf.json_format import MessageToDict

from chaos.workflows import PROJECT
from formats import workflows
from formats.client import PLACE, Client
from formats.world import World


def ask(client: Client, question: dict[str, Any]) -> Any:
    if "path" in question:
        return _shortened(client.get(question["path"]))
    told = client.transitions(question["execution"], question["transitions"])
    for transition in told[1:]:
        transition.ClearField("execution")
    return _shortened([MessageToDict(transition) for transition in told])


def questions(world: World) -> Iterator[dict[str, Any]]:
    for path in _paths(world):
        yield {"path": f"/api/v1/{path}"}
    recorded = (
        "select name, last_sequence from admin.executions where last_sequence > 0"
    )
    for name, count in world.sql(f"{recorded} order by 1"):
        yield {"execution": name, "transitions": count}


def differences(old: Any, new: Any, where: str = "") -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            yield from differences(value, new.get(key), f"{where}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, value in enumerate(old):
            yield from differences(value, new[index], f"{where}[{index}]")
    elif old != new:
        yield f"{where} was {old!r} and is {new!r}"


def _paths(world: World) -> Iterator[str]:
    yield f"projects/{PROJECT}"
    yield f"project_domain_attributes/{PLACE}?resource_type=CLUSTER_RESOURCE"
    yield f"tasks/{PLACE}?limit=100"
    yield f"launch_plans/{PLACE}?limit=100"
    yield f"active_launch_plans/{PLACE}?limit=100"
    yield from (f"workflows/{PLACE}/{name}/1" for name in workflows.WORKFLOWS)
    for (name,) in world.sql(
        "select name from admin.executions where ended order by 1"
    ):
        yield f"executions/{PLACE}/{name}"
        yield f"data/executions/{PLACE}/{name}"
        yield f"node_executions/{PLACE}/{name}?limit=100"
    for name, node in world.sql(
        "select name, node_id from admin.node_executions n"
        " join admin.executions e on e.id = execution_id"
        " where n.ended and node_id not like '%-node' order by 1, 2"
    ):
        for kind in ("node_executions", "data/node_executions"):
            yield f"{kind}/{PLACE}/{name}/{node}"
        yield f"task_executions/{PLACE}/{name}/{node}?limit=100"


def _shortened(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _shortened(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_shortened(inner) for inner in value]
    if isinstance(value, str) and len(value) > 1000:
        return f"sha256:{sha256(value.encode()).hexdigest()}"
    return value
