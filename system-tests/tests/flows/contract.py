"""Tasks that use the corners of a task's contract."""

import multiprocessing
import os
import random
import signal
import sys

import flytekit
from flytekit import Deck, Secret, eager, map_task, task, workflow
from flytekit.exceptions.user import FlyteRecoverableException
from flytekit.types.file import FlyteFile

calls = 0


@task
def fingerprint(index: int) -> str:
    global calls
    calls += 1
    inherited = os.environ.get("LEFT_BEHIND", "nothing")
    os.environ["LEFT_BEHIND"] = "something"
    warm = "turboprop_warm" in sys.modules
    return f"{warm} {calls} {inherited} {random.random()} {os.getcwd()}"


@workflow
def fingerprints(indexes: list[int]) -> list[str]:
    return map_task(fingerprint)(index=indexes)


def square(n):
    return n * n


@task
def in_workers(method: str) -> list[int]:
    with multiprocessing.get_context(method).Manager() as manager:
        return list(manager.Pool(2).map(square, [1, 2, 3]))


@task(retries=1)
def crash(how: str):
    print("my last words")
    if how == "signal":
        os.kill(os.getpid(), signal.SIGKILL)
    os._exit(42)


@workflow
def crashing(how: str):
    crash(how=how)


@task(retries=2)
def resume() -> str:
    """Saves in its first attempt only, so the third must look back past the second."""
    checkpoint = flytekit.current_context().checkpoint
    attempt = int(os.environ["FLYTE_ATTEMPT_NUMBER"])
    saved = checkpoint.read()
    if attempt == 0:
        assert saved is None
        checkpoint.write(b"halfway")
    if attempt < 2:
        raise FlyteRecoverableException("not yet")
    return saved.decode()


@task(enable_deck=True, deck_fields=[])
def draw(fail: bool):
    Deck("picture", "<p>a picture</p>")
    if fail:
        raise ValueError("after drawing")


@workflow
def drawing(fail: bool):
    draw(fail=fail)


@task(
    secret_requests=[
        Secret("db", "user", mount_requirement=Secret.MountType.ENV_VAR),
        Secret("db", "password", mount_requirement=Secret.MountType.FILE),
    ]
)
def log_in() -> str:
    secrets = flytekit.current_context().secrets
    return f"{secrets.get('db', 'user')}:{secrets.get('db', 'password')}"


@task
def produce(megabytes: int) -> str:
    return "x" * (megabytes << 20)


@task
def measure(text: str) -> int:
    return len(text) >> 20


@workflow
def large(megabytes: int) -> int:
    return measure(text=produce(megabytes=megabytes))


@task
def write_file() -> FlyteFile:
    with open("note.txt", "w") as note:
        note.write("kept")
    return FlyteFile("note.txt")


@task
def read_file(file: FlyteFile) -> str:
    with open(file) as note:
        return note.read()


@workflow
def handing_on() -> str:
    return read_file(file=write_file())


@task
def add_one(n: int) -> int:
    return n + 1


@eager
async def add_two(n: int) -> int:
    return add_one(n=add_one(n=n))
