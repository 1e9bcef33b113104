"""Launches the workflows at a steady rate, and signals and terminates those that need it."""

import itertools
import random
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from math import inf
from queue import Empty, PriorityQueue

import psycopg
from confluent_kafka import murmur2
from flyteidl.admin import execution_pb2, node_execution_pb2, signal_pb2

from chaos import workflows
from chaos.client import Client, Code, execution_id, seconds
from chaos.evidence import Launch, Signal
from chaos.stack import PARTITIONS, Stack
from chaos.workflows import BY_NAME, Flow

CLIENTS = 8
# Past this many unfinished executions, launching waits for the services to catch up.
BACKLOG = 400
# The execution has ended or is gone. The checker says whether it may be.
_OVER = [Code.FAILED_PRECONDITION, Code.NOT_FOUND]


class Load:
    """Begins with no flows, and launches those that it is offered."""

    def __init__(
        self,
        stack: Stack,
        client: Client,
        seed: int,
        rate: float,
        most_unfinished: int = BACKLOG,
    ) -> None:
        self.launches: list[Launch] = []
        self.signals: dict[str, Signal] = {}
        self.errors: list[str] = []
        self._stack = stack
        self._client = client
        self._random = random.Random(f"{seed}/load")
        self._seed = seed
        self._rate = rate
        self._most_unfinished = most_unfinished
        self._flows: list[Flow] = []
        self._untried: deque[Flow] = deque()
        self._names = itertools.count()
        self._order = itertools.count()
        self._agenda: PriorityQueue[tuple[float, int, Callable[[], None]]]
        self._agenda = PriorityQueue()
        self._follow_ups: list[tuple[float, Callable[[], None]]] = []
        self._room = threading.Semaphore(CLIENTS)
        self._launching = True
        self._closed = False
        self._backlog = 0
        self._threads = [
            threading.Thread(target=work, daemon=True)
            for work in (self._launch_steadily, self._serve_agenda, self._watch_backlog)
        ]
        self._pool = ThreadPoolExecutor(2 * CLIENTS)
        for thread in self._threads:
            thread.start()

    def offer(self, flows: Sequence[Flow]) -> None:
        """One of each comes first, so that a short run has them all."""
        self._untried += flows
        self._flows = [*self._flows, *flows]

    def stop_launching(self) -> None:
        self._launching = False
        self._threads[0].join()

    def is_idle(self) -> bool:
        return not self._agenda.unfinished_tasks

    def close(self) -> None:
        self._launching = False
        self._closed = True
        self._pool.shutdown(wait=False, cancel_futures=True)

    def new_name(self, label: str) -> str:
        """For an execution that a fault launches."""
        return f"e{self._seed}-f{next(self._names)}-{label}"

    def launch(self, name: str, flow: Flow, x: int, terminated: bool = False) -> None:
        self._client.launch(name, flow.name, x, flow.labels)
        self.launches.append(Launch(name, flow.ends(x), terminated, time.time()))

    def probe(self) -> list[str]:
        """Launches an execution on each partition. They need every server."""
        names: dict[int, str] = {}
        while len(names) < PARTITIONS:
            name = self.new_name("probe")
            key = "/".join(execution_id(name).values())
            names[murmur2(key.encode(), PARTITIONS)] = name
        with ThreadPoolExecutor(PARTITIONS) as pool:
            launch = partial(self.launch, flow=BY_NAME["large"], x=0)
            list(pool.map(launch, names.values()))
        return list(names.values())

    def terminate(self, name: str) -> None:
        request = execution_pb2.ExecutionTerminateRequest(
            id=execution_id(name), cause="the load asked for it"
        )
        self._client.call("TerminateExecution", request, fine=_OVER)
        self._follow_ups.append((time.time(), partial(self.terminate, name)))

    def repeat_since(self, moment: float) -> None:
        """Signal and terminate again, as users must after PostgreSQL has lost commits."""
        for acknowledged_at, action in list(self._follow_ups):
            if acknowledged_at >= moment:
                self._later(0, action)

    def _launch_steadily(self) -> None:
        due = time.monotonic()
        for n in itertools.count():
            # Time lost to an outage is made up for, by at most ten seconds' worth.
            due = max(due + 1 / self._rate, time.monotonic() - 10)
            time.sleep(max(0, due - time.monotonic()))
            while self._launching and (
                not self._flows
                or self._backlog > self._most_unfinished
                or not self._room.acquire(timeout=0.2)
            ):
                time.sleep(0.2)
            if not self._launching:
                return
            flows = self._flows
            (drawn,) = self._random.choices(flows, [flow.weight for flow in flows])
            flow = self._untried.popleft() if self._untried else drawn
            # Executions that are launched close together share a cache key.
            x = n // 50 if flow.name == "cached" else self._random.randrange(100)
            delay = self._random.uniform(0, 3)
            name = f"e{self._seed}-{n}-{flow.name}"
            self._later(0, partial(self._see_through, name, flow, x, delay))

    def _see_through(self, name: str, flow: Flow, x: int, delay: float) -> None:
        try:
            self.launch(name, flow, x, flow.terminated)
        finally:
            self._room.release()
        if flow.signalled:
            self._later(delay, partial(self._signal, name))
        if flow.terminated:
            self._later(delay, partial(self.terminate, name))
        if flow.name == "deadline":
            self.signals[name] = Signal(inf, inf)
            self._later(1, partial(self._await_deadline, name, 0.1 + delay / 2))

    def _signal(self, name: str) -> None:
        if self._set_signal(name):
            self._follow_ups.append((time.time(), partial(self._signal, name)))
        elif not are_over(self._stack, [name]):
            self._later(2, partial(self._signal, name))

    def _await_deadline(self, name: str, margin: float) -> None:
        """Sets the signal `margin` seconds before the gate's time is up."""
        gate = {"node_id": workflows.GATE, "execution_id": execution_id(name)}
        request = node_execution_pb2.NodeExecutionGetRequest(id=gate)
        node = self._client.call("GetNodeExecution", request, fine=[Code.NOT_FOUND])
        if node and node.closure.HasField("started_at"):
            deadline = seconds(node.closure.started_at) + workflows.GATE_SECONDS
            signal = partial(self._signal_once, name, deadline)
            self._later(deadline - margin - time.time(), signal)
        elif not are_over(self._stack, [name]):
            self._later(2, partial(self._await_deadline, name, margin))

    def _signal_once(self, name: str, deadline: float) -> None:
        if self._set_signal(name):
            self.signals[name] = Signal(time.time(), deadline)

    def _set_signal(self, name: str) -> bool:
        request = signal_pb2.SignalSetRequest(
            id={"signal_id": workflows.SIGNAL, "execution_id": execution_id(name)},
            value=workflows.scalar(workflows.SIGNAL_VALUE),
        )
        # Until the gate asks for it, a signal is refused.
        refusals = [Code.INVALID_ARGUMENT, *_OVER]
        return self._client.call("SetSignal", request, fine=refusals) is not None

    def _later(self, delay: float, action: Callable[[], None]) -> None:
        self._agenda.put((time.monotonic() + delay, next(self._order), action))

    def _serve_agenda(self) -> None:
        while not self._closed:
            try:
                entry = self._agenda.get(timeout=0.5)
            except Empty:
                continue
            if entry[0] > time.monotonic():
                self._agenda.put(entry)
                self._agenda.task_done()
                time.sleep(0.05)
            elif not self._closed:
                self._pool.submit(self._perform, entry[2])

    def _perform(self, action: Callable[[], None]) -> None:
        try:
            action()
        except (RuntimeError, TimeoutError) as error:
            self.errors.append(str(error))
        finally:
            self._agenda.task_done()

    def _watch_backlog(self) -> None:
        while self._launching:
            self._backlog = unfinished(self._stack) or 0
            time.sleep(3)


def unfinished(stack: Stack) -> int | None:
    """None while PostgreSQL is away."""
    try:
        return int(
            stack.sql("select count(*) from admin.executions where not ended")[0][0]
        )
    except psycopg.Error:
        return None


def are_over(stack: Stack, names: list[str]) -> bool:
    """Whether each has ended or is gone. False while PostgreSQL is away."""
    question = "select 1 from admin.executions where not ended and name = any(%s)"
    try:
        return not stack.sql(question, names)
    except psycopg.Error:
        return False


def ended(stack: Stack) -> frozenset[str]:
    rows = stack.sql("select name from admin.executions where ended")
    return frozenset(sys.intern(name) for (name,) in rows)
