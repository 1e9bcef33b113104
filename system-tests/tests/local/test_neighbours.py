"""Tasks cannot harm each other or the host, and are told what the host lacks."""

import os
import shutil
import socket
import subprocess
from functools import cached_property
from pathlib import Path

import psutil
import pytest
from flyteidl.core.execution_pb2 import ExecutionError

from flows import neighbours
from harness import Backend, unique
from rig import Sandbox, eventually
from rig.processes import is_running
from workflows import basics


def explanation(sandbox, run):
    return sandbox.cli("explain", run.name).stdout


def attempt(run):
    return run.tasks(*run.nodes())[-1].closure


def has_ended(journal):
    [event] = journal.read("detached")
    try:
        return not is_running(psutil.Process(event["pid"]))
    except psutil.NoSuchProcess:
        return True


def test_temporary_folders_are_each_tasks_own(user_backend, isolated, journal):
    name = unique("model")
    run = user_backend.start(neighbours.side_by_side, name=name, journal=journal.path)
    assert run.result() == ["111", "222", "333"]
    assert not any(Path(folder, name).exists() for folder in neighbours.TEMPORARY)
    assert user_backend.start(neighbours.from_tmp).result() == "kept"


def test_a_task_sees_what_the_host_has_in_tmp(user, user_backend, user_path, isolated):
    (user_path / "host.txt").write_text("the host's")
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(user_path / "socket"))
        server.listen()
        for file in user_path.iterdir():
            os.chown(file, user.uid, user.gid)
        run = user_backend.start(neighbours.use_hosts_files, folder=str(user_path))
        assert run.result() == "the host's"
    assert (user_path / "host.txt").read_text() == "the host's"


def test_no_descendant_outlives_a_success(user_backend, journal):
    user_backend.start(neighbours.detaching, journal=journal.path, hold=False).result()
    assert has_ended(journal)


def test_no_descendant_outlives_an_abort(user_backend, journal):
    run = user_backend.start(neighbours.detaching, journal=journal.path, hold=True)
    run.until_recorded(journal, "detached", "child")
    assert not has_ended(journal)
    run.terminate("enough")
    assert run.wait() == "ABORTED"
    assert has_ended(journal)


def test_no_descendant_outlives_a_timeout(user_backend, journal):
    # On a slow machine, the time can be up before the task has started its child.
    def ran_out_with_child():
        run = user_backend.start(
            neighbours.detaching_until_timeout, journal=journal.path
        )
        return run.failure() and journal.read("detached")

    eventually(ran_out_with_child, "a child")
    assert has_ended(journal)


@pytest.mark.parametrize("in_child", [False, True])
def test_a_task_past_its_memory_limit_is_killed(user_backend, in_child):
    error = user_backend.start(
        neighbours.hungry, mebibytes=400, in_child=in_child
    ).failure()
    assert (error.code, error.kind) == (
        "RetriesExhausted|OOMKilled",
        ExecutionError.USER,
    )
    assert "200 MiB" in error.message


def test_a_task_within_its_memory_limit_is_not(user_backend):
    within = user_backend.start(neighbours.hungry, mebibytes=80, in_child=False)
    assert within.result() == 80
    assert user_backend.start(neighbours.starting_programs).result() == 120
    assert user_backend.start(neighbours.mapping_a_large_file).result() == 600 * 256


def test_a_request_larger_than_the_host_takes_all_of_it(backend, journal):
    first = backend.start(neighbours.greedy, journal=journal.path, name="first")
    first.until_recorded(journal, "start", "first")
    second = backend.start(neighbours.greedy, journal=journal.path, name="second")
    second.until(
        lambda: (
            second.nodes()
            and any(
                "Waiting for memory" in t.closure.reason
                for t in second.tasks(*second.nodes())
            )
        ),
        "the wait",
    )
    assert journal.names("start") == ["first"]
    journal.release("all")
    assert (first.wait(), second.wait()) == ("SUCCEEDED", "SUCCEEDED")


def test_a_task_runs_without_the_gpus_that_it_requests(sandbox, backend):
    run = backend.start(neighbours.on_gpus)
    assert run.result() == "ran"
    assert "requests 64 GPUs and runs with" in attempt(run).reason
    assert "requests 64 GPUs and runs with" in explanation(sandbox, run)


def test_a_task_whose_warm_start_is_declined_late_runs_cold(user_sandbox, tmp_path):
    """Its code is unpacked twice, which only root could do over a read-only copy."""

    class WithConfigFile(Backend):
        @cached_property
        def _code_url(self):
            shutil.copytree(Path(neighbours.__file__).parent, tmp_path / "code/flows")
            shutil.copytree(Path(basics.__file__).parent, tmp_path / "code/workflows")
            (tmp_path / "code/flytekit.config").touch()
            return self.remote.fast_package(tmp_path / "code", output=tmp_path)[1]

    run = WithConfigFile([], user_sandbox.endpoint).start(neighbours.in_tmp)
    assert run.wait() == "SUCCEEDED"
    assert "no warm start, because its code has flytekit.config" in attempt(run).reason


def test_a_missing_secret_is_named_with_the_way_to_give_it(user_backend):
    message = user_backend.start(neighbours.needs_secret).failure().message
    assert "'registry/token'" in message
    assert "turboprop.process.secretsDir" in message
    assert "secret_requests" not in message.rpartition("Message:")[2]


def test_deleting_leaves_no_copy_of_a_log(user_sandbox, user_backend):
    """Not even where a cache entry keeps the task's outputs."""
    key = unique("k")
    run = user_backend.start(neighbours.confide, key=key)
    assert run.wait() == "SUCCEEDED"

    def copies():
        folders = [user_sandbox.data / name for name in ("tasks/attempts", "blobs")]
        search = ["grep", "-rlsF", key[::-1], *folders]
        return subprocess.run(search, capture_output=True, check=False).stdout

    assert copies()
    assert user_sandbox.cli("delete", "--yes", run.name).returncode == 0
    eventually(lambda: not copies(), "every copy to go")
    assert (
        Path(user_backend.start(neighbours.confide, key=key).result()).read_text()
        == run.name
    )


def test_a_system_without_namespaces_says_so_and_runs_tasks(
    ordinary, folder_of, connect, journal
):
    """In a user namespace that allows no further ones, as in a locked-down container."""
    lock_down = "echo 0 > /proc/sys/user/max_user_namespaces && echo 0 > /proc/sys/user/max_mnt_namespaces"
    enter = ["unshare", "--user", "--map-current-user", "--keep-caps"]
    if ordinary.run(*enter, "sh", "-c", lock_down, cwd=Path("/")).returncode != 0:
        pytest.skip("this system has no user namespaces to lock down")

    class LockedDown(Sandbox):
        def command(self):
            drop = "setpriv --ambient-caps=-all --inh-caps=-all"
            return [
                *enter,
                "sh",
                "-c",
                f'{lock_down} && exec {drop} "$@"',
                "-",
                *super().command(),
            ]

    with folder_of(ordinary) as folder, LockedDown(folder, user=ordinary) as sandbox:
        run = connect(sandbox).start(
            neighbours.detaching, journal=journal.path, hold=False
        )
        run.result()
        assert has_ended(journal)
        assert "Tasks share /tmp" in explanation(sandbox, run)
        eventually(lambda: "Tasks share /tmp" in sandbox.output(), "the warning")
