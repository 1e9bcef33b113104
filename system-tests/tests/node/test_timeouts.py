"""Waits that run out, or must not, on an installation where they are short."""

import pytest
from flytekit import Secret

from cluster.tools import delete, errors, evict, running_pod
from flows import pod_faults, pods
from node.faults import first_reason, in_doubt, log, until_reason, until_retried
from rig.cluster import RBAC
from rig.node_cluster import NodeCluster

SHORT = {
    "turboprop": {
        "gateway": {"stopTimeout": "15s"},
        "pods": {"lostNodeTimeout": "20s", "secretTimeout": "5s"},
    }
}


@pytest.fixture(scope="module")
def cluster(node, tmp_path_factory):
    with NodeCluster(node, tmp_path_factory.mktemp("short"), SHORT) as running:
        yield running


def test_evicted_pod_gets_its_whole_grace_period(backend, node, cluster, gate):
    run = backend.start(pod_faults.slow_to_stop, arg=gate.arg)
    evict(node, running_pod(node, run, gate))
    until_reason(run, "Its grace period lasts until")
    until_retried(run)
    gate.open()

    assert (run.wait(), errors(run)) == ("SUCCEEDED", [("SYSTEM", "Evicted")])
    assert gate.path.read_text().split() == ["start", "stopped", "start"]
    assert "unconfirmed" not in first_reason(run)
    assert log(cluster, run) == "at the gate\nsaved my work\n"


@pytest.mark.parametrize("mount", [Secret.MountType.ENV_VAR, Secret.MountType.FILE])
def test_secret_that_never_comes(backend, gate, mount):
    name = f"never-{mount.value}"
    run = backend.start(pod_faults.wanting(name, mount), arg=gate.arg)
    assert f'secret "{name}" not found' in run.failure().message
    assert gate.starts() == 0


@pytest.mark.disturbs_node
def test_unreachable_node_is_given_up(backend, node, cluster, gate):
    doubts = in_doubt(cluster)
    run = backend.start(pods.hold, arg=gate.arg)
    running_pod(node, run, gate)
    node.stop("kubelet")
    until_reason(run, "Waiting until it returns")
    until_retried(run)
    gate.open()
    node.restore()

    assert (run.wait(), errors(run)) == ("SUCCEEDED", [("SYSTEM", "NodeLost")])
    assert first_reason(run).startswith("Stop unconfirmed")
    assert in_doubt(cluster) == doubts + 1


@pytest.mark.disturbs_node
def test_without_the_right_to_read_nodes(backend, node, cluster, gate):
    """This takes the right away for good, so it comes last."""
    role = f"{RBAC}/clusterroles/{cluster.name}"
    rules = [r for r in node.call("GET", role)["rules"] if r["resources"] != ["nodes"]]
    node.call("PATCH", role, {"rules": rules})
    cluster.gateway.kill()
    cluster.gateway.start()
    run = backend.start(pods.hold, arg=gate.arg)
    pod = running_pod(node, run, gate)
    node.stop("kubelet")
    delete(node, pod)
    until_reason(run, "Waiting for node node to confirm")
    until_retried(run)
    gate.open()
    node.restore()

    assert run.wait() == "SUCCEEDED"
    assert "has not confirmed the end of the pod" in first_reason(run)
