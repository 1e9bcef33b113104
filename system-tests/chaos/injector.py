"""What all faults share.

A fault is a method that injects it, heals it, and returns what it hit. It returns None
if it found nothing to hit, and is then not counted.
"""

import random
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from chaos.client import Client
from chaos.evidence import Evidence
from chaos.load import Load, are_over
from chaos.stack import SERVICES, Replica, Stack
from chaos.topics import Archive
from rig import eventually
from rig.processes import PATIENCE

T = TypeVar("T")


def deal(deck: dict[T, int], chance: random.Random) -> Iterator[T]:
    """First each kind once, and then by weight."""
    cards = list(deck)
    while cards:
        yield from chance.sample(cards, len(cards))
        cards = [kind for kind, weight in deck.items() for _ in range(weight)]


@dataclass(frozen=True)
class Scene:
    stack: Stack
    client: Client
    load: Load
    archive: Archive
    evidence: Evidence
    # Held during each fault of a path. A fault that is timed takes it, to keep those out.
    paths: threading.Lock = field(default_factory=threading.Lock)


class Injector:
    def __init__(self, scene: Scene, chance: random.Random) -> None:
        self._scene = scene
        self._stack = scene.stack
        self._load = scene.load
        self._chance = chance
        self._turns: dict[str, Iterator[Any]] = {}

    def _in_turn(self, kind: str, choices: Sequence[T]) -> T:
        if kind not in self._turns:
            self._turns[kind] = deal(dict.fromkeys(choices, 1), self._chance)
        choice: T = next(self._turns[kind])
        return choice

    def _replica(self, kind: str) -> Replica:
        """Each kind of fault takes the services in turn."""
        service, place = self._in_turn(kind, SERVICES), self._chance.random()
        replicas = eventually(lambda: self._stack.running(service), f"any {service}")
        return replicas[int(place * len(replicas))]

    def _wait(self, least: float, most: float) -> None:
        time.sleep(self._chance.uniform(least, most))

    def _expect(self, condition: Callable[[], object], what: str) -> None:
        """Wait for what the services promise. If it never comes, that is a violation."""
        deadline = time.monotonic() + PATIENCE
        while not condition():
            if time.monotonic() > deadline:
                self._scene.evidence.incidents.append(f"gave up waiting for {what}")
                return
            time.sleep(0.4)

    def _expect_end(self, names: list[str], when: str) -> None:
        what = f"{', '.join(names)} to end {when}"
        self._expect(lambda: are_over(self._stack, names), what)
