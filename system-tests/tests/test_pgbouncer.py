"""Separate services that reach PostgreSQL through a real PgBouncer."""

import pytest

from rig import Installation
from rig.pgbouncer import PgBouncer
from rig.processes import PATIENCE
from workflows import agent_tasks


@pytest.fixture(scope="module")
def pooled(tmp_path_factory, agents):
    folder = tmp_path_factory.mktemp("pgbouncer")
    with (
        Installation(folder, agents.config, partitions=1) as servers,
        PgBouncer(folder / "pooler", servers) as pooler,
    ):
        yield servers, pooler
        for service in servers.services:
            service.close()


@pytest.mark.parametrize("mode", ["transaction", "statement"])
def test_a_mode_that_shares_sessions_stops_the_start_with_the_cause(pooled, mode):
    servers, pooler = pooled
    service = servers.add("propeller", pooler.config(mode))
    assert service.process.wait(PATIENCE) == 1
    assert "Set pool_mode=session" in service.output().splitlines()[-1]


def test_a_workflow_runs_in_session_mode(pooled, connect):
    servers, pooler = pooled
    admin, *_ = (
        servers.add(name, pooler.config("session"))
        for name in ("admin", "propeller", "gateway")
    )
    servers.wait_for_services()
    run = connect(admin).start(agent_tasks.sum_of_three, a=1, b=2, c=3)
    assert run.result() == 6
    assert "unsupported startup parameter" not in pooler.output()
