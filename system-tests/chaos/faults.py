"""Faults of processes and of the paths between them, which the services ride out."""

import itertools
import resource
import signal
import time
from contextlib import ExitStack, suppress

import psycopg
from confluent_kafka import (
    ConsumerGroupTopicPartitions,
    KafkaException,
    Producer,
)
from confluent_kafka.admin import AdminClient

from chaos import topics
from chaos.injector import Injector
from rig import eventually

# In PostgreSQL's protocol, a call of `commit_batch` has this run of binary parameters.
_COMMIT_BATCH = b"\x00\x01" * 18


class Faults(Injector):
    def kill(self) -> str:
        """It comes back either within its session, or after its partitions have moved."""
        replica = self._replica("kill")
        replica.kill()
        time.sleep(self._chance.choice([0, self._stack.session_timeout]))
        replica.come_up()
        return str(replica)

    def pause(self) -> str:
        replica = self._replica("pause")
        replica.process.send_signal(signal.SIGSTOP)
        try:
            self._outlast_session()
        finally:
            replica.process.send_signal(signal.SIGCONT)
        return str(replica)

    def isolate(self) -> str:
        """It loses Kafka, and goes on working with PostgreSQL and the agent."""
        replica = self._replica("isolate")
        with replica.kafka.frozen():
            self._outlast_session()
        return str(replica)

    def restart(self) -> str:
        replica = self._replica("restart")
        replica.stop()
        replica.come_up()
        return str(replica)

    def join_and_leave(self) -> str:
        leaver = self._replica("join_and_leave")
        joiner = next(
            replica
            for replica in self._stack.replicas
            if replica.name == leaver.name and not replica.is_meant_to_run
        )
        joiner.come_up()
        self._wait(1, 3)
        leaver.stop()
        return f"{joiner} for {leaver}"

    def rewind(self) -> str:
        """The service is stopped meanwhile, or it would write its offsets back."""
        service = self._replica("rewind").name
        replicas = self._stack.running(service)
        for replica in replicas:
            replica.kill()
        eventually(lambda: self._rewind(service), f"the offsets of {service} to rewind")
        for replica in [replica.spawn() for replica in replicas]:
            replica.come_up()
        return service

    def restart_kafka(self) -> str:
        crash = self._chance.random() < 0.5
        self._stack.kafka.kill() if crash else self._stack.kafka.stop()
        self._stack.kafka.start()
        return "kill -9" if crash else "clean"

    def restart_postgres(self) -> str:
        postgres = self._stack.postgres
        crash = self._chance.random() < 0.5
        postgres.crash() if crash else postgres.stop()
        self._wait(0, 3)
        postgres.start()
        return "crash" if crash else "clean"

    def cut(self) -> str:
        replica, path = self._replica("cut"), self._chance.choice(["kafka", "postgres"])
        with getattr(replica, path).down():
            self._wait(0, 4)
        return f"{replica} to {path}"

    def slow(self) -> str:
        replica, path = (
            self._replica("slow"),
            self._chance.choice(["kafka", "postgres"]),
        )
        with getattr(replica, path).slow(self._chance.uniform(0.05, 0.5)):
            self._wait(2, 5)
        return f"{replica} to {path}"

    def lose_commit_answer(self) -> str | None:
        replica = self._replica("lose_commit_answer")
        marker = b"COMMIT" if replica.name == "admin" else _COMMIT_BATCH
        return str(replica) if replica.postgres.lose_answer(marker, 3) else None

    def lose_kafka_answer(self) -> str | None:
        replica = self._replica("lose_kafka_answer")
        return str(replica) if replica.kafka.lose_answer(b"flytesnacks/", 3) else None

    def lose_create_answer(self) -> str | None:
        return "agent" if self._stack.agent_link.lose_answer(b"chaos.job", 5) else None

    def flap_agent(self) -> str:
        for _ in range(self._chance.randint(2, 4)):
            with self._stack.agent_link.down():
                self._wait(0.1, 1)
            self._wait(0.1, 1)
        return "agent"

    def blobs_away(self) -> str:
        with self._stack.blobs_away():
            self._wait(2, 5)
        return "all"

    def blobs_full(self) -> str:
        """No service can write more than a few blocks of a file."""
        with ExitStack() as limits:
            for replica in self._stack.running():
                _limit_files(replica.process.pid, 8192)
                limits.callback(
                    _limit_files, replica.process.pid, resource.RLIM_INFINITY
                )
            self._wait(2, 5)
        return "all"

    def garbage(self) -> str | None:
        """Noise, nothing, and real records that are cut short or on the wrong topic."""
        chance = self._chance
        try:
            real = [
                record.value
                for topic in topics.TOPICS
                for record in itertools.islice(topics.records(self._stack, topic), 2)
            ]
        except (KafkaException, TimeoutError):
            return None
        delivered: list[bool] = []
        producer = Producer(topics.settings(self._stack))
        for topic, partitions in topics.TOPICS.items():
            values = [None, b"", chance.randbytes(200), b"\x0a\x7f" * 5000, *real]
            values += [value[: chance.randrange(len(value))] for value in real]
            for value in values:
                producer.produce(
                    topic,
                    value,
                    key=chance.randbytes(8),
                    partition=chance.randrange(partitions),
                    on_delivery=lambda error, _: delivered.append(error is None),
                )
        waiting = producer.flush(30)
        return "every topic" if not waiting and all(delivered) else None

    def _rewind(self, service: str) -> bool:
        with suppress(psycopg.Error, KafkaException):
            if service != "admin":
                # The new epoch refuses a commit that is still on its way.
                change = "offsets = '{}', epoch = epoch + 1, guarded_epoch = epoch + 1"
                self._stack.sql(f"update {service}_default.partitions set {change}")
                return True
            # Kafka refuses this until the sessions of the group's members have expired.
            kafka = AdminClient(topics.settings(self._stack))
            starts = topics.starts(self._stack, topics.TRANSITIONS)
            group = ConsumerGroupTopicPartitions("turboprop.admin.transitions", starts)
            (answer,) = kafka.alter_consumer_group_offsets([group]).values()
            if not any(part.error for part in answer.result().topic_partitions):
                return True
        time.sleep(0.5)
        return False

    def _outlast_session(self) -> None:
        time.sleep(self._stack.session_timeout)
        self._wait(3, 6)


def _limit_files(pid: int, size: int) -> None:
    with suppress(ProcessLookupError):
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
