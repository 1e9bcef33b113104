"""The agent of every fixture, old ones too: a task's name must keep its meaning.

A job's handle says all that there is to know, so another process can finish the job.
"""

import json
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple, Self

import grpc
from flyteidl.admin import agent_pb2 as pb
from flyteidl.core.execution_pb2 import TaskExecution
from flyteidl.service import agent_pb2_grpc as services

from chaos.workflows import LARGE, number, values
from formats.workflows import ASYNC, SYNC, futures
from rig import free_port


class Job(NamedTuple):
    task: str
    x: int
    output_prefix: str

    @property
    def execution(self) -> str:
        return self.output_prefix.split("/")[-4]

    @property
    def attempt(self) -> int:
        return int(self.output_prefix.split("/")[-1])


class Agent(
    services.SyncAgentServiceServicer,
    services.AsyncAgentServiceServicer,
    services.AgentMetadataServiceServicer,
):
    """Jobs run until `may_end` lets them go. `locate` finds a URI of the blob store."""

    def __init__(self, locate: Callable[[str], Path]) -> None:
        self.endpoint = f"127.0.0.1:{free_port()}"
        self.may_end: Callable[[Job], bool] = lambda job: False
        self.started: list[Job] = []
        self.running: set[Job] = set()
        self._locate = locate
        self._server = grpc.server(ThreadPoolExecutor(4))
        services.add_SyncAgentServiceServicer_to_server(self, self._server)
        services.add_AsyncAgentServiceServicer_to_server(self, self._server)
        services.add_AgentMetadataServiceServicer_to_server(self, self._server)
        self._server.add_insecure_port(self.endpoint)

    def __enter__(self) -> Self:
        self._server.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.stop(0).wait()

    def ListAgents(self, request: Any, context: Any) -> Any:
        agents = [
            {
                "name": k,
                "is_sync": k == SYNC,
                "supported_task_categories": [{"name": k}],
            }
            for k in (SYNC, ASYNC)
        ]
        return pb.ListAgentsResponse(agents=agents)

    def ExecuteTaskSync(self, requests: Iterator[Any], context: Any) -> Iterator[Any]:
        first, second = requests
        job = self._start(first.header, second.inputs)
        yield pb.ExecuteTaskSyncResponse(header={"resource": self._result(job)})

    def CreateTask(self, request: Any, context: Any) -> Any:
        job = self._start(request, request.inputs)
        return pb.CreateTaskResponse(resource_meta=json.dumps(job).encode())

    def GetTask(self, request: Any, context: Any) -> Any:
        job = Job(*json.loads(request.resource_meta))
        if self.may_end(job):
            self.running.discard(job)
            return pb.GetTaskResponse(resource=self._result(job))
        self.running.add(job)
        return pb.GetTaskResponse(resource={"phase": TaskExecution.RUNNING})

    def DeleteTask(self, request: Any, context: Any) -> Any:
        self.running.discard(Job(*json.loads(request.resource_meta)))
        return pb.DeleteTaskResponse()

    def _start(self, request: Any, inputs: Any) -> Job:
        """A list counts as its sum, and a text as its length."""
        given = inputs.literals["x"]
        x = sum(map(number, [given, *given.collection.literals]))
        x += len(given.scalar.primitive.string_value)
        job = Job(request.template.id.name, x, request.output_prefix)
        self.started.append(job)
        return job

    def _result(self, job: Job) -> Any:
        match job.task:
            case "broken":
                return pb.Resource(phase="FAILED", agent_error={"code": "Broken"})
            case "flaky" if job.attempt == 0:
                return pb.Resource(phase="RETRYABLE_FAILED")
            case "expand":
                folder = self._locate(job.output_prefix)
                folder.mkdir(parents=True, exist_ok=True)
                (folder / "futures.pb").write_bytes(futures(job.x))
                return pb.Resource(phase="SUCCEEDED")
            case "inflate":
                outputs = values("-" * (LARGE + job.x))
            case "total" | "measure":
                outputs = values(job.x)
            case _:
                outputs = values(job.x + 1)
        return pb.Resource(phase="SUCCEEDED", outputs=outputs)
