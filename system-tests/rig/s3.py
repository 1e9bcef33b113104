"""A real S3 server, MinIO, with one bucket. It checks signatures and checksums."""

import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from botocore.config import Config as ClientConfig
from botocore.session import Session

from rig.buckets import BUCKET, BucketServer, installed
from rig.processes import Config, free_port


class S3(BucketServer):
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
        self._program = installed("install-minio")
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
    def storage(self) -> Config:
        connection = {
            "endpoint": self.url,
            "auth-type": "accesskey",
            "access-key": self.key,
            "secret-key": self.secret,
        }
        return {"type": "minio", "container": BUCKET, "connection": connection}

    def command(self) -> Sequence[str | Path]:
        return [
            *(self._program, "server", "--quiet", self.folder / "data"),
            *("--address", f"{self.host}:{self.port}"),
            *("--certs-dir", self.folder / "certs"),
        ]

    def is_ready(self) -> bool:
        return self.answers("/minio/health/cluster")

    def read(self, uri: str) -> bytes:
        key = self.key_of(uri)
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
