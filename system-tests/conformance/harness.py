"""A thin layer over FlyteRemote and the admin API: register, launch, observe."""

import os
import shutil
import tempfile
import time
import uuid
from collections import OrderedDict
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

import fsspec
import grpc
import pytest
from flyteidl.admin import common_pb2, execution_pb2, node_execution_pb2
from flyteidl.admin.task_execution_pb2 import TaskExecutionListRequest
from flyteidl.core.execution_pb2 import NodeExecution, TaskExecution, WorkflowExecution
from flyteidl.core.identifier_pb2 import WorkflowExecutionIdentifier
from flyteidl.service.admin_pb2_grpc import AdminServiceStub
from flytekit import FlyteRemote, LaunchPlan
from flytekit.clients import auth_helper
from flytekit.configuration import (
    Config,
    FastSerializationSettings,
    ImageConfig,
    SerializationSettings,
)
from flytekit.core.workflow import WorkflowBase
from flytekit.exceptions.base import FlyteException
from flytekit.extend import get_serializable
from flytekit.remote.remote_fs import get_flyte_fs

from workflows import agent_tasks

ENDPOINT = os.environ.get("FLYTE_ENDPOINT", "localhost:30080")
# Flyte's client configuration, for a backend with TLS or sign-in. It replaces ENDPOINT.
CONFIG = os.environ.get("CONFORMANCE_CONFIG")
TIMEOUT = float(os.environ.get("CONFORMANCE_TIMEOUT", "240"))
PROJECT = "flytesnacks"
DOMAIN = "development"
IMAGE = os.environ.get("CONFORMANCE_IMAGE", "conformance.invalid/unused:1")
POLL = 0.2
FINAL_PHASES = {"SUCCEEDED", "FAILED", "ABORTED", "TIMED_OUT"}
CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    ("grpc.max_reconnect_backoff_ms", 1000),
]


def unique(prefix):
    """A fresh string that is valid as a version, project id or execution name."""
    return f"{prefix}{uuid.uuid4().hex[:12]}"


def eventually(probe, what, timeout=TIMEOUT):
    """Poll until `probe` returns something truthy, and return that."""
    deadline = time.monotonic() + timeout
    while not (value := probe()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(POLL)
    return value


@contextmanager
def refused(code, mentioning=""):
    """Expect a call, raw or made through flytekit, to end with this gRPC status."""
    with pytest.raises((grpc.RpcError, FlyteException)) as caught:
        yield
    error = caught.value
    while error.__cause__ and not isinstance(error, grpc.RpcError):
        error = error.__cause__
    assert isinstance(error, grpc.RpcError), f"not the backend's answer: {error!r}"
    assert error.code().name == code, error.details()
    assert mentioning in error.details()


class Backend:
    """One connection, one code upload and one fresh version for the whole run."""

    def __init__(self, packages, endpoint=ENDPOINT, image=IMAGE, config_file=CONFIG):
        if config_file:
            config = Config.auto(str(config_file))
            endpoint = config.platform.endpoint
            channel = auth_helper.upgrade_channel_to_authenticated(
                config.platform,
                auth_helper.get_channel(config.platform, options=CHANNEL_OPTIONS),
            )
        else:
            config = Config.for_endpoint(endpoint, insecure=True)
            channel = grpc.insecure_channel(endpoint, CHANNEL_OPTIONS)
        try:
            grpc.channel_ready_future(channel).result(timeout=10)
        except grpc.FutureTimeoutError:
            pytest.fail(f"no backend at {endpoint}; set FLYTE_ENDPOINT", pytrace=False)
        self.admin = AdminServiceStub(channel)
        self.remote = FlyteRemote(config, PROJECT, DOMAIN)
        self.version = unique("v")
        self.runs = []
        self._image = image
        self._packages = packages
        self._registered = set()

    @cached_property
    def _code_url(self):
        with tempfile.TemporaryDirectory() as scratch:
            source = Path(scratch, "source")
            for package in self._packages:
                # Contents only: the originals may be read-only.
                (source / package.name).mkdir(parents=True)
                for module in package.glob("*.py"):
                    shutil.copyfile(module, source / package.name / module.name)
            return self.remote.fast_package(source, output=scratch)[1]

    def _settings(self, project, version):
        return SerializationSettings(
            image_config=ImageConfig.from_images(self._image),
            project=project,
            domain=DOMAIN,
            version=version or self.version,
            fast_serialization_settings=FastSerializationSettings(
                enabled=True, destination_dir=".", distribution_location=self._code_url
            ),
        )

    def serialize(self, entity, project=PROJECT, version=None):
        """The protobuf message that registering `entity` is based on."""
        settings = self._settings(project, version)
        return get_serializable(OrderedDict(), settings, entity).to_flyte_idl()

    def register(self, entity, project=PROJECT, version=None):
        """Register `entity` and all it needs, each part only once."""
        settings = self._settings(project, version)
        specs = OrderedDict()
        get_serializable(specs, settings, entity)
        for part, spec in specs.items():
            key = (part, project, settings.version)
            if key not in self._registered:
                self.remote.raw_register(
                    spec, settings, settings.version, create_default_launchplan=False
                )
                self._registered.add(key)

    def fetch(self, entity, version=None):
        """Register a task, workflow or launch plan and fetch it ready to execute."""
        if isinstance(entity, WorkflowBase):
            entity = LaunchPlan.get_or_create(entity)
        self.register(entity, version=version)
        is_plan = isinstance(entity, LaunchPlan)
        fetch = self.remote.fetch_launch_plan if is_plan else self.remote.fetch_task
        return fetch(name=entity.name, version=version or self.version)

    def launch(self, entity, inputs, version=None, **options):
        """Start an execution; `options` are those of FlyteRemote.execute."""
        # flytekit uploads local inputs through the FlyteRemote that was made last.
        fsspec.register_implementation("flyte", get_flyte_fs(self.remote), clobber=True)
        execution = self.remote.execute(
            self.fetch(entity, version),
            inputs,
            type_hints=dict(entity.python_interface.inputs),
            **options,
        )
        return Run(self, execution.id.name, entity)

    def start(self, entity, /, **inputs):
        return self.launch(entity, inputs)

    def wait_for_agents(self, patience=60):
        """Wait until an agent task succeeds. If none does, the tests will say why."""
        deadline = time.monotonic() + patience
        while time.monotonic() < deadline:
            if (
                self.start(agent_tasks.sum_of_three, a=0, b=0, c=0).wait()
                == "SUCCEEDED"
            ):
                return
            time.sleep(2)

    def terminate_leftovers(self):
        while self.runs:
            run = self.runs.pop()
            with suppress(grpc.RpcError):
                if run.phase not in FINAL_PHASES:
                    run.terminate("the test is over")


class Run:
    """One execution. `entity` supplies the Python types of its outputs."""

    def __init__(self, backend, name, entity):
        self.backend = backend
        self.name = name
        self.entity = entity
        self.id = WorkflowExecutionIdentifier(project=PROJECT, domain=DOMAIN, name=name)
        self._admin = backend.admin
        backend.runs.append(self)

    @property
    def execution(self):
        request = execution_pb2.WorkflowExecutionGetRequest(id=self.id)
        return self._admin.GetExecution(request)

    @property
    def phase(self):
        return WorkflowExecution.Phase.Name(self.execution.closure.phase)

    @property
    def mode(self):
        mode = self.execution.spec.metadata.mode
        return execution_pb2.ExecutionMetadata.ExecutionMode.Name(mode)

    # Waiting

    def wait(self):
        """Wait for the end and return the final phase."""
        eventually(lambda: self.phase in FINAL_PHASES, f"{self.name} to end")
        return self.phase

    def until(self, probe, what):
        """Like `eventually`, but gives up as soon as the execution has ended."""

        def probe_while_running():
            ended = self.phase in FINAL_PHASES
            value = probe()
            assert value or not ended, f"no {what} in {self.execution.closure}"
            return value

        return eventually(probe_while_running, what)

    def until_recorded(self, journal, kind, *names):
        """Wait until each of `names` has a journal event of this kind."""
        self.until(lambda: set(names) <= set(journal.names(kind)), f"{kind} of {names}")

    def until_signal(self, signal_id):
        """Wait for a gate to ask for `signal_id` and return the signal."""

        def asked():
            signals = self.backend.remote.list_signals(self.name)
            return [signal for signal in signals if signal.id.signal_id == signal_id]

        return self.until(asked, f"signal {signal_id}")[0]

    def result(self):
        """Expect success and return the outputs as a local call would."""
        assert self.wait() == "SUCCEEDED", self.execution.closure.error
        return self.synced().outputs.as_python_native(self.entity.python_interface)

    def failure(self):
        """Expect failure and return the error."""
        assert self.wait() == "FAILED"
        return self.execution.closure.error

    # Looking inside

    def synced(self, nodes=False):
        """flytekit's own view of the execution."""
        remote = self.backend.remote
        execution = remote.fetch_execution(name=self.name)
        return remote.sync_execution(execution, sync_nodes=True) if nodes else execution

    def inputs(self):
        return dict(self.synced().inputs)

    def nodes(self, *parents):
        """Node executions by their id in the graph, inside the nodes `parents`."""
        request = node_execution_pb2.NodeExecutionListRequest(
            workflow_execution_id=self.id, limit=1000
        )
        if parents:
            request.unique_parent_id = self.node(*parents).id.node_id
        return {
            node.metadata.spec_node_id: node
            for node in self._admin.ListNodeExecutions(request).node_executions
            if node.metadata.spec_node_id not in ("start-node", "end-node")
        }

    def node(self, *path):
        return self.nodes(*path[:-1])[path[-1]]

    def phases(self, *parents):
        return {
            name: NodeExecution.Phase.Name(node.closure.phase)
            for name, node in self.nodes(*parents).items()
        }

    def tasks(self, *path):
        """The task executions of a node, oldest first."""
        request = TaskExecutionListRequest(
            node_execution_id=self.node(*path).id,
            limit=100,
            sort_by=common_pb2.Sort(key="created_at", direction="ASCENDING"),
        )
        return list(self._admin.ListTaskExecutions(request).task_executions)

    def attempts(self, *path):
        return [TaskExecution.Phase.Name(t.closure.phase) for t in self.tasks(*path)]

    def child(self, entity, *path):
        """The execution of `entity` that the launch plan node at `path` started."""

        def launched():
            with suppress(KeyError):  # the node may not be listed yet
                return self.node(*path).closure.workflow_node_metadata.executionId.name

        return Run(self.backend, self.until(launched, f"child of {path}"), entity)

    # Acting

    def terminate(self, cause):
        request = execution_pb2.ExecutionTerminateRequest(id=self.id, cause=cause)
        self._admin.TerminateExecution(request)

    def relaunch(self):
        request = execution_pb2.ExecutionRelaunchRequest(id=self.id)
        name = self._admin.RelaunchExecution(request).id.name
        return Run(self.backend, name, self.entity)

    def recover(self):
        request = execution_pb2.ExecutionRecoverRequest(id=self.id)
        name = self._admin.RecoverExecution(request).id.name
        return Run(self.backend, name, self.entity)
