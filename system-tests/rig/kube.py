"""A real Kubernetes API server on loopback, with a stand-in node and no controllers."""

import os
import secrets
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from rig import conda
from rig.kube_client import KubeApi, KubeClient
from rig.package import ROOT
from rig.processes import Server, free_port

PACKAGES = ["kubernetes-server=1.34", "etcd"]


def tools() -> Path:
    """The folder of kube-apiserver and etcd, which are installed on first use."""
    return conda.program("kube-apiserver", "kube", *PACKAGES).parent


class _Program(Server):
    def __init__(
        self,
        folder: Path,
        command: Sequence[str | Path],
        ready: Callable[[Server], bool],
        env: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(folder, env)
        self.spawn_options["cwd"] = folder.parent
        self._command = command
        self._ready = ready

    def command(self) -> Sequence[str | Path]:
        return self._command

    def is_ready(self) -> bool:
        return self._ready(self)


class Kubernetes(KubeApi):
    """Validation, RBAC, quotas, watches, finalizers and deletion are the real thing.

    Pods are processes of this machine and this Python environment: see kube_node.py.
    """

    def __init__(self, folder: Path) -> None:
        self.port = free_port()
        certificate = folder / "certs" / "apiserver.crt"
        client = KubeClient(self.port, certificate, secrets.token_hex(16))
        super().__init__(folder, client)
        self._running = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            store = f"http://127.0.0.1:{free_port()}"
            stack.enter_context(self._etcd(store))
            stack.enter_context(self._api_server(store))
            stack.enter_context(self._node())
            self._running = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def _etcd(self, url: str) -> Server:
        peer = f"http://127.0.0.1:{free_port()}"
        command: list[str | Path] = [
            tools() / "etcd",
            "--data-dir=etcd/data",
            f"--listen-client-urls={url}",
            f"--advertise-client-urls={url}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
        ]
        return _Program(
            self.folder / "etcd",
            command,
            lambda etcd: "ready to serve" in etcd.output(),
        )

    def _api_server(self, store: str) -> Server:
        (self.folder / "tokens.csv").write_text(
            f"{self.client.token},admin,admin,system:masters\n"
        )
        key = ["openssl", "genrsa", "-out", "accounts.key", "2048"]
        subprocess.run(key, cwd=self.folder, check=True, capture_output=True)
        command: list[str | Path] = [
            tools() / "kube-apiserver",
            f"--etcd-servers={store}",
            "--cert-dir=certs",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={self.port}",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.0.0.0/24",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            f"--service-account-issuer=https://127.0.0.1:{self.port}",
            "--service-account-key-file=accounts.key",
            "--service-account-signing-key-file=accounts.key",
            # No controller gives a new namespace its default account.
            "--disable-admission-plugins=ServiceAccount",
            "--shutdown-watch-termination-grace-period=1s",
        ]
        return _Program(self.folder / "api-server", command, lambda _: self._answers())

    def _node(self) -> Server:
        command = [sys.executable, "-B", "-m", "rig.kube_node"]
        env = {
            "KUBE_TOKEN": self.client.token,
            "PYTHONPATH": str(ROOT / "system-tests"),
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        }
        return _Program(
            self.folder / "node",
            [*command, str(self.port), str(free_port())],
            lambda node: "is ready" in node.output(),
            env,
        )

    def _answers(self) -> bool:
        try:
            self.call("GET", "/api/v1/namespaces/default")
            self.call("GET", "/apis/rbac.authorization.k8s.io/v1/clusterroles/view")
        except OSError:
            return False
        return True
