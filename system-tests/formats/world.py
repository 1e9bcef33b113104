"""Empty servers, the agent, and the current build, which starts only when it is told to."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import psycopg
import yaml

from chaos.workflows import DOMAIN, PROJECT
from formats.agent import Agent
from rig import Installation, Sandbox

# Stored values name blobs by absolute paths, also inside blobs that are named by their
# digest. This path is the same everywhere, and leads each sandbox to its own folder.
BLOB_ROOT = "/proc/self/cwd/blobs"


class World:
    def __init__(self, folder: Path, servers: Installation) -> None:
        addresses = yaml.safe_load((servers.data / "servers.yaml").read_text())
        self.database = addresses["turboprop"]["database"]
        self.kafka = servers.kafka
        self.blobs = folder / "blobs"
        self.agent = Agent(lambda uri: self.blobs / Path(uri).relative_to(BLOB_ROOT))
        limited = {"project": PROJECT, "domain": DOMAIN, "name": "limited", "limit": 1}
        own = {
            "storage": {"path": BLOB_ROOT},
            "kafka": {"partitions": 2},
            "process": {"warmStarts": False},
            "admission": {"launchPlans": [limited]},
            # However old the fixture, its schedule makes up one tick.
            "admin": {"maxCatchUpTicks": 1},
        }
        agents = {
            "defaultAgent": {"endpoint": self.agent.endpoint},
            "webApi": {"caching": {"resyncInterval": "1s"}},
        }
        settings = {"turboprop": own, "plugins": {"agent-service": agents}}
        self.sandbox = Sandbox(folder, addresses, settings)

    def connect(self) -> psycopg.Connection[Any]:
        keys = {key: self.database[key] for key in ("host", "port", "user", "password")}
        return psycopg.connect(dbname=self.database["name"], **keys)

    def sql(self, statement: str) -> list[Any]:
        with self.connect() as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []


@contextmanager
def empty_world(folder: Path) -> Iterator[World]:
    with Installation(folder / "servers") as servers:
        world = World(folder / "sandbox", servers)
        with world.agent, closing(world.sandbox):
            yield world
