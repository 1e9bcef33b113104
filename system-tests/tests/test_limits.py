"""The memory limits of docs/reference/limits.md, on a sandbox with a small heap."""

from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
import requests
from flyteidl.admin.execution_pb2 import ExecutionCreateRequest

from flows import contract
from harness import refused
from rig import Sandbox, eventually
from rig.processes import PATIENCE

MIB = 1 << 20
CREATE = "/flyteidl.service.AdminService/CreateExecution"


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("limits"), heap="512m") as running:
        yield running
        assert "OutOfMemoryError" not in running.log()
        assert running.is_ready()


def send(sandbox, request, **options):
    sandbox.api.channel.unary_unary(CREATE)(request, timeout=PATIENCE, **options)


def padded(size):
    request = ExecutionCreateRequest(project="nowhere")
    request.inputs.literals["x"].scalar.binary.value = bytes(size)
    return request.SerializeToString()


@pytest.mark.parametrize("packing", [None, grpc.Compression.Gzip])
def test_a_large_request_is_refused(small, packing):
    with refused("RESOURCE_EXHAUSTED", "over the limit of"):
        send(small, padded(120 * MIB), compression=packing)


def test_a_request_of_many_small_parts_is_refused(small):
    empty_specs = b"\x22\x00" * (10 * MIB)
    with refused("RESOURCE_EXHAUSTED", "parts"):
        send(small, empty_specs)

    body = b'{"spec": {"template": {"custom": {"a": [' + b"0," * (10 * MIB)
    url = f"http://{small.endpoint}/api/v1/tasks"
    answer = requests.post(url, data=body, timeout=PATIENCE)
    assert (answer.status_code, "parts" in answer.text) == (429, True)


def test_large_requests_share_their_room_and_give_it_back(small):
    request = padded(25 * MIB)

    def outcome(_):
        with pytest.raises(grpc.RpcError) as caught:
            send(small, request)
        return caught.value.code().name

    with ThreadPoolExecutor(24) as pool:
        codes = set(pool.map(outcome, range(24)))
    assert codes <= {"INVALID_ARGUMENT", "RESOURCE_EXHAUSTED"}
    for n in range(4):
        eventually(lambda n=n: outcome(n) == "INVALID_ARGUMENT", "room for a request")

    url = f"http://{small.endpoint}/api/v1/tasks"
    for _ in range(4):
        answer = requests.post(url, data=b" " * (25 * MIB) + b"x", timeout=PATIENCE)
        assert "not JSON" in answer.text


def test_an_output_beyond_the_heap_fails_only_its_execution(small, connect):
    backend = connect(small)

    failure = backend.start(contract.large, megabytes=200).failure()

    assert "outputs.pb" in failure.message
    assert "heap allows" in failure.message
    assert backend.start(contract.large, megabytes=2).result() == 2
