"""Short runs of `make chaos`, on one set of replicas. They build on each other's record."""

import json
import shutil
from contextlib import ExitStack, closing, contextmanager

import pytest

from chaos.client import Client
from chaos.run import KINDS, Plan, run
from chaos.stack import Stack
from chaos.takeover import probe
from rig import eventually
from shared_folders import make_shared_folder


@pytest.fixture(scope="module")
def stack(request):
    folder = make_shared_folder("chaos-")
    failures = request.session.testsfailed
    with Stack(folder, session_timeout=6) as running:
        yield running
    if request.session.testsfailed == failures:
        shutil.rmtree(folder)


def test_rolling_restarts_fail_no_attempt(stack):
    plan = Plan(seed=1, executions=40, faults=3, kinds=["restart"], rate=4, calm=0.2)
    result = run(stack, plan)
    assert not result.evidence.harsh
    assert not result.violations, result.report()


def test_the_guarantees_hold_under_every_kind_of_fault(stack):
    kinds = [kind for kind in KINDS if kind != "restart"]
    result = run(stack, Plan(seed=2, executions=100, kinds=kinds, rate=4, calm=1))
    assert not result.violations, result.report()


@contextmanager
def outage(stack, server):
    with ExitStack() as faults:
        for replica in stack.running():
            if server == "kafka":
                faults.enter_context(replica.kafka.frozen())
            elif server == "postgres":
                faults.enter_context(replica.postgres.down())
        if server == "blobs":
            faults.enter_context(stack.blobs_away())
        yield


@pytest.mark.parametrize(
    "server, check",
    [("blobs", "blob store"), ("postgres", "PostgreSQL"), ("kafka", "kafka")],
)
def test_readiness_names_an_outage_and_recovers_without_a_restart(stack, server, check):
    def names_it(replica):
        status, body = replica.get("/q/health/ready")
        checks = json.loads(body)["checks"]
        down = [each["name"] for each in checks if each["status"] == "DOWN"]
        return status == 503 and any(check in name for name in down)

    stack.wait_until_ready()
    with outage(stack, server):
        # Each replica begins to ask when it is first asked.
        eventually(
            lambda: all([*map(names_it, stack.running())]), f"{check} to be down"
        )
        assert all(replica.answers("/q/health/live") for replica in stack.running())
    stack.wait_until_ready()
    with closing(Client(stack)) as client:
        client.register()
        probe(client, stack.running("admin")[0])
