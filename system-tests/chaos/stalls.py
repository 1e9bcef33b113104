"""Faults that go on until the services have got round them."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from math import inf

from flyteidl.admin.task_execution_pb2 import TaskExecutionListRequest

from chaos.client import Code, execution_id
from chaos.evidence import Silence
from chaos.injector import Injector
from chaos.load import are_over
from chaos.stack import SERVICES, Replica
from chaos.workflows import BY_NAME


class Stalls(Injector):
    def silence_postgres(self) -> str:
        return self._silence("postgres")

    def silence_kafka(self) -> str:
        return self._silence("kafka")

    def silence_store(self) -> str:
        return self._silence("store")

    def lose_postgres(self) -> str:
        """The replica must give up its partitions, or some probe never ends."""
        replica = self._replica("lose_postgres")
        with replica.postgres.down():
            self._expect_end(self._load.probe(), f"while {replica} had no PostgreSQL")
        return str(replica)

    def refuse_object(self) -> str | None:
        """S3 refuses one service two executions' objects. One is terminated, and one goes on."""
        service = self._in_turn("refuse_object", SERVICES)
        stem = self._load.new_name("refused")
        waiting, terminated = f"{stem}-waits", f"{stem}-ends"
        with ExitStack() as refusal:
            for replica in self._stack.replicas:
                if replica.name == service:
                    refusal.enter_context(replica.store.refusing(stem))
            self._load.launch(waiting, BY_NAME["bulky"], 1)
            self._load.launch(terminated, BY_NAME["bulky"], 2, terminated=True)
            if not (self._is_stalled(waiting) and self._is_stalled(terminated)):
                return None
            self._load.terminate(terminated)
            others = self._load.probe()
            self._expect_end([terminated, *others], f"while S3 refused {service}")
        return f"{stem} for {service}"

    def agent_away(self) -> str | None:
        """A job's agent stays away until the attempt has ended with its stop unconfirmed."""
        name = self._load.new_name("far")
        self._load.launch(name, BY_NAME["far"], 0, terminated=True)
        self._expect(
            lambda: f"/{name}/" in " ".join(self._stack.jobs()) or self._is_over(name),
            f"the job of {name}",
        )
        with self._stack.far_link.down():
            self._load.terminate(name)
            self._expect_end([name], "while its agent was away")
        node = {"node_id": "n0", "execution_id": execution_id(name)}
        request = TaskExecutionListRequest(node_execution_id=node, limit=100)
        listed = self._scene.client.call(
            "ListTaskExecutions", request, [Code.NOT_FOUND]
        )
        attempts = listed.task_executions if listed else []
        reasons = (attempt.closure.reason for attempt in attempts)
        return name if any(r.startswith("Stop unconfirmed") for r in reasons) else None

    def _is_over(self, name: str) -> bool:
        return are_over(self._stack, [name])

    def _is_stalled(self, name: str) -> bool:
        def is_explained() -> bool:
            causes = self._scene.client.stall_causes(name)
            return any("403" in cause or "Access Denied" in cause for cause in causes)

        self._expect(
            lambda: self._is_over(name) or is_explained(),
            f"`explain` to name the refusal that {name} waits for",
        )
        return not self._is_over(name)

    def _silence(self, path: str) -> str:
        """Of all replicas first, and then in turn of one and of all."""
        first = path not in self._turns
        everyone = self._in_turn(path, (True, False)) or first
        replicas = self._stack.running() if everyone else [self._replica("silence")]
        what = f"{'all' if everyone else replicas[0]} to {path}"
        with self._scene.paths, ExitStack() as silence:
            self._time_probes("after the fault before")
            usual = self._time_probes("with no fault")
            for replica in replicas:
                silence.enter_context(getattr(replica, path).silenced())
            with _health_times(replicas) as times:
                resumed = self._time_probes(f"after the silence of {what}")
        self._scene.evidence.silences.append(Silence(what, usual, resumed, max(times)))
        return f"{what}, for {resumed:.1f} s"

    def _time_probes(self, when: str) -> float:
        began = time.monotonic()
        self._expect_end(self._load.probe(), when)
        return time.monotonic() - began


@contextmanager
def _health_times(replicas: list[Replica]) -> Iterator[list[float]]:
    """Asks each for its health every second, and collects how long any answer took."""
    times: list[float] = []
    over = threading.Event()

    def keep_asking(replica: Replica) -> None:
        while True:
            for check in ("ready", "live"):
                began = time.monotonic()
                try:
                    replica.get(f"/q/health/{check}")
                    times.append(time.monotonic() - began)
                except OSError:
                    times.append(inf)
            if over.wait(1):
                return

    with ThreadPoolExecutor(len(replicas)) as pool:
        askers = pool.map(keep_asking, replicas)
        try:
            yield times
        finally:
            over.set()
        list(askers)
