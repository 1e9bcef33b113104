"""A light agent that writes down whatever work it begins and ends.

A line of the journal is `TIME EVENT OUTPUT_PREFIX`. Process tasks write to it too.
The events are `call` (a sync task, over at once), `start` and `stop`.
"""

import os
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import grpc
from flyteidl.admin import agent_pb2 as pb
from flyteidl.core.execution_pb2 import TaskExecution
from flyteidl.service import agent_pb2_grpc as services

from chaos import workflows
from chaos.links import HOST
from chaos.stores import Store
from rig import free_port


@dataclass
class Job:
    task: str
    attempt: int
    x: int
    began: float
    due: float
    stopped: bool = False
    polled: bool = False


class Agent(
    services.SyncAgentServiceServicer,
    services.AsyncAgentServiceServicer,
    services.AgentMetadataServiceServicer,
):
    def __init__(self, journal: Path, store: Store, *task_types: str) -> None:
        self.port = free_port()
        self._store = store
        self._task_types = task_types
        self._journal = os.open(journal, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        self._jobs: dict[str, Job] = {}
        self._server = grpc.server(ThreadPoolExecutor(32))
        services.add_SyncAgentServiceServicer_to_server(self, self._server)
        services.add_AsyncAgentServiceServicer_to_server(self, self._server)
        services.add_AgentMetadataServiceServicer_to_server(self, self._server)
        self._server.add_insecure_port(f"{HOST}:{self.port}")

    def __enter__(self) -> Self:
        self._server.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.stop(0).wait()
        os.close(self._journal)

    def known_jobs(self) -> dict[str, float]:
        return {
            prefix: job.began
            for prefix, job in self._jobs.copy().items()
            if job.due == float("inf") and job.polled and not job.stopped
        }

    def ListAgents(self, request: Any, context: Any) -> Any:
        agents = [
            pb.Agent(
                name=kind,
                is_sync=kind == workflows.SYNC,
                supported_task_categories=[pb.TaskCategory(name=kind)],
            )
            for kind in self._task_types
        ]
        return pb.ListAgentsResponse(agents=agents)

    def ExecuteTaskSync(self, requests: Iterator[Any], context: Any) -> Iterator[Any]:
        received = list(requests)
        if len(received) < 2:
            context.abort(grpc.StatusCode.UNAVAILABLE, "the request was cut short")
        header = received[0].header
        self._write("call", header.output_prefix)
        x = received[1].inputs.literals["x"]
        match header.template.id.name:
            case "chaos.total":
                result = workflows.values(
                    sum(map(workflows.number, x.collection.literals))
                )
            case "chaos.inflate":
                result = workflows.values("-" * (workflows.LARGE + workflows.number(x)))
            case "chaos.measure":
                result = workflows.values(len(x.scalar.primitive.string_value))
            case "chaos.slow":
                time.sleep(1 + workflows.number(x) % 5)
                result = workflows.values(workflows.number(x) + 1)
            case _:
                result = workflows.values(workflows.number(x) + 1)
        resource = pb.Resource(phase=TaskExecution.SUCCEEDED, outputs=result)
        yield pb.ExecuteTaskSyncResponse(header={"resource": resource})

    def CreateTask(self, request: Any, context: Any) -> Any:
        task = request.template.id.name.removeprefix("chaos.")
        x = workflows.number(request.inputs.literals["x"])
        attempt = request.task_execution_metadata.task_execution_id.retry_attempt
        seconds = float("inf") if task in ("hold", "overdue", "far") else x % 8 / 10
        self._write("start", request.output_prefix)
        now = time.time()
        self._jobs[request.output_prefix] = Job(task, attempt, x, now, now + seconds)
        return pb.CreateTaskResponse(resource_meta=request.output_prefix.encode())

    def GetTask(self, request: Any, context: Any) -> Any:
        prefix = request.resource_meta.decode()
        job = self._jobs[prefix]
        job.polled = True
        resource = pb.Resource(phase=TaskExecution.RUNNING)
        if time.time() >= job.due:
            resource = _result(job, prefix, self._store)
        elif job.stopped:
            resource = pb.Resource(phase=TaskExecution.ABORTED, message="deleted")
        if resource.phase != TaskExecution.RUNNING:
            self._stop(job, prefix)
        return pb.GetTaskResponse(resource=resource)

    def DeleteTask(self, request: Any, context: Any) -> Any:
        prefix = request.resource_meta.decode()
        job = self._jobs[prefix]
        if not job.stopped:
            job.due = float("inf")
        self._stop(job, prefix)
        return pb.DeleteTaskResponse()

    def _stop(self, job: Job, prefix: str) -> None:
        if not job.stopped:
            self._write("stop", prefix)
            job.stopped = True

    def _write(self, event: str, prefix: str) -> None:
        os.write(self._journal, f"{time.time()} {event} {prefix}\n".encode())


def _result(job: Job, prefix: str, store: Store) -> Any:
    if job.task == "broken":
        return pb.Resource(phase=TaskExecution.FAILED, agent_error={"code": "Broken"})
    if job.task == "flaky" and job.attempt == 0:
        error = {"code": "Flaky"}
        return pb.Resource(phase=TaskExecution.RETRYABLE_FAILED, agent_error=error)
    if job.task != "expand":
        outputs = workflows.values(job.x + 1)
        return pb.Resource(phase=TaskExecution.SUCCEEDED, outputs=outputs)
    try:
        if not job.stopped:
            store.write(f"{prefix}/futures.pb", workflows.futures(job.x))
    except OSError:
        return pb.Resource(phase=TaskExecution.RUNNING, message="the store is away")
    return pb.Resource(phase=TaskExecution.SUCCEEDED)
