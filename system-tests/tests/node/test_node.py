"""What only a real kubelet, scheduler and quota controller can show."""

import pytest
from flytekit import Labels, Options

from cluster.tools import Gate, errors, pods_of, reason, running_pod, until_no_pods
from flows import pods


def test_secrets_arrive_as_variables_and_as_files(backend, kube, namespace):
    secret = {"metadata": {"name": "db"}, "stringData": {"word": "sesame"}}
    kube.call("POST", f"{namespace}/secrets", secret)
    variable = backend.start(pods.reveal, prefix="open")
    file = backend.start(pods.reveal_file)
    assert (variable.result(), file.result()) == ("open sesame development", "sesame")


def test_image_that_cannot_be_pulled(backend, kube):
    run = backend.start(pods.unpullable, arg="")
    assert "no-such-image" in run.failure().message
    assert errors(run) == [("USER", "ContainersNotReady|ImagePullBackOff")]
    until_no_pods(kube, run)


def test_out_of_memory(backend):
    run = backend.start(pods.out_of_memory, arg="")
    assert "ran out of memory" in run.failure().message
    assert errors(run) == [("USER", "OOMKilled")]


def test_abort_of_a_pod_that_fits_no_node(backend, kube):
    run = backend.start(pods.unschedulable, arg="")
    run.until(lambda: "node affinity/selector" in reason(run), "reason for waiting")
    run.terminate("enough")
    assert run.wait() == "ABORTED"
    assert all("deletionTimestamp" in pod["metadata"] for pod in pods_of(kube, run))
    until_no_pods(kube, run)


def test_sidecar_is_stopped_when_the_primary_ends(backend, kube):
    run = backend.start(pods.with_sidecar, arg="")
    assert run.wait() == "SUCCEEDED"
    until_no_pods(kube, run)


def test_full_quota_is_waited_out_by_deadline(backend, full_quota, shared_path):
    def launch(tier):
        gate = Gate(shared_path / tier)
        options = Options(labels=Labels({"turboprop.io/qos": tier}))
        run = backend.launch(pods.hold, {"arg": gate.arg}, options=options)
        run.until(lambda: "resource quota" in reason(run), "reason for waiting")
        return run, gate

    with full_quota() as make_room_for_one:
        patient, patient_gate = launch("low")
        urgent, urgent_gate = launch("high")
        make_room_for_one()
        urgent.until(urgent_gate.starts, "start")
        assert patient_gate.starts() == 0
        urgent_gate.open()
        patient_gate.open()
        assert (urgent.wait(), patient.wait()) == ("SUCCEEDED", "SUCCEEDED")
    assert errors(patient) == []


@pytest.mark.disturbs_node
def test_pod_outlives_the_kubelet(backend, node, gate):
    run = backend.start(pods.hold, arg=gate.arg)
    running_pod(node, run, gate)
    node.stop("kubelet")
    gate.open()
    node.start("kubelet")
    assert (run.wait(), errors(run), gate.starts()) == ("SUCCEEDED", [], 1)
