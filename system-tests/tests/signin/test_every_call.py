"""Walks every RPC that the server lists, and every route, against docs/operating/roles.md."""

import json
import re
import time

import grpc
import jwt
import pytest
from requests import Session

from rig import eventually
from rig.package import ROOT
from rig.rest import routes
from rig.signin import new_key

MANUAL = (ROOT / "docs/operating/roles.md").read_text()
TABLE = MANUAL.partition("## What each RPC needs")[2].partition("\n#")[0]
NEEDS = {
    method: row.split("|")[1].strip().strip("`")
    for row in TABLE.splitlines()
    if row.startswith("|")
    for method in re.findall(r"`([A-Z]\w+)`", row)
}
ROLES = ["viewer", "launcher", "admin"]
REFUSALS = {"UNAUTHENTICATED", "PERMISSION_DENIED"}
WITHOUT_ROUTE = {"GetOrCreateSignal"}
REFLECTION = "/grpc.reflection.{}.ServerReflection/ServerReflectionInfo"
# Paths that ask for a token, with the answer to the highest role.
ROUTES = {
    "/q/metrics": 200,
    "/q/unknown": 403,
    "/q/health/../metrics": 200,
    "/blobs/../q/metrics": 200,
    "/api/v1/unknown": 403,
    "/console/../q/metrics": 200,
    "/console/%2e%2e/q/metrics": 200,
}


def unsigned(token):
    return jwt.encode(
        jwt.decode(token, options={"verify_signature": False}), None, "none"
    )


# Each would be allowed everything, but for one fault.
BAD_TOKENS = {
    "needs a token": lambda issuer: None,
    "has expired": lambda issuer: issuer.token("*:admin", exp=int(time.time()) - 60),
    "another issuer": lambda issuer: issuer.token("*:admin", iss=issuer.url + "/x"),
    "another audience": lambda issuer: issuer.token("*:admin", aud="other"),
    "for another audience": lambda issuer: issuer.token("*:admin", aud=None),
    "not signed by the issuer": lambda issuer: issuer.token("*:admin", key=new_key()),
    "signed by the issuer": lambda issuer: unsigned(issuer.token("*:admin")),
    "not valid yet": lambda issuer: issuer.token("*:admin", nbf=int(time.time()) + 999),
    "or exp": lambda issuer: issuer.token("*:admin", exp=None),
    "lacks the scope": lambda issuer: issuer.token("*:admin", scope="openid allow"),
    "sub claim": lambda issuer: issuer.token("*:admin", sub=None),
    "not a JWT": lambda issuer: "opaque",
}


def naming(project, message, depth=4):
    """A request, as JSON, that has `project` wherever it could name one."""
    fields = {}
    for field in message.fields:
        if field.name == "project" and not field.message_type:
            fields["project"] = project
        elif field.message_type and depth and not field.is_repeated:
            alone = not field.containing_oneof or not any(
                other.name in fields for other in field.containing_oneof.fields
            )
            if alone and (inner := naming(project, field.message_type, depth - 1)):
                fields[field.name] = inner
    return fields


@pytest.fixture
def requests(client, sandbox):
    """A request of each method that is about the project `theirs`."""
    upload = sandbox.data / "blobs/uploads/theirs/development/code/file"
    return {
        name: naming("theirs", method.input_type)
        for name, method in client.methods.items()
    } | {
        "GetProject": {"id": "theirs"},
        "UpdateProject": {"id": "theirs"},
        "RegisterProject": {"project": {"id": "theirs"}},
        "GetData": {"flyte_url": "flyte://v1/theirs/development/absent/o"},
        "CreateDownloadLocation": {"native_url": str(upload)},
    }


def refused(client, requests, token, code):
    return {
        name
        for name, request in requests.items()
        if client.status(token, name, **request) == code
    }


def needing(*needs):
    return {name for name, need in NEEDS.items() if need in needs}


@pytest.fixture
def rest_statuses(client, sandbox, requests):
    """Calls every REST route about the project `theirs`: (RPC, HTTP status) pairs."""
    every = routes(client.methods.values())
    with Session() as http:

        def call(route, token):
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            return http.request(
                **route.request(f"https://{sandbox.endpoint}", requests[route.rpc]),
                headers=headers,
                verify=str(sandbox.certificate.file),
                timeout=60,
            ).status_code

        yield lambda token: {(route.rpc, call(route, token)) for route in every}


def raw_status(client, path, token=None):
    metadata = [("authorization", f"Bearer {token}")] if token else []
    try:
        client.channel.unary_unary(path)(b"", timeout=60, metadata=metadata)
    except grpc.RpcError as error:
        return error.code().name
    return "OK"


def test_the_manual_lists_exactly_the_rpcs_that_are_served(client):
    assert set(NEEDS) == set(client.methods)
    assert needing("nothing") == {"GetOAuth2Metadata", "GetPublicClientConfig"}


@pytest.mark.parametrize("fault", BAD_TOKENS)
def test_a_bad_token_is_refused_everywhere(fault, issuer, sandbox, client, requests):
    token = BAD_TOKENS[fault](issuer)

    answers = {name: client.status(token, name, **requests[name]) for name in requests}
    assert answers == {
        name: "OK" if need == "nothing" else "UNAUTHENTICATED"
        for name, need in NEEDS.items()
    }
    for path in [REFLECTION.format("v1"), REFLECTION.format("v1alpha"), "/a.New/Rpc"]:
        assert raw_status(client, path, token) == "UNAUTHENTICATED"
    for path in ROUTES:
        status, text = sandbox.get(path, token)
        assert (status, fault in text) == (401, True), text


@pytest.mark.parametrize("fault", list(BAD_TOKENS)[:4])
def test_a_bad_token_is_refused_on_every_route(fault, issuer, sandbox, rest_statuses):
    token = BAD_TOKENS[fault](issuer)

    assert rest_statuses(token) == {
        (name, 200 if need == "nothing" else 401)
        for name, need in NEEDS.items()
        if name not in WITHOUT_ROUTE
    }
    assert sandbox.get("/api/v1/openapi", token)[0] == 401


@pytest.mark.parametrize(
    ("role", "held"),
    [
        ("ours:admin", []),
        ("theirs:viewer", ["viewer"]),
        ("*:admin", [*ROLES, "*:viewer", "*:admin"]),
    ],
)
def test_routes_need_what_their_rpcs_need(role, held, issuer, rest_statuses):
    statuses = rest_statuses(issuer.token(role))

    allowed = needing("nothing", "a token", *held)
    assert {(name, status not in (401, 403)) for name, status in statuses} == {
        (name, name in allowed) for name in set(NEEDS) - WITHOUT_ROUTE
    }


def test_a_body_cannot_name_another_project_than_the_path(issuer, sandbox):
    with Session() as http:
        answer = http.put(
            f"https://{sandbox.endpoint}/api/v1/projects/theirs",
            json={"id": "ours", "name": "taken"},
            headers={"Authorization": f"Bearer {issuer.token('ours:admin')}"},
            verify=str(sandbox.certificate.file),
        )
    assert answer.status_code == 403


def test_a_stranger_cannot_send_a_large_request(client):
    path = "/flyteidl.service.AuthMetadataService/GetPublicClientConfig"

    with pytest.raises(grpc.RpcError) as caught:
        client.channel.unary_unary(path)(bytes(100_000_000), timeout=60)
    assert caught.value.code().name == "RESOURCE_EXHAUSTED"
    assert raw_status(client, path) == "OK"


def test_another_projects_admin_is_refused(issuer, sandbox, client, requests):
    token = issuer.token("ours:admin")

    denied = refused(client, requests, token, "PERMISSION_DENIED")
    assert denied == set(NEEDS) - needing("nothing", "a token")
    assert {sandbox.get(path, token)[0] for path in ROUTES} == {403}


@pytest.mark.parametrize("project", ["theirs", "*"])
@pytest.mark.parametrize("role", ROLES)
def test_a_role_allows_what_the_manual_says(project, role, issuer, client, requests):
    held = ROLES[: ROLES.index(role) + 1]
    everywhere = [f"*:{lower}" for lower in held if project == "*"]
    token = issuer.token(f"{project}:{role}")

    allowed = {
        name
        for name, request in requests.items()
        if client.status(token, name, **request) not in REFUSALS
    }
    assert allowed == needing("nothing", "a token", *held, *everywhere)


def test_what_has_no_rule_is_refused_to_the_highest_role(issuer, sandbox, client):
    token = issuer.token("*:admin")

    assert raw_status(client, "/a.New/Rpc", token) == "PERMISSION_DENIED"
    assert {path: sandbox.get(path, token)[0] for path in ROUTES} == ROUTES


def test_health_is_open(sandbox, client):
    for path in [
        "/healthcheck",
        "/q/health",
        "/q/health/live",
        "/q/health/ready",
        "/q/health/group/serving",
    ]:
        assert sandbox.get(path)[0] == 200
    assert raw_status(client, "/grpc.health.v1.Health/Check") == "OK"


def test_no_token_stands_in_for_a_urls_signature(issuer, sandbox):
    for method in ["GET", "PUT"]:
        for token in [None, issuer.token("*:admin")]:
            assert sandbox.get("/blobs/uploads/theirs/a", token, method)[0] == 403


def test_the_port_speaks_only_tls(sandbox):
    with grpc.insecure_channel(sandbox.endpoint) as plain:
        with pytest.raises(grpc.RpcError) as caught:
            plain.unary_unary("/grpc.health.v1.Health/Check")(b"", timeout=60)
        assert caught.value.code().name == "UNAVAILABLE"


def test_calls_on_one_connection_keep_their_own_callers(issuer, client):
    tokens = {f"user-{n}": issuer.token(sub=f"user-{n}") for n in range(40)}

    calls = {user: client.start(token, "UserInfo") for user, token in tokens.items()}
    assert [next(call).subject for call in calls.values()] == list(tokens)


def test_the_standard_header_works_too(issuer, client):
    assert client.status(issuer.token(), "GetVersion", header="authorization") == "OK"


def test_no_token_reaches_the_log(issuer, sandbox, client):
    token = issuer.token(aud="other")

    assert client.status(token, "GetVersion") == "UNAUTHENTICATED"
    assert token.split(".")[2] not in sandbox.log()


def test_an_issuer_that_is_down_at_the_start_is_not_the_tokens_fault(secured):
    status, text = secured.without_issuer
    assert status == 503
    assert json.loads(text)["message"] == "The OIDC issuer is unavailable. Try again"


def test_tokens_outlive_an_outage_and_a_new_key_is_fetched(issuer, client):
    old = issuer.token()
    issuer.stop()
    try:
        assert client.status(old, "GetVersion") == "OK"
    finally:
        issuer.change_key()
        issuer.start()

    new = issuer.token()
    eventually(lambda: client.status(new, "GetVersion") == "OK", "the new key")
    assert client.status(old, "GetVersion") == "UNAUTHENTICATED"
