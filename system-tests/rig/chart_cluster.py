"""Turboprop as the Helm chart installs it on the real node, from the Dockerfile's images.

Kafka, PostgreSQL, MinIO, the issuer and the agents are processes on the node.
"""

import ipaddress
import json
import os
import secrets
import ssl
import subprocess
import time
from contextlib import ExitStack, suppress
from functools import cached_property, reduce
from http.client import HTTPConnection, HTTPSConnection
from pathlib import Path
from typing import Any, Self

import grpc
import yaml
from cryptography import x509

from rig import images, kube, node_images
from rig.agents import Agents
from rig.api import Api
from rig.buckets import BUCKET
from rig.chart import Release, helm_program
from rig.cluster import RBAC, templates
from rig.images import run
from rig.installation import Installation
from rig.kafka import Kafka
from rig.kube_client import Json, KubeError
from rig.node import NODE_IP, Node
from rig.node_cluster import task_settings
from rig.node_images import SCRIPT
from rig.package import turboprop
from rig.processes import PATIENCE, Config, eventually
from rig.s3 import S3
from rig.secured import Authority, SecuredKafka, demand_tls
from rig.signin import AUDIENCE, Certificate, Issuer, install_issuer

SWITCH = "REAL_CLUSTER_HAS_IMAGES"
SERVICES = ("admin", "propeller", "gateway")
PORT = 30080
# The node has only this machine's cores, and the tasks need some of them.
SMALL = {
    "replicas": 1,
    "javaOptions": "-XX:+UseSerialGC -XX:TieredStopAtLevel=1",
    "resources": {
        "requests": {"cpu": "150m", "memory": "1Gi"},
        "limits": {"memory": "1Gi"},
    },
}


def is_wanted() -> bool:
    return SWITCH in os.environ


def download() -> None:
    """All that the tests of `make test-cluster` would otherwise fetch on first use."""
    helm_program()
    kube.tools()
    install_issuer()
    node_images.task_with_frames().archive()


def load_images(home: Path) -> None:
    """From podman to the node in `home`, unless it has these very images."""
    names = [images.image(service) for service in SERVICES]
    ids = run("podman", "image", "inspect", "--format={{.Id}}", *names).split()
    present = run(SCRIPT, "run", home, "ctr", "images", "list", "--quiet")
    if not all(id in present for id in ids):
        archive = home / "services.tar"
        run("podman", "save", "--multi-image-archive", "--output", archive, *names)
        run(SCRIPT, "load", home, archive)
        archive.unlink()


def _merged(base: Any, more: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(more, dict)):
        return more
    return base | {key: _merged(base.get(key), value) for key, value in more.items()}


class ServicePod:
    """The only replica of a service."""

    def __init__(self, node: Node, release: Release, service: str) -> None:
        self._node, self._release = node, release
        self._name = f"{release.name}-{service}"

    def pod(self) -> Json | None:
        path = f"{self._release.path}/pods?fieldSelector=metadata.name={self._name}-0"
        return next(iter(self._node.call("GET", path)["items"]), None)

    def get(self, path: str) -> tuple[int, str]:
        address = eventually(self.pod, self._name)["status"]["podIP"]
        return _get(HTTPConnection(address, PORT, timeout=60), path, {})

    def log(self) -> str:
        return self._kubectl("logs", f"{self._name}-0")

    def kill(self) -> None:
        """kill -9. It stays away until `start`: its JVM takes longer to return than this."""
        for container in self._node.containers(eventually(self.pod, self._name)):
            run("ctr", "tasks", "kill", "--signal=KILL", container)
        self.stop()

    def stop(self) -> None:
        self._kubectl("scale", f"statefulset/{self._name}", "--replicas=0")
        eventually(lambda: not self.pod(), f"{self._name} to go")

    def start(self) -> None:
        self._kubectl("scale", f"statefulset/{self._name}", "--replicas=1")
        self.wait_until_ready()

    def wait_until_ready(self) -> None:
        """With the latest settings."""
        timeout = f"--timeout={2 * PATIENCE}s"
        try:
            self._kubectl("rollout", "status", f"statefulset/{self._name}", timeout)
        except RuntimeError as error:
            about = self._kubectl("describe", "pod", f"{self._name}-0")
            raise RuntimeError(f"{about[-3000:]}\n{self.log()[-6000:]}") from error

    def _kubectl(self, *arguments: str) -> str:
        return self._node.kubectl(f"--namespace={self._release.name}", *arguments)


class Admin:
    """Admin's Service, as a client sees it. Without an issuer it has no TLS either."""

    def __init__(self, host: str, issuer: Issuer | None) -> None:
        self.endpoint = f"{host}:{PORT}"
        self.client_config: Path | None = None
        self._token = ""
        if issuer:
            self.certificate = issuer.certificate.file
            self._token = issuer.token("*:admin", exp=int(time.time()) + 86400)
            secret = issuer.folder / "robot-secret"
            secret.write_text(issuer.robot_secret)
            client = {
                "endpoint": f"dns:///{self.endpoint}",
                "caCertFilePath": str(self.certificate),
                "authType": "ClientSecret",
                "clientId": "robot",
                "clientSecretLocation": str(secret),
            }
            self.client_config = issuer.folder / "client.yaml"
            self.client_config.write_text(yaml.safe_dump({"admin": client}))

    @cached_property
    def api(self) -> Api:
        if not self._token:
            return Api(self.endpoint)
        trust = grpc.ssl_channel_credentials(self.certificate.read_bytes())
        bearer = grpc.access_token_call_credentials(self._token)
        return Api(self.endpoint, grpc.composite_channel_credentials(trust, bearer))

    def cli(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        if not self.client_config:
            return turboprop(*arguments, "--endpoint", self.endpoint)
        return turboprop(*arguments, FLYTECTL_CONFIG=str(self.client_config))

    def get(self, path: str) -> tuple[int, str]:
        if not self._token:
            return _get(HTTPConnection(self.endpoint, timeout=60), path, {})
        trust = ssl.create_default_context(cafile=self.certificate)
        connection = HTTPSConnection(self.endpoint, timeout=60, context=trust)
        return _get(connection, path, {"Authorization": f"Bearer {self._token}"})

    def answers(self) -> bool:
        try:
            return self.get("/api/v1/projects")[0] == 200
        except OSError:
            return False


def _get(server: HTTPConnection, path: str, headers: dict[str, str]) -> tuple[int, str]:
    try:
        server.request("GET", path, headers=headers)
        response = server.getresponse()
        return response.status, response.read().decode()
    finally:
        server.close()


class ChartCluster:
    """Has the members of `NodeCluster` that tests need.

    `secure` gives the API TLS and sign-in, and Kafka TLS with a client certificate and a
    password. PostgreSQL always demands TLS.
    """

    def __init__(
        self, node: Node, folder: Path, *configs: Config, secure: bool = True
    ) -> None:
        self.kube, self.folder = node, folder
        self.name = f"c{secrets.token_hex(3)}"
        self.namespace = f"{self.name}-flytesnacks-development"
        self.image = node.load(node_images.task())
        self.s3 = S3(folder / "s3", NODE_IP)
        self.agents = Agents(folder / "agents")
        # An agent may write its outputs into the blob store.
        self.agents.env.update(self.s3.variables)
        self._host = f"{self.name}-admin.{self.name}.svc"
        self._configs, self._secure = configs, secure
        self._running = ExitStack()

    def load_helper(self) -> None:
        """The gateway's image, which the node has, is the helper's too."""

    def read(self, uri: str) -> str:
        """An object of the blob store."""
        return self.s3.read(uri).decode()

    def pod_ids(self) -> set[str]:
        pods = self.kube.pods(f"app.kubernetes.io/instance={self.name}")
        return {pod["metadata"]["uid"] for pod in pods}

    def install(self, secure: bool) -> None:
        """Or upgrade. Waits until every service runs with these values."""
        self._release.install(
            _merged(self._values(), self._security() if secure else {})
        )
        path = f"{self._release.path}/services/{self.name}-admin"
        # The cluster has no DNS.
        with (self.kube.home / "etc/hosts").open("a") as hosts:
            print(
                self.kube.call("GET", path)["spec"]["clusterIP"], self._host, file=hosts
            )
        for service in self._services.values():
            service.wait_until_ready()
        self.admin = Admin(self._host, self._issuer if secure else None)
        eventually(self.admin.answers, "admin's Service")

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._start_servers(stack)
            self._release = Release(self.kube, self.name)
            stack.callback(self._remove)
            self._services = {
                s: ServicePod(self.kube, self._release, s) for s in SERVICES
            }
            self.gateway = self._services["gateway"]
            self._add_secrets()
            self.install(self._secure)
            self._running = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def _start_servers(self, stack: ExitStack) -> None:
        self._authority = Authority(self.folder / "authority", NODE_IP)
        names = x509.DNSName(self._host), x509.IPAddress(ipaddress.ip_address(NODE_IP))
        claims = {"robot": {"turboprop_roles": ["*:admin"]}}
        certificate = Certificate(self.folder, *names)
        self._issuer = Issuer(self.folder / "issuer", certificate, claims)
        self._issuer.url = f"https://{NODE_IP}:{self._issuer.port}"
        self._broker = SecuredKafka(self.folder / "kafka", self._authority)
        # Only its PostgreSQL is used.
        embedded = Installation(self.folder / "servers")
        servers = [self.s3, self.agents, self._issuer, embedded, self._broker]
        for server in servers:
            stack.callback(server.close)
            server.spawn()
        for server in servers:
            server.wait_until_ready()
        demand_tls(embedded, self._authority)
        settings = yaml.safe_load((embedded.data / "servers.yaml").read_text())
        self._database = settings["turboprop"]["database"]
        self._sasl = self._broker.config("SCRAM-SHA-512")["turboprop"]["kafka"]
        self.kafka = Kafka(self._broker.plain_address)
        ports = self._issuer.port, self.agents.port, self.agents.legacy_port
        for port in (*ports, int(self._database["port"])):
            stack.enter_context(self.kube.exposed(port))

    def _add_secrets(self) -> None:
        api, client = self._issuer.certificate, self._sasl["tls"]
        files = {
            "authority": {"ca.crt": self._authority.file},
            "issuer": {"ca.crt": api.file},
            "api": {"tls.crt": api.file, "tls.key": api.key_file},
            "kafka-client": {
                "tls.crt": client["certFile"],
                "tls.key": client["keyFile"],
            },
            "kafka-user": {"password": self._sasl["sasl"]["passwordFile"]},
        }
        for name, entries in files.items():
            texts = {key: Path(file).read_text() for key, file in entries.items()}
            self._release.add_secret(name, texts)
        self._release.add_secret("postgres", {"password": self._database["password"]})
        keys = {
            "AWS_ACCESS_KEY_ID": self.s3.key,
            "AWS_SECRET_ACCESS_KEY": self.s3.secret,
        }
        self._release.add_secret("s3", keys)

    def _values(self) -> Json:
        agents = json.loads(
            json.dumps(self.agents.config).replace("127.0.0.1", NODE_IP)
        )
        for_tasks = {"plugins": self.s3.config["plugins"]}
        configs = [task_settings(self.name), agents, for_tasks, *self._configs]
        database = {key: self._database[key] for key in ("name", "user")}
        return {
            "image": {"prefix": "localhost/turboprop", "pullPolicy": "Never"},
            "controlPlane": {"seedProjects": ["flytesnacks"]},
            "kafka": {
                "bootstrapServers": [self._broker.plain_address],
                "partitions": 2,
            },
            "database": {
                **database,
                "host": NODE_IP,
                "port": int(self._database["port"]),
                "password": {"secret": "postgres"},
                "tls": {"ca": {"secret": "authority"}},
            },
            "storage": {
                "bucket": BUCKET,
                "endpoint": self.s3.url,
                "credentialsSecret": "s3",
            },
            "auth": {"allowAnonymous": True},
            "tasks": {"createNamespaces": False, "templates": templates()},
            "config": reduce(_merged, configs),
            **dict.fromkeys(SERVICES, SMALL),
        }

    def _security(self) -> Json:
        user = {"user": SecuredKafka.USER, "password": {"secret": "kafka-user"}}
        return {
            "kafka": {
                "bootstrapServers": [self._broker.address],
                "tls": {
                    "enabled": True,
                    "ca": {"secret": "authority"},
                    "clientSecret": "kafka-client",
                },
                "sasl": {"mechanism": "SCRAM-SHA-512", **user},
            },
            "api": {"tlsSecret": "api"},
            "auth": {
                "allowAnonymous": False,
                "issuer": self._issuer.url,
                "audiences": [AUDIENCE],
                "scopes": ["all"],
                "ca": {"secret": "issuer"},
            },
        }

    def _remove(self) -> None:
        for name, service in self._services.items():
            with suppress(RuntimeError):  # It may never have started.
                (self.folder / f"{name}.log").write_text(service.log())
        self.kube.remove_namespaces(self.name)
        for kind in ("clusterroles", "clusterrolebindings"):
            with suppress(KubeError):
                self.kube.call(
                    "DELETE", f"{RBAC}/{kind}/{self.name}-gateway.{self.name}"
                )
