"""Just enough of a Kubernetes client. It talks to the one server that it is given."""

import json
import ssl
from collections.abc import Iterator
from http.client import HTTPResponse, HTTPSConnection
from pathlib import Path
from typing import Any

import yaml

Json = dict[str, Any]


class KubeError(OSError):
    def __init__(self, status: int, text: str) -> None:
        super().__init__(f"{status}: {text}")
        self.status = status


class KubeClient:
    def __init__(self, port: int, certificate: Path, token: str) -> None:
        self.port = port
        self.certificate = certificate
        self.token = token

    def call(self, method: str, path: str, body: Json | None = None) -> Any:
        """A PATCH is a JSON merge patch."""
        with self._send(method, path, body, timeout=60) as response:
            return json.load(response)

    def watch(self, path: str) -> Iterator[Json]:
        """What exists and then every change, until the server ends the stream."""
        with self._send("GET", f"{path}?watch=true", None, timeout=None) as response:
            yield from map(json.loads, response)

    def _send(
        self, method: str, path: str, body: Json | None, timeout: float | None
    ) -> HTTPResponse:
        tls = ssl.create_default_context(cafile=self.certificate)
        server = HTTPSConnection("127.0.0.1", self.port, timeout=timeout, context=tls)
        kind = "merge-patch+json" if method == "PATCH" else "json"
        headers = {
            "Authorization": f"Bearer {self.token}",
            "Content-Type": f"application/{kind}",
            "Connection": "close",
        }
        server.request(method, path, json.dumps(body) if body else None, headers)
        response = server.getresponse()
        if response.status >= 400:
            with response:
                raise KubeError(response.status, response.read().decode())
        return response


class KubeApi:
    """An API server, with every right. Kubeconfig files are written to `folder`."""

    def __init__(self, folder: Path, client: KubeClient) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.client = client
        self.kubeconfig = self._write_kubeconfig("admin", client.token)

    def call(self, method: str, path: str, body: Json | None = None) -> Any:
        return self.client.call(method, path, body)

    def pods(self, selector: str = "") -> list[Json]:
        return list(self.call("GET", f"/api/v1/pods?labelSelector={selector}")["items"])

    def kubeconfig_for(self, namespace: str, service_account: str) -> Path:
        """Credentials with only the rights of that account."""
        path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{service_account}/token"
        answer = self.call("POST", path, {"spec": {"expirationSeconds": 86400}})
        name = f"{namespace}.{service_account}"
        return self._write_kubeconfig(name, answer["status"]["token"], namespace)

    def _write_kubeconfig(
        self, name: str, token: str, namespace: str = "default"
    ) -> Path:
        cluster = {
            "server": f"https://127.0.0.1:{self.client.port}",
            "certificate-authority": str(self.client.certificate),
        }
        context = {"cluster": "rig", "user": name, "namespace": namespace}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "rig",
            "clusters": [{"name": "rig", "cluster": cluster}],
            "users": [{"name": name, "user": {"token": token}}],
            "contexts": [{"name": "rig", "context": context}],
        }
        path = self.folder / f"{name}.kubeconfig"
        path.write_text(yaml.safe_dump(config))
        return path


def pod_path(pod: Json) -> str:
    meta = pod["metadata"]
    return f"/api/v1/namespaces/{meta['namespace']}/pods/{meta['name']}"
