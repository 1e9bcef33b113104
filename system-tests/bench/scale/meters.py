"""Reads what the processes of a stack have used, so that two readings give a cost."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from confluent_kafka import TopicPartition
from confluent_kafka.admin import OffsetSpec  # type: ignore[attr-defined]

from bench.scale.stacks import Separate, metrics

# By quantity, then by the process or topic that it belongs to.
Usage = dict[str, dict[str, float]]

# Only a transaction that writes takes an id. PostgreSQL's own commit counter lags, and counts reads.
_COMMITS = "select pg_snapshot_xmax(pg_current_snapshot())::text"
_WAL_BYTES = "select pg_current_wal_insert_lsn() - '0/0'"


@contextmanager
def metered(stack: Separate) -> Iterator[Usage]:
    """Gives a dict that, after the block, holds what was used in it, and its `wall_ms`."""
    used: Usage = {}
    # CPU time is read innermost, which leaves out what the other readings cost.
    before = _counters(stack) | _times(stack)
    yield used
    after = _times(stack) | _counters(stack)
    for quantity, parts in after.items():
        used[quantity] = {
            part: value - before[quantity].get(part, 0) for part, value in parts.items()
        }


def _times(stack: Separate) -> Usage:
    jvms = {service.folder.name: service.process.pid for service in stack.services}
    jvms["kafka"] = stack.servers.process.pid
    load = {"agent": stack.agent.process.pid, "client": stack.client.process.pid}
    return {
        "cpu_ms": {name: _cpu_ms(psutil.Process(pid)) for name, pid in jvms.items()}
        | {"postgres": _postgres_cpu_ms(stack)},
        "jit_cpu_ms": {name: _compiler_ms(pid) for name, pid in jvms.items()},
        "load_cpu_ms": {n: _cpu_ms(psutil.Process(pid)) for n, pid in load.items()},
        "wall_ms": {"all": time.monotonic() * 1000},
    }


def _cpu_ms(process: psutil.Process) -> float:
    """With that of its children that have ended."""
    used = process.cpu_times()
    return (used.user + used.system + used.children_user + used.children_system) * 1000


def _postgres_cpu_ms(stack: Separate) -> float:
    lock = stack.servers.data / "postgres" / "data" / "postmaster.pid"
    postmaster = psutil.Process(int(lock.read_text().split()[0]))
    while True:
        # A child that ends meanwhile moves its time to the postmaster, so start again.
        with suppress(psutil.NoSuchProcess):
            return sum(map(_cpu_ms, [postmaster, *postmaster.children()]))
        postmaster.status()


def _compiler_ms(pid: int) -> float:
    seconds = 0.0
    for thread in psutil.Process(pid).threads():
        with suppress(FileNotFoundError, ProcessLookupError):
            if "Compiler" in Path(f"/proc/{pid}/task/{thread.id}/comm").read_text():
                seconds += thread.user_time + thread.system_time
    return seconds * 1000


def _counters(stack: Separate) -> Usage:
    scraped = {service.folder.name: metrics(service) for service in stack.services}

    def wherever(metric: str) -> dict[str, float]:
        return {name: sums[metric] for name, sums in scraped.items() if metric in sums}

    def milliseconds(timer: str) -> dict[str, float]:
        return {name: s * 1000 for name, s in wherever(f"{timer}_seconds_sum").items()}

    return {
        # The counter moves at each collection. Eden holds what has come since.
        "allocated_bytes": {
            name: sums["jvm_gc_memory_allocated_bytes_total"]
            + sums["jvm_memory_used_bytes:G1 Eden Space"]
            for name, sums in scraped.items()
        },
        "inputs": wherever("turboprop_runtime_inputs_total"),
        "batches": wherever("turboprop_runtime_batches_seconds_count")
        | wherever("turboprop_admin_transitions_batch_seconds_count"),
        "batch_ms": milliseconds("turboprop_runtime_batches"),
        "agent_call_ms": milliseconds("turboprop_agent_calls"),
        "postgres_commits": {"all": stack.number(_COMMITS)},
        "wal_bytes": {"all": stack.number(_WAL_BYTES)},
        **_topics(stack),
    }


def _topics(stack: Separate) -> Usage:
    kafka = stack.servers.kafka
    logs = stack.servers.data / "kafka" / "data"
    latest = OffsetSpec.latest()  # type: ignore[no-untyped-call]
    records: dict[str, float] = {}
    sizes: dict[str, float] = {}
    for topic, count in kafka.topics().items():
        ends = {TopicPartition(topic, n): latest for n in range(count)}
        answers = kafka.admin.list_offsets(ends).values()
        name = topic.rpartition(".")[2]
        records[name] = sum(answer.result().offset for answer in answers)
        sizes[name] = sum(file.stat().st_size for file in logs.glob(f"{topic}-*/*.log"))
    return {"kafka_records": records, "kafka_bytes": sizes}
