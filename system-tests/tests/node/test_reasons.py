"""Which containers decide, and what a waiting attempt says."""

import pytest
from flytekit import Secret

from cluster.tools import errors, pods_of, running_pod
from flows import pod_faults
from node.faults import until_reason


def test_crashing_sidecar_leaves_the_task_alone(backend, node, gate):
    run = backend.start(pod_faults.crashing_sidecar, arg=gate.arg)
    running_pod(node, run, gate)
    run.until(lambda: "CrashLoopBackOff" in str(pods_of(node, run)), "crash loop")
    until_reason(run, "Sidecar proxy has exited")
    gate.open()
    assert (run.wait(), errors(run), gate.starts()) == ("SUCCEEDED", [], 1)


def test_sidecar_that_does_not_exit_is_named(backend, gate):
    run = backend.start(pod_faults.lingering_sidecar, arg=gate.arg)
    until_reason(run, "other containers to exit: uploader")
    gate.open()
    assert (run.wait(), errors(run)) == ("SUCCEEDED", [])


@pytest.mark.parametrize("mount", [Secret.MountType.ENV_VAR, Secret.MountType.FILE])
def test_missing_secret_is_named_and_waited_for(backend, node, namespace, gate, mount):
    name = f"late-{mount.value}"
    run = backend.start(pod_faults.wanting(name, mount), arg=gate.arg)
    until_reason(run, f'secret "{name}" not found')
    secret = {"metadata": {"name": name}, "stringData": {"word": "sesame"}}
    node.call("POST", f"{namespace}/secrets", secret)
    assert (run.wait(), errors(run), gate.starts()) == ("SUCCEEDED", [], 1)


def test_missing_volume_is_named(backend):
    run = backend.start(pod_faults.unmountable, arg="")
    until_reason(run, 'configmap "absent" not found')
    run.terminate("it will not come")
    assert run.wait() == "ABORTED"


def test_eviction_by_the_kubelet_outweighs_a_clean_exit(backend, gate):
    run = backend.start(pod_faults.fills_its_disk, arg=gate.arg)
    assert "ephemeral" in run.failure().message
    assert errors(run) == [("USER", "Evicted")]
