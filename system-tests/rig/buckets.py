"""What the servers of the kinds of bucket have in common."""

import subprocess
from abc import abstractmethod
from pathlib import Path

from rig.processes import Config, HttpServer

BUCKET = "turboprop"
MISSING_PREREQUISITE = 3


def installed(installer: str) -> str:
    """The program that one of the rig's scripts installs on first use."""
    script = Path(__file__).with_name(installer)
    done = subprocess.run([script], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        missing = done.returncode == MISSING_PREREQUISITE
        raise (FileNotFoundError if missing else RuntimeError)(done.stderr.strip())
    return done.stdout.strip()


class BucketServer(HttpServer):
    """Give `config` to the services, and put `variables` in a client's environment."""

    # What the URIs of its one bucket start with.
    root: str

    @property
    @abstractmethod
    def variables(self) -> dict[str, str]: ...

    @property
    @abstractmethod
    def storage(self) -> Config:
        """Flyte's section of that name."""

    @abstractmethod
    def read(self, uri: str) -> bytes: ...

    @property
    def config(self) -> Config:
        return {
            "storage": self.storage,
            "plugins": {"k8s": {"default-env-vars": self.variables}},
        }

    def key_of(self, uri: str) -> str:
        return uri.split("/", 3)[3]
