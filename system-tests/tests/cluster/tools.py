"""Ways to watch and disturb the pods of an execution."""

import shutil
from pathlib import Path

import pytest
from flyteidl.core.execution_pb2 import ExecutionError

from flows import pods
from rig import eventually
from rig.kube_client import pod_path

MARKS = [
    pytest.mark.pods,
    pytest.mark.skipif(
        not (shutil.which("micromamba") and shutil.which("openssl")),
        reason="an API server needs micromamba and openssl",
    ),
]
SETTINGS = {
    "turboprop": {"pods": {"sweepInterval": "1s"}},
    "webhook": {
        "namespaceSelector": {
            "matchExpressions": [{"key": "no-secrets", "operator": "DoesNotExist"}]
        }
    },
    "plugins": {
        "logs": {"templates": [{"templateUris": "https://logs.invalid/{{.podName}}"}]}
    },
}


class Gate:
    """The test's side of `pods.HOLD`."""

    def __init__(self, path):
        self.path, self.arg = path, str(path)

    def starts(self):
        return len(self.path.read_text().split()) if self.path.exists() else 0

    def open(self):
        Path(f"{self.path}.go").touch()


def set_up_namespace(backend, cluster):
    """A first task has the gateway apply the templates. Returns the namespace's path."""
    assert backend.start(pods.nothing, arg="").wait() == "SUCCEEDED"
    return f"/api/v1/namespaces/{cluster.namespace}"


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


def saved_evidence(cluster, run):
    """Of the first attempt."""
    return cluster.read(attempts(run)[0].closure.logs[-1].uri)


def running_pod(kube, run, gate):
    """The kubelet serves no log of a container until it has reported it as running."""
    run.until(gate.starts, "start")
    run.until(lambda: "'running'" in str(pods_of(kube, run)), "running container")
    (pod,) = pods_of(kube, run)
    return pod


def evict(kube, pod):
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction"}
    name = {"metadata": {"name": pod["metadata"]["name"]}}
    kube.call("POST", f"{pod_path(pod)}/eviction", {**eviction, **name})


def delete(kube, pod):
    kube.call("DELETE", pod_path(pod))


def start_raw(backend, scratch, script, **options):
    (scratch / "poem.txt").write_text("a rose")
    inputs = {"n": 21, "text": str(scratch / "poem.txt")}
    return backend.launch(pods.raw(scratch.name, script, **options), inputs)


def check_raw_files(backend, cluster, scratch, **options):
    script = (
        "expr 2 '*' `cat in/n` >out/twice; mkdir -p out/tree/a; cp in/text out/tree/a"
    )
    run = start_raw(backend, scratch, script, **options)
    assert run.wait() == "SUCCEEDED", run.execution.closure.error
    outputs = run.synced().outputs.literals
    assert outputs["twice"].scalar.primitive.integer == 42
    assert cluster.read(f"{outputs['tree'].scalar.blob.uri}/a/text") == "a rose"
