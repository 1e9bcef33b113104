"""What each client asks for, with the filters, order and page size that it sends."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta, timezone
from typing import Any

from bench.reads.originals import SCOPE
from bench.reads.record import Record
from bench.reads.wire import Call, Request

IN_SCOPE = "flytesnacks/development"
BUSY, RETIRED, SELDOM = "pipelines.busy", "pipelines.retired", "pipelines.seldom"
TASK, DYNAMIC, MAP = "n0", "n1", "n2"
NEWEST = {"key": "created_at", "direction": "DESCENDING"}
OLDEST = {"key": "created_at", "direction": "ASCENDING"}
CHANGED = {"key": "updated_at", "direction": "DESCENDING"}
NEWEST_IN_URL = {"sort_by.key": "created_at", "sort_by.direction": "DESCENDING"}
BY_NAME_IN_URL = {"sort_by.key": "name", "sort_by.direction": "ASCENDING"}
KINDS = {"task": "Task", "workflow": "Workflow", "launch_plan": "LaunchPlan"}

RUNNING = "value_in(phase,RUNNING;SUCCEEDING;FAILING;ABORTING)"
QUEUED = "value_in(phase,UNDEFINED;QUEUED)"
FAILED = "value_in(phase,FAILED;TIMED_OUT)"
REPEATED = "value_in(mode,RELAUNCH;RECOVERED)"


def since(hours: int) -> str:
    time = datetime.now(timezone.utc) - timedelta(hours=hours)
    return f"gte(created_at,{time:%Y-%m-%dT%H:%M:%SZ})"


def label(key: str, value: str) -> str:
    return f"eq(execution_tag.key,{key})+eq(execution_tag.value,{value})"


def name_of(kind: str, workflow: str) -> str:
    return f"{workflow}_step0" if kind == "task" else workflow


def one(name: str, target: str, holds: str, /, **fields: Any) -> Call:
    return Call(name, [Request(target, fields)], holds)


class Calls:
    """Each get goes to a different row in each of `turns` turns, if there are enough."""

    def __init__(self, record: Record, turns: int) -> None:
        self._succeeded = record.executions("SUCCEEDED", turns)
        self._failed = record.executions("FAILED", turns)
        self._running = record.executions("RUNNING", turns)
        self._versions = record.workflows(turns)

    def all(self) -> list[Call]:
        return [
            *self._console_lists(),
            *self._console_execution(),
            *self._console_catalog(),
            *self._execution_lists(),
            *self._execution_gets(),
            *self._catalog_lists(),
            *self._catalog_gets(),
        ]

    def _console_lists(self) -> Iterator[Call]:
        def listed(
            name: str, filters: str, limit: int = 50, finds: bool = True
        ) -> Call:
            query = {"filters": filters, "limit": limit, **NEWEST_IN_URL}
            request = Request(f"/api/v1/executions/{IN_SCOPE}", query)
            return Call(f"console: executions, {name}", [request], "executions", finds)

        yield listed("all", "")
        yield listed("running", RUNNING)
        yield listed("queued", QUEUED)
        yield listed("succeeded", "eq(phase,SUCCEEDED)")
        yield listed("failed", FAILED)
        yield listed("aborted", "eq(phase,ABORTED)")
        yield listed("manual", "eq(mode,MANUAL)")
        yield listed("scheduled", "eq(mode,SCHEDULED)")
        yield listed("relaunched", REPEATED)
        yield listed("children", "eq(mode,CHILD_WORKFLOW)")
        yield listed("all but children", "ne(mode,CHILD_WORKFLOW)")
        yield listed("archived", "eq(state,1)")
        yield listed("last day", since(24))
        yield listed(
            "failed, manual, last month", f"{FAILED}+eq(mode,MANUAL)+{since(720)}"
        )
        yield listed("running and archived", f"{RUNNING}+eq(state,1)", finds=False)
        yield listed("common label", label("team", "team3"))
        yield listed("rare label", label("incident", "outage"))
        yield listed("label key", "eq(execution_tag.key,eager-exec)")
        yield listed("label and failed", f"{FAILED}+{label('team', 'team3')}")
        for field in ("workflow.name", "launch_plan.name"):
            for text in ("pipelines", "retired", "seldom"):
                yield listed(f"'{text}' in {field}", f"contains({field},{text})")
            yield listed(f"no match in {field}", f"contains({field},zz)", finds=False)
        yield listed("'busy' and running", f"{RUNNING}+contains(workflow.name,busy)")
        yield listed("'ab' in name", "contains(execution_name,ab)")
        yield listed("one match in name", f"contains(execution_name,{self._failed[0]})")
        yield listed("no match in name", "contains(execution_name,zz)", finds=False)
        for kind in KINDS:
            yield listed(f"of a busy {kind}", f"eq({kind}.name,{name_of(kind, BUSY)})")
        yield listed("of a retired workflow", f"eq(workflow.name,{RETIRED})")
        yield listed("recent runs", f"eq(workflow.name,{SELDOM})", limit=10)
        yield listed(
            "of a busy workflow, running", f"eq(workflow.name,{BUSY})+{RUNNING}"
        )
        yield listed("of a busy workflow, failed", f"eq(workflow.name,{BUSY})+{FAILED}")
        yield one(
            "console: executions, small project",
            "/api/v1/executions/team-0/development",
            "executions",
            limit=50,
            **NEWEST_IN_URL,
        )

    def _console_execution(self) -> Iterator[Call]:
        def got(
            name: str, route: str, holds: str, names: Sequence[str] = (), **query: str
        ) -> Call:
            paths = [
                route.format(f"{IN_SCOPE}/{each}") for each in names or self._succeeded
            ]
            return Call(
                f"console: {name}", [Request(path, query) for path in paths], holds
            )

        ours = "/api/turboprop/v1"
        yield got("execution", "/api/v1/executions/{}", "closure")
        yield got("execution data", "/api/v1/data/executions/{}", "full_outputs")
        yield got(
            "node data", "/api/v1/data/node_executions/{}/" + TASK, "full_outputs"
        )
        yield got(
            "dynamic graph",
            "/api/v1/node_executions/{}/" + DYNAMIC + "/dynamic_workflow",
            "compiled_workflow",
        )
        yield got(
            "transitions", ours + "/executions/{}/transitions", "events", brief="true"
        )
        # Propeller knows only the original.
        yield got(
            "explanation", ours + "/executions/{}/explanation", "cluster", ["running"]
        )
        yield one("console: queue", f"{ours}/queue", "executions", limit=100)
        yield one("console: clusters", f"{ours}/clusters", "clusters")
        yield one("console: schedules", f"{ours}/schedules", "schedules", **SCOPE)
        yield one("console: projects", "/api/v1/projects", "projects", **BY_NAME_IN_URL)

    def _console_catalog(self) -> Iterator[Call]:
        for kind in KINDS:
            for name, search in (("names", ""), ("search", "+contains(name,seldom)")):
                yield one(
                    f"console: {kind} {name}",
                    f"/api/v1/named_entities/{kind.upper()}/{IN_SCOPE}",
                    "entities",
                    filters="eq(state,0)" + search,
                    limit=25,
                    **BY_NAME_IN_URL,
                )
            yield one(
                f"console: {kind} versions",
                f"/api/v1/{kind}s/{IN_SCOPE}/{name_of(kind, BUSY)}",
                f"{kind}s",
                limit=100,
                **NEWEST_IN_URL,
            )
            yield Call(f"console: {kind}", self._versioned(f"{kind}s", kind), "closure")
        described = self._versioned("description_entities/WORKFLOW", "workflow")
        yield Call("console: description", described, "short_description")
        filters = [
            f"eq(workflow.name,{name})+eq(workflow.version,{version})"
            for name, version in self._versions
        ]
        queries = [{"filters": each, "limit": 100, **NEWEST_IN_URL} for each in filters]
        plans = [Request(f"/api/v1/launch_plans/{IN_SCOPE}", each) for each in queries]
        yield Call("console: launch plans of a version", plans, "launch_plans")

    def _versioned(self, route: str, kind: str) -> list[Request]:
        return [
            Request(f"/api/v1/{route}/{IN_SCOPE}/{name_of(kind, name)}/{version}", {})
            for name, version in self._versions
        ]

    def _execution_lists(self) -> Iterator[Call]:
        def listed(
            name: str, filters: str = "", limit: int = 100, token: str = ""
        ) -> Call:
            page = {
                "filters": filters,
                "limit": limit,
                "token": token,
                "sort_by": NEWEST,
            }
            return one(name, "ListExecutions", "executions", id=SCOPE, **page)

        yield listed("flytekit, flytectl: executions")
        yield listed("flytectl: executions, page 10", token="900")
        yield listed(
            "flytectl: executions, a rare phase", "eq(execution.phase,TIMED_OUT)"
        )
        yield listed(
            "flytectl: executions, phases and duration",
            "value_in(execution.phase,FAILED;SUCCEEDED)+lt(execution.duration,200)",
        )
        yield listed("flytectl: executions of a user", "eq(user,user30)")
        yield listed(
            "flytekit: an eager task's children",
            "value_in(execution_tag.key,eager-exec)+value_in(execution_tag.value,parent1)"
            "+value_in(phase,UNDEFINED;QUEUED;RUNNING)",
        )
        phases = f"value_in(phase,FAILED;ABORTED)+{since(12)}"
        yield listed("turboprop: executions", limit=20)
        yield listed("turboprop: executions --phase --since", phases, 20)
        yield listed(
            "turboprop: executions --workflow", "contains(workflow.name,train)", 20
        )

    def _execution_gets(self) -> Iterator[Call]:
        def got(rpc: str, holds: str, ids: Sequence[Any], note: str = "") -> Call:
            requests = [Request(rpc, {"id": each}) for each in ids]
            return Call(f"flytekit, flytectl: {rpc}{note}", requests, holds)

        def nodes(name: str, names: Sequence[str], **fields: Any) -> Call:
            requests = [
                Request("ListNodeExecutions", {"workflow_execution_id": each, **fields})
                for each in ids(names)
            ]
            return Call(name, requests, "node_executions")

        def attempts(note: str, names: Sequence[str], node: str) -> Call:
            page = {"limit": 100, "sort_by": OLDEST}
            requests = [
                Request("ListTaskExecutions", {"node_execution_id": each, **page})
                for each in node_ids(names, node)
            ]
            return Call(
                f"flytekit, flytectl: attempts of {note}", requests, "task_executions"
            )

        def ids(names: Sequence[str]) -> list[dict[str, str]]:
            return [{**SCOPE, "name": name} for name in names]

        def node_ids(names: Sequence[str], node: str) -> list[dict[str, Any]]:
            return [{"execution_id": each, "node_id": node} for each in ids(names)]

        good = self._succeeded
        tasks = node_ids(good, TASK)
        tries = [{"node_execution_id": each, "retry_attempt": 0} for each in tasks]
        yield got("GetExecution", "closure", ids(good))
        yield got("GetExecutionData", "full_outputs", ids(good))
        yield got("GetNodeExecution", "closure", tasks)
        yield got("GetNodeExecutionData", "full_outputs", tasks)
        yield got(
            "GetNodeExecutionData",
            "dynamic_workflow",
            node_ids(good, DYNAMIC),
            ", dynamic",
        )
        yield got("GetTaskExecution", "closure", tries)
        yield got("GetTaskExecutionData", "full_outputs", tries)
        page = {"limit": 100, "sort_by": OLDEST}
        yield nodes("flytekit, flytectl: nodes", good, **page)
        yield nodes(
            "flytekit, flytectl: child nodes", good, unique_parent_id=DYNAMIC, **page
        )
        yield nodes(
            "turboprop: logs, the failed node",
            self._failed,
            filters="value_in(phase,FAILED;FAILING;TIMED_OUT)",
            limit=50,
            sort_by=CHANGED,
        )
        yield attempts("a retried task", self._failed, TASK)
        yield attempts("a map", good, MAP)
        metrics = [
            Request("GetExecutionMetrics", {"id": each, "depth": 10})
            for each in ids(good)
        ]
        yield Call("flytekit: GetExecutionMetrics", metrics, "span")
        signals = [
            Request("ListSignals", {"workflow_execution_id": each, "limit": 100})
            for each in ids(self._running)
        ]
        yield Call("flytekit: signals", signals, "signals")

    def _catalog_lists(self) -> Iterator[Call]:
        def listed(name: str, kind: str, entity: str = "", **fields: Any) -> Call:
            page = {"id": {**SCOPE, "name": entity}, "limit": 100, **fields}
            return one(name, f"List{KINDS[kind]}s", f"{kind}s", **page)

        for kind, noun in KINDS.items():
            busy = name_of(kind, BUSY)
            yield listed(
                f"flytekit: latest {kind}", kind, busy, limit=1, sort_by=NEWEST
            )
            yield one(
                f"pyflyte: {kind} names",
                f"List{noun}Ids",
                "entities",
                **SCOPE,
                limit=50,
            )
        for kind in ("task", "launch_plan"):
            busy = name_of(kind, BUSY)
            yield listed(f"flytectl: {kind}s", kind, sort_by=NEWEST)
            yield listed(f"flytectl: {kind} versions", kind, busy, sort_by=NEWEST)
        plan = "launch_plan"
        yield listed("flytectl: workflow versions", "workflow", BUSY)
        for which, name in (("busy", BUSY), ("retired", RETIRED)):
            filters = f"eq(workflow.name,{name})"
            yield listed(
                f"flytectl: plans of a {which} workflow",
                plan,
                filters=filters,
                sort_by=NEWEST,
            )
        yield listed("pyflyte: launch plans", plan, sort_by=CHANGED)
        yield listed("pyflyte: launch plan versions", plan, BUSY, sort_by=CHANGED)
        version = f"eq(version,{self._versions[0][1]})"
        yield listed("flytekit: tasks by version", "task", filters=version)
        page = {**SCOPE, "limit": 100}
        yield one(
            "pyflyte: active launch plans",
            "ListActiveLaunchPlans",
            "launch_plans",
            **page,
        )
        yield one(
            "flytectl: workflows",
            "ListNamedEntities",
            "entities",
            resource_type="WORKFLOW",
            **page,
        )
        yield one(
            "flytectl: projects", "ListProjects", "projects", limit=100, sort_by=NEWEST
        )

    def _catalog_gets(self) -> Iterator[Call]:
        for kind, noun in KINDS.items():
            ids = [
                {**SCOPE, "name": name_of(kind, name), "version": version}
                for name, version in self._versions
            ]
            requests = [Request(f"Get{noun}", {"id": each}) for each in ids]
            yield Call(f"flytekit, flytectl: Get{noun}", requests, "closure")
        busy = {**SCOPE, "name": BUSY}
        yield one(
            "flytekit: GetActiveLaunchPlan", "GetActiveLaunchPlan", "closure", id=busy
        )
        yield one(
            "flytectl: GetNamedEntity",
            "GetNamedEntity",
            "id",
            resource_type="WORKFLOW",
            id=busy,
        )
