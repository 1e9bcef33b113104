"""What a pod prints can be read while it runs, and after it has gone."""

import re

import pytest

from cluster.tools import running_pod, until_no_pods
from console.parts import tab
from flows import pod_faults, pods
from harness import DOMAIN, PROJECT
from node.faults import log
from rig.browser import chromium
from rig.node_cluster import NodeCluster
from rig.processes import PATIENCE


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


def test_console_follows_a_pods_log(node, connect, tmp_path, gate):
    """The browser may only reach this host, so it gets an installation of its own."""
    with NodeCluster(node, tmp_path) as own, chromium() as browser:
        run = connect(own.admin, image=own.image).start(pod_faults.counts, arg=gate.arg)
        page = browser.new_page()
        page.set_default_timeout(PATIENCE * 1000)
        scope = f"console/projects/{PROJECT}/domains/{DOMAIN}"
        page.goto(f"http://localhost:{own.admin.port}/{scope}/executions/{run.name}")
        page.get_by_role("button", name=re.compile(", Running$")).first.click()
        tab(page, "Logs").click()
        page.get_by_role("log").get_by_text("line 3").wait_for()
        gate.open()
        page.get_by_role("log").get_by_text("the end").wait_for()
        assert run.wait() == "SUCCEEDED"
