"""Warm pods outlive their gateway, and go by themselves when none wants them."""

import pytest

from cluster.tools import SETTINGS, Gate, errors
from flows import pods, warm
from node.faults import log
from node.warm import Pool, one_pod_quota
from operating.monitoring import total
from rig import eventually
from rig.kube_client import pod_path
from rig.node_cluster import NodeCluster

WARM = {"enabledFor": ["flytesnacks/*"], "concurrency": 6, "idleTimeout": "20s"}


@pytest.fixture(scope="module")
def cluster(node, tmp_path_factory):
    folder = tmp_path_factory.mktemp("warm")
    own = {"turboprop": {"pods": {"warm": WARM}}}
    with NodeCluster(node, folder, SETTINGS, own, separate=True) as running:
        yield running


@pytest.fixture
def pool(backend, node):
    return Pool(backend, node)


def hold_all(pool, gates):
    """With no label of theirs, since the operator has switched warm pods on."""
    runs = [pool.start(warm.hold, labels={}, gate=gate.arg) for gate in gates]
    for run, gate in zip(runs, gates, strict=True):
        run.until(gate.starts, "start")
    return runs


def test_killed_gateway_adopts_its_attempts(pool, node, cluster, shared_path):
    runs_on, ends, outlives_its_pod = gates = [Gate(shared_path / n) for n in "abc"]
    runs = hold_all(pool, gates[:2])
    (shared,) = pool.names()
    other = Pool(pool.backend, node)
    runs += hold_all(other, [outlives_its_pod])
    (pod,) = other.pods()
    cluster.gateway.kill()
    ends.open()
    outlives_its_pod.open()
    inside = ("exec", "-n", cluster.namespace, pod["metadata"]["name"], "--")
    eventually(
        lambda: "exit 0" in node.kubectl(*inside, "cat", "/dev/termination-log"),
        "the task's end",
    )
    node.call("DELETE", pod_path(pod))
    eventually(lambda: other.pods()[0]["status"]["phase"] != "Running", "the pod's end")
    cluster.gateway.start()

    assert [run.result() for run in runs[1:]] == [shared, pod["metadata"]["name"]]
    runs_on.open()
    assert runs[0].result() == shared
    assert [errors(run) for run in runs] == [[]] * 3
    assert [gate.starts() for gate in gates] == [1] * 3
    assert log(cluster, runs[1]).strip() == "at the gate\nthrough"
    pool.until_empty()
    other.until_empty()


def test_idle_pods_go_with_or_without_their_gateway(pool, cluster):
    pool.start(warm.host, x=1).result()
    pool.until_empty()

    pool.start(warm.host, x=1).result()
    cluster.gateway.kill()
    eventually(lambda: pool.pods()[0]["status"]["phase"] == "Succeeded", "its exit")
    cluster.gateway.start()
    pool.until_empty()


def test_partitions_move(pool, cluster, shared_path):
    gates = [Gate(shared_path / str(index)) for index in range(6)]
    runs = hold_all(pool, gates)
    (pod,) = pool.names()
    second = cluster.add_gateway().wait_until_ready()
    try:
        eventually(lambda: total(second, "turboprop_runtime_partitions"), "a rebalance")
        for run, gate in zip(runs[:3], gates[:3], strict=True):
            gate.open()
            assert run.result() == pod
    finally:
        second.stop()
    for run, gate in zip(runs, gates, strict=True):
        gate.open()
        assert (run.result(), errors(run), gate.starts()) == (pod, [], 1)
    pool.until_empty()


def test_quota_is_asked_of_other_replicas(pool, backend, node, namespace):
    """A pod with the labels of a warm one stands in for that of another replica."""
    pool.start(warm.host, x=1).result()
    (pod,) = pool.pods()
    planted = {"name": "of-another-replica", "labels": pod["metadata"]["labels"]}
    spec = {"containers": [pods.SLEEPER], "terminationGracePeriodSeconds": 0}
    node.call("POST", f"{namespace}/pods", {"metadata": planted, "spec": spec})
    path = f"{namespace}/pods/{planted['name']}"
    with one_pod_quota(node, namespace):
        run = backend.start(pods.nothing, arg="")
        asked = eventually(
            lambda: node.call("GET", path)["metadata"].get("annotations"), "a request"
        )
        assert list(asked) == ["turboprop.io/quota-wanted-until"]
        node.call("DELETE", path)
        assert run.wait() == "SUCCEEDED"
