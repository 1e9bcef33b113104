"""The procedures of docs/operating/disasters.md."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psycopg
import pytest
import yaml
from confluent_kafka import OFFSET_END, TopicPartition

from flows import survival
from operating.monitoring import total
from rig import Installation, Service, eventually, sdk
from rig.processes import PATIENCE
from shared_folders import shared_file
from workflows.journal import Journal

LOSSES = "turboprop_consumer_losses_total"
HELD = "link5"
LINKS = [f"link{index}" for index in range(survival.LINKS)]
RESULT = 10123456789
TRANSITIONS, STATUS = "turboprop.transitions", "turboprop.default.task-status"


@pytest.fixture(scope="module")
def world(tmp_path_factory, connect):
    with Installation(tmp_path_factory.mktemp("disasters")) as world:
        world.admin, world.propeller, _ = map(
            world.add, ["admin", "propeller", "gateway"]
        )
        world.wait_for_services()
        world.backend = connect(world.admin)
        yield world


def sql(world, statement):
    settings = yaml.safe_load((world.data / "servers.yaml").read_text())
    database = settings["turboprop"]["database"]
    with psycopg.connect(
        dbname=database["name"],
        autocommit=True,
        **{key: database[key] for key in ("host", "port", "user", "password")},
    ) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else []


@contextmanager
def stopped(world, *services):
    with ThreadPoolExecutor() as pool:
        list(pool.map(Service.stop, services))
    yield
    for service in services:
        service.spawn()
    world.wait_for_services()


def held_runs(world, *journals):
    start = world.backend.start
    runs = [start(survival.chain, journal=each.path, hold_at=5) for each in journals]
    for run, journal in zip(runs, journals, strict=True):
        run.until_recorded(journal, "beat", HELD)
    eventually(
        lambda: all([*run.phases().values()].count("SUCCEEDED") >= 5 for run in runs),
        "admin",
    )
    return runs


def expire(kafka, topic):
    everything = [
        TopicPartition(topic, n, OFFSET_END) for n in range(kafka.topics()[topic])
    ]
    for deletion in kafka.admin.delete_records(everything).values():
        deletion.result(PATIENCE)


def starts(journal):
    return [journal.names("start").count(link) for link in LINKS]


def test_records_that_expired_unread_are_made_up_for(world, journal, shared_path):
    """Admin misses the end of one execution, and propeller a task's result in another."""
    other = Journal(str(shared_file(shared_path / "other.jsonl")))
    runs = held_runs(world, journal, other)
    kafka = world.kafka

    def has_outcome():
        parse = sdk.message("turboprop.v1.Transition").FromString
        changes = (parse(r.value).execution_changed for r in kafka.records(TRANSITIONS))
        return any(change.HasField("outputs") for change in changes)

    with stopped(world, world.admin):
        journal.release(HELD)
        eventually(has_outcome, "the first execution to end")
        world.propeller.stop()
        other.release(HELD)
        eventually(lambda: HELD in other.names("end"), "the second one's task to end")
        eventually(lambda: is_gateway_quiet(world), "its result to be sent")
        expire(kafka, TRANSITIONS)
        expire(kafka, STATUS)
        world.propeller.spawn()

    assert [run.result() for run in runs] == [RESULT, RESULT]
    assert starts(journal) == starts(other) == [1] * len(LINKS)
    for service, topic in [(world.admin, TRANSITIONS), (world.propeller, STATUS)]:
        assert total(service, LOSSES) >= 1
        assert f"Kafka has lost records of {topic}-" in service.output()


def is_gateway_quiet(world):
    busy = "select 1 from gateway_default.standings where expires_millis is null"
    return not sql(world, f"{busy} union all select 1 from gateway_default.outbox")


def test_backups_are_restored_with_and_without_kafka(world, journal, tmp_path):
    (run,) = held_runs(world, journal)
    backup = tmp_path / "backup"
    backup.mkdir()
    parts = ["postgres", "kafka", "blobs", "tasks"]

    def copy(source, target, part):
        shutil.rmtree(target / part, ignore_errors=True)
        subprocess.run(["cp", "-a", source / part, target], check=True)

    with stopped(world, *world.services):
        world.stop()
        for part in parts:
            copy(world.data, backup, part)
        shutil.rmtree(world.data / "kafka")
        world.start()
    journal.release(HELD)
    eventually(lambda: HELD in journal.names("end"), "the held task")
    assert run.result() == RESULT

    with stopped(world, *world.services):
        world.stop()
        for part in parts:
            copy(backup, world.data, part)
        world.start()
    assert run.result() == RESULT
    assert starts(journal)[:5] == [1] * 5
    assert starts(journal)[-1] == 2, "the backup was not used"
    assert [total(service, LOSSES) for service in world.services] == [0, 0, 0]


def test_a_newer_format_is_refused_and_left_alone(world):
    schemas = ["admin", "propeller_default", "gateway_default"]
    tables = (
        "select schemaname, tablename from pg_tables where schemaname = '%s' order by 2"
    )

    def contents():
        digest = "select md5(string_agg(t::text, '' order by t::text)) from %s.\"%s\" t"
        return {
            t: sql(world, digest % t) for s in schemas for t in sql(world, tables % s)
        }

    for service in world.services:
        service.stop()
    for schema in schemas:
        sql(
            world,
            f"insert into {schema}.flyway_schema_history values"
            " (99, '99', 'later', 'SQL', 'V99__later.sql', 1, 'turboprop', now(), 1, true)",
        )
    before = contents()
    for service in world.services:
        service.spawn()
    for service, schema in zip(world.services, schemas, strict=True):
        assert service.process.wait(PATIENCE) != 0
        refusal = f"Cannot use the schema {schema}: a newer Turboprop has moved it to format 99"
        assert refusal in service.output()
    assert contents() == before
