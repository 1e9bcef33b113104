"""Attempts that share pods keep every guarantee of those that do not."""

import json
import socket
import ssl
from contextlib import suppress

import pytest

from cluster.tools import SETTINGS, Gate, attempts, delete, errors, evict, reason
from flows import pods, warm
from node.faults import first_reason, log, until_reason, until_retried
from node.warm import WARM, Pool, one_pod_quota
from operating.monitoring import total
from rig import eventually
from rig.kube_client import KubeError, pod_path
from rig.node import NODE
from rig.node_cluster import NodeCluster

MAX_PODS = 2
OUT_OF_SERVICE = {"key": "node.kubernetes.io/out-of-service", "effect": "NoExecute"}


@pytest.fixture(scope="module")
def cluster(node, tmp_path_factory):
    """Idle pods outlast every wait here, so one that goes was made to."""
    own = {"turboprop": {"pods": {"warm": {"maxPods": MAX_PODS, "idleTimeout": "1h"}}}}
    with NodeCluster(node, tmp_path_factory.mktemp("warm"), SETTINGS, own) as running:
        yield running


@pytest.fixture
def pool(backend, node):
    pool = Pool(backend, node)
    yield pool
    for pod in pool.pods():
        with suppress(KubeError):
            delete(node, pod)


def test_attempts_share_a_pod_and_nothing_in_it(pool, cluster):
    first = pool.start(warm.look_around, envs={"GREETING": "hello $$ $(HOME)"})
    seen_first = first.result()
    second = pool.start(warm.look_around)
    (pod,) = pool.names()
    usual = {"pod": pod, "traces": "", "worker's variables": ""}

    assert seen_first == {**usual, "execution": first.name, "greeting": "hello $ /root"}
    assert second.result() == {**usual, "execution": second.name, "greeting": ""}
    assert reason(second) == f"In warm pod {pod}."
    assert log(cluster, second) == ""
    assert pool.start(warm.nested).result() == pod


def test_only_equal_pods_are_shared_and_only_on_request(pool):
    usual = pool.start(warm.host, x=1).result()
    assert pool.start(warm.asks_itself, labels={}).result() == usual
    others = {
        pool.start(warm.smaller).result(),
        pool.start(warm.host, labels={**WARM, "team": "other"}, x=1).result(),
    }
    assert pool.names() == {usual, *others} and len(pool.names()) == 3
    assert pool.start(warm.host, labels={}, x=1).result() not in pool.names()


def test_pool_grows_to_its_bound_and_is_shown(pool, cluster, shared_path):
    gates = [Gate(shared_path / str(index)) for index in range(MAX_PODS + 1)]
    runs = []
    for gate in gates:
        runs.append(pool.start(warm.hold, gate=gate.arg))
        if len(runs) <= MAX_PODS:
            runs[-1].until(gate.starts, "start")
    until_reason(runs[-1], "Waiting for a free warm pod")
    (id,) = {pod["metadata"]["labels"]["turboprop.io/warm-pool"] for pod in pool.pods()}

    def shown():
        rows = map(str.split, cluster.admin.cli("clusters").stdout.splitlines())
        return [row[2:9] for row in rows if row[:1] == [id]]

    figures = ["flytesnacks", "development", "2", "0", "0", "1", "0%"]
    eventually(lambda: shown() == [figures], "the pool in `turboprop clusters`")
    assert total(cluster.admin, "turboprop_gateway_warm_waiting") == 1
    assert total(cluster.admin, "turboprop_gateway_warm_pods") >= MAX_PODS
    for gate in gates:
        gate.open()
    assert {run.result() for run in runs} == pool.names()

    served = total(cluster.admin, "turboprop_gateway_warm_attempts_total")
    assert set(pool.start(warm.hosts, xs=list(range(20))).result()) == pool.names()
    assert total(cluster.admin, "turboprop_gateway_warm_attempts_total") == served + 20


def test_task_that_cannot_run_warm_says_why(pool, cluster):
    run = pool.start(pods.nothing, arg="")
    assert run.wait() == "SUCCEEDED"
    assert (
        "its command is not flytekit's" in cluster.admin.cli("explain", run.name).stdout
    )
    assert not pool.pods()


def test_image_without_python_gets_its_own_pod(connect, cluster, node):
    pool = Pool(connect(cluster.admin, image=pods.BUSYBOX), node)
    run = pool.start(warm.host, x=1)
    assert "pyflyte-fast-execute" in run.failure().message
    explanation = cluster.admin.cli("explain", run.name).stdout
    assert "a warm pod could not be started" in explanation
    pool.until_empty()


@pytest.mark.parametrize("end", ["timeout", "abort", "success"])
def test_all_processes_end_and_the_pod_stays(pool, gate, end):
    run = pool.start(warm.times_out if end == "timeout" else warm.hold, gate=gate.arg)
    pod = pool.running_pod(run, gate)
    if end == "abort":
        run.terminate("enough")
    elif end == "success":
        gate.open()
    phases = {"timeout": "FAILED", "abort": "ABORTED", "success": "SUCCEEDED"}
    assert run.wait() == phases[end]
    assert "unconfirmed" not in reason(run)
    left = pool.start(warm.survivors, gate=gate.arg).result()
    assert left == [pod["metadata"]["name"]]


def test_failures_are_the_tasks_own(pool):
    assert "on purpose" in pool.start(warm.ends, how="on purpose").failure().message
    crash = pool.start(warm.ends, how="exit").failure().message
    assert "exit code 3" in crash and "last words" in crash
    (pod,) = pool.names()
    greedy = pool.start(warm.ends, how="memory")
    assert (greedy.wait(), errors(greedy)) == ("FAILED", [("USER", "OOMKilled")])
    assert pool.start(warm.host, x=1).result() != pod


def test_log_is_live_and_whole(pool, cluster, gate):
    run = pool.start(warm.hold, gate=gate.arg)
    run.until(gate.starts, "start")
    run.until(lambda: "at the gate" in log(cluster, run), "live log")
    gate.open()
    assert run.wait() == "SUCCEEDED"
    assert log(cluster, run).strip() == "at the gate\nthrough"

    flood = pool.start(warm.floods, lines=300_000)
    assert flood.wait() == "SUCCEEDED"
    printed = [f"{n:07}" for n in range(300_000)]
    assert log(cluster, flood).split() == printed
    assert cluster.read(attempts(flood)[0].closure.logs[0].uri).split() == printed


def test_eviction_spends_a_system_retry(pool, node, gate):
    run = pool.start(warm.hold, gate=gate.arg)
    pod = pool.running_pod(run, gate)
    evict(node, pod)
    until_retried(run)
    gate.open()
    other = run.result()
    assert errors(run) == [("SYSTEM", "Evicted")]
    assert "unconfirmed" not in first_reason(run)
    eventually(lambda: pool.names() == {other}, "the evicted pod to go")


@pytest.mark.disturbs_node
def test_lost_node_is_retried_in_doubt(pool, node, gate):
    run = pool.start(warm.deaf, gate=gate.arg)
    pool.running_pod(run, gate)
    node.stop("kubelet")
    until_reason(run, "has been unreachable")
    node.call("PATCH", NODE, {"spec": {"taints": [OUT_OF_SERVICE]}})
    until_retried(run)
    gate.open()
    node.restore()
    assert run.wait() == "SUCCEEDED"
    assert [kind for kind, _ in errors(run)] == ["SYSTEM"]
    assert first_reason(run).startswith("Stop unconfirmed")


def test_idle_pod_gives_up_its_quota(pool, backend, node, namespace):
    pool.start(warm.host, x=1).result()
    with one_pod_quota(node, namespace):
        assert backend.start(pods.nothing, arg="").wait() == "SUCCEEDED"
    pool.until_empty()


def test_worker_takes_no_other_credential(pool, tmp_path):
    """Not even the only key that can be read in a pod's spec, which is the worker's own."""
    name = pool.start(warm.host, x=1).result()
    (pod,) = pool.pods()
    variables = {v["name"]: v.get("value") for v in pod["spec"]["containers"][0]["env"]}
    settings = json.loads(variables["_TURBOPROP_WORKER"])
    address = (pod["status"]["podIP"], settings["port"])
    (tmp_path / "key").write_text(settings["identity"])

    for key in (None, tmp_path / "key"):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        if key:
            context.load_cert_chain(key)
        with (
            pytest.raises((ssl.SSLError, ConnectionError)),
            context.wrap_socket(socket.create_connection(address)) as peer,
        ):
            peer.sendall(b"POST /drain HTTP/1.1\r\nContent-Length: 2\r\n\r\n{}")
            if not peer.recv(1):
                raise ConnectionResetError
    assert pool.start(warm.host, x=1).result() == name


def test_idle_pod_goes_when_another_replica_asks(pool, node):
    pool.start(warm.host, x=1).result()
    (pod,) = pool.pods()
    asked = {"turboprop.io/quota-wanted-until": "2999-01-01T00:00:00Z"}
    node.call("PATCH", pod_path(pod), {"metadata": {"annotations": asked}})
    pool.until_empty()
