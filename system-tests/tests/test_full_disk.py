"""A sandbox on a small file system that something else fills up."""

import errno
import os
import shutil
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import grpc
import psycopg
import pytest
from confluent_kafka import Producer
from confluent_kafka.admin import NewTopic

from flows import neighbours, survival
from harness import refused
from rig import Sandbox, eventually
from workflows import basics

FULL, CLEAR = "is full. Launches are refused", "The disk has room again"


class SmallDisk:
    """A tmpfs in a mount namespace of its own, which goes with its last process."""

    def __init__(self, path):
        path.mkdir()
        as_root = os.geteuid() == 0
        script = 'mount -t tmpfs -o size=256m small "$0" && echo mounted && read _'
        self.holder = subprocess.Popen(
            ["unshare", "-m" if as_root else "-Urm", "sh", "-c", script, path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.is_mounted = self.holder.stdout.readline() == b"mounted\n"
        self.enter = ["nsenter", "-t", str(self.holder.pid), "-m"]
        self.enter += [] if as_root else ["-U", "--preserve-credentials"]
        self.path = path
        self.from_outside = Path(f"/proc/{self.holder.pid}/root{path}")

    def fill(self, pause=0.0):
        """Writes until it fails, with a pause after each megabyte near the end."""
        with (self.from_outside / "filler").open("ab", buffering=0) as filler:
            try:
                while True:
                    filler.write(bytes(1 << 20))
                    if pause and shutil.disk_usage(self.from_outside).free < 40 << 20:
                        time.sleep(pause)
            except OSError as error:
                assert error.errno == errno.ENOSPC

    @contextmanager
    def kept_full(self):
        """Takes whatever becomes free, as a program that writes without end does."""
        done = threading.Event()

        def keep():
            while not done.wait(0.001):
                self.fill()

        thread = threading.Thread(target=keep)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def empty(self):
        (self.from_outside / "filler").unlink(missing_ok=True)


class Cramped(Sandbox):
    def __init__(self, folder, disk):
        # With a heap of its own it saves no classes, which would delay the stop.
        super().__init__(folder, heap="1g")
        self.disk = disk
        self.data = disk.path / "data"
        self.seen = disk.from_outside / "data"

    def command(self):
        return [*self.disk.enter, *super().command()]

    def until_said(self, words, times=1):
        def said():
            assert self.process.poll() is None, self.output()
            return self.output().count(words) >= times

        eventually(said, f"'{words}'")

    def until_clear(self):
        self.disk.empty()
        self.until_said(CLEAR, self.output().count(FULL))

    def remarks(self):
        """What it has printed besides its greeting."""
        usual = ("Starting Turboprop", "Turboprop is ready", "Turboprop has", "  ")
        lines = self.output().splitlines()
        return [line for line in lines if not line.startswith(usual)]


@pytest.fixture(scope="module")
def disk(tmp_path_factory):
    try:
        small = SmallDisk(tmp_path_factory.mktemp("full") / "disk")
    except FileNotFoundError:
        pytest.skip("this system has no unshare")
    with small.holder:
        if not small.is_mounted:
            pytest.skip("this user cannot mount a tmpfs")
        yield small


@pytest.fixture(scope="module")
def cramped(disk):
    """Its very first start is on a full disk."""
    sandbox = Cramped(disk.path.parent, disk)
    disk.fill()
    try:
        sandbox.spawn().until_said(FULL)
        sandbox.until_clear()
        yield sandbox.wait_until_ready()
    finally:
        sandbox.close()


@pytest.fixture(scope="module")
def backend(cramped, connect):
    return connect(cramped)


@pytest.fixture(autouse=True)
def says_only_that_the_disk_is_full_and_has_room(cramped):
    yield
    cramped.until_clear()
    remarks = cramped.remarks()
    for line in remarks[::2]:
        assert f"{cramped.data} {FULL}" in line, remarks
    for line in remarks[1::2]:
        assert CLEAR in line, remarks


def refuses_launches(cramped, run):
    with refused("RESOURCE_EXHAUSTED", f"the disk that holds {cramped.data} is full"):
        run.relaunch()


def test_running_work_finishes_on_the_reserve(cramped, backend, journal):
    held = backend.start(survival.chain, journal=journal.path, hold_at=2)
    held.until_recorded(journal, "beat", "link2")

    before = cramped.output().count(FULL)
    cramped.disk.fill(pause=0.02)
    cramped.until_said(FULL, before + 1)
    eventually(lambda: not (cramped.seen / "reserve").exists(), "the reserve to go")
    refuses_launches(cramped, held)
    assert shutil.disk_usage(cramped.seen).free > 8 << 20
    journal.release("link2")
    assert held.result() == 10123456789

    cramped.until_clear()
    assert backend.start(basics.price, units=2).result() == 14


def test_a_task_that_meets_a_full_disk_is_retried_by_the_system(cramped, backend):
    run = backend.start(neighbours.fills_the_disk_once)
    eventually(lambda: ends(run), "the end")
    assert run.result() == "done"
    assert run.tasks(*run.nodes())[0].closure.error.code == "DiskFull"


def ends(run):
    """The API may be away for a moment."""
    with suppress(grpc.RpcError):
        return run.wait()


def test_servers_that_ran_out_of_room_come_back(cramped, backend, journal):
    earlier = backend.start(basics.price, units=3)
    assert earlier.result() == 21
    held = backend.start(survival.chain, journal=journal.path, hold_at=2)
    held.until_recorded(journal, "beat", "link2")

    with steady_writes(cramped.kafka) as acknowledged, cramped.disk.kept_full():
        eventually(lambda: not (cramped.seen / "reserve").exists(), "the reserve to go")
        crash_postgres(cramped.seen / "postgres")
        lock = cramped.seen / "postgres" / "data" / "postmaster.pid"
        eventually(lambda: not lock.exists(), "PostgreSQL to give up")
        refuses_launches(cramped, held)

    cramped.until_clear()
    journal.release("link2")
    assert held.result() == 10123456789
    assert journal.names("end") == [f"link{i}" for i in range(survival.LINKS)]
    assert earlier.result() == 21
    assert set(acknowledged) <= {r.key for r in cramped.kafka.records("notes")}


def test_a_stop_and_a_start_on_a_full_disk(cramped, backend):
    earlier = backend.start(basics.price, units=4)
    assert earlier.result() == 28
    with cramped.disk.kept_full():
        eventually(lambda: not (cramped.seen / "reserve").exists(), "the reserve to go")
        cramped.interrupt()
        assert cramped.output().endswith("Turboprop has stopped.\n")
        assert FULL in cramped.remarks()[-1]
        cramped.spawn().until_said(FULL)

    cramped.until_clear()
    cramped.wait_until_ready()
    assert earlier.relaunch().result() == earlier.result() == 28


@contextmanager
def steady_writes(kafka):
    """Gives what Kafka has acknowledged. It is busy, so it meets the full disk first."""
    kafka.admin.create_topics([NewTopic("notes", 1)])["notes"].result()
    producer = Producer(
        {"bootstrap.servers": kafka.address, "linger.ms": 0, "log_level": 0}
    )
    acknowledged, done = [], threading.Event()

    def note(error, record):
        if error is None:
            acknowledged.append(record.key().decode())

    def write():
        for number in range(2000):
            producer.produce("notes", bytes(5000), str(number), on_delivery=note)
            while producer.flush(0.1) and not done.is_set():
                pass
            if done.is_set():
                return

    thread = threading.Thread(target=write)
    thread.start()
    try:
        eventually(lambda: acknowledged, "a first record")
        yield acknowledged
    finally:
        done.set()
        thread.join()
        producer.purge()


def crash_postgres(folder):
    """Makes it need more log than there is room for."""
    database = psycopg.connect(
        host="127.0.0.1",
        port=int((folder / "port").read_text()),
        user="turboprop",
        password=(folder / "password").read_text(),
        dbname="postgres",
        autocommit=True,
    )
    with database, pytest.raises(psycopg.OperationalError):
        for _ in range(100):
            database.execute("select pg_logical_emit_message(true, 'a', 'b')")
            database.execute("select pg_switch_wal()")
