"""The calls that making a fixture and finishing one have in common."""

import json
from itertools import islice
from typing import Any

import grpc
from flyteidl.admin import execution_pb2, signal_pb2
from flyteidl.service.admin_pb2_grpc import AdminServiceStub
from flyteidl.service.signal_pb2_grpc import SignalServiceStub

from chaos.client import execution_id
from chaos.workflows import DOMAIN, PROJECT, values
from formats.workflows import identifier
from rig import Sandbox
from rig.processes import PATIENCE

PLACE = f"{PROJECT}/{DOMAIN}"


class Client:
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        stubs = AdminServiceStub, SignalServiceStub
        admin, signals = (vars(stub(sandbox.api.channel)) for stub in stubs)
        self._methods = admin | signals

    def call(self, method: str, request: Any) -> Any:
        return self._methods[method](request, timeout=PATIENCE)

    def get(self, path: str) -> Any:
        status, body = self._sandbox.get(path)
        if status != 200:
            raise RuntimeError(f"GET {path} got {status}: {body}")
        return json.loads(body)

    def launch(self, name: str, plan: str, x: int) -> None:
        request = execution_pb2.ExecutionCreateRequest(
            **execution_id(name),
            spec={"launch_plan": identifier("LAUNCH_PLAN", plan)},
            inputs=values(x),
        )
        self.call("CreateExecution", request)

    def signal(self, name: str, signal: str, value: int | bool) -> None:
        field = "boolean" if isinstance(value, bool) else "integer"
        request = signal_pb2.SignalSetRequest(
            id={"execution_id": execution_id(name), "signal_id": signal},
            value={"scalar": {"primitive": {field: value}}},
        )
        self.call("SetSignal", request)

    def terminate(self, name: str) -> None:
        request = execution_pb2.ExecutionTerminateRequest(
            id=execution_id(name), cause="no longer wanted"
        )
        self.call("TerminateExecution", request)

    def transitions(self, name: str, count: int | None = None) -> list[Any]:
        """The first `count`, or all of them once the execution has ended."""
        stream = self._sandbox.api.call("WatchExecution", id=execution_id(name))
        try:
            return list(islice(stream, count))
        except grpc.RpcError as error:
            raise RuntimeError(f"Cannot follow {name}: {error.details()}") from None
        finally:
            stream.cancel()

    def outcome(self, name: str) -> int | str:
        """Waits for the end: the output, the error's code, or `ABORTED`."""
        self.transitions(name)
        closure = self.get(f"/api/v1/executions/{PLACE}/{name}")["closure"]
        if closure["phase"] != "SUCCEEDED":
            return str(closure.get("error", {}).get("code", closure["phase"]))
        request = execution_pb2.WorkflowExecutionGetDataRequest(id=execution_id(name))
        outputs = self.call("GetExecutionData", request).full_outputs
        return int(outputs.literals["x"].scalar.primitive.integer)
