"""Reads what a broker holds."""

from dataclasses import dataclass

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaException, TopicPartition
from confluent_kafka.admin import (  # type: ignore[attr-defined]
    AdminClient,
    ConfigResource,
    ResourceType,
)

from rig.processes import PATIENCE


@dataclass(frozen=True)
class Record:
    key: str
    headers: dict[str, str]
    value: bytes
    partition: int
    offset: int


class Kafka:
    def __init__(self, address: str) -> None:
        self.address = address
        self.admin = AdminClient({"bootstrap.servers": address, "log_level": 0})

    def topics(self) -> dict[str, int]:
        """The number of partitions of each, without Kafka's own."""
        found = self.admin.list_topics(timeout=PATIENCE).topics
        return {n: len(t.partitions) for n, t in found.items() if n[:2] != "__"}

    def settings(self, topic: str) -> dict[str, str]:
        asked = ConfigResource(ResourceType.TOPIC, topic)
        entries = self.admin.describe_configs([asked])[asked].result(PATIENCE)
        return {name: entry.value for name, entry in entries.items()}

    def records(self, topic: str) -> list[Record]:
        """All that the topic holds now, in order for each key."""
        consumer = Consumer(
            {
                "bootstrap.servers": self.address,
                "group.id": "rig",
                "enable.auto.commit": False,
                "enable.partition.eof": True,
                "fetch.wait.max.ms": 10,
            }
        )
        unread = set(range(self.topics().get(topic, 0)))
        consumer.assign([TopicPartition(topic, n, OFFSET_BEGINNING) for n in unread])
        found = []
        while unread:
            record = consumer.poll(PATIENCE)
            if record is None:
                raise TimeoutError(f"gave up reading {topic}")
            if error := record.error():
                if error.name() != "_PARTITION_EOF":
                    raise KafkaException(error)
                unread.discard(record.partition() or 0)
                continue
            headers = {k: _text(v) for k, v in dict(record.headers() or ()).items()}
            key, value = _text(record.key()), record.value() or b""
            place = record.partition() or 0, record.offset() or 0
            found.append(Record(key, headers, value, *place))
        consumer.close()
        return found


def _text(value: bytes | str | None) -> str:
    return value.decode() if isinstance(value, bytes) else value or ""
