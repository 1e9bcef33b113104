"""Emulators of Azure Blob Storage and Google Cloud Storage, each with one bucket.

Their variables give clients explicit credentials, or none, so that no client looks for
its cloud's default ones.
"""

import base64
import json
import secrets
from collections.abc import Sequence
from http.client import HTTPConnection
from pathlib import Path
from typing import Self
from urllib.parse import quote

from azure.storage.blob import ContainerClient
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from rig.buckets import BUCKET, BucketServer, installed
from rig.processes import Config, free_port

ACCOUNT = "rig"


class Azurite(BucketServer):
    """It checks keys, signatures and checksums."""

    def __init__(self, folder: Path) -> None:
        self.key = base64.b64encode(secrets.token_bytes(32)).decode()
        super().__init__(folder, {"AZURITE_ACCOUNTS": f"{ACCOUNT}:{self.key}"})
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}/{ACCOUNT}"
        self.root = f"abfs://{BUCKET}"
        self._program = installed("install-azurite")
        self._connection = (
            f"DefaultEndpointsProtocol=http;AccountName={ACCOUNT};"
            f"AccountKey={self.key};BlobEndpoint={self.url}"
        )

    @property
    def variables(self) -> dict[str, str]:
        return {
            "AZURE_STORAGE_CONNECTION_STRING": self._connection,
            "AZURE_STORAGE_ACCOUNT_NAME": ACCOUNT,
            "AZURE_STORAGE_ACCOUNT_KEY": self.key,
        }

    @property
    def storage(self) -> Config:
        keys = {"account": ACCOUNT, "key": self.key, "endpoint": self.url}
        stow = {"kind": "azure", "config": keys}
        return {"type": "stow", "container": BUCKET, "stow": stow}

    def command(self) -> Sequence[str | Path]:
        return [
            *(self._program, "--blobHost=127.0.0.1", f"--blobPort={self.port}"),
            *("--disableTelemetry", "--inMemoryPersistence", "--silent"),
            # Python's client asks for a newer version than this release knows.
            "--skipApiVersionCheck",
        ]

    def is_ready(self) -> bool:
        return "successfully listens" in self.output()

    def wait_until_ready(self) -> Self:
        super().wait_until_ready()
        self._container().create_container()
        return self

    def read(self, uri: str) -> bytes:
        return self._container().download_blob(self.key_of(uri)).readall()

    def _container(self) -> ContainerClient:
        return ContainerClient.from_connection_string(self._connection, BUCKET)


class FakeGcs(BucketServer):
    """It checks no credentials, and no signed URL's signature, expiry or MD5."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.root = f"gs://{BUCKET}"
        self._program = installed("install-fake-gcs")
        self._key = self._new_key()
        (folder / "data" / BUCKET).mkdir(parents=True, exist_ok=True)

    @property
    def variables(self) -> dict[str, str]:
        return {
            "STORAGE_EMULATOR_HOST": self.url,
            "FSSPEC_GS_TOKEN": "anon",
            "NO_GCE_CHECK": "true",
            # Otherwise gcsfs uses Google's gRPC API as well.
            "GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT": "false",
        }

    @property
    def storage(self) -> Config:
        keys = {"json": self._key, "project_id": "rig", "endpoint": self.url}
        stow = {"kind": "google", "config": keys}
        return {"type": "stow", "container": BUCKET, "stow": stow}

    def command(self) -> Sequence[str | Path]:
        return [
            *(self._program, "-host=127.0.0.1", f"-port={self.port}", "-scheme=http"),
            *("-backend=memory", f"-data={self.folder / 'data'}", "-log-level=error"),
            *(f"-public-host=127.0.0.1:{self.port}", f"-external-url={self.url}"),
        ]

    def is_ready(self) -> bool:
        return self.answers(f"/storage/v1/b/{BUCKET}")

    def read(self, uri: str) -> bytes:
        connection = HTTPConnection(self.host, self.port, timeout=60)
        try:
            connection.request("GET", f"/{BUCKET}/{quote(self.key_of(uri))}")
            response = connection.getresponse()
            if response.status != 200:
                raise FileNotFoundError(f"{uri}: {response.status}")
            return response.read()
        finally:
            connection.close()

    def _new_key(self) -> str:
        """Of a service account that exists nowhere. It only signs URLs."""
        pem = rsa.generate_private_key(65537, 2048).private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
        return json.dumps(
            {
                "type": "service_account",
                "client_id": "1",
                "client_email": "rig@example.invalid",
                "private_key_id": "1",
                "private_key": pem.decode(),
                "token_uri": f"{self.url}/token",
            }
        )
