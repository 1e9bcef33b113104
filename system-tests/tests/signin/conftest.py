"""One sandbox with TLS and sign-in, and its external issuer, for the tests in this folder."""

from types import SimpleNamespace

import grpc
import pytest
from google.protobuf import json_format
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessageClass
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from rig.processes import PATIENCE, eventually
from rig.signin import Certificate, Issuer, SecureSandbox

CLAIMS = {
    "robot": {"turboprop_roles": ["ours:launcher", "*:viewer"]},
    # So many groups that her session takes more than one cookie.
    "ada": {
        "groups": ["analysts", *(f"team-{n}" for n in range(400))],
        "email": "ada@example.com",
    },
}
SETTINGS = {
    "turboprop": {
        "admin": {"seedProjects": ["ours", "theirs"]},
        "auth": {
            "grants": [{"value": "analysts", "role": "viewer", "projects": ["ours"]}],
            "taskTokenLifespan": "3s",
        },
    }
}


def connect(sandbox, token=None):
    credentials = grpc.ssl_channel_credentials(sandbox.certificate.file.read_bytes())
    if token:
        bearer = grpc.access_token_call_credentials(token)
        credentials = grpc.composite_channel_credentials(credentials, bearer)
    return grpc.secure_channel(sandbox.endpoint, credentials)


class Client:
    """Calls any method that reflection lists, with any token, on one connection."""

    def __init__(self, sandbox, token):
        self.channel = connect(sandbox)
        database = ProtoReflectionDescriptorDatabase(connect(sandbox, token))
        self._pool = DescriptorPool(database)
        self.methods = {
            method.name: method
            for service in database.get_services()
            if not service.startswith("grpc.")
            for method in self._pool.FindServiceByName(service).methods
        }

    def start(self, token, name, /, header="flyte-authorization", **fields):
        """The stream of answers, which for most methods is one."""
        method = self.methods[name]
        request = json_format.ParseDict(fields, GetMessageClass(method.input_type)())
        return self.channel.unary_stream(
            f"/{method.containing_service.full_name}/{name}",
            request_serializer=type(request).SerializeToString,
            response_deserializer=GetMessageClass(method.output_type).FromString,
        )(
            request,
            timeout=PATIENCE,
            metadata=[(header, f"Bearer {token}")] if token else [],
        )

    def call(self, token, name, /, **fields):
        (answer,) = self.start(token, name, **fields)
        return answer

    def status(self, token, name, /, **fields):
        try:
            self.call(token, name, **fields)
        except grpc.RpcError as error:
            return error.code().name
        return "OK"


@pytest.fixture(scope="package")
def secured(tmp_path_factory):
    """The sandbox starts first, so every test relies on its finding the issuer later."""
    folder = tmp_path_factory.mktemp("signin")
    issuer = Issuer(folder / "issuer", Certificate(folder), CLAIMS)
    issuer.console_token_seconds = 3
    with SecureSandbox(folder / "sandbox", issuer, SETTINGS) as sandbox:
        without_issuer = sandbox.get("/q/metrics", issuer.token("*:admin"))
        with issuer:
            eventually(lambda: sandbox.get("/me", "x")[0] == 401, "the issuer")
            yield SimpleNamespace(
                sandbox=sandbox,
                issuer=issuer,
                client=Client(sandbox, issuer.token()),
                without_issuer=without_issuer,
            )


@pytest.fixture
def issuer(secured):
    return secured.issuer


@pytest.fixture
def sandbox(secured):
    return secured.sandbox


@pytest.fixture
def client(secured):
    return secured.client
