"""A run with cold and warm pods on the real node, under faults of pods, node and gateways."""

import secrets
import time
from collections import Counter
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import cast

from chaos import pod_flows
from chaos.checker import Violation
from chaos.client import Client
from chaos.injector import Injector
from chaos.pod_work import BEAT_SECONDS
from chaos.run import Mode, Plan, Result, run
from chaos.stack import Stack
from chaos.stores import Bucket
from rig import eventually, node_images
from rig.kube_client import KubeError
from rig.node import NODE, Node
from rig.node_cluster import process_settings
from rig.processes import Config

LANES = {
    "process": {"kill_gateway": 1},
    "pod": {"evict_cold": 3, "evict_warm": 3, "force_deletion": 1},
    "node": {"stop_kubelet": 3, "lose_node": 1, "reboot": 1},
}
KINDS = [kind for deck in LANES.values() for kind in deck]
DEFAULTS = {"minutes": 10, "executions": 150, "faults": 40, "rate": 0.4, "calm": 20}
# The system's errors for an attempt whose pod or node was taken away.
ERRORS = frozenset(
    {
        "Evicted",
        "Interrupted",
        "NodeLost",
        "ResourceDeletedExternally",
        "UnexpectedObjectDeletion",
    }
)
OUT_OF_SERVICE = {"key": "node.kubernetes.io/out-of-service", "effect": "NoExecute"}


class PodStack(Stack):
    def __init__(self, node: Node, folder: Path) -> None:
        super().__init__(folder, 6)
        self.node = node
        self.name = f"x{secrets.token_hex(3)}"
        self.namespace = f"/api/v1/namespaces/{self.name}-flytesnacks-development"
        self._exits.callback(node.remove_namespaces, self.name)

    def running_attempts(self) -> list[str]:
        """Those that have written to the journal just now."""
        since = time.time() - 5 * BEAT_SECONDS
        lines = (line.split(" ", 2) for line in _whole_lines(self.journal))
        beating = (p for at, event, p in lines if event == "stop" and float(at) > since)
        return sorted(set(beating))

    def pods_by_attempt(self) -> dict[str, str]:
        """As the tasks themselves have noted them."""
        lines = _whole_lines(self.journal.with_suffix(".pods"))
        return {prefix: pod for pod, prefix in map(str.split, lines)}

    def _configs(self) -> list[Config]:
        server = cast(Bucket, self.store).server
        url = f"http://{self._exits.enter_context(self.node.exposed(server.port))}"
        variables = {"FLYTE_AWS_ENDPOINT": url, "AWS_ENDPOINT_URL": url}
        for_tasks = {"default-env-vars": server.variables | variables}
        return [
            *super()._configs(),
            *process_settings(self.node, self.folder, self.name),
            {"plugins": {"k8s": for_tasks}},
            # More pods that import flytekit at once would starve the only node.
            {"turboprop": {"pods": {"warm": {"maxPods": 3}}}},
        ]


def _whole_lines(file: Path) -> list[str]:
    return file.read_text().split("\n")[:-1] if file.exists() else []


def _is_warm(prefix: str) -> bool:
    return "-warm" in prefix.split("/")[-4]


class PodFaults(Injector):
    _stack: PodStack

    def kill_gateway(self) -> str:
        """It comes back either within its session, or after its partitions have moved."""
        replica = self._chance.choice(self._stack.running("gateway"))
        replica.kill()
        time.sleep(self._chance.choice([0, self._stack.session_timeout]))
        replica.come_up()
        return str(replica)

    def evict_cold(self) -> str | None:
        return self._evict(self._busy_pod(warm=False))

    def evict_warm(self) -> str | None:
        return self._evict(self._busy_pod(warm=True))

    def force_deletion(self) -> str | None:
        """Kubernetes does not wait for the containers to end."""
        pod = self._busy_pod(self._in_turn("force_deletion", [False, True]))
        with suppress(KubeError):  # It may have gone by itself.
            if pod:
                path = f"{self._stack.namespace}/pods/{pod}"
                self._stack.node.call("DELETE", path, {"gracePeriodSeconds": 0})
                return pod
        return None

    def stop_kubelet(self) -> str:
        """Sometimes for long enough that the node is found unreachable."""
        self._stack.node.stop("kubelet")
        self._wait(5, 35)
        self._stack.node.restore()
        return "node"

    def lose_node(self) -> str:
        """It is declared out of service while its containers run on, and then returns."""
        node = self._stack.node
        node.stop("kubelet")
        eventually(lambda: not node.is_ready(), "the node to be unreachable")
        node.call("PATCH", NODE, {"spec": {"taints": [OUT_OF_SERVICE]}})
        self._wait(10, 25)
        node.restore()
        return "node"

    def reboot(self) -> str:
        self._stack.node.reboot()
        return "node"

    def _busy_pod(self, warm: bool) -> str | None:
        """The name of a pod in which an attempt runs, if one comes soon."""

        def busy() -> list[str]:
            time.sleep(BEAT_SECONDS)
            return [p for p in self._stack.running_attempts() if _is_warm(p) == warm]

        try:
            prefix = self._chance.choice(eventually(busy, "a running attempt", 15))
        except TimeoutError:
            return None
        return self._stack.pods_by_attempt()[prefix]

    def _evict(self, pod: str | None) -> str | None:
        kind = {"apiVersion": "policy/v1", "kind": "Eviction"}
        with suppress(KubeError):  # It may have gone by itself.
            if pod:
                path = f"{self._stack.namespace}/pods/{pod}/eviction"
                self._stack.node.call("POST", path, {**kind, "metadata": {"name": pod}})
                return pod
        return None


MODE = Mode(
    LANES, PodFaults, pod_flows.FLOWS, most_unfinished=12, retried_errors=ERRORS
)


def run_on_node(folder: Path, plan: Plan) -> Result:
    node = Node()
    image = node.load(node_images.task())
    with node.exclusive(), PodStack(node, folder) as stack:
        with closing(Client(stack)) as client:
            client.register()
            code = client.upload_code(*pod_flows.MODULES)
            tasks = pod_flows.tasks(stack.journal, code, image)
            client.register_flows(tasks, pod_flows.FLOWS)
        result = run(stack, replace(plan, mode=MODE))
        result.violations += _check_pods(stack)
    return result


def _check_pods(stack: PodStack) -> list[Violation]:
    """No cold pod is shared or left running, and the warm ones were really warm."""
    pods = stack.pods_by_attempt()
    served = Counter(pods.values())
    cold = {pod for prefix, pod in pods.items() if not _is_warm(prefix)}
    warm = [pod for prefix, pod in pods.items() if _is_warm(prefix)]
    print(f"{len(cold)} cold pods; {len(warm)} warm attempts in {len(set(warm))} pods")
    found = [
        Violation(2, f"the cold pod {p} was shared") for p in cold if served[p] > 1
    ]
    if len(set(warm)) == len(warm):
        found.append(Violation(5, "no warm pod served a second attempt"))

    def held() -> list[str]:
        """Idle warm pods, and those of failed attempts, may stay."""
        listed = stack.node.call("GET", f"{stack.namespace}/pods")["items"]
        return [
            pod["metadata"]["name"]
            for pod in listed
            if "deletionTimestamp" in pod["metadata"]
            or (pod["metadata"]["name"] in cold and pod["status"]["phase"] != "Failed")
        ]

    with suppress(TimeoutError):
        eventually(lambda: not held(), "the last pods to go", 120)
    return found + [Violation(3, f"the pod {pod} was left behind") for pod in held()]
