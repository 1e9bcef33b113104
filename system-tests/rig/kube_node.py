"""A stand-in for the scheduler and the kubelet, which runs containers as processes.

It gives `make test` pods without root. What a kubelet really does is in tests/node.

Usage: python -m rig.kube_node API_PORT OWN_PORT, in the cluster's folder.
"""

import os
import re
import signal
import ssl
import subprocess
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from rig.kube_client import Json, KubeClient, KubeError, pod_path

NODE = "stand-in"
PODS = Path("pods").resolve()
CERTIFICATE = Path("certs/apiserver.crt").resolve()


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def expand(text: str, variables: dict[str, str]) -> str:
    """As the kubelet does: $(NAME) if that is set, and $$ for a dollar sign."""
    return re.sub(
        r"\$\$|\$\(([^)]*)\)",
        lambda match: "$" if match[1] is None else variables.get(match[1], match[0]),
        text,
    )


class Pod:
    """Runs the init containers in turn, and then the only other one."""

    def __init__(self, api: KubeClient, pod: Json) -> None:
        self.api = api
        self.path = pod_path(pod)
        self.meta, self.spec = pod["metadata"], pod["spec"]
        self.home = PODS / self.meta["namespace"] / self.meta["name"]
        self.states: dict[str, Json] = {}
        self.processes: list[subprocess.Popen[bytes]] = []
        self.lock = threading.RLock()
        self.deleted = threading.Event()

    def live(self) -> None:
        with suppress(KubeError):  # It may be removed at any moment.
            binding = {
                "metadata": {"name": self.meta["name"]},
                "target": {"name": NODE},
            }
            self.api.call("POST", f"{self.path}/binding", binding)
            self.home.mkdir(parents=True, exist_ok=True)
            (main,) = self.spec["containers"]
            succeeded = all(map(self.run, [*self.spec.get("initContainers", []), main]))
            self.report("Succeeded" if succeeded else "Failed")
            self.deleted.wait()
            self.api.call("DELETE", self.path, {"gracePeriodSeconds": 0})

    def stop(self) -> None:
        with self.lock:
            self.deleted.set()
            for process in self.processes:
                if process.returncode is None:
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGTERM)

    def run(self, container: Json) -> bool:
        name = container["name"]
        own = {each["name"]: each.get("value", "") for each in container.get("env", [])}
        words = container.get("command", []) + container.get("args", [])
        log = self.home.parent / f"{self.home.name}.{name}.log"
        with self.lock, log.open("wb") as output:
            if self.deleted.is_set():
                return False
            process = subprocess.Popen(
                ["env", *(expand(word, own) for word in words)],
                cwd=self.home,
                env={**os.environ, "HOME": str(self.home), **own},
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            self.processes.append(process)
        started = now()
        self.enter(name, {"running": {"startedAt": started}})
        status = process.wait()
        code = status if status >= 0 else 128 - status
        end = {
            "exitCode": code,
            "reason": "Error" if code else "Completed",
            "message": log.read_text(errors="replace")[-2048:] if code else "",
            "startedAt": started,
            "finishedAt": now(),
        }
        self.enter(name, {"terminated": end})
        return code == 0

    def enter(self, name: str, state: Json) -> None:
        with self.lock:
            self.states[name] = state
            started = name == self.spec["containers"][0]["name"]
            self.report("Running" if started else "Pending")

    def report(self, phase: str) -> None:
        def statuses(kind: str) -> list[Json]:
            return [
                {
                    "name": each["name"],
                    "image": each["image"],
                    "state": self.states.get(each["name"], unstarted),
                }
                for each in self.spec.get(kind, [])
            ]

        unstarted = {"waiting": {"reason": "PodInitializing"}}
        status = {
            "phase": phase,
            "initContainerStatuses": statuses("initContainers"),
            "containerStatuses": statuses("containers"),
        }
        self.api.call("PATCH", f"{self.path}/status", {"status": status})


class Logs(BaseHTTPRequestHandler):
    """What the API server asks a kubelet for: /containerLogs/NAMESPACE/POD/CONTAINER."""

    def do_GET(self) -> None:
        name = r"([a-z0-9-]+)"
        match = re.match(f"/containerLogs/{name}/{name}/{name}", self.path)
        log = match and PODS / match[1] / f"{match[2]}.{match[3]}.log"
        if not log or not log.exists():
            self.send_error(404)
            return
        self.send_response(200)
        self.end_headers()
        self.wfile.write(log.read_bytes())


def register(api: KubeClient, port: int) -> None:
    server = ThreadingHTTPServer(("127.0.0.1", port), Logs)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(CERTIFICATE, CERTIFICATE.with_suffix(".key"))
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    status = {
        "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": port}},
    }
    api.call("POST", "/api/v1/nodes", {"metadata": {"name": NODE}, "status": status})


def follow(api: KubeClient, pods: dict[str, Pod]) -> None:
    for event in api.watch("/api/v1/pods"):
        if event["type"] == "ERROR":
            return
        meta = event["object"]["metadata"]
        if event["type"] == "DELETED" or "deletionTimestamp" in meta:
            if pod := pods.pop(meta["uid"], None):
                pod.stop()
        elif meta["uid"] not in pods:
            pods[meta["uid"]] = pod = Pod(api, event["object"])
            threading.Thread(target=pod.live, daemon=True).start()


def main(api_port: str, own_port: str) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    api = KubeClient(int(api_port), CERTIFICATE, os.environ.pop("KUBE_TOKEN"))
    os.environ.pop("PYTHONPATH")
    register(api, int(own_port))
    print("The node is ready", flush=True)
    pods: dict[str, Pod] = {}
    try:
        while True:  # The server ends a watch after a while.
            follow(api, pods)
    finally:
        for pod in pods.values():
            pod.stop()


if __name__ == "__main__":
    main(*sys.argv[1:])
