"""Three separate services, with tasks in pods of a real API server."""

import filecmp
import shutil
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from flyteidl.admin.matchable_resource_pb2 import MatchingAttributes
from flyteidl.admin.project_domain_attributes_pb2 import (
    ProjectDomainAttributes,
    ProjectDomainAttributesUpdateRequest,
)
from flyteidl.core.execution_pb2 import ExecutionError
from flytekit import Labels, Options

from flows import pods
from rig import Cluster, eventually
from rig.kube_client import KubeError, pod_path

pytestmark = [
    pytest.mark.pods,
    pytest.mark.skipif(
        not (shutil.which("micromamba") and shutil.which("openssl")),
        reason="an API server needs micromamba and openssl",
    ),
]
slow = pytest.mark.cluster

NAMESPACE = "/api/v1/namespaces/flytesnacks-development"
QUOTA = f"{NAMESPACE}/resourcequotas/project-quota"
SETTINGS = {
    "turboprop": {"pods": {"sweepInterval": "1s"}},
    "plugins": {
        "k8s": {"image-pull-backoff-grace-period": "2s"},
        "logs": {"templates": [{"templateUris": "https://logs.invalid/{{.podName}}"}]},
    },
}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster"), SETTINGS) as running:
        yield running


@pytest.fixture(scope="module")
def kube(cluster):
    return cluster.kube


@pytest.fixture(scope="module")
def connection(connect, cluster, tmp_path_factory):
    """Its first task has the namespace set up."""
    backend = connect(cluster.admin)
    gate = Gate(tmp_path_factory.mktemp("first") / "gate")
    gate.open()
    assert backend.start(pods.hold, arg=gate.arg).wait() == "SUCCEEDED"
    return backend


class Gate:
    """The test's side of `pods.HOLD`."""

    def __init__(self, path):
        self.path, self.arg = path, str(path)

    def starts(self):
        return len(self.path.read_text().split()) if self.path.exists() else 0

    def open(self):
        Path(f"{self.path}.go").touch()


@pytest.fixture
def gate(tmp_path):
    return Gate(tmp_path / "gate")


def pods_of(kube, run):
    return kube.pods(f"execution-id={run.name}")


def until_no_pods(kube, run):
    eventually(lambda: not pods_of(kube, run), f"the pods of {run.name} to go")


def attempts(run):
    """Of an execution's only node."""
    return [task for node in run.nodes() for task in run.tasks(node)]


def errors(run):
    found = (task.closure.error for task in attempts(run))
    return [(ExecutionError.ErrorKind.Name(e.kind), e.code) for e in found if e.code]


def reason(run):
    return "".join(task.closure.reason for task in attempts(run))


def running_pod(kube, run, gate):
    run.until(gate.starts, "start")
    (pod,) = pods_of(kube, run)
    return pod


@contextmanager
def quota(kube, hard, used):
    """No controller counts what is used, so the test does. Admission adds to it."""

    def set_status(hard, used):
        status = {"hard": {"limits.cpu": hard}, "used": {"limits.cpu": used}}
        kube.call("PATCH", f"{QUOTA}/status", {"status": status})

    set_status(hard, used)
    try:
        yield lambda used: set_status(hard, used)
    finally:
        set_status(None, None)


def test_python_task_gets_its_secret_and_leaves_no_pod(backend, kube):
    secret = {"metadata": {"name": "db"}, "stringData": {"word": "sesame"}}
    kube.call("POST", f"{NAMESPACE}/secrets", secret)
    run = backend.start(pods.reveal, prefix="open")
    assert run.result() == "open sesame development"
    (link,) = attempts(run)[0].closure.logs
    assert link.uri.startswith(f"https://logs.invalid/{run.name}-")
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
    assert words in cluster.read(attempts(run)[0].closure.logs[-1].uri)


def test_image_that_cannot_be_pulled(backend, kube):
    run = backend.start(pods.unpullable, arg="")
    assert "no such image" in run.failure().message
    assert errors(run) == [("USER", "ContainersNotReady|ImagePullBackOff")]
    until_no_pods(kube, run)


def test_out_of_memory(backend):
    run = backend.start(pods.out_of_memory, arg="")
    assert "ran out of memory" in run.failure().message
    assert errors(run) == [("USER", "OOMKilled")]


def test_pod_that_kubernetes_finds_invalid(backend):
    run = backend.start(pods.invalid, arg="")
    assert "spec.hostname" in run.failure().message
    assert errors(run) == [("USER", "BadTaskFormat")]


def evict(kube, pod):
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction"}
    name = {"metadata": {"name": pod["metadata"]["name"]}}
    kube.call("POST", f"{pod_path(pod)}/eviction", {**eviction, **name})


def delete(kube, pod):
    kube.call("DELETE", pod_path(pod))


@pytest.mark.parametrize(
    ("remove", "code"), [(evict, "Evicted"), (delete, "UnexpectedObjectDeletion")]
)
def test_lost_pod_is_retried_by_the_system(backend, kube, cluster, gate, remove, code):
    run = backend.start(pods.hold, arg=gate.arg)
    pod = running_pod(kube, run, gate)
    about = {key: pod["metadata"][key] for key in ("name", "namespace", "uid")}
    event = {"metadata": {"generateName": "e"}, "message": "the node was drained"}
    kube.call("POST", f"{NAMESPACE}/events", {**event, "involvedObject": about})
    remove(kube, pod)
    run.until(lambda: gate.starts() == 2, "second start")
    gate.open()

    assert run.wait() == "SUCCEEDED"
    assert errors(run) == [("SYSTEM", code)]
    assert "the node was drained" in cluster.read(attempts(run)[0].closure.logs[-1].uri)
    until_no_pods(kube, run)


@pytest.mark.parametrize("pending", [True, False])
def test_abort_leaves_no_pod(backend, kube, gate, pending):
    run = backend.start(pods.unschedulable if pending else pods.hold, arg=gate.arg)
    if pending:
        run.until(lambda: "no node matches" in reason(run), "reason for waiting")
    else:
        running_pod(kube, run, gate)
    run.terminate("enough")
    assert run.wait() == "ABORTED"
    assert all("deletionTimestamp" in pod["metadata"] for pod in pods_of(kube, run))
    until_no_pods(kube, run)


def test_sidecar_is_stopped_when_the_primary_ends(backend, kube):
    run = backend.start(pods.with_sidecar, arg="")
    assert run.wait() == "SUCCEEDED"
    until_no_pods(kube, run)


def test_base_template(backend, kube, gate):
    missing = backend.start(pods.templated, arg=gate.arg).failure()
    assert "there is no PodTemplate 'base'" in missing.message

    variable = {"name": "FROM_TEMPLATE", "value": "inherited"}
    spec = {"containers": [{"name": "default", "image": "none", "env": [variable]}]}
    template = {"metadata": {"name": "base"}, "template": {"spec": spec}}
    kube.call("POST", f"{NAMESPACE}/podtemplates", template)
    assert backend.start(pods.templated, arg=gate.arg).wait() == "SUCCEEDED"
    assert gate.path.read_text() == "inherited\n"


def test_full_quota_is_waited_out_by_deadline(backend, kube, tmp_path):
    def launch(tier):
        gate = Gate(tmp_path / tier)
        options = Options(labels=Labels({"turboprop.io/qos": tier}))
        run = backend.launch(pods.hold, {"arg": gate.arg}, options=options)
        run.until(lambda: "resource quota" in reason(run), "reason for waiting")
        return run, gate

    with quota(kube, hard="1", used="1") as set_used:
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


def test_pod_that_can_never_fit_its_quota(backend, kube, gate):
    with quota(kube, hard="500m", used="0"):
        run = backend.start(pods.hold, arg=gate.arg)
        assert run.failure().code == "ResourceRequestsExceedLimits"


def test_attribute_changes_the_namespaces_quota(backend, kube, gate):
    account = kube.call("GET", f"{NAMESPACE}/serviceaccounts/default")["metadata"]
    assert account["annotations"]["example.com/role"] == "flytesnacks-development"
    assert kube.call("GET", QUOTA)["spec"]["hard"] == {"limits.cpu": "1k"}

    values = {"attributes": {"projectQuotaCpu": "64"}}
    attributes = ProjectDomainAttributes(
        project="flytesnacks",
        domain="development",
        matching_attributes=MatchingAttributes(cluster_resource_attributes=values),
    )
    update = ProjectDomainAttributesUpdateRequest(attributes=attributes)
    backend.admin.UpdateProjectDomainAttributes(update)
    gate.open()
    assert backend.start(pods.hold, arg=gate.arg).wait() == "SUCCEEDED"
    assert kube.call("GET", QUOTA)["spec"]["hard"] == {"limits.cpu": "64"}


def start_raw(backend, folder, script):
    (folder / "poem.txt").write_text("a rose")
    inputs = {"n": 21, "text": str(folder / "poem.txt")}
    return backend.launch(pods.raw(folder, script), inputs)


def test_raw_container_gets_and_leaves_files(backend, cluster, tmp_path):
    script = (
        "expr 2 '*' `cat in/n` >out/twice; mkdir -p out/tree/a; cp in/text out/tree/a"
    )
    run = start_raw(backend, tmp_path, script)
    assert run.wait() == "SUCCEEDED", run.execution.closure.error
    outputs = run.synced().outputs.literals
    assert outputs["twice"].scalar.primitive.integer == 42
    assert cluster.read(f"{outputs['tree'].scalar.blob.uri}/a/text") == "a rose"


@slow
def test_raw_containers_pass_large_and_empty_files(backend, tmp_path):
    script = (
        "echo 0 >out/twice; mkdir out/tree; cd out/tree; touch nil; seq 3000000 >big"
    )
    run = start_raw(backend, tmp_path, script)
    assert run.wait() == "SUCCEEDED", run.execution.closure.error
    tree = run.synced().outputs.literals["tree"]
    copy = tmp_path / "copy"
    assert backend.launch(pods.raw_copy(copy), {"tree": tree}).wait() == "SUCCEEDED"
    for name in ("nil", "big"):
        assert filecmp.cmp(tmp_path / "out/tree" / name, copy / "tree" / name, False)


@slow
def test_raw_container_reports_its_error(backend, tmp_path):
    run = start_raw(backend, tmp_path, "echo no thanks >out/_ERROR")
    assert run.failure().message.endswith("(USER): no thanks")


@slow
@pytest.mark.parametrize("meanwhile", ["runs on", "ends and is deleted", "is removed"])
def test_gateway_is_killed_with_a_pod_running(backend, kube, cluster, gate, meanwhile):
    run = backend.start(pods.hold, arg=gate.arg)
    pod = running_pod(kube, run, gate)
    run.until(lambda: run.attempts(*run.nodes()) == ["RUNNING"], "running attempt")
    cluster.gateway.kill()
    if meanwhile == "ends and is deleted":
        gate.open()
        eventually(lambda: pods_of(kube, run)[0]["status"]["phase"] != "Running", "end")
        delete(kube, pod)
    elif meanwhile == "is removed":
        kube.call("PATCH", pod_path(pod), {"metadata": {"finalizers": None}})
        delete(kube, pod)
        until_no_pods(kube, run)
    cluster.gateway.start()
    gate.open()

    assert run.wait() == "SUCCEEDED"
    lost = (
        [("SYSTEM", "ResourceDeletedExternally")] if meanwhile == "is removed" else []
    )
    assert errors(run) == lost
    assert gate.starts() == 1 + len(lost)
    until_no_pods(kube, run)


@slow
@pytest.mark.parametrize("gateway_restarts", [False, True])
def test_outage_of_the_api_server_fails_nothing(
    backend, kube, cluster, tmp_path, gateway_restarts
):
    before, during = Gate(tmp_path / "before"), Gate(tmp_path / "during")
    running = backend.start(pods.hold, arg=before.arg)
    running_pod(kube, running, before)
    kube.api_server.stop()
    try:
        if gateway_restarts:
            cluster.gateway.kill()
            cluster.gateway.start()
        waiting = backend.start(pods.hold, arg=during.arg)
        waiting.until(lambda: "for Kubernetes" in reason(waiting), "reason for waiting")
    finally:
        kube.api_server.start()
    for run, gate in ((waiting, during), (running, before)):
        gate.open()
        assert (run.wait(), errors(run), gate.starts()) == ("SUCCEEDED", [], 1)


@slow
def test_replicas_sweep_orphans_but_no_live_pod(backend, kube, cluster, tmp_path):
    gates = [Gate(tmp_path / str(index)) for index in range(6)]
    runs = [backend.start(pods.hold, arg=gate.arg) for gate in gates]
    live = [running_pod(kube, *each) for each in zip(runs, gates, strict=True)]

    def plant(name, **labels):
        """A copy of a live pod, for an attempt that no gateway has."""
        meta = live[0]["metadata"]
        copy = {
            "name": name,
            "labels": {**meta["labels"], "execution-id": name, **labels},
            "annotations": {**meta["annotations"], "turboprop.io/attempt": "gone#0"},
            "finalizers": meta["finalizers"],
        }
        container = {"name": "c", "image": "shell", "command": ["sleep", "400"]}
        body = {"metadata": copy, "spec": {"containers": [container]}}
        kube.call("POST", f"{NAMESPACE}/pods", body)

    second = cluster.add_gateway().wait_until_ready()
    try:
        plant("foreign", **{"turboprop.io/installation": "another"})
        for name in ("first", "second", "third"):
            plant(name)
            eventually(lambda n=name: not kube.pods(f"execution-id={n}"), "a sweep")
    finally:
        second.stop()
    (foreign,) = kube.pods("execution-id=foreign")
    assert "deletionTimestamp" not in foreign["metadata"]
    for run, gate in zip(runs, gates, strict=True):
        gate.open()
        assert (run.wait(), errors(run), gate.starts()) == ("SUCCEEDED", [], 1)


@slow
def test_finished_pods_are_deleted_at_once_during_a_wide_map(backend, kube, tmp_path):
    gates = [Gate(tmp_path / str(index)) for index in range(500)]
    reaped, done = set(), threading.Event()

    def reap():
        while not done.is_set():
            with suppress(OSError):
                for event in kube.client.watch(f"{NAMESPACE}/pods"):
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
        eventually(lambda: len(reaped) >= 500, "the reaper to see every pod")
    finally:
        done.set()
    assert [gate.starts() for gate in gates] == [1] * 500
    until_no_pods(kube, run)
