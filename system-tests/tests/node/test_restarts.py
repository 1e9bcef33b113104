"""A killed gateway, and a reaper of finished pods."""

import threading
from contextlib import suppress

import pytest

from cluster.tools import (
    Gate,
    delete,
    errors,
    pods_of,
    reason,
    running_pod,
    until_no_pods,
)
from flows import pods
from rig import eventually
from rig.cluster import SLOTS
from rig.kube_client import KubeError, pod_path

WIDTH = 100


@pytest.mark.parametrize(
    "meanwhile", ["runs on", "ends and is deleted", "is deleted", "is removed"]
)
def test_gateway_is_killed_with_a_pod_running(backend, kube, cluster, gate, meanwhile):
    run = backend.start(pods.hold, arg=gate.arg)
    pod = running_pod(kube, run, gate)
    run.until(lambda: run.attempts(*run.nodes()) == ["RUNNING"], "running attempt")
    cluster.gateway.kill()
    if meanwhile == "ends and is deleted":
        gate.open()
        eventually(lambda: pods_of(kube, run)[0]["status"]["phase"] != "Running", "end")
        delete(kube, pod)
    elif meanwhile == "is deleted":
        delete(kube, pod)
        eventually(lambda: pods_of(kube, run)[0]["status"]["phase"] != "Running", "end")
    elif meanwhile == "is removed":
        kube.call("PATCH", pod_path(pod), {"metadata": {"finalizers": None}})
        delete(kube, pod)
        until_no_pods(kube, run)
    cluster.gateway.start()
    gate.open()

    assert run.wait() == "SUCCEEDED"
    lost = {
        "is deleted": [("SYSTEM", "UnexpectedObjectDeletion")],
        "is removed": [("SYSTEM", "ResourceDeletedExternally")],
    }.get(meanwhile, [])
    assert errors(run) == lost
    assert gate.starts() == 1 + len(lost)
    until_no_pods(kube, run)


def test_new_gateway_keeps_to_its_slots(
    backend, kube, cluster, full_quota, shared_path
):
    gates = [Gate(shared_path / str(index)) for index in range(SLOTS + 2)]
    with full_quota():
        runs = [backend.start(pods.hold, arg=gate.arg) for gate in gates]
        eventually(lambda: all("quota" in reason(run) for run in runs), "all to wait")
        cluster.gateway.kill()
    cluster.gateway.start()

    def settled():
        unstarted = [r for r, g in zip(runs, gates, strict=True) if not g.starts()]
        return len(unstarted) <= 2 and all("free slot" in reason(r) for r in unstarted)

    eventually(settled, "the slots to fill")
    assert sum(len(pods_of(kube, run)) for run in runs) == SLOTS
    for gate in gates:
        gate.open()
    for run, gate in zip(runs, gates, strict=True):
        assert (run.wait(), errors(run), gate.starts()) == ("SUCCEEDED", [], 1)


def test_finished_pods_are_deleted_at_once_during_a_wide_map(
    backend, kube, namespace, shared_path
):
    gates = [Gate(shared_path / str(index)) for index in range(WIDTH)]
    reaped, done = set(), threading.Event()

    def reap():
        while not done.is_set():
            with suppress(OSError):
                for event in kube.client.watch(f"{namespace}/pods"):
                    if event["type"] == "ERROR":
                        break
                    pod = event["object"]
                    name = pod["metadata"].get("name")
                    if done.is_set():
                        return
                    if pod["status"].get("phase") == "Succeeded" and name not in reaped:
                        reaped.add(name)
                        with suppress(KubeError):
                            delete(kube, pod)

    threading.Thread(target=reap, daemon=True).start()
    try:
        run = backend.start(pods.wide, paths=[gate.arg for gate in gates])
        assert run.wait() == "SUCCEEDED", run.execution.closure.error
        eventually(lambda: len(reaped) >= WIDTH, "the reaper to see every pod")
    finally:
        done.set()
    assert [gate.starts() for gate in gates] == [1] * WIDTH
    until_no_pods(kube, run)
