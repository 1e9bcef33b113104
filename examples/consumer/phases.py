"""Prints the phase of every execution, node, attempt and map element, from Kafka alone.

    python phases.py BROKER

It reads the whole topic into memory, and then stops. docs/using/events.md shows how to
generate `turboprop.v1`.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaException, TopicPartition
from flyteidl.core.execution_pb2 import NodeExecution, TaskExecution, WorkflowExecution
from turboprop.v1.transitions_pb2 import Transition

TOPIC = "turboprop.transitions"
FINAL = {"SUCCEEDED", "FAILED", "ABORTED", "TIMED_OUT", "SKIPPED", "RECOVERED"}


def read(broker: str) -> Iterator[Transition]:
    """Everything that the topic holds now."""
    consumer = Consumer(
        {"bootstrap.servers": broker, "group.id": "phases", "enable.auto.commit": False}
    )
    ends = {}
    for number in consumer.list_topics(TOPIC, timeout=30).topics[TOPIC].partitions:
        start, end = consumer.get_watermark_offsets(TopicPartition(TOPIC, number))
        if start < end:
            ends[number] = end
    consumer.assign([TopicPartition(TOPIC, n, OFFSET_BEGINNING) for n in ends])
    while ends:
        for record in consumer.consume(500, timeout=0.2):
            if record.error():
                raise KafkaException(record.error())
            yield Transition.FromString(record.value())
            partition, offset = record.partition() or 0, record.offset() or 0
            if offset + 1 == ends.get(partition):
                del ends[partition]
    consumer.close()


def add(story: list[Transition], news: Transition) -> None:
    """Keeps one execution's transitions, each once and in order."""
    if story and story[-1].imposed:
        return
    if news.imposed:
        story[:] = [earlier for earlier in story if earlier.sequence < news.sequence]
    if not story or news.sequence > story[-1].sequence:
        story.append(news)


def phases(story: list[Transition]) -> dict[str, str]:
    """The latest phase of the execution ("."), and of each of its parts."""
    latest = {}
    for transition in story:
        match transition.WhichOneof("kind"):
            case "execution_changed":
                phase = transition.execution_changed.phase
                latest["."] = WorkflowExecution.Phase.Name(phase)
            case "node_changed":
                node = transition.node_changed
                latest[node.node_id] = NodeExecution.Phase.Name(node.phase)
            case "attempt_changed":
                attempt = transition.attempt_changed
                part = f"{attempt.id.node_id}#{attempt.id.attempt}"
                latest[part] = TaskExecution.Phase.Name(attempt.report.phase)
            case "element_changed":
                element = transition.element_changed
                name = TaskExecution.Phase.Name(element.report.phase)
                if name == "FAILED" and not element.settled:
                    name = "RETRYABLE_FAILED"
                latest[f"{element.id.node_id}[{element.id.element}]"] = name
    if latest.get(".") in FINAL:
        return {part: p if p in FINAL else "ABORTED" for part, p in latest.items()}
    return latest


def main(broker: str) -> None:
    stories: dict[str, list[Transition]] = defaultdict(list)
    for transition in read(broker):
        add(stories[transition.execution.ref.uid], transition)
    for story in stories.values():
        id = story[0].execution.ref.id
        for part, phase in phases(story).items():
            print(f"{id.project}/{id.domain}/{id.name}", part, phase, sep="\t")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
