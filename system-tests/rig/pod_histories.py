"""Records the states that a real kubelet gives pods, for the gateway's KubeletHistoriesTest.

Usage: python -m rig.on_node python -m rig.pod_histories [HISTORY...]
"""

import json
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from rig.kube_client import Json
from rig.node import NODE, Node
from rig.processes import eventually

FOLDER = Path(__file__).parents[2] / "agent-gateway/src/test/resources/kubelet"
PODS = "/api/v1/namespaces/histories/pods"
# A field of any other name is left out, at any depth.
KEPT = """metadata name namespace annotations creationTimestamp deletionTimestamp
    deletionGracePeriodSeconds spec nodeName restartPolicy containers
    initContainers status phase reason message conditions type
    lastTransitionTime containerStatuses initContainerStatuses state lastState waiting
    running terminated exitCode finishedAt restartCount"""
WAIT = "sleep 900 & wait"


def container(name: str, script: str = WAIT, **more: Any) -> Json:
    command = ["sh", "-c", script]
    return {"name": name, "image": "localhost/busybox:1", "command": command, **more}


def one(script: str = WAIT, **more: Any) -> Json:
    return {"containers": [container("main", script, **more)]}


def on_sigterm(script: str) -> Json:
    return one(f"trap '{script}' TERM; {WAIT}")


def raw(script: str) -> Json:
    sidecar = container("side", f"trap exit TERM; {WAIT}", restartPolicy="Always")
    download = container("turboprop-download", "true")
    return {
        "initContainers": [download, sidecar, container("main", script)],
        "containers": [container("turboprop-upload", "true")],
    }


def limited(resource: str, amount: str) -> Json:
    return {"limits": {resource: amount}}


def with_sidecar(script: str, **more: Any) -> Json:
    sidecar = container("side", script, restartPolicy="Always", **more)
    return {**one(), "initContainers": [sidecar]}


UNPULLABLE = {"image": "localhost:1/none:1"}
SECRET = {"name": "S", "valueFrom": {"secretKeyRef": {"name": "db", "key": "word"}}}
FILL_DISK = f"head -c 3000000 /dev/zero >/tmp/full; trap 'exit %d' TERM; {WAIT}"
SMALL_DISK = limited("ephemeral-storage", "1Mi")

# Each is a spec, and the steps to take. A step in capitals waits for that text in the status.
HISTORIES: dict[str, tuple[Json, str]] = {
    "succeeds": (one("sleep 2"), "Succeeded"),
    "crashes": (one("sleep 2; exit 3"), "Failed"),
    "succeeds-and-is-deleted": (one("sleep 2"), "Succeeded delete"),
    "crashes-and-is-deleted": (one("sleep 2; exit 3"), "Failed delete"),
    "out-of-memory": (
        one("sleep 2; tail /dev/zero", resources=limited("memory", "16Mi")),
        "Failed",
    ),
    "no-such-command": (one(command=["/none"]), "Failed"),
    "unpullable": (one(**UNPULLABLE), "ImagePullBackOff delete Failed"),
    "invalid-image": (one(image="No Image"), "InvalidImageName"),
    "missing-secret": (one(env=[SECRET]), "CreateContainerConfigError"),
    "unschedulable": ({**one(), "nodeSelector": {"no": "x"}}, "Unschedulable delete"),
    "rejected": (
        {**one(resources=limited("cpu", "999")), "nodeName": "node"},
        "Failed",
    ),
    "past-deadline": ({**on_sigterm("exit 1"), "activeDeadlineSeconds": 20}, "Failed"),
    "disk-full-exits-0": (one(FILL_DISK % 0, resources=SMALL_DISK), "Evicted"),
    "disk-full-exits-1": (one(FILL_DISK % 1, resources=SMALL_DISK), "Evicted"),
    "evicted-exits-0": (on_sigterm("sleep 3; exit 0"), "Started evict Succeeded"),
    "evicted-exits-1": (on_sigterm("sleep 3; exit 1"), "Started evict Failed"),
    "evicted-and-killed": (one(), "Started evict Failed"),
    "deleted-exits-0": (on_sigterm("sleep 3; exit 0"), "Started delete Succeeded"),
    "deleted-exits-1": (on_sigterm("sleep 3; exit 1"), "Started delete Failed"),
    "deleted-by-force": (one(), "Started force Failed"),
    "restarts": (
        {**one("sleep 1; exit 3"), "restartPolicy": "OnFailure"},
        "CrashLoopBackOff",
    ),
    "sidecar-crashes": (with_sidecar("sleep 6; exit 1"), "CrashLoopBackOff"),
    "sidecar-never-starts": (
        with_sidecar("exit 1", startupProbe={"exec": {"command": ["false"]}}),
        "CrashLoopBackOff",
    ),
    "sidecar-unpullable": (
        {"containers": [container("main"), container("side", **UNPULLABLE)]},
        "ImagePullBackOff",
    ),
    "sidecar-stays": (
        {"containers": [container("main", "sleep 2"), container("side")]},
        "Completed delete Failed",
    ),
    "raw-succeeds": (raw("sleep 2"), "Succeeded"),
    "raw-crashes": (raw("sleep 2; exit 3"), "Failed"),
    "raw-deleted-early": (
        {**one(), "initContainers": [container("turboprop-download", **UNPULLABLE)]},
        "ErrImagePull delete Failed",
    ),
}
# These disturb the node, and so run one at a time.
DISASTERS: dict[str, tuple[Json, str]] = {
    "reboot": (one(), "Started reboot Failed"),
    "raw-reboot": (raw(WAIT), "Started reboot Failed"),
    "kubelet-returns": (one(), "Started stop Unready delete restore Failed"),
    "out-of-service": (one(), "Started stop Unready delete taint Failed"),
    "unpullable-node-deleted": (one(**UNPULLABLE), "ErrImagePull stop remove Failed"),
}


def trimmed(value: Any) -> Any:
    if isinstance(value, list):
        return [trimmed(each) for each in value]
    if not isinstance(value, dict):
        return value
    return {
        key: each if key == "annotations" else trimmed(each)
        for key, each in value.items()
        if key in KEPT.split()
    }


class Recorder:
    def __init__(self, node: Node) -> None:
        self.node = node
        self.states: defaultdict[str, list[Json]] = defaultdict(list)
        threading.Thread(target=self._watch, daemon=True).start()

    def record(self, name: str) -> None:
        spec, steps = {**HISTORIES, **DISASTERS}[name]
        annotations = {
            "kubectl.kubernetes.io/default-container": "main",
            "turboprop.io/primary-decides": str(not name.startswith("raw")).lower(),
        }
        meta = {"name": name, "annotations": annotations, "finalizers": ["test.io/x"]}
        usual = {"restartPolicy": "Never", "terminationGracePeriodSeconds": 10}
        self.node.call("POST", PODS, {"metadata": meta, "spec": {**usual, **spec}})
        for step in steps.split():
            self._take(name, step)

    def save(self, name: str) -> None:
        _, steps = {**HISTORIES, **DISASTERS}[name]
        if {"delete", "evict", "force", "remove"} & set(steps.split()):
            grace = "deletionGracePeriodSeconds"
            eventually(
                lambda: self._pod(name)["metadata"].get(grace) == 0,
                f"the final deletion of {name}",
            )
        lines = (json.dumps(each, separators=(",", ":")) for each in self.states[name])
        FOLDER.mkdir(exist_ok=True)
        (FOLDER / f"{name}.jsonl").write_text("".join(f"{line}\n" for line in lines))

    def _take(self, name: str, step: str) -> None:
        node, path = self.node, f"{PODS}/{name}"
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction"}
        taint = {"key": "node.kubernetes.io/out-of-service", "effect": "NoExecute"}
        actions: dict[str, Callable[[], object]] = {
            "delete": lambda: node.call("DELETE", path),
            "force": lambda: node.call("DELETE", path, {"gracePeriodSeconds": 0}),
            "evict": lambda: node.call(
                "POST", f"{path}/eviction", {**eviction, "metadata": {"name": name}}
            ),
            "taint": lambda: node.call("PATCH", NODE, {"spec": {"taints": [taint]}}),
            "remove": lambda: node.call("DELETE", NODE),
            "stop": node.stop,
            "reboot": node.reboot,
            "restore": node.restore,
        }
        if step in actions:
            actions[step]()
        else:
            eventually(lambda: self._shows(name, step), f"{step} in {name}", 300)

    def _shows(self, name: str, word: str) -> bool:
        status = self._pod(name).get("status", {})
        if word == "Started":
            kinds = ("initContainerStatuses", "containerStatuses")
            found = (each for kind in kinds for each in status.get(kind, []))
            return any(c["name"] == "main" and "running" in c["state"] for c in found)
        if word == "Unready":
            conditions = {c["type"]: c["status"] for c in status["conditions"]}
            return bool(conditions["Ready"] == "False")
        return f'"{word}"' in json.dumps(status)

    def _pod(self, name: str) -> Json:
        return dict(self.states[name][-1]["pod"]) if self.states[name] else {}

    def _watch(self) -> None:
        for event in self.node.client.watch(PODS):
            pod = trimmed(event["object"])
            name = pod["metadata"]["name"]
            if pod != self._pod(name):
                now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
                self.states[name].append({"at": now, "pod": pod})


def main(names: list[str]) -> None:
    node = Node()
    node.kubectl("create", "namespace", "histories")
    try:
        account = "serviceaccount/default"
        node.kubectl("wait", "--for=create", "--namespace=histories", account)
        recorder = Recorder(node)

        def record_and_save(name: str) -> None:
            recorder.record(name)
            recorder.save(name)

        with node.shared(), ThreadPoolExecutor(6) as threads:
            list(threads.map(record_and_save, (n for n in names if n in HISTORIES)))
        for name in (n for n in names if n in DISASTERS):
            with node.exclusive():
                record_and_save(name)
    finally:
        node.remove_namespaces("histories")


if __name__ == "__main__":
    main(sys.argv[1:] or [*HISTORIES, *DISASTERS])
