"""REST, server-sent events and the console's files, on the shared sandbox."""

import json
import re
from urllib.parse import urlsplit

import grpc
import pytest
import requests
from flyteidl.admin.execution_pb2 import Execution
from flyteidl.admin.project_pb2 import Project, ProjectRegisterRequest
from google.protobuf import json_format
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessageClass
from google.rpc.status_pb2 import Status
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate

from flows import record
from rig.docs import examples
from rig.rest import read_events, routes

JSON = {"Accept": "application/json"}
HTTP_CODES = {"OK": 200, "INVALID_ARGUMENT": 400, "FAILED_PRECONDITION": 400}
HTTP_CODES |= {"NOT_FOUND": 404, "ALREADY_EXISTS": 409, "UNIMPLEMENTED": 501}
# Their answers hold the present time, or a signature over it.
CHANGING = {"ListClusters", "ListAgentDeployments", "CreateDownloadLocation"}


@pytest.fixture(scope="module")
def base(sandbox):
    return f"http://{sandbox.endpoint}"


@pytest.fixture(scope="module")
def http(base):
    with requests.Session() as session:

        def call(path, method="GET", headers=JSON, **options):
            return session.request(
                method, base + path, headers=headers, timeout=120, **options
            )

        yield call


@pytest.fixture(scope="module")
def methods(sandbox):
    database = ProtoReflectionDescriptorDatabase(sandbox.api.channel)
    pool = DescriptorPool(database)
    return {
        method.name: method
        for service in database.get_services()
        if not service.startswith("grpc.")
        for method in pool.FindServiceByName(service).methods
    }


@pytest.fixture(scope="module")
def openapi(http):
    return http("/api/v1/openapi").json()


@pytest.fixture(scope="module")
def run(connection):
    finished = connection.start(record.illustrated, n=41)
    assert finished.result() == 42
    return finished


@pytest.fixture(scope="module")
def reads(run, http):
    """For each RPC that reads, a request about things that exist."""
    place = {"project": "flytesnacks", "domain": "development"}
    execution = place | {"name": run.name}
    node = {"execution_id": execution, "node_id": run.node("draw").id.node_id}
    spec = http(f"/api/v1/executions/flytesnacks/development/{run.name}").json()
    nodes = f"/api/v1/task_executions/flytesnacks/development/{run.name}"
    [attempt] = http(f"{nodes}/{node['node_id']}?limit=1").json()["task_executions"]
    attempt = attempt["id"]
    task, plan = attempt["task_id"], spec["spec"]["launch_plan"]
    named = place | {"name": task["name"]}
    flow = place | {"name": plan["name"]}
    page = {"limit": 5}
    kind = {"resource_type": "TASK"}
    about = {
        "GetTask GetDescriptionEntity": {"id": task},
        "GetWorkflow": {"id": spec["closure"]["workflow_id"]},
        "GetLaunchPlan": {"id": plan},
        "ListTasks": {"id": named, **page},
        "ListWorkflows ListLaunchPlans GetActiveLaunchPlan": {"id": flow, **page},
        "ListTaskIds ListWorkflowIds ListLaunchPlanIds ListActiveLaunchPlans"
        " GetProjectAttributes GetProjectDomainAttributes"
        " GetWorkflowAttributes ListSchedules ListQueue": {
            **place,
            **page,
            "workflow": "w",
        },
        "ListNamedEntities": {**place, **kind, **page},
        "GetNamedEntity ListDescriptionEntities": {"id": named, **kind, **page},
        "ListExecutions": {
            "id": place,
            "filters": f"eq(execution_name,{run.name})",
            **page,
        },
        "GetExecution GetExecutionData GetExecutionMetrics ExplainExecution"
        " WatchExecution": {"id": execution},
        "ReadLog": {"id": execution, "attempt": {"node_id": node["node_id"]}},
        "GetNodeExecution GetNodeExecutionData GetDynamicNodeWorkflow": {"id": node},
        "ListNodeExecutions ListSignals": {"workflow_execution_id": execution, **page},
        "ListTaskExecutions": {"node_execution_id": node, **page},
        "GetTaskExecution GetTaskExecutionData": {"id": attempt},
        "ListNodeExecutionsForTask": {"task_execution_id": attempt, **page},
        "GetProject": {"id": "flytesnacks"},
        "GetData": {"flyte_url": f"flyte://v1/flytesnacks/development/{run.name}/o"},
    }
    return {name: fields for names, fields in about.items() for name in names.split()}


def over_grpc(sandbox, method, fields):
    request = json_format.ParseDict(fields, GetMessageClass(method.input_type)())
    stub = sandbox.api.channel.unary_stream(
        f"/{method.containing_service.full_name}/{method.name}",
        request_serializer=type(request).SerializeToString,
        response_deserializer=GetMessageClass(method.output_type).FromString,
    )
    try:
        return grpc.StatusCode.OK, list(stub(request, timeout=120))
    except grpc.RpcError as error:
        return error.code(), []


def as_sent(route, fields):
    """The fields that the path adds to a request, put into it."""
    fields = json.loads(json.dumps(fields))
    segments = urlsplit(route.request("", fields)["url"]).path.split("/")
    for part, value in zip(route.template.split("/"), segments, strict=True):
        if part.startswith("{"):
            *parents, last = part[1:-1].split(".")
            inner = fields
            for parent in parents:
                inner = inner.setdefault(parent, {})
            inner.setdefault(last, value)
    return fields


def test_every_route_answers_as_its_rpc_does(sandbox, base, methods, reads, openapi):
    """Routes that change something are called about things that do not exist."""
    every = routes(methods.values())
    assert {route.rpc for route in every} == set(methods) - {"GetOrCreateSignal"}
    operations = {
        (verb.upper(), re.sub("{.*?}", "", path)): operation
        for path, item in openapi["paths"].items()
        for verb, operation in item.items()
    }
    assert len(operations) == len(every)

    succeeded = set()
    for route in every:
        method = methods[route.rpc]
        known = method.input_type.fields_by_name
        given = {k: v for k, v in reads.get(route.rpc, {}).items() if k in known}
        code, expected = over_grpc(sandbox, method, as_sent(route, given))

        answer = requests.request(
            **route.request(base, given), headers=JSON, timeout=120
        )

        assert answer.status_code == HTTP_CODES[code.name], (route, answer.text)
        if answer.ok and method.server_streaming:
            *events, end = read_events(answer.iter_lines())
            assert end.name == "end"
            bodies = [event.data for event in events]
        else:
            bodies = [answer.json()]
        responses = operations[route.verb, re.sub("{.*?}", "", route.template)][
            "responses"
        ]
        [content] = responses["200" if answer.ok else "default"]["content"].values()
        schema = content["schema"] | {"components": openapi["components"]}
        for body in bodies:
            Draft202012Validator(schema).validate(body)
        if not answer.ok:
            assert answer.json()["code"] == code.value[0]
            continue
        succeeded.add(route.rpc)
        reply = GetMessageClass(method.output_type)
        parsed = [json_format.ParseDict(body, reply()) for body in bodies]
        assert route.rpc in CHANGING or parsed == expected, route

    absent = {"GetActiveLaunchPlan", "GetDynamicNodeWorkflow", "GetProjectAttributes"}
    absent |= {"GetProjectDomainAttributes", "GetWorkflowAttributes"}
    assert set(reads) - succeeded <= absent


def test_the_openapi_document_is_valid(openapi):
    validate(openapi)


def test_a_path_says_what_kind_of_thing_it_names(http, reads):
    for rpc, kind in [("GetTask", "tasks"), ("GetWorkflow", "workflows")]:
        id = reads[rpc]["id"]
        path = f"/api/v1/{kind}/flytesnacks/development/{id['name']}/{id['version']}"
        assert http(path).json()["id"] == id
    attempt = reads["GetTaskExecution"]["id"]
    node, task = attempt["node_execution_id"], attempt["task_id"]
    path = (
        f"flytesnacks/development/{node['execution_id']['name']}/{node['node_id']}"
        f"/flytesnacks/development/{task['name']}/{task['version']}/0"
    )
    for prefix in ["", "data/", "children/"]:
        query = "?limit=1" if prefix == "children/" else ""
        assert http(f"/api/v1/{prefix}task_executions/{path}{query}").ok


def test_the_manuals_examples_run(sandbox, tmp_path):
    printed = {
        example.heading: example.run(
            {"localhost:30080": sandbox.endpoint}, cwd=tmp_path
        )
        for example in examples("docs/reference/api.md", "sh", "python")
    }

    assert "flytesnacks" in printed["A first call"]
    assert "nap-1" in printed["Launching"]
    assert printed["Watching"].endswith("event: end\ndata: {}\n\n")
    assert printed["Watching from Python"].split()[-1] == "SUCCEEDED"
    assert printed["Listing"].split() == ["nap-1", "SUCCEEDED"]
    assert json.loads(printed["Errors"]) == json.loads(
        examples("docs/reference/api.md", "json")[0].code
    )


def test_the_headers_choose_the_encoding_as_in_flyte(http, run):
    path = f"/api/v1/executions/flytesnacks/development/{run.name}"
    binary = {"Accept": "application/octet-stream"}

    assert http(path).json()["spec"]["inputs"] is None
    assert "launch_plan" in http(path).json()["spec"]
    assert "launchPlan" in http(path, headers={}).json()["spec"]
    assert Execution.FromString(http(path, headers=binary).content).id.name == run.name
    assert Status.FromString(http(path + "x", headers=binary).content).code == 5
    taken = ProjectRegisterRequest(project=Project(id="flytesnacks", name="again"))
    answer = http(
        "/api/v1/projects",
        "POST",
        {"Content-Type": "application/octet-stream"},
        data=taken.SerializeToString(),
    )
    assert (answer.status_code, Status.FromString(answer.content).code) == (409, 6)


def test_a_large_entity_with_an_odd_name_comes_back_whole(http):
    id = {"resource_type": "TASK", "project": "flytesnacks", "domain": "staging"}
    id |= {"name": "a b+é;%", "version": "1"}
    custom = {"rows": [{"n": n, "text": 'é\n"' * 400} for n in range(4000)]}
    template = {
        "id": id,
        "type": "x",
        "interface": {},
        "metadata": {},
        "custom": custom,
    }
    request = {"id": id, "spec": {"template": template}}

    created = http("/api/v1/tasks", "POST", json=request)

    assert len(created.request.body) > 11 * 2**20
    assert created.ok, created.text
    found = http("/api/v1/tasks/flytesnacks/staging/a%20b+%C3%A9;%25/1")
    assert found.headers["Content-Encoding"] == "gzip"
    assert found.json()["closure"]["compiled_task"]["template"]["custom"] == custom


def test_an_errors_details_are_unpacked(http):
    id = {"resource_type": "WORKFLOW", "project": "flytesnacks", "domain": "staging"}
    id |= {"name": "twice", "version": "1"}
    nap = {"id": "nap", "gate_node": {"sleep": {"duration": "1s"}}}
    request = {
        "id": id,
        "spec": {"template": {"id": id, "interface": {}, "nodes": [nap]}},
    }
    assert http("/api/v1/workflows", "POST", json=request).ok

    again = http("/api/v1/workflows", "POST", json=request)

    [detail] = again.json()["details"]
    assert again.status_code == 409
    assert detail["@type"].endswith("/flyteidl.admin.CreateWorkflowFailureReason")
    assert detail["exists_identical_structure"]["id"]["name"] == "twice"


@pytest.mark.parametrize(
    ("call", "status", "cause"),
    [
        ("GET /api/v1/nothing", 404, "There is no route GET /api/v1/nothing"),
        ("PATCH /api/v1/projects", 405, "it takes POST, GET"),
        ("GET /api/v1/projects?limit=-1", 400, "'limit' must be an unsigned integer"),
        ("GET /api/v1/projects?limit=1&limit=2", 400, "'limit' is given twice"),
        ("GET /api/v1/projects?filter=x", 400, "'filter' is not a field"),
        ("GET /api/v1/projects?sort_by=x", 400, "must name a single value"),
        ("GET /api/v1/projects?limit.x=1", 400, "must name a single value"),
        ("GET /api/v1/executions/a/b/c%00", 400, "NUL"),
        ("GET /api/v1/named_entities/THING/a/b", 400, "must be one of UNSPECIFIED"),
        ("POST /api/v1/projects", 400, "roject"),
        ("GET /api/turboprop/v1/executions/a/b/c/transitions", 404, "no execution"),
    ],
)
def test_a_bad_url_is_told_why(http, call, status, cause):
    method, path = call.split()
    answer = http(path, method)

    assert (answer.status_code, cause in answer.json()["message"]) == (status, True), (
        answer.text
    )


def test_a_body_beyond_the_limits_is_refused(http):
    megabytes = [b" " * 2**20] * 33
    deep = '{"spec": {"template": {"custom": {"a": ' + "[" * 100_000

    for body in [b"".join(megabytes), iter(megabytes)]:
        answer = http("/api/v1/tasks", "POST", data=body)
        assert (answer.status_code, "over 32 MiB" in answer.text) == (429, True)
    assert "nests more than 480" in http("/api/v1/tasks", "POST", data=deep).text


def test_a_watch_resumes_after_the_last_event(http, run):
    path = (
        f"/api/turboprop/v1/executions/flytesnacks/development/{run.name}/transitions"
    )
    whole = list(read_events(http(path).iter_lines()))

    rest = http(path + "?from_sequence=1", headers={"Last-Event-ID": "3"})

    assert [event.id for event in whole] == [*map(str, range(1, len(whole))), None]
    assert rest.headers["Content-Type"] == "text/event-stream"
    assert list(read_events(rest.iter_lines())) == whole[3:]
    assert http(path, headers={"Last-Event-ID": "x"}).status_code == 400


def test_a_brief_watch_carries_no_values(http, run):
    path = (
        f"/api/turboprop/v1/executions/flytesnacks/development/{run.name}/transitions"
    )
    whole, brief = http(path), http(path + "?brief=true")

    assert ('"literals"' in whole.text, '"literals"' in brief.text) == (True, False)
    *events, _ = read_events(brief.iter_lines())
    assert len(events) == whole.text.count("\nid: ") + 1
    for event in events:
        assert bool(event.data["execution"]) == ("execution_changed" in event.data)


def test_a_deck_runs_in_an_origin_of_its_own(http, base, reads):
    node = reads["GetNodeExecution"]["id"]
    request = {"artifact_type": "ARTIFACT_TYPE_DECK", "node_execution_id": node}
    link = http("/api/v1/dataproxy/artifact_link", "POST", json=request).json()

    [url] = link["pre_signed_urls"]["signed_url"]
    deck = http(url.removeprefix(base))

    assert "The answer is 41" in deck.text
    policy = deck.headers["Content-Security-Policy"]
    assert policy.startswith("sandbox ") and "allow-same-origin" not in policy
    assert http("/api/v1/projects", headers={"Origin": "null"}).status_code == 403


def test_any_console_path_gets_the_page(http, base):
    page = http("/")

    assert page.url == base + "/console/"
    assert page.headers["Content-Type"] == "text/html; charset=utf-8"
    assert page.headers["Cache-Control"] == "no-cache"
    assert page.headers["X-Content-Type-Options"] == "nosniff"
    sources = {
        source
        for directive in page.headers["Content-Security-Policy"].split("; ")
        for source in directive.split()[1:]
    }
    assert sources == {"'none'", "'self'", "data:"}
    for path in [
        "",
        "/projects/p/workflows/a.module.js",
        "/..%2Fapplication.properties",
    ]:
        assert http("/console" + path).text == page.text
    cached = {"If-None-Match": page.headers["ETag"]}
    assert http("/console/", headers=cached).status_code == 304


def test_the_consoles_files_are_compressed_and_kept(http):
    script = re.search(r'src="(/console/assets/[^"]+\.js)"', http("/console/").text)[1]

    small = http(script)
    plain = http(script, headers={"Accept-Encoding": "gzip;q=0"})

    assert small.headers["Content-Type"].startswith("text/javascript")
    assert "immutable" in small.headers["Cache-Control"]
    assert small.headers["Content-Encoding"] == "gzip"
    assert "Content-Encoding" not in plain.headers
    assert small.content == plain.content
    assert http("/console/assets/absent.js").status_code == 404


def test_without_sign_in_its_pages_are_harmless(http):
    assert http("/me").json()["subject"] == ""
    for path in ["/login?redirect_url=//other.invalid", "/logout"]:
        assert http(path, allow_redirects=False).headers["Location"] == "/console/"
