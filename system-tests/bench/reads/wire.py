"""Sends a call over gRPC or HTTP. Only the exchange is timed, not the parsing."""

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlencode

from flyteidl.service import admin_pb2, signal_pb2
from google.protobuf import json_format
from google.protobuf.message_factory import GetMessageClass

from rig import Sandbox
from rig.processes import PATIENCE

METHODS = {
    method.name: method
    for file in (admin_pb2, signal_pb2)
    for service in file.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}


@dataclass(frozen=True)
class Request:
    """The target is an RPC's name or a URL's path. Fields are written as in JSON."""

    target: str
    fields: Mapping[str, Any]


@dataclass(frozen=True)
class Call:
    """Its requests take turns. Each answer must have something in the field `holds`,
    or nothing if `finds` is false."""

    name: str
    requests: Sequence[Request]
    holds: str
    finds: bool = True


class Wire:
    def __init__(self, sandbox: Sandbox) -> None:
        self._channel = sandbox.api.channel
        self._http = HTTPConnection("127.0.0.1", sandbox.port, timeout=PATIENCE)

    def send(self, call: Call, turn: int) -> tuple[float, int]:
        """The milliseconds that it took, and the rows in the answer."""
        request = call.requests[turn % len(call.requests)]
        exchange = self._get if request.target.startswith("/") else self._invoke
        seconds, answer = exchange(request)
        found = answer.get(call.holds)
        if bool(found) != call.finds:
            raise RuntimeError(f"{call.name}: {request} got {str(answer)[:500]}")
        return seconds * 1000, len(found) if isinstance(found, list) else int(
            call.finds
        )

    def _get(self, request: Request) -> tuple[float, dict[str, Any]]:
        url = f"{request.target}?{urlencode(request.fields)}"
        is_stream = request.target.endswith("/transitions")
        accept = "text/event-stream" if is_stream else "application/json"
        started = time.perf_counter()
        self._http.request("GET", url, headers={"Accept": accept})
        response = self._http.getresponse()
        body = response.read()
        seconds = time.perf_counter() - started
        if response.status != 200:
            raise RuntimeError(f"GET {url} got {response.status}: {body!r}")
        if is_stream:
            events = [line for line in body.splitlines() if line.startswith(b"data:")]
            return seconds, {"events": events}
        return seconds, json.loads(body)

    def _invoke(self, request: Request) -> tuple[float, dict[str, Any]]:
        method = METHODS[request.target]
        message = GetMessageClass(method.input_type)()
        sent = json_format.ParseDict(request.fields, message).SerializeToString()
        stub = self._channel.unary_unary(
            f"/{method.containing_service.full_name}/{method.name}"
        )
        started = time.perf_counter()
        received = stub(sent, timeout=PATIENCE)
        seconds = time.perf_counter() - started
        answer = GetMessageClass(method.output_type).FromString(received)
        return seconds, {
            field.name: list(value) if field.is_repeated else True
            for field, value in answer.ListFields()
        }
