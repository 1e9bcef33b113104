"""How a pod's end ends its attempt. tests/node runs these too, on a real node."""

import pytest

from cluster.tools import (
    MARKS,
    attempts,
    delete,
    errors,
    evict,
    pods_of,
    running_pod,
    saved_evidence,
    until_no_pods,
)
from flows import pods
from rig import eventually
from rig.kube_client import pod_path
from workflows import basics

pytestmark = MARKS


def test_python_task_gets_its_code_and_leaves_no_pod(backend, kube):
    run = backend.start(basics.scale, n=6, by=7)
    assert run.result() == 42
    links = [link.uri for link in attempts(run)[0].closure.logs]
    assert any(link.startswith(f"https://logs.invalid/{run.name}-") for link in links)
    until_no_pods(kube, run)


def test_crash_spends_the_users_retries_and_leaves_evidence(backend, kube, cluster):
    words = "$(FLYTE_ATTEMPT_NUMBER) costs $$5"
    run = backend.start(pods.crash, arg=words)
    assert f"exit code 3. Its log ends:\n{words}" in run.failure().message
    assert errors(run) == [("USER", "Error")] * 2

    def released():
        kept = pods_of(kube, run)
        return not any(pod["metadata"].get("finalizers") for pod in kept) and kept

    first, second = eventually(released, "the failed pods to be released")
    past = {"turboprop.io/keep-until": "2000-01-01T00:00:00Z"}
    kube.call("PATCH", pod_path(first), {"metadata": {"annotations": past}})
    eventually(lambda: pods_of(kube, run) == [second], "one pod to expire")
    assert words in saved_evidence(cluster, run)


def test_pod_that_kubernetes_finds_invalid(backend):
    run = backend.start(pods.invalid, arg="")
    assert "spec.hostname" in run.failure().message
    assert errors(run) == [("USER", "BadTaskFormat")]


@pytest.mark.parametrize(
    ("remove", "code"), [(evict, "Evicted"), (delete, "UnexpectedObjectDeletion")]
)
def test_lost_pod_is_retried_by_the_system(backend, kube, cluster, gate, remove, code):
    run = backend.start(pods.hold, arg=gate.arg)
    pod = running_pod(kube, run, gate)
    about = {key: pod["metadata"][key] for key in ("name", "namespace", "uid")}
    event = {"metadata": {"generateName": "e"}, "message": "the node was drained"}
    kube.call(
        "POST",
        f"/api/v1/namespaces/{cluster.namespace}/events",
        {**event, "involvedObject": about},
    )
    remove(kube, pod)
    run.until(lambda: gate.starts() == 2, "second start")
    gate.open()

    assert run.wait() == "SUCCEEDED"
    assert errors(run) == [("SYSTEM", code)]
    assert "the node was drained" in saved_evidence(cluster, run)
    until_no_pods(kube, run)


def test_stopped_task_leaves_its_log_and_no_pod(backend, kube, cluster, gate):
    """A timeout stops a task in the same way."""
    run = backend.start(pods.hold, arg=gate.arg)
    running_pod(kube, run, gate)
    run.terminate("it hangs")
    assert run.wait() == "ABORTED"
    assert all("deletionTimestamp" in pod["metadata"] for pod in pods_of(kube, run))
    assert "at the gate" in saved_evidence(cluster, run)
    until_no_pods(kube, run)
