"""Kafka as seen from outside the services, by a path that has no link on it."""

import time
from collections.abc import Iterator
from contextlib import closing
from typing import Any, NamedTuple

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    KafkaError,
    KafkaException,
    TopicPartition,
)

from chaos.links import HOST
from chaos.stack import PARTITIONS, Stack
from rig.processes import PATIENCE

TRANSITIONS = "turboprop.transitions"
COMMANDS = "turboprop.default.task-commands"
EXECUTIONS = "turboprop.default.executions"
STATUS = "turboprop.default.task-status"
# Each topic's number of partitions.
TOPICS = {
    TRANSITIONS: PARTITIONS,
    COMMANDS: PARTITIONS,
    EXECUTIONS: PARTITIONS,
    STATUS: PARTITIONS,
    "turboprop.cluster-status": 1,
}


class Record(NamedTuple):
    partition: int
    offset: int
    id: str
    value: bytes


def settings(stack: Stack) -> dict[str, Any]:
    return {
        "bootstrap.servers": f"{HOST}:{stack.kafka.port}",
        "enable.metrics.push": False,
        "log_level": 0,
    }


def starts(stack: Stack, topic: str) -> list[TopicPartition]:
    """The oldest offset that each partition still has."""
    with closing(Consumer(settings(stack) | {"group.id": "chaos"})) as consumer:
        parts = [TopicPartition(topic, n) for n in range(TOPICS[topic])]
        for part in parts:
            part.offset = consumer.get_watermark_offsets(part, timeout=PATIENCE)[0]
        return parts


def records(stack: Stack, topic: str) -> Iterator[Record]:
    """All that the services wrote. Garbage has no id."""
    own = {"group.id": "chaos", "enable.auto.commit": False}
    own |= {"enable.partition.eof": True, "fetch.wait.max.ms": 10}
    with closing(Consumer(settings(stack) | own)) as consumer:
        unread = set(range(TOPICS[topic]))
        consumer.assign([TopicPartition(topic, n, OFFSET_BEGINNING) for n in unread])
        deadline = time.monotonic() + PATIENCE
        while unread:
            if time.monotonic() > deadline:
                raise TimeoutError(f"gave up reading {topic}")
            if (record := consumer.poll(1)) is None:
                continue
            if error := record.error():
                if error.code() != KafkaError._PARTITION_EOF:
                    raise KafkaException(error)
                unread -= {record.partition()}
            elif isinstance(id := dict(record.headers() or []).get("ce_id"), bytes):
                place = record.partition() or 0, record.offset() or 0
                yield Record(*place, id.decode(), record.value() or b"")


class Archive:
    """Keeps what the checker needs from the topics, if it is read before each loss."""

    def __init__(self, stack: Stack) -> None:
        self._stack = stack
        self._kept: dict[str, dict[Record, None]] = {TRANSITIONS: {}, COMMANDS: {}}

    def read(self) -> None:
        """From the start each time, since a loss gives offsets to other records."""
        for topic, kept in self._kept.items():
            kept.update(dict.fromkeys(records(self._stack, topic)))

    def values(self, topic: str) -> Iterator[tuple[str, bytes]]:
        return ((record.id, record.value) for record in self._kept[topic])
