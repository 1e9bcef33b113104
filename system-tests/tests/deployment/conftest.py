import shutil
import subprocess

import pytest

from rig import Kubernetes


@pytest.fixture(scope="package", autouse=True)
def installer():
    if not (shutil.which("micromamba") and shutil.which("openssl")):
        pytest.skip(
            "helm, docker-compose and an API server need micromamba and openssl"
        )


@pytest.fixture(scope="package")
def kube(tmp_path_factory):
    with Kubernetes(tmp_path_factory.mktemp("kubernetes")) as running:
        yield running


@pytest.fixture(scope="package")
def key_pair(tmp_path_factory):
    """A folder with tls.crt and tls.key, which any user may read."""
    folder = tmp_path_factory.mktemp("tls")
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -days 1"
    names = "-addext subjectAltName=DNS:localhost -keyout tls.key -out tls.crt"
    command = ["openssl", *request.split(), *names.split()]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    folder.chmod(0o755)
    (folder / "tls.key").chmod(0o644)
    return folder
