"""What only a real kubelet can show."""

import pytest

from cluster.tools import errors, running_pod, until_no_pods
from flows import pods
from workflows import basics


def test_python_tasks(backend, kube):
    run = backend.start(basics.diamond, n=4)
    assert run.result() == 56
    until_no_pods(kube, run)


@pytest.mark.disturbs_node
def test_pod_outlives_the_kubelet_and_the_gateway(backend, node, cluster, gate):
    run = backend.start(pods.hold, arg=gate.arg)
    running_pod(node, run, gate)
    node.stop("kubelet")
    cluster.gateway.kill()
    gate.open()
    cluster.gateway.start()
    node.start("kubelet")
    assert (run.wait(), errors(run), gate.starts()) == ("SUCCEEDED", [], 1)
