"""Turboprop and MinIO as processes on the real node, with tasks as its pods."""

import secrets
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from rig import node_images
from rig.cluster import SLOTS, gateway_account, write_templates
from rig.installation import Installation, Service
from rig.node import NODE_IP, Node
from rig.processes import Config
from rig.s3 import S3
from rig.sandbox import Sandbox

# The node offers only this machine's cores, so requests are small.
TASK_RESOURCES = {
    "defaults": {"cpu": "1", "memory": "512Mi"},
    "limits": {"cpu": "2", "memory": "2Gi"},
}


def task_settings(prefix: str) -> Config:
    """For any installation on the node. Its namespaces begin with `prefix`."""
    return {
        "turboprop": {"pods": {"slots": SLOTS, "helper": {"cpu": "200m"}}},
        "namespace_mapping": {
            "template": f"{prefix}-{{{{ project }}}}-{{{{ domain }}}}"
        },
        "task_resources": TASK_RESOURCES,
        "plugins": {"k8s": {"default-pod-template-name": "usual"}},
        "cluster_resources": {"templateData": {"projectQuotaCpu": {"value": "1000"}}},
    }


def process_settings(node: Node, folder: Path, name: str) -> list[Config]:
    """For services that run as processes on the node, under a new account `name`."""
    pods = {
        "kubeconfig": str(gateway_account(node, name)),
        "installation": name,
        "helper": {"image": node_images.helper().name},
    }
    own = {
        "turboprop": {
            "compute": "pods",
            "pods": pods,
            # These are the addresses of the cluster's own network, which has no way in.
            "http": {"host": "0.0.0.0"},
            "auth": {"allowAnonymous": True},
        },
        "cluster_resources": {"templatePath": str(write_templates(folder))},
    }
    return [task_settings(name), own]


class NodeCluster:
    """By default `admin` and `gateway` are one sandbox, which is the cheapest to start.

    With `separate` there are three services, and `add_gateway` works. `helper` calls
    `load_helper` at once.
    """

    admin: Sandbox | Service
    gateway: Sandbox | Service

    def __init__(
        self,
        node: Node,
        folder: Path,
        *configs: Config,
        separate: bool = False,
        helper: bool = False,
    ) -> None:
        self.kube, self.folder = node, folder
        self.name = f"t{secrets.token_hex(3)}"
        self.namespace = f"{self.name}-flytesnacks-development"
        self.image = node.load(node_images.task())
        self.s3 = S3(folder / "s3", NODE_IP)
        self.configs = [
            self.s3.config,
            *process_settings(node, folder, self.name),
            *configs,
        ]
        if helper:
            self.load_helper()
        self._separate = separate
        self._running = ExitStack()

    def add_gateway(self, *configs: Config) -> Service:
        """Start one more replica, without waiting."""
        return self.installation.add("gateway", *configs)

    def load_helper(self) -> None:
        """Give the node the image that raw containers need."""
        self.kube.load(node_images.helper())

    def read(self, uri: str) -> str:
        """An object of the blob store."""
        return self.s3.read(uri).decode()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.callback(self.kube.remove_namespaces, self.name)
            stack.enter_context(self.s3)
            home = self.folder / "turboprop"
            if self._separate:
                installation = Installation(home, *self.configs)
                self.installation = stack.enter_context(installation)
                self.admin = installation.add("admin")
                installation.add("propeller")
                self.gateway = self.add_gateway()
                installation.wait_for_services()
            else:
                sandbox = Sandbox(home, *self.configs)
                self.admin = self.gateway = stack.enter_context(sandbox)
            self._running = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()
