"""Short runs of `make chaos`, on one set of replicas. They build on each other's record."""

import json
import shutil
from contextlib import ExitStack, closing

import pytest

from chaos.client import Client
from chaos.run import LANES, Plan, kinds_for, run
from chaos.stack import Stack
from chaos.takeover import probe
from rig import eventually
from rig.buckets import installed
from shared_folders import make_shared_folder

# The others take from ten seconds to minutes each, and are left to `make chaos`.
QUICK = {"kill", "pause", *LANES["path"], *LANES["execution"]}


@pytest.fixture(scope="module")
def store():
    try:
        installed("install-minio")
    except FileNotFoundError:
        return "folder"
    return "s3"


@pytest.fixture(scope="module")
def stack(request, store):
    folder = make_shared_folder("chaos-")
    failures = request.session.testsfailed
    with Stack(folder, 6, store, warm_starts=False) as running:
        yield running
    if request.session.testsfailed == failures:
        shutil.rmtree(folder)


def test_rolling_restarts_fail_no_attempt(stack):
    plan = Plan(seed=1, executions=30, faults=3, kinds=["restart"], rate=2, calm=0.1)
    result = run(stack, plan)
    assert not result.evidence.harsh
    assert not result.violations, result.report()


def test_the_guarantees_hold_under_faults(stack, store):
    kinds = QUICK.intersection(kinds_for(store))
    result = run(stack, Plan(seed=2, executions=60, kinds=kinds, rate=2, calm=0.3))
    assert not result.violations, result.report()


def test_readiness_names_each_outage_and_recovers_without_a_restart(stack):
    def names_all(replica):
        status, body = replica.get("/q/health/ready")
        checks = json.loads(body)["checks"]
        down = " ".join(each["name"] for each in checks if each["status"] == "DOWN")
        return status == 503 and all(
            name in down for name in ("blob store", "PostgreSQL", "kafka")
        )

    stack.wait_until_ready()
    with ExitStack() as outages:
        outages.enter_context(stack.blobs_away())
        for replica in stack.running():
            outages.enter_context(replica.kafka.frozen())
            outages.enter_context(replica.postgres.down())
        # Each replica begins to ask when it is first asked.
        eventually(lambda: all([*map(names_all, stack.running())]), "all to be down")
        assert all(replica.answers("/q/health/live") for replica in stack.running())
    stack.wait_until_ready()
    with closing(Client(stack)) as client:
        client.register()
        probe(client, stack.running("admin")[0])
