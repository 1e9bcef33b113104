"""Services as processes, which can start while the API server is away."""

import pytest

from cluster.tools import SETTINGS, Gate, errors, reason, running_pod
from flows import pods
from rig import eventually
from rig.node_cluster import NodeCluster


@pytest.fixture(scope="module")
def cluster(node, tmp_path_factory):
    folder = tmp_path_factory.mktemp("replicas")
    with NodeCluster(node, folder, SETTINGS, separate=True) as running:
        yield running


@pytest.mark.disturbs_node
@pytest.mark.parametrize("gateway_restarts", [False, True])
def test_outage_of_the_api_server_fails_nothing(
    backend, kube, cluster, shared_path, gateway_restarts
):
    before, during = Gate(shared_path / "before"), Gate(shared_path / "during")
    running = backend.start(pods.hold, arg=before.arg)
    running_pod(kube, running, before)
    kube.stop("kube-apiserver")
    try:
        if gateway_restarts:
            cluster.gateway.kill()
            cluster.gateway.start()
        waiting = backend.start(pods.hold, arg=during.arg)
        waiting.until(lambda: "for Kubernetes" in reason(waiting), "reason for waiting")
    finally:
        kube.start("kube-apiserver")
    for run, gate in ((waiting, during), (running, before)):
        gate.open()
        assert (run.wait(), errors(run), gate.starts()) == ("SUCCEEDED", [], 1)


def test_replicas_sweep_orphans_but_no_live_pod(
    backend, kube, cluster, namespace, shared_path
):
    gates = [Gate(shared_path / str(index)) for index in range(6)]
    runs = [backend.start(pods.hold, arg=gate.arg) for gate in gates]
    live = [running_pod(kube, *each) for each in zip(runs, gates, strict=True)]

    def plant(name, **labels):
        """A copy of a live pod, for an attempt that no gateway has."""
        meta = live[0]["metadata"]
        copy = {
            "name": name,
            "labels": {**meta["labels"], "execution-id": name, **labels},
            "annotations": {**meta["annotations"], "turboprop.io/attempt": "gone#0"},
            "finalizers": meta["finalizers"],
        }
        spec = {"containers": [pods.SLEEPER], "terminationGracePeriodSeconds": 1}
        body = {"metadata": copy, "spec": spec}
        kube.call("POST", f"{namespace}/pods", body)

    second = cluster.add_gateway().wait_until_ready()
    try:
        plant("foreign", **{"turboprop.io/installation": "another"})
        for name in ("first", "second", "third"):
            plant(name)
            eventually(lambda n=name: not kube.pods(f"execution-id={n}"), "a sweep")
    finally:
        second.stop()
    (foreign,) = kube.pods("execution-id=foreign")
    assert "deletionTimestamp" not in foreign["metadata"]
    for run, gate in zip(runs, gates, strict=True):
        gate.open()
        assert (run.wait(), errors(run), gate.starts()) == ("SUCCEEDED", [], 1)
