"""Calls to whichever admin answers, repeated as a careful client would."""

import io
import itertools
import tarfile
import time
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import grpc
from flyteidl.admin import execution_pb2, launch_plan_pb2, task_pb2, workflow_pb2
from flyteidl.service.admin_pb2_grpc import AdminServiceStub
from flyteidl.service.signal_pb2_grpc import SignalServiceStub

from chaos import workflows
from chaos.stack import Stack
from chaos.workflows import Flow, Message
from rig.api import SERVICE
from rig.processes import PATIENCE

Code = grpc.StatusCode
_PASSING = {Code.UNAVAILABLE, Code.DEADLINE_EXCEEDED, Code.RESOURCE_EXHAUSTED}
_DEADLINE = 5
SCHEDULED_PLAN = workflows.identifier("LAUNCH_PLAN", "scheduled")


def execution_id(name: str) -> dict[str, str]:
    return {"project": workflows.PROJECT, "domain": workflows.DOMAIN, "name": name}


def seconds(timestamp: Any) -> float:
    return float(timestamp.seconds + timestamp.nanos / 1e9)


class Client:
    def __init__(self, stack: Stack) -> None:
        self._stack = stack
        self._turns = itertools.count()
        self._stubs: dict[int, dict[str, Callable[..., Any]]] = {}
        self._channels = []
        for admin in (replica for replica in stack.replicas if replica.name == "admin"):
            options = [("grpc.max_reconnect_backoff_ms", 1000)]
            channel = grpc.insecure_channel(f"127.0.0.1:{admin.port}", options)
            self._channels.append(channel)
            stubs = AdminServiceStub(channel), SignalServiceStub(channel)
            self._stubs[admin.port] = vars(stubs[0]) | vars(stubs[1])
            self._stubs[admin.port]["ExplainExecution"] = channel.unary_unary(
                f"/{SERVICE}/ExplainExecution"
            )

    def close(self) -> None:
        for channel in self._channels:
            channel.close()

    def call(self, method: str, request: Any, fine: Collection[Any] = ()) -> Any:
        """The answer, or None for a status that is `fine`. Outages are waited out."""
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            admins = self._stack.running("admin")
            try:
                if admins:
                    admin = admins[next(self._turns) % len(admins)]
                    return self._stubs[admin.port][method](request, timeout=_DEADLINE)
            except grpc.RpcError as error:
                if error.code() in fine:
                    return None
                if error.code() not in _PASSING:
                    cause = f"{method} got {error.code().name}: {error.details()}"
                    raise RuntimeError(cause) from None
            time.sleep(0.1)
        raise TimeoutError(f"no admin answered {method}")

    def launch(
        self, name: str, flow: str, x: int, labels: Message | None = None
    ) -> None:
        plan = workflows.identifier("LAUNCH_PLAN", flow)
        request = execution_pb2.ExecutionCreateRequest(
            **execution_id(name),
            spec={"launch_plan": plan, "labels": labels and {"values": labels}},
            inputs=workflows.values(x),
        )
        self.call("CreateExecution", request, fine=[Code.ALREADY_EXISTS])

    def learn_api(self) -> None:
        """While every admin is up, and none is the last release's."""
        self._messages = self._stack.running("admin")[0].api.message

    def stall_causes(self, name: str) -> list[str]:
        """What `explain` says that the execution waits for."""
        request = self._messages("turboprop.v1.ExplainExecutionRequest")
        response = self._messages("turboprop.v1.ExplainExecutionResponse")
        question = request(id=execution_id(name)).SerializeToString()
        answer = self.call("ExplainExecution", question, fine=[Code.NOT_FOUND])
        return [stall.cause for stall in response.FromString(answer or b"").stalls]

    def register(self) -> None:
        code = self.upload_code("python_task")
        self.register_flows(workflows.tasks(self._stack.journal, code), workflows.FLOWS)
        request = launch_plan_pb2.LaunchPlanCreateRequest(
            id=SCHEDULED_PLAN, spec=workflows.scheduled_plan()
        )
        self._create("CreateLaunchPlan", request)

    def register_flows(self, tasks: list[Message], flows: list[Flow]) -> None:
        for task in tasks:
            request = task_pb2.TaskCreateRequest(id=task["id"], spec={"template": task})
            self._create("CreateTask", request)
        for flow in flows:
            request = workflow_pb2.WorkflowCreateRequest(
                id=workflows.identifier("WORKFLOW", flow.name),
                spec=workflows.workflow(flow),
            )
            self._create("CreateWorkflow", request)
            request = launch_plan_pb2.LaunchPlanCreateRequest(
                id=workflows.identifier("LAUNCH_PLAN", flow.name),
                spec=workflows.launch_plan(flow),
            )
            self._create("CreateLaunchPlan", request)

    def switch_schedule(self, state: str) -> None:
        request = launch_plan_pb2.LaunchPlanUpdateRequest(
            id=SCHEDULED_PLAN, state=state
        )
        self.call("UpdateLaunchPlan", request)

    def upload_code(self, *modules: str) -> str:
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:gz") as archive:
            for module in modules:
                archive.add(Path(__file__).with_name(f"{module}.py"), f"{module}.py")
        uri = f"{self._stack.store.root}/uploads/chaos/{modules[0]}.tar.gz"
        self._stack.store.write(uri, packed.getvalue())
        return uri

    def _create(self, method: str, request: Any) -> None:
        self.call(method, request, fine=[Code.ALREADY_EXISTS])
