"""What a pod prints can be read while it runs, and after it has gone."""

import pytest

from cluster.tools import running_pod, until_no_pods
from flows import pod_faults, pods
from node.faults import log


@pytest.mark.parametrize(
    "fault",
    [None, "gateway", pytest.param("kubelet", marks=pytest.mark.disturbs_node)],
)
def test_log_is_live_and_whole(backend, node, cluster, gate, fault):
    run = backend.start(pod_faults.counts, arg=gate.arg)
    running_pod(node, run, gate)
    # By then a gateway has stored its place in the log.
    line = "line 130\n" if fault == "gateway" else "line 3\n"
    run.until(lambda: line in log(cluster, run), "live log")
    if fault == "gateway":
        cluster.gateway.kill()
        cluster.gateway.start()
    elif fault == "kubelet":
        node.stop("kubelet")
        node.start("kubelet")
    before = log(cluster, run)
    run.until(lambda: len(log(cluster, run)) > len(before) + 200, "more of the log")
    gate.open()
    assert run.wait() == "SUCCEEDED"
    until_no_pods(node, run)

    count = int(gate.path.read_text())
    printed = "".join(f"line {n + 1}\n" for n in range(count)) + "the end"
    assert cluster.admin.cli("logs", run.name).stdout.rstrip("\n") == printed


def test_long_log(backend, cluster, gate):
    run = backend.start(pod_faults.floods, arg=gate.arg)
    run.until(lambda: gate.starts() and "at the gate" in log(cluster, run), "log's end")
    gate.open()
    assert run.wait() == "SUCCEEDED"
    printed = "".join(f"{n + 1:099}\n" for n in range(7000))
    assert log(cluster, run) == f"{printed}at the gate\n"


def test_silent_pod(backend, cluster):
    run = backend.start(pods.nothing, arg="")
    assert run.wait() == "SUCCEEDED"
    assert log(cluster, run) == ""
