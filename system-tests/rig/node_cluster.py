"""Turboprop and MinIO as processes on the real node, with tasks as its pods."""

import secrets
import shutil
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import yaml

from conformance.shared_folders import shared_folder
from rig import node_images
from rig.cluster import CLUSTER_RESOURCES, SLOTS, gateway_account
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


def default_template() -> str:
    """Mounts the folder that tests share with tasks, at the same path."""
    with shared_folder() as folder:
        path = str(folder.parent)
    # An image with no tag would give the template, and so every pod, the pull policy Always.
    default = {
        "name": "default",
        "image": "unused:1",
        "volumeMounts": [{"name": "shared", "mountPath": path}],
    }
    small = {"requests": {"cpu": "50m"}, "limits": {"cpu": "2"}}
    primary = {"name": "primary", "image": "unused:1", "resources": small}
    spec = {
        "containers": [default, primary],
        "initContainers": [{**default, "name": "default-init"}],
        "volumes": [{"name": "shared", "hostPath": {"path": path}}],
    }
    template = {"metadata": {"labels": {"from-template": "usual"}}, "spec": spec}
    about = {"apiVersion": "v1", "kind": "PodTemplate", "metadata": {"name": "usual"}}
    return yaml.safe_dump({**about, "template": template})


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


class NodeCluster:
    """By default `admin` and `gateway` are one sandbox, which is the cheapest to start.

    With `separate` there are three services, and `add_gateway` works. With `helper` the
    node gets an image for raw containers.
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
        self.configs = [self.s3.config, task_settings(self.name), self._own(), *configs]
        if helper:
            image = {"image": node.load(node_images.helper())}
            self.configs.append({"turboprop": {"pods": {"helper": image}}})
        self._separate = separate
        self._running = ExitStack()

    def add_gateway(self, *configs: Config) -> Service:
        """Start one more replica, without waiting."""
        return self.installation.add("gateway", *configs)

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

    def _own(self) -> Config:
        templates = shutil.copytree(CLUSTER_RESOURCES, self.folder / "templates")
        (templates / "z-template.yaml").write_text(default_template())
        kubeconfig = gateway_account(self.kube, self.name)
        return {
            "turboprop": {
                "compute": "pods",
                "pods": {"kubeconfig": str(kubeconfig), "installation": self.name},
                # These are the addresses of the cluster's own network, which has no way in.
                "http": {"host": "0.0.0.0"},
                "auth": {"allowAnonymous": True},
            },
            "cluster_resources": {"templatePath": str(templates)},
        }
