"""The API server's admission, with a quota whose use the test counts."""

from contextlib import contextmanager

import pytest
from flytekit import Labels, Options

from cluster.tools import MARKS, Gate, errors, pods_of, reason
from flows import pods

pytestmark = MARKS


@pytest.fixture
def quota(kube, namespace):
    """No controller counts what is used. Admission adds to what the test says."""

    def set_status(hard, used):
        status = {"hard": {"limits.cpu": hard}, "used": {"limits.cpu": used}}
        path = f"{namespace}/resourcequotas/project-quota/status"
        kube.call("PATCH", path, {"status": status})

    @contextmanager
    def quota(hard, used):
        set_status(hard, used)
        try:
            yield lambda used: set_status(hard, used)
        finally:
            set_status(None, None)

    return quota


def test_full_quota_is_waited_out_by_deadline(backend, kube, quota, tmp_path):
    def launch(tier):
        gate = Gate(tmp_path / tier)
        options = Options(labels=Labels({"turboprop.io/qos": tier}))
        run = backend.launch(pods.hold, {"arg": gate.arg}, options=options)
        run.until(lambda: "resource quota" in reason(run), "reason for waiting")
        return run, gate

    with quota(hard="1", used="1") as set_used:
        patient, patient_gate = launch("low")
        aborted, _ = launch("medium")
        urgent, urgent_gate = launch("high")
        aborted.terminate("enough")
        assert aborted.wait() == "ABORTED"

        set_used("0")
        urgent_gate.open()
        assert urgent.wait() == "SUCCEEDED"
        assert patient_gate.starts() == 0
        set_used("0")
        patient_gate.open()
        assert patient.wait() == "SUCCEEDED"
    assert errors(patient) == []
    assert pods_of(kube, aborted) == []


def test_pod_that_can_never_fit_its_quota(backend, quota, gate):
    with quota(hard="500m", used="0"):
        run = backend.start(pods.hold, arg=gate.arg)
        assert run.failure().code == "ResourceRequestsExceedLimits"
