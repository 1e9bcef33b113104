"""Three separate services and S3, with tasks as pods of the stand-in node."""

from contextlib import ExitStack
from pathlib import Path
from typing import Self

import yaml

from conformance.shared_folders import shared_folder
from rig.installation import Installation
from rig.kube import Kubernetes
from rig.kube_client import KubeApi
from rig.package import JAVA, service_jar
from rig.processes import Config
from rig.s3 import S3

RBAC = "/apis/rbac.authorization.k8s.io/v1"
CLUSTER_RESOURCES = Path(__file__).parent / "cluster-resources"
SLOTS = 8

# What docs/operating/kubernetes.md says the gateway needs, and no more.
RIGHTS = {
    "pods": "get list watch create patch delete",
    "pods/log": "get",
    "events": "list",
    "nodes": "get list watch",
    "podtemplates": "get list watch create patch",
    "resourcequotas": "list watch get create patch",
    "namespaces": "get create patch",
    "serviceaccounts": "get create patch",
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
        "resources": {"requests": {"cpu": "50m"}, "limits": {"cpu": "2"}},
    }
    spec = {
        "containers": [default],
        "initContainers": [{**default, "name": "default-init"}],
        "volumes": [{"name": "shared", "hostPath": {"path": path}}],
    }
    template = {"metadata": {"labels": {"from-template": "usual"}}, "spec": spec}
    about = {"apiVersion": "v1", "kind": "PodTemplate", "metadata": {"name": "usual"}}
    return yaml.safe_dump({**about, "template": template})


def templates() -> dict[str, str]:
    """The `cluster_resources` templates, by file name."""
    texts = {file.name: file.read_text() for file in CLUSTER_RESOURCES.iterdir()}
    return texts | {"z-template.yaml": default_template()}


def write_templates(parent: Path) -> Path:
    folder = parent / "templates"
    folder.mkdir(parents=True)
    for name, text in templates().items():
        (folder / name).write_text(text)
    return folder


def helper_command() -> list[str]:
    """The raw containers' helper, as in the gateway's image but from the build."""
    app = service_jar("gateway").parent
    path = ":".join(f"{app}/{part}/*" for part in ("app", "lib/main", "lib/boot"))
    options = ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", path]
    return [JAVA, *options, "turboprop.gateway.pod.raw.Helper"]


def gateway_account(kube: KubeApi, name: str) -> Path:
    """Make an account that has `RIGHTS`, and return its kubeconfig."""
    named = {"metadata": {"name": name}}
    rules = [
        {"apiGroups": [""], "resources": [resource], "verbs": verbs.split()}
        for resource, verbs in RIGHTS.items()
    ]
    account = {"kind": "ServiceAccount", "name": name, "namespace": "default"}
    role = {"kind": "ClusterRole", "name": name}
    binding = {**named, "subjects": [account], "roleRef": role}
    kube.call("POST", "/api/v1/namespaces/default/serviceaccounts", named)
    kube.call("POST", f"{RBAC}/clusterroles", {**named, "rules": rules})
    kube.call("POST", f"{RBAC}/clusterrolebindings", binding)
    return kube.kubeconfig_for("default", name)


class Cluster:
    namespace = "flytesnacks-development"
    image = "unused:1"

    def __init__(self, folder: Path, *configs: Config) -> None:
        self.folder = folder
        self.s3 = S3(folder / "s3")
        self.configs = [self.s3.config, *configs]
        self.kube = Kubernetes(folder / "kubernetes")
        self._running = ExitStack()

    def read(self, uri: str) -> str:
        """An object of the blob store."""
        return self.s3.read(uri).decode()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(self.s3)
            stack.enter_context(self.kube)
            installation = Installation(self.folder / "turboprop", *self.configs)
            stack.enter_context(installation)
            self.admin = installation.add("admin")
            installation.add("propeller")
            installation.add("gateway", self._settings())
            installation.wait_for_services()
            self._running = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def _settings(self) -> Config:
        pods = {
            "kubeconfig": str(gateway_account(self.kube, "rig-gateway")),
            "slots": SLOTS,
            "helper": {"image": "turboprop/gateway", "command": helper_command()},
        }
        return {
            "turboprop": {"compute": "pods", "pods": pods},
            "plugins": {"k8s": {"default-pod-template-name": "usual"}},
            "cluster_resources": {
                "templatePath": str(write_templates(self.folder)),
                "templateData": {"projectQuotaCpu": {"value": "1000"}},
            },
        }
