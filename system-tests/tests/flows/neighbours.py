"""Tasks that would get in each other's way, and tasks that ask the host for something."""

import os
import socket
import subprocess
import sys
import time
from datetime import timedelta
from functools import partial
from pathlib import Path

from flytekit import Resources, Secret, current_context, map_task, task, workflow
from flytekit.types.file import FlyteFile

from workflows.journal import Journal

TEMPORARY = ("/tmp", "/var/tmp", "/dev/shm")


@task
def train(n: int, name: str, journal: str) -> str:
    """Writes to fixed paths, and reads them back once every element has written."""
    paths = [Path(folder, name) for folder in TEMPORARY]
    for path in paths:
        path.write_text(str(n))
    Journal(journal).write("written", str(n))
    while len(Journal(journal).names("written")) < 3:
        time.sleep(0.05)
    return "".join(path.read_text() for path in paths)


@workflow
def side_by_side(name: str, journal: str) -> list[str]:
    return map_task(partial(train, name=name, journal=journal))(n=[1, 2, 3])


@task
def use_hosts_files(folder: str) -> str:
    file = Path(folder, "host.txt")
    seen = file.read_text()
    file.write_text("changed")
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(f"{folder}/socket")
    return seen


@task
def in_tmp() -> FlyteFile:
    Path("/tmp/kept.txt").write_text("kept")
    return FlyteFile("/tmp/kept.txt")


@task
def read(file: FlyteFile) -> str:
    return Path(file.download()).read_text()


@workflow
def from_tmp() -> str:
    return read(in_tmp())


def _detach(journal):
    """A daemon, whose parent has ended and which has a session of its own."""
    start = "import subprocess as s; print(s.Popen(['sleep', '600'], start_new_session=True, stdout=s.DEVNULL).pid)"
    pid = int(subprocess.check_output([sys.executable, "-c", start]))
    Journal(journal).write("detached", "child", pid=pid)


@task
def detaching(journal: str, hold: bool) -> None:
    _detach(journal)
    time.sleep(600 if hold else 0)


@task(timeout=timedelta(seconds=5))
def detaching_until_timeout(journal: str) -> None:
    _detach(journal)
    time.sleep(600)


@task(limits=Resources(mem="200Mi"))
def hungry(mebibytes: int, in_child: bool) -> int:
    """Holds that much until it is killed, unless that is within its limit."""
    hold = f"import time; data = b'x' * ({mebibytes} << 20); time.sleep({600 * (mebibytes > 200)})"
    if in_child:
        subprocess.run([sys.executable, "-c", hold], check=False)
        time.sleep(600)
    exec(hold)  # noqa: S102
    return mebibytes


@task(limits=Resources(mem="200Mi"))
def starting_programs() -> int:
    """Until its exec, each child seems to have all of its parent's memory."""
    data = b"x" * (120 << 20)
    for _ in range(1500):
        subprocess.run(["true"], check=True)
    return len(data) >> 20


@task(limits=Resources(mem="200Mi"))
def mapping_a_large_file() -> int:
    import mmap

    with open("large", "w+b") as file:
        file.truncate(600 << 20)
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            return sum(data[at] == 0 for at in range(0, len(data), 4096))


@task(requests=Resources(cpu="4096", mem="100Ti"))
def greedy(journal: str, name: str) -> None:
    Journal(journal).write("start", name)
    while not Journal(journal).read("release"):
        time.sleep(0.05)


@task
def fills_the_disk_once() -> str:
    if os.environ["FLYTE_ATTEMPT_NUMBER"] == "0":
        with open("endless", "wb") as file:
            file.writelines(bytes(1 << 20) for _ in range(1024))
    return "done"


@task(requests=Resources(gpu="64"))
def on_gpus() -> str:
    return "ran"


@task(secret_requests=[Secret("registry", "token")])
def needs_secret() -> int:
    return len(current_context().secrets.get("registry", "token"))


@task(cache=True, cache_version="1")
def confide(key: str) -> FlyteFile:
    print("confided", key[::-1])
    Path("/tmp/draft").write_text(key[::-1])
    Path("result").write_text(os.environ["FLYTE_INTERNAL_EXECUTION_ID"])
    return FlyteFile("result")
