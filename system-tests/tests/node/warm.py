"""What the tests of warm pods share."""

import secrets
from contextlib import contextmanager

from flytekit.models.common import Labels
from flytekit.tools.translator import Options

from rig import eventually

WARM = {"turboprop.io/warm": "true"}


class Pool:
    """Executions with a label of their own, which keeps other tests out of their pods."""

    def __init__(self, backend, node):
        self.backend, self._node = backend, node
        self._name = secrets.token_hex(4)

    def start(self, entity, envs=None, labels=WARM, **inputs):
        options = Options(labels=Labels({**labels, "test": self._name}))
        return self.backend.launch(entity, inputs, options=options, envs=envs)

    def pods(self):
        return self._node.pods(f"test={self._name},turboprop.io/warm-pool")

    def names(self):
        return {pod["metadata"]["name"] for pod in self.pods()}

    def running_pod(self, run, gate):
        run.until(gate.starts, "start")
        (pod,) = self.pods()
        return pod

    def until_empty(self):
        eventually(lambda: not self.pods(), "the warm pods to go", 180)


@contextmanager
def one_pod_quota(node, namespace):
    path = f"{namespace}/resourcequotas"
    node.call(
        "POST", path, {"metadata": {"name": "one"}, "spec": {"hard": {"pods": 1}}}
    )
    try:
        eventually(lambda: node.call("GET", f"{path}/one")["status"], "the quota")
        yield
    finally:
        node.call("DELETE", f"{path}/one")
