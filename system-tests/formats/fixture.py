"""A fixture, and its folder."""

import json
import re
from base64 import b64decode
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from formats import topics
from formats.world import World

FIXTURES = Path(__file__).with_name("fixtures")


@dataclass(frozen=True)
class Fixture:
    sql: str
    layout: dict[str, Any]
    records: list[dict[str, Any]]
    blobs: dict[str, bytes]
    # What the API said of things that no longer change.
    answers: list[dict[str, Any]]
    # How to release the executions, how they must end, and what had started already.
    script: dict[str, Any]

    @classmethod
    def read(cls, folder: Path) -> Self:
        def lines(name: str) -> list[Any]:
            return list(map(json.loads, (folder / name).read_text().splitlines()))

        return cls(
            (folder / "database.sql").read_text(),
            json.loads((folder / "topics.json").read_text()),
            lines("records.jsonl"),
            read_files(folder / "blobs"),
            lines("answers.jsonl"),
            json.loads((folder / "script.json").read_text()),
        )

    def write(self, folder: Path) -> None:
        _write_files(folder / "blobs", self.blobs)
        _write_files(folder, self._texts())

    def load(self, world: World) -> None:
        world.sql(self.sql)
        topics.load(world.kafka, self.layout, self.records)
        _write_files(world.blobs, self.blobs)

    def mentions(self, text: str) -> bool:
        """Also looks inside what is written as hex or base64."""
        parts = [*self._texts().values(), *self.blobs.values()]
        parts += map(str.encode, self.blobs)
        parts += map(bytes.fromhex, re.findall(r"\\x([0-9a-f]+)", self.sql))
        parts += (b64decode(record["value"]) for record in self.records)
        return any(text.encode() in part for part in parts)

    def _texts(self) -> dict[str, bytes]:
        def lines(values: list[Any], indent: int | None = None) -> bytes:
            texts = (json.dumps(v, indent=indent, sort_keys=True) for v in values)
            return "".join(f"{text}\n" for text in texts).encode()

        return {
            "database.sql": self.sql.encode(),
            "topics.json": lines([self.layout], indent=1),
            "records.jsonl": lines(self.records),
            "answers.jsonl": lines(self.answers),
            "script.json": lines([self.script], indent=1),
        }


def read_files(folder: Path) -> dict[str, bytes]:
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def _write_files(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
