"""The fuzzers, which live beside the unit tests, and the inputs that each starts from."""

from dataclasses import dataclass
from pathlib import Path

from flyteidl.core import dynamic_job_pb2, literals_pb2, workflow_pb2
from flyteidl.core.errors_pb2 import ErrorDocument
from google.protobuf import text_format
from google.protobuf.message import Message

ROOT = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Target:
    module: str
    fuzzer: str
    seeds: list[bytes]


def texts(*seeds: str) -> list[bytes]:
    return [seed.encode() for seed in seeds]


def messages(kind: type[Message], *seeds: str) -> list[bytes]:
    return [text_format.Parse(seed, kind()).SerializeToString() for seed in seeds]


def primitive(value: str) -> str:
    return "scalar { primitive { " + value + " } }"


VALUES = [
    primitive("float_value: 1.5"),
    primitive("datetime { seconds: 1 }"),
    primitive("duration { seconds: 61 }"),
    r'scalar { binary { tag: "msgpack" value: "\202\241a\222\001\300\001\241b" } }',
    'scalar { generic { fields { key: "a" value { list_value { values {} } } } } }',
    'map { literals { key: "a" value { collection { literals {} } } } }',
    'scalar { union { value { offloaded_metadata { uri: "s3://b/k" } } } }',
]
INPUTS = [f'literals {{ key: "x" value {{ {value} }} }}' for value in VALUES]
ARGUMENT = primitive('string_value: "--to={{ .outputPrefix }} {{$Inputs.x}}"')
PATH = " ".join(
    f"literals {{ {primitive(step)} }}" for step in ['string_value: "a"', "integer: 0"]
)

IS_ONE = """comparison {
  left_value { var: "x" } right_value { primitive { integer: 1 } } }"""
ID = 'project: "p" domain: "d" version: "v"'
INT = "value { type { simple: INTEGER } }"
SIGNATURE = f"""interface {{
  inputs {{ variables {{ key: "x" {INT} }} }}
  outputs {{ variables {{ key: "o0" {INT} }} }} }}"""
X = f'inputs {{ var: "x" binding {{ {primitive("integer: 1")} }} }}'
OUTPUT = 'outputs { var: "o0" binding { promise { node_id: "a" var: "o0" } } }'
CALL = f'{X} task_node {{ reference_id {{ resource_type: TASK {ID} name: "t" }} }}'
DEFINITIONS = f"""
  tasks {{ id {{ resource_type: TASK {ID} name: "t" }} type: "python-task"
    metadata {{}} {SIGNATURE} container {{ image: "i" }} }}
  subworkflows {{ id {{ resource_type: WORKFLOW {ID} name: "w" }} {SIGNATURE}
    nodes {{ id: "a" {CALL} }} {OUTPUT} }}
  nodes {{ id: "a" {CALL} }} {OUTPUT}"""
NODES = [
    f'{CALL} upstream_node_ids: "a" metadata {{ timeout {{ seconds: 1 }} }}',
    f"""{X} workflow_node {{
      sub_workflow_ref {{ resource_type: WORKFLOW {ID} name: "w" }} }}""",
    f"""{X} workflow_node {{
      launchplan_ref {{ resource_type: LAUNCH_PLAN {ID} name: "plan" }} }}""",
    f"""{X} branch_node {{ if_else {{
      case {{ condition {{ {IS_ONE} }} then_node {{ id: "c" {CALL} }} }}
      else_node {{ id: "d" {CALL} }} }} }}""",
    f"""inputs {{ var: "x" binding {{ collection {{
        bindings {{ promise {{ node_id: "a" var: "o0" }} }} }} }} }}
      array_node {{ node {{ id: "e" {CALL} }} min_success_ratio: 1 }}""",
    "gate_node { sleep { duration { seconds: 1 } } }",
    """gate_node { signal {
      signal_id: "s" type { simple: BOOLEAN } output_variable_name: "o0" } }""",
]

TARGETS = {
    "filters": Target(
        "admin-service",
        "turboprop.admin.base.listing.FilterFuzzer",
        texts(
            "eq(name,a)+value_in(phase,RUNNING;2)+contains(tag.key,%)\nat\n20",
            "gte(at,2025-01-31T12:30:01.5+02:00)+lt(duration,1h30m)+ne(tries,-3)",
        ),
    ),
    "flyte-urls": Target(
        "admin-service",
        "turboprop.admin.read.execution.FlyteUrlFuzzer",
        texts("flyte://v1/p/d/run/n0/0/o/name", "flyte://v1/p/d/run/n0/i"),
    ),
    "signed-urls": Target(
        "admin-service",
        "turboprop.admin.read.data.UrlGrantFuzzer",
        texts("/blobs/60/00/a b", "/blobs/a%2F?expires=60&md5=0&signature=00"),
    ),
    "schedules": Target(
        "admin-service",
        "turboprop.admin.catalog.timetable.CronFuzzer",
        texts("CRON_TZ=Europe/Berlin */5 2 1-29 FEB MON,5", "@every 1h30m", "@daily"),
    ),
    "json": Target(
        "admin-service",
        "turboprop.admin.edge.json.JsonFuzzer",
        texts(
            """{"name": "a", "spec": {"metadata": {"mode": 1, "scheduledAt":
            "2025-01-01T00:00:00Z"}, "interruptible": true}, "inputs": {"literals": {
            "x": {"scalar": {"generic": {"a": [1.5, null]}}},
            "y": {"scalar": {"primitive": {"duration": "1.5s"}}},
            "z": {"scalar": {"primitive": {"integer": "1e3"}}}}}}"""
        ),
    ),
    "placeholders": Target(
        "agent-gateway",
        "turboprop.gateway.core.task.PlaceholdersFuzzer",
        messages(
            literals_pb2.LiteralMap,
            *(
                f'{x} literals {{ key: "argument" value {{ {ARGUMENT} }} }}'
                for x in INPUTS
            ),
        ),
    ),
    "task-files": Target(
        "agent-gateway",
        "turboprop.gateway.core.task.TaskFilesFuzzer",
        messages(literals_pb2.LiteralMap, *INPUTS)
        + messages(ErrorDocument, 'error { code: "c" message: "m" timestamp {} }'),
    ),
    "raw-outputs": Target(
        "agent-gateway",
        "turboprop.gateway.pod.raw.SimpleValuesFuzzer",
        texts("1.5e3", "true", "2025-01-31 12:30:01+02:00", "-1h2m", '{"a": [1, {}]}'),
    ),
    "attribute-paths": Target(
        "common-workflow",
        "turboprop.workflow.binding.AttributePathsFuzzer",
        messages(
            literals_pb2.LiteralCollection,
            *(f"literals {{ {value} }} {PATH}" for value in VALUES),
        ),
    ),
    "conditions": Target(
        "common-workflow",
        "turboprop.workflow.binding.ConditionsFuzzer",
        messages(
            workflow_pb2.IfElseBlock,
            f"""case {{ condition {{ conjunction {{
              left_expression {{ {IS_ONE} }} right_expression {{ {IS_ONE} }} }} }} }}
            else_node {{}}""",
        ),
    ),
    "compiler": Target(
        "common-workflow",
        "turboprop.workflow.compiler.CompilerFuzzer",
        messages(
            dynamic_job_pb2.DynamicJobSpec,
            *(f'{DEFINITIONS} nodes {{ id: "b" {node} }}' for node in NODES),
        ),
    ),
    "config": Target(
        "deploy/sandbox",
        "turboprop.sandbox.up.ConfigFuzzer",
        [(ROOT / "deploy/sandbox/src/test/resources/one-of-each.yaml").read_bytes()],
    ),
}
