"""A node that is drained, rebooted or lost fails no workflow."""

import pytest

from cluster.tools import delete, errors, running_pod, until_no_pods
from flows import pod_faults, pods
from node.faults import first_reason, in_doubt, log, until_reason, until_retried
from rig import eventually
from rig.kube_client import pod_path
from rig.node import NODE

OUT_OF_SERVICE = {"key": "node.kubernetes.io/out-of-service", "effect": "NoExecute"}


def force(node, pod):
    node.call("DELETE", pod_path(pod), {"gracePeriodSeconds": 0})


@pytest.mark.disturbs_node
def test_plain_drain(backend, node, gate):
    run = backend.start(pods.hold, arg=gate.arg)
    running_pod(node, run, gate)
    node.kubectl("drain", "node", f"--pod-selector=execution-id={run.name}")
    gate.open()
    node.kubectl("uncordon", "node")
    assert (run.wait(), errors(run)) == ("SUCCEEDED", [("SYSTEM", "Evicted")])


@pytest.mark.disturbs_node
def test_reboot_spends_a_system_retry(backend, node, gate):
    run = backend.start(pods.hold, arg=gate.arg)
    running_pod(node, run, gate)
    node.reboot()
    gate.open()
    assert (run.wait(), errors(run)) == ("SUCCEEDED", [("SYSTEM", "Interrupted")])
    assert "unconfirmed" not in first_reason(run)


@pytest.mark.disturbs_node
@pytest.mark.parametrize("fate", ["returns", "is out of service", "was deleted"])
def test_attempt_waits_for_the_fate_of_its_node(backend, node, cluster, gate, fate):
    doubts = in_doubt(cluster)
    run = backend.start(pods.hold, arg=gate.arg)
    pod = running_pod(node, run, gate)
    run.until(lambda: log(cluster, run), "log")
    node.stop("kubelet")
    delete(node, pod)
    until_reason(run, "Node node has been unreachable")
    if fate == "is out of service":
        node.call("PATCH", NODE, {"spec": {"taints": [OUT_OF_SERVICE]}})
    elif fate == "was deleted":
        node.call("DELETE", NODE)
    else:
        node.start("kubelet")
    until_retried(run)
    gate.open()
    node.restore()

    assert run.wait() == "SUCCEEDED"
    assert errors(run) == [("SYSTEM", "UnexpectedObjectDeletion")]
    lost = fate != "returns"
    assert first_reason(run).startswith("Stop unconfirmed") == lost
    assert in_doubt(cluster) == doubts + lost
    assert log(cluster, run).startswith("at the gate\n")
    until_no_pods(node, run)


def test_forced_deletion_is_retried_in_doubt(backend, node, cluster, gate):
    doubts = in_doubt(cluster)
    run = backend.start(pod_faults.deaf, arg=gate.arg)
    force(node, running_pod(node, run, gate))
    run.until(lambda: gate.starts() == 2, "second start")
    gate.open()

    assert run.wait() == "SUCCEEDED"
    assert errors(run) == [("SYSTEM", "UnexpectedObjectDeletion")]
    assert first_reason(run).startswith("Stop unconfirmed")
    assert "deleted by force" in first_reason(run)
    assert in_doubt(cluster) == doubts + 1


@pytest.mark.disturbs_node
def test_late_files_of_a_lost_attempt_do_not_reach_the_next(backend, node, gate):
    run = backend.start(pod_faults.resumes, gate=gate.arg)
    pod = running_pod(node, run, gate)
    node.stop("kubelet")
    force(node, pod)
    until_retried(run)
    gate.open()
    eventually(lambda: gate.starts() == 2, "the lost attempt to save again")
    node.start("kubelet")
    assert run.result() == "early"
    until_no_pods(node, run)
