"""A real S3 server, MinIO, with one bucket. It checks signatures and checksums."""

import secrets
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from botocore.config import Config as ClientConfig
from botocore.session import Session

from rig.processes import Config, HttpServer, free_port

BUCKET = "turboprop"
NO_MICROMAMBA = 3


def minio() -> str:
    """The server's program, which is installed on first use."""
    script = Path(__file__).with_name("install-minio")
    done = subprocess.run([script], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        kind = FileNotFoundError if done.returncode == NO_MICROMAMBA else RuntimeError
        raise kind(done.stderr.strip())
    return done.stdout.strip()


class S3(HttpServer):
    """Give `config` to the services, and put `variables` in a client's environment."""

    def __init__(self, folder: Path, host: str = "127.0.0.1") -> None:
        self.key, self.secret = "rig", secrets.token_hex(16)
        own = {
            "MINIO_ROOT_USER": self.key,
            "MINIO_ROOT_PASSWORD": self.secret,
            "MINIO_BROWSER": "off",
            "MINIO_UPDATE": "off",
            "MINIO_CALLHOME_ENABLE": "off",
        }
        super().__init__(folder, own)
        self.host, self.port = host, free_port(host)
        self.url = f"http://{host}:{self.port}"
        self.root = f"s3://{BUCKET}"
        self._program = minio()
        (folder / "data" / BUCKET).mkdir(parents=True, exist_ok=True)

    @property
    def variables(self) -> dict[str, str]:
        return {
            "FLYTE_AWS_ENDPOINT": self.url,
            "FLYTE_AWS_ACCESS_KEY_ID": self.key,
            "FLYTE_AWS_SECRET_ACCESS_KEY": self.secret,
            # So that a client which misses those cannot turn to AWS.
            "AWS_ENDPOINT_URL": self.url,
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    @property
    def config(self) -> Config:
        connection = {
            "endpoint": self.url,
            "auth-type": "accesskey",
            "access-key": self.key,
            "secret-key": self.secret,
        }
        return {
            "storage": {"type": "minio", "container": BUCKET, "connection": connection},
            "plugins": {"k8s": {"default-env-vars": self.variables}},
        }

    def command(self) -> Sequence[str | Path]:
        return [
            *(self._program, "server", "--quiet", self.folder / "data"),
            *("--address", f"{self.host}:{self.port}"),
            *("--certs-dir", self.folder / "certs"),
        ]

    def is_ready(self) -> bool:
        return self.answers("/minio/health/cluster")

    def read(self, uri: str) -> bytes:
        key = uri.removeprefix(f"{self.root}/")
        return bytes(self._client().get_object(Bucket=BUCKET, Key=key)["Body"].read())

    def _client(self) -> Any:
        return Session().create_client(
            "s3",
            endpoint_url=self.url,
            region_name="us-east-1",
            aws_access_key_id=self.key,
            aws_secret_access_key=self.secret,
            config=ClientConfig(proxies={}),
        )
