"""`turboprop agents`, `clusters` and `explain`."""

import re
import socket

from rig import eventually, turboprop
from workflows import basics


def rows(done):
    assert (done.returncode, done.stderr) == (0, "")
    return [re.split(r" {2,}", line) for line in done.stdout.splitlines()]


def table(done):
    heading, *body = rows(done)
    return [dict(zip(heading, row, strict=True)) for row in body]


def error(done):
    assert done.returncode != 0
    assert done.stdout == ""
    [line] = done.stderr.splitlines()
    return line


def test_agents(sandbox, agents):
    def by_state():
        found = {row["STATE"]: row for row in table(sandbox.cli("agents"))}
        return set(found) == {"healthy", "degraded"} and found

    found = eventually(by_state, "both agents to be probed")
    assert found["healthy"]["ENDPOINT"] == f"127.0.0.1:{agents.port}"
    assert "conformance_sync (sync)" in found["healthy"]["TASK TYPES"]
    assert found["healthy"]["LAST CONTACT"].endswith(" ago")
    assert found["degraded"]["AGENT"] == "legacy"


def test_a_drained_cluster_explains_the_wait_and_a_resumed_one_ends_it(
    sandbox, backend
):
    [cluster] = table(sandbox.cli("clusters"))
    assert (cluster["CLUSTER"], cluster["STATE"]) == ("default", "healthy")
    assert (cluster["PROPELLERS"], cluster["GATEWAYS"]) == ("1", "1")

    try:
        assert (
            "default is draining" in sandbox.cli("clusters", "drain", "default").stdout
        )
        run = backend.start(basics.price, units=3)
        waiting = rows(sandbox.cli("explain", run.name))
        assert ["Cluster", "-"] in waiting
        assert ["Place in queue", "1"] in waiting
        assert any(row[0] == "default" and "drain" in row[-1] for row in waiting)
    finally:
        resumed = sandbox.cli("clusters", "resume", "default")
    assert resumed.stdout == "Cluster default is healthy.\n"

    assert run.result() == 21
    done = rows(
        sandbox.cli("explain", "-p", "flytesnacks", "-d", "development", run.name)
    )
    assert ["Cluster", "default"] in done
    assert ["Queueing budget", "30m"] in done
    assert ["SETTING", "VALUE", "SOURCE"] in done


def test_unknown_things_are_named(sandbox):
    assert "nothing" in error(sandbox.cli("explain", "nothing"))
    assert "atlantis" in error(sandbox.cli("clusters", "abandon", "atlantis"))


def test_nobody_listens():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        endpoint = f"127.0.0.1:{reserved.getsockname()[1]}"
        line = error(turboprop("clusters", "--endpoint", endpoint))
    assert f"Cannot reach {endpoint}" in line
    assert "turboprop up" in line
