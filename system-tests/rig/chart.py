"""The Helm chart in a real API server, and its pods as local processes."""

import base64
import json
import subprocess
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from rig import conda
from rig.api import Api
from rig.kube_client import Json, KubeApi
from rig.package import JAVA, ROOT, service_jar
from rig.processes import Config, HttpServer, free_port

CHART = ROOT / "deploy" / "chart"


def helm_program() -> Path:
    return conda.program("helm", "helm", "kubernetes-helm=4.2")


def helm(*arguments: str | Path, values: Config) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [helm_program(), *arguments, CHART, "--values", "-"],
        input=json.dumps(values),
        capture_output=True,
        text=True,
        check=False,
    )


class Release:
    """Has a namespace of its name, which admits only pods of the `restricted` standard."""

    def __init__(self, kube: KubeApi, name: str) -> None:
        self.kube, self.name = kube, name
        self.path = f"/api/v1/namespaces/{name}"
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        kube.call(
            "POST", "/api/v1/namespaces", {"metadata": {"name": name, "labels": labels}}
        )

    def add_secret(self, name: str, entries: dict[str, str]) -> None:
        secret = {"metadata": {"name": name}, "stringData": entries}
        self.kube.call("POST", f"{self.path}/secrets", secret)

    def install(self, values: Config) -> None:
        """Or upgrade."""
        place = [f"--kubeconfig={self.kube.kubeconfig}", f"--namespace={self.name}"]
        done = helm("upgrade", "--install", self.name, *place, values=values)
        if done.returncode != 0:
            raise RuntimeError(done.stderr)

    def stateful_sets(self) -> dict[str, Json]:
        """By service."""
        path = f"/apis/apps/v1/namespaces/{self.name}/statefulsets"
        return {
            each["metadata"]["labels"]["app.kubernetes.io/component"]: each
            for each in self.kube.call("GET", path)["items"]
        }

    def secret(self, name: str, key: str) -> str:
        data = self.kube.call("GET", f"{self.path}/secrets/{name}")["data"]
        return base64.b64decode(data[key]).decode()


class Replica(HttpServer):
    """The built service, with the variables, files, probes and account of its pod.

    It differs from the pod in its port, and in the folder that its volumes are under.
    """

    def __init__(self, release: Release, service: str, folder: Path) -> None:
        super().__init__(folder)
        self.release, self.service = release, service
        stateful_set = release.stateful_sets()[service]
        self.name = f"{stateful_set['metadata']['name']}-0"
        self.spec = stateful_set["spec"]["template"]["spec"]
        (self.container,) = self.spec["containers"]
        self.port = free_port()
        self._mount()
        for variable in self.container["env"]:
            self.env[variable["name"]] = self._moved(self._value(variable))
        self.env["TURBOPROP_HTTP_PORT"] = str(self.port)
        account = self.spec["serviceAccountName"]
        found = release.kube.call("GET", f"{release.path}/serviceaccounts/{account}")
        if found["automountServiceAccountToken"]:
            kubeconfig = release.kube.kubeconfig_for(release.name, account)
            self.env["TURBOPROP_PODS_KUBECONFIG"] = str(kubeconfig)

    @cached_property
    def api(self) -> Api:
        return Api(self.endpoint)

    def command(self) -> Sequence[str | Path]:
        options = ["-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
        return [JAVA, *options, "-jar", service_jar(self.service)]

    def is_ready(self) -> bool:
        probes = ("startupProbe", "livenessProbe", "readinessProbe")
        return all(self.answers(self.container[p]["httpGet"]["path"]) for p in probes)

    def _moved(self, text: str) -> str:
        return text.replace("/etc/turboprop/", f"{self.folder}/etc/turboprop/")

    def _value(self, variable: Json) -> str:
        match variable:
            case {"valueFrom": {"secretKeyRef": reference}}:
                return self.release.secret(reference["name"], reference["key"])
            case {"valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}:
                return self.name
        return str(variable["value"])

    def _mount(self) -> None:
        volumes = {volume["name"]: volume for volume in self.spec["volumes"]}
        for mount in self.container["volumeMounts"]:
            place = self.folder / mount["mountPath"].lstrip("/")
            place.mkdir(parents=True)
            for name, text in self._files(volumes[mount["name"]]).items():
                (place / name).write_text(self._moved(text))

    def _files(self, volume: Json) -> dict[str, str]:
        if "configMap" in volume:
            path = f"{self.release.path}/configmaps/{volume['configMap']['name']}"
            return dict(self.release.kube.call("GET", path)["data"])
        return {
            item["path"]: self.release.secret(source["secret"]["name"], item["key"])
            for source in volume.get("projected", {}).get("sources", [])
            for item in source["secret"]["items"]
        }
