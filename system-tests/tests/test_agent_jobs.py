"""Agents through the whole system: the manual's example, crashes, and many jobs."""

import json
import os
import re
import subprocess
import sys
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest
import yaml
from flyteidl.admin import agent_pb2 as pb
from flyteidl.core.execution_pb2 import TaskExecution
from flyteidl.service import agent_pb2_grpc as rpc

from flows import jobs
from harness import Run
from rig import Agents, Installation, Sandbox, Server, eventually, free_port
from rig.package import ROOT
from workflows import agent_tasks

EXAMPLE = ROOT / "examples" / "agent"


class ExampleAgent(Server):
    def __init__(self, folder):
        super().__init__(folder)
        self.port = free_port()

    def command(self):
        return [sys.executable, "-B", EXAMPLE / "serve.py", str(self.port)]

    def is_ready(self):
        return "Serving on" in self.output()


def metric(server, name):
    """The sum over all deployments."""
    pattern = rf"^turboprop_agent_{name}\{{.*}} (\S+)$"
    return sum(
        map(float, re.findall(pattern, server.get("/q/metrics")[1], re.MULTILINE))
    )


def test_the_manual_quotes_the_example():
    manual = (ROOT / "docs/using/agents.md").read_text()
    assert (EXAMPLE / "shouter.py").read_text().split("\n", 2)[2] in manual
    assert (EXAMPLE / "agents.yaml").read_text() in manual


def test_the_example_runs_on_an_agent_that_starts_late(tmp_path, connect):
    agent = ExampleAgent(tmp_path / "agent")
    config = (EXAMPLE / "agents.yaml").read_text().replace("8000", str(agent.port))
    with Sandbox(tmp_path / "sandbox", yaml.safe_load(config)) as sandbox:
        eventually(
            lambda: "unreachable" in sandbox.cli("agents").stdout.lower(), "news"
        )
        with agent:
            eventually(lambda: "shout" in sandbox.cli("agents").stdout, "discovery")
            arguments = "run --remote --wait --name loud greeting.py greet --text hello"
            subprocess.run(
                [Path(sysconfig.get_path("scripts"), "pyflyte"), *arguments.split()],
                cwd=EXAMPLE,
                env={
                    **os.environ,
                    "PYTHONDONTWRITEBYTECODE": "1",
                    "FLYTE_PLATFORM_URL": sandbox.endpoint,
                    "FLYTE_PLATFORM_INSECURE": "true",
                },
                check=True,
                timeout=240,
            )
            outputs = Run(connect(sandbox), "loud", None).synced().outputs
            assert outputs.get("o0", str) == "HELLO"
            checks = json.loads(sandbox.get("/q/health")[1])["checks"]
            details = next(c["data"] for c in checks if c["name"] == "agents")
            assert details["defaultAgent.state"] == "healthy"
            assert "shout (sync)" in details["defaultAgent.taskTypes"]


@pytest.fixture(scope="module")
def separate(tmp_path_factory):
    """Agents that may be killed, and an installation that has no services yet."""
    folder = tmp_path_factory.mktemp("separate")
    with (
        Agents(folder / "agents") as agents,
        Installation(folder / "servers", agents.config) as installation,
    ):
        yield agents, installation


@pytest.mark.parametrize(
    ("config", "key"),
    [
        ({"turboprop": {"kafka": {"retention": "ages"}}}, "turboprop.kafka.retention"),
        (
            {"plugins": {"agent-service": {"pollInterval": "often"}}},
            "plugins.agent-service.pollInterval",
        ),
    ],
)
def test_a_wrong_value_stops_a_gateway_with_one_line(separate, config, key):
    _, installation = separate
    gateway = installation.add("gateway", config)
    assert gateway.process.wait(240) != 0
    assert f"config.yaml: {key}: must be a duration" in gateway.output()
    assert "\tat " not in gateway.output()


def test_a_job_outlives_its_gateway_and_then_its_agent(separate, connect, journal):
    agents, installation = separate
    admin, _, gateway = map(installation.add, ["admin", "propeller", "gateway"])
    installation.wait_for_services()
    backend = connect(admin)
    run = backend.start(agent_tasks.one_job, journal=journal.path, script="hold")
    # Its log link comes from a poll, so by now the handle is stored.
    run.until(lambda: run.phases().get("work") == "RUNNING", "the node")
    run.until(lambda: run.tasks("work")[0].closure.logs, "the job's link")

    gateway.kill()
    polls = len(journal.read("poll"))
    gateway.start()
    run.until(lambda: len(journal.read("poll")) > polls + 1, "polling to resume")

    agents.kill()
    run.until(
        lambda: "unreachable" in run.tasks("work")[0].closure.reason, "the reason"
    )
    agents.start()
    journal.release("work")

    assert run.result() == 21
    assert run.attempts("work") == ["SUCCEEDED"]
    assert (journal.names("start"), journal.names("delete")) == (["work"], [])


class Crowd(rpc.AsyncAgentServiceServicer):
    """Holds every job until it is released. Cheaper by far than flytekit's server."""

    def __init__(self):
        self.created = []
        self.released = threading.Event()

    def CreateTask(self, request, context):
        self.created.append(request.output_prefix)
        index = request.inputs.literals["index"].scalar.primitive.integer
        return pb.CreateTaskResponse(resource_meta=str(index).encode())

    def GetTask(self, request, context):
        job = pb.Resource(phase=TaskExecution.RUNNING)
        if self.released.is_set():
            job.phase = TaskExecution.SUCCEEDED
            output = job.outputs.literals["o0"].scalar.primitive
            output.integer = int(request.resource_meta)
        return pb.GetTaskResponse(resource=job)


@pytest.fixture
def crowd():
    agent = Crowd()
    server = grpc.server(ThreadPoolExecutor(2))
    rpc.add_AsyncAgentServiceServicer_to_server(agent, server)
    port = server.add_insecure_port("127.0.0.1:0")
    service = {
        "defaultAgent": {"endpoint": f"127.0.0.1:{port}"},
        "supportedTaskTypes": ["crowd"],
    }
    server.start()
    yield agent, {"plugins": {"agent-service": service}}
    server.stop(0)


@pytest.mark.scale
def test_ten_thousand_jobs_fit_one_small_gateway(tmp_path, connect, crowd):
    from flytekit import Options

    agent, config = crowd
    total = 10_000
    with Installation(tmp_path, config) as installation:
        admin = installation.add("admin", heap="1g")
        installation.add("propeller", heap="1g")
        strict = ["-XX:+ExitOnOutOfMemoryError"]
        gateway = installation.add("gateway", heap="512m", java_options=strict)
        installation.wait_for_services()
        backend = connect(admin)
        inputs = {"ballast": "x" * 4096}
        options = Options(max_parallelism=jobs.WIDTH)
        runs = [
            backend.launch(jobs.crowd, inputs, options=options)
            for _ in range(total // jobs.WIDTH)
        ]
        eventually(lambda: len(agent.created) >= total, "every job", timeout=900)
        assert metric(gateway, "jobs") == total

        agent.released.set()
        for run in runs:
            assert run.result() == list(range(jobs.WIDTH))
        assert len(agent.created) == len(set(agent.created)) == total
        assert metric(gateway, "jobs") == 0
        assert gateway.process.poll() is None
