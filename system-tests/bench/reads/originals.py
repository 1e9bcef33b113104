"""Runs real executions: one to copy for each phase, and some that wait in the queue."""

import shutil
import subprocess
import sysconfig
from pathlib import Path

from flyteidl.admin.execution_pb2 import (
    ExecutionCreateRequest,
    ExecutionTerminateRequest,
    WorkflowExecutionGetRequest,
)
from flyteidl.admin.signal_pb2 import SignalListRequest
from flyteidl.core.execution_pb2 import WorkflowExecution
from flyteidl.service.admin_pb2_grpc import AdminServiceStub
from flyteidl.service.signal_pb2_grpc import SignalServiceStub

from rig import Sandbox, eventually

SCOPE = {"project": "flytesnacks", "domain": "development"}
VERSION = "original"
QUEUE_LENGTH = 20


class Originals:
    """Each execution to copy is named for its phase, in lower case."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._admin = AdminServiceStub(sandbox.api.channel)
        self._signals = SignalServiceStub(sandbox.api.channel)

    def run(self) -> None:
        self._register()
        self._launch("succeeded", "succeeds")
        self._launch("failed", "fails")
        for name in ("running", "aborted"):
            self._launch(name, "waits")
            self._wait_for_gate(name)
        self._admin.TerminateExecution(
            ExecutionTerminateRequest(id={**SCOPE, "name": "aborted"}, cause="unwanted")
        )
        for name in ("succeeded", "failed", "aborted"):
            self._wait_for_phase(name)

        self._sandbox.api.call("UpdateCluster", id="default", action="DRAIN")
        for name in ["queued", *(f"queued{n}" for n in range(1, QUEUE_LENGTH))]:
            self._launch(name, "waits")
        self._wait_for_phase("queued")

    def _register(self) -> None:
        folder = self._sandbox.folder / "source"
        folder.mkdir()
        shutil.copy(Path(__file__).with_name("flows.py"), folder)
        pyflyte = Path(sysconfig.get_path("scripts"), "pyflyte")
        registration = subprocess.run(
            [pyflyte, "register", "--version", VERSION, "flows.py"],
            cwd=folder,
            env={
                **self._sandbox.env,
                "FLYTE_PLATFORM_URL": self._sandbox.endpoint,
                "FLYTE_PLATFORM_INSECURE": "true",
            },
            stdout=subprocess.PIPE,
            text=True,
            check=False,
        )
        if registration.returncode:
            raise RuntimeError(f"Cannot register the workflows: {registration.stdout}")

    def _launch(self, name: str, workflow: str) -> None:
        plan = {**SCOPE, "name": f"flows.{workflow}", "version": VERSION}
        spec = {"launch_plan": {"resource_type": "LAUNCH_PLAN", **plan}}
        self._admin.CreateExecution(
            ExecutionCreateRequest(**SCOPE, name=name, spec=spec)
        )

    def _wait_for_gate(self, name: str) -> None:
        request = SignalListRequest(
            workflow_execution_id={**SCOPE, "name": name}, limit=1
        )
        eventually(lambda: self._signals.ListSignals(request).signals, f"{name}'s gate")

    def _wait_for_phase(self, name: str) -> None:
        request = WorkflowExecutionGetRequest(id={**SCOPE, "name": name})
        phase = WorkflowExecution.Phase.Value(name.upper())
        eventually(
            lambda: self._admin.GetExecution(request).closure.phase == phase,
            f"an execution to be {name}",
        )
