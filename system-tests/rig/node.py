"""The one real node of `real-cluster`, for code that runs inside its namespaces."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rig.images import run
from rig.kube_client import Json, KubeApi, KubeClient, KubeError, pod_path
from rig.node_images import SCRIPT, Image
from rig.processes import eventually

NODE = "/api/v1/nodes/node"
# Where pods reach the servers that run on the node.
NODE_IP = "10.244.0.1"
PROGRAMS = ("kube-apiserver", "containerd", "kubelet")


class Node(KubeApi):
    """Several test runs may share it. One that disturbs it needs `exclusive`."""

    def __init__(self) -> None:
        if "NODE_IP" not in os.environ:
            raise RuntimeError(
                "Run this on the real node: python -m rig.on_node COMMAND"
            )
        self.home = Path(os.environ["REAL_CLUSTER"])
        token = (self.home / "etc/tokens.csv").read_text().partition(",")[0]
        client = KubeClient(6443, self.home / "etc/cluster.crt", token)
        super().__init__(self.home / "clients" / str(os.getpid()), client)

    def kubectl(self, *arguments: str | Path) -> str:
        return run("kubectl", *arguments)

    def load(self, image: Image) -> str:
        """Give the node this image unless it has it, and return its name."""
        if image.name not in run("ctr", "images", "list", "--quiet").split():
            run(SCRIPT, "load", self.home, image.archive())
        return image.name

    def stop(self, program: str = "kubelet") -> None:
        """kill -9. Containers run on, with or without the kubelet and containerd."""
        run(SCRIPT, "stop", self.home, program)

    def start(self, program: str = "kubelet") -> None:
        run(SCRIPT, "start", self.home, program)
        eventually(lambda: self._status() is not None, "the API server")

    def reboot(self) -> None:
        """Every container dies unobserved. What runs outside pods is not touched."""
        run(SCRIPT, "reboot", self.home)

    def is_ready(self) -> bool:
        conditions = (self._status() or {}).get("conditions", [])
        return any((c["type"], c["status"]) == ("Ready", "True") for c in conditions)

    def restore(self) -> None:
        """Undo any stop, cordon, taint or deletion, and wait until pods can run."""
        for program in PROGRAMS:
            if not (self.home / "pids" / program).exists():
                self.start(program)
        if self._status() == {}:
            # A kubelet registers its node only when it starts.
            self.stop()
            self.start()
        eventually(self.is_ready, "the node to be ready")
        self.call("PATCH", NODE, {"spec": {"unschedulable": None, "taints": None}})

    @contextmanager
    def exposed(self, port: int) -> Iterator[str]:
        """Leads `NODE_IP` to a server that listens only on loopback. Gives that address."""
        Path("/proc/sys/net/ipv4/conf/all/route_localnet").write_text("1")
        rule = f"-p tcp -d {NODE_IP} --dport {port} -j DNAT --to 127.0.0.1:{port}"

        def change(action: str) -> None:
            for chain in ("PREROUTING", "OUTPUT"):
                run("iptables", "--wait", "-t", "nat", action, chain, *rule.split())

        change("--insert")
        try:
            yield f"{NODE_IP}:{port}"
        finally:
            change("--delete")

    def containers(self, pod: Json) -> list[str]:
        """The ids, as `ctr` knows them, of the pod's running containers."""
        return [
            each["containerID"].removeprefix("containerd://")
            for each in pod["status"].get("containerStatuses", [])
            if "running" in each["state"]
        ]

    @contextmanager
    def shared(self) -> Iterator[None]:
        """Nobody disturbs the node meanwhile."""
        with self._lock(fcntl.LOCK_SH):
            yield

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Nobody else uses the node meanwhile. It is restored afterwards."""
        with self._lock(fcntl.LOCK_EX):
            try:
                yield
            finally:
                self.restore()

    def remove_namespaces(self, prefix: str) -> None:
        """With their pods, even if no gateway is left to remove the finalizers."""
        for each in self.call("GET", "/api/v1/namespaces")["items"]:
            if (name := each["metadata"]["name"]).startswith(prefix):
                with suppress(KubeError):  # It may be on its way out.
                    self.call("DELETE", f"/api/v1/namespaces/{name}")
        for pod in self.pods():
            if pod["metadata"]["namespace"].startswith(prefix):
                with suppress(KubeError):
                    self.call("DELETE", pod_path(pod), {"gracePeriodSeconds": 1})
                    self.call(
                        "PATCH", pod_path(pod), {"metadata": {"finalizers": None}}
                    )

    def _status(self) -> Json | None:
        """Empty if the node was deleted, and None if the API server does not answer."""
        try:
            return dict(self.call("GET", NODE)["status"])
        except KubeError as error:
            return {} if error.status == 404 else None
        except OSError:
            return None

    @contextmanager
    def _lock(self, mode: int) -> Iterator[None]:
        with (self.home / "use.lock").open("w") as use:
            # Newcomers queue here, or shared users could keep an exclusive one out for ever.
            with (self.home / "queue.lock").open("w") as queue:
                fcntl.flock(queue, fcntl.LOCK_EX)
                fcntl.flock(use, mode)
            yield
