"""Faults in which PostgreSQL or Kafka loses what it has acknowledged."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Literal

from confluent_kafka import OFFSET_END, TopicPartition
from confluent_kafka.admin import AdminClient

from chaos import standby, topics
from chaos.evidence import Loss
from chaos.injector import Injector
from chaos.links import Link
from chaos.load import are_over, ended
from chaos.stack import PARTITIONS, SERVICES
from rig.processes import PATIENCE

_READ_BY = {
    "admin": [topics.TRANSITIONS],
    "propeller": [topics.EXECUTIONS, topics.STATUS],
    "gateway": [topics.COMMANDS],
}


class Losses(Injector):
    def promote_standby(self) -> str:
        """The standby misses the primary's last seconds, and then takes its place."""
        primary, follower = self._stack.postgres, self._stack.new_postgres()
        with closing(Link(primary.port)) as replication:
            standby.follow(primary, follower, replication)
            standby.catch_up(primary, follower)
            with self._loss("StateLost") as began:
                standby.catch_up(primary, follower)
                with replication.down():
                    self._wait(1, 3)
                    primary.crash()
                standby.promote(follower)
                self._stack.fail_over(follower)
                self._load.repeat_since(began)
        shutil.rmtree(primary.home / "data")
        return follower.folder.name

    def truncate_topics(self) -> str | None:
        """The broker crashes, and its disk has not kept the last seconds of any partition."""
        kafka = self._stack.kafka
        self._scene.archive.read()
        with self._loss("RecordsLost"):
            sizes = {file: file.stat().st_size for file in _last_segments(kafka.data)}
            self._wait(1, 3)
            self._scene.archive.read()
            kafka.kill()
            lost = 0
            for file in sizes.keys() & _last_segments(kafka.data):
                lost += file.stat().st_size - sizes[file]
                os.truncate(file, sizes[file])
            kafka.start()
        return f"{lost} bytes" if lost else None

    def expire_records(self) -> str:
        """Records are deleted before the service that is to read them has done so."""
        service = self._in_turn("expire_records", SERVICES)
        kafka = AdminClient(topics.settings(self._stack))
        with self._loss("RecordsLost"), ExitStack() as absence:
            for replica in self._stack.running(service):
                absence.enter_context(replica.kafka.frozen())
            self._wait(2, 4)
            self._scene.archive.read()
            ends = [
                TopicPartition(topic, n, OFFSET_END)
                for topic in _READ_BY[service]
                for n in range(PARTITIONS)
            ]
            for deletion in kafka.delete_records(ends).values():
                deletion.result(PATIENCE)
        return service

    def delete_topics(self) -> str:
        kafka = AdminClient(topics.settings(self._stack))
        with self._loss("RecordsLost"):
            self._scene.archive.read()
            for deletion in kafka.delete_topics(list(topics.TOPICS)).values():
                deletion.result(PATIENCE)
        return "all"

    @contextmanager
    def _loss(self, code: Literal["StateLost", "RecordsLost"]) -> Iterator[float]:
        """Notes which executions the loss can have touched. Gives the time of its start."""
        began, spared = time.time(), ended(self._stack)
        yield began
        self._await_new_work()
        self._scene.evidence.losses.append(Loss(code, began, time.time(), spared))

    def _await_new_work(self) -> None:
        """Early probes may lose records too, so new ones follow until a set of them ends."""
        sets: list[list[str]] = []
        due = 0.0

        def any_set_has_ended() -> bool:
            nonlocal due
            if time.monotonic() >= due:
                sets.append(self._load.probe())
                due = time.monotonic() + 8
            return any(are_over(self._stack, names) for names in sets[-4:])

        self._expect(any_set_has_ended, "new executions to end after a loss")


def _last_segments(data: Path) -> set[Path]:
    return {max(folder.glob("*.log")) for folder in data.glob("turboprop.*-[0-9]")}
