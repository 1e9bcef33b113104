"""Topics, their records and the consumer groups' offsets, to and from JSON values."""

from base64 import b64decode, b64encode
from functools import partial
from typing import Any

from confluent_kafka import (
    ConsumerGroupTopicPartitions,
    KafkaException,
    Producer,
    TopicPartition,
)
from confluent_kafka.admin import NewTopic  # type: ignore[attr-defined]

from rig.kafka import Kafka
from rig.processes import PATIENCE, eventually

_SETTINGS = ("cleanup.policy", "max.message.bytes", "retention.ms", "segment.ms")


def layout(kafka: Kafka) -> dict[str, Any]:
    topics = {}
    for topic, partitions in kafka.topics().items():
        settings = kafka.settings(topic)
        own = {key: settings[key] for key in _SETTINGS}
        topics[topic] = {"partitions": partitions, "settings": own}
    groups = {}
    for group in kafka.admin.list_consumer_groups().result(PATIENCE).valid:
        asked = [ConsumerGroupTopicPartitions(group.group_id)]
        (answer,) = kafka.admin.list_consumer_group_offsets(asked).values()
        if places := answer.result(PATIENCE).topic_partitions:
            offsets = sorted((p.topic, p.partition, p.offset) for p in places)
            groups[group.group_id] = offsets
    return {"topics": topics, "groups": groups}


def records(kafka: Kafka, topic: str) -> list[dict[str, Any]]:
    return [
        {
            "topic": topic,
            "partition": record.partition,
            "offset": record.offset,
            "key": record.key,
            "headers": record.headers,
            "value": b64encode(record.value).decode(),
        }
        for record in sorted(
            kafka.records(topic), key=lambda r: (r.partition, r.offset)
        )
    ]


def load(kafka: Kafka, layout: dict[str, Any], records: list[dict[str, Any]]) -> None:
    """Records get the present as their Kafka timestamp, or retention would take them."""
    topics = [
        NewTopic(name, topic["partitions"], config=topic["settings"])
        for name, topic in layout["topics"].items()
    ]
    for creation in kafka.admin.create_topics(topics).values():
        creation.result(PATIENCE)

    landed = set()

    def note(error: Any, record: Any) -> None:
        if not error:
            landed.add((record.topic(), record.partition(), record.offset()))

    producer = Producer(
        {"bootstrap.servers": kafka.address, "enable.idempotence": True, "log_level": 0}
    )
    for record in records:
        producer.produce(
            record["topic"],
            b64decode(record["value"]),
            record["key"],
            record["partition"],
            headers=record["headers"],
            on_delivery=note,
        )
    producer.flush(PATIENCE)
    if astray := landed ^ {(r["topic"], r["partition"], r["offset"]) for r in records}:
        raise RuntimeError(f"Cannot put records at their offsets: {sorted(astray)}")

    for group, offsets in layout["groups"].items():
        eventually(partial(_commit, kafka, group, offsets), f"the offsets of {group}")


def _commit(kafka: Kafka, group: str, offsets: list[Any]) -> bool:
    """A new broker refuses this until it has set up the group's coordinator."""
    asked = ConsumerGroupTopicPartitions(group, [TopicPartition(*o) for o in offsets])
    (change,) = kafka.admin.alter_consumer_group_offsets([asked]).values()
    try:
        return not any(p.error for p in change.result(PATIENCE).topic_partitions)
    except KafkaException:
        return False
