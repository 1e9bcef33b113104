"""Starts the supervisors of a warm pod's attempts, each with folders and variables of its own."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping

from turboprop_request import Request
from turboprop_stores import STORE_VARIABLE

MODULES = os.path.dirname(os.path.abspath(__file__))
# A fork server whose packages have changed exits on a request, so its successor is tried.
OFFERS = 2
OFFER_SECONDS = 120
# An entry of the image's working folder that is larger is linked to, and not copied.
COPIED_FILES = 500
COPIED_BYTES = 8 << 20

_REFERENCE = re.compile(r"\$\$|\$\(([^()]+)\)")


class Launcher:
    def __init__(self, store: str, grace_seconds: float) -> None:
        """Returns once the fork server has imported flytekit."""
        self._env = dict(os.environ)
        self._store = store
        self._grace_seconds = grace_seconds
        self._python = _flytekit_python()
        self._image_folder = os.getcwd()
        self._home = tempfile.mkdtemp(prefix="tp-")
        self._source = os.path.join(self._home, "source")
        _snapshot(self._image_folder, self._source)
        self._numbers = itertools.count()
        self._lock = threading.Lock()
        self._socket = self._start_server()
        _offer(self._socket, b"")

    def new_folder(self) -> str:
        """Only a name. It is short, because tasks bind Unix sockets in their temporary folder."""
        return os.path.join(self._home, str(next(self._numbers)))

    def launch(self, folder: str, argv: list[str], variables: list[list[str]]) -> None:
        """Returns once the attempt is claimed."""
        request = self._request(folder, argv, variables)
        shutil.copytree(self._source, request.cwd, symlinks=True)
        text = json.dumps(request._asdict()).encode()
        for _ in range(OFFERS):
            address = self._socket
            _offer(address, text)
            if os.path.exists(request.path("claim")):
                return
            with self._lock:
                if self._socket == address:
                    self._server.kill()
                    self._socket = self._start_server()
        request.note("The task had no warm start, because the fork server had ended.")
        self._python_module("turboprop_supervisor", self._env, text)

    def _request(
        self, folder: str, argv: list[str], variables: list[list[str]]
    ) -> Request:
        cwd, tmp = os.path.join(folder, "cwd"), os.path.join(folder, "tmp")
        env = dict(self._env)
        for name, value in variables:
            env[name] = _expanded(value, env)
        argv = [_expanded(word, env) for word in argv]
        replaced = [self._image_folder]
        if argv[0] == "pyflyte-fast-execute" and "--dest-dir" in argv[:-1]:
            at = argv.index("--dest-dir") + 1
            replaced.append(os.path.abspath(os.path.expanduser(argv[at])))
            argv[at] = "."
        return Request(
            argv=argv,
            env={**env, "TMPDIR": tmp, "PWD": cwd},
            folder=folder,
            tmp=tmp,
            cwd=cwd,
            source=None,
            grace_seconds=self._grace_seconds,
            memory_limit=0,
            gpus=0,
            gpu_locks={},
            isolated=False,
            stores=[],
            protected=[],
            outputs=[],
            replaced=replaced,
        )

    def _start_server(self) -> str:
        """Gives the address of its socket."""
        home = tempfile.mkdtemp(dir=self._home)
        address = os.path.join(home, "socket")
        # With an execution's id, flytekit sets up its logging as it does in a task.
        own = {"TMPDIR": home, "FLYTE_INTERNAL_EXECUTION_ID": "none"}
        env = {**self._env, **own, STORE_VARIABLE: self._store}
        self._server = self._python_module("turboprop_forkserver", env, None, address)
        return address

    def _python_module(
        self, module: str, env: Mapping[str, str], input: bytes | None, *arguments: str
    ) -> subprocess.Popen[bytes]:
        """Returns once the module has closed its output. With no input, the input stays open."""
        process = subprocess.Popen(
            [self._python, "-m", module, *arguments],
            cwd=MODULES,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert process.stdin and process.stdout
        if input is not None:
            with process.stdin:
                process.stdin.write(input)
        with process.stdout:
            process.stdout.read()
        return process


def _offer(address: str, request: bytes) -> None:
    with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as server:
        server.settimeout(OFFER_SECONDS)
        server.connect(address)
        server.sendall(request)
        server.shutdown(socket.SHUT_WR)
        server.recv(1)


def _expanded(text: str, env: Mapping[str, str]) -> str:
    """As the kubelet does, for `$(NAME)` and `$$`."""
    return _REFERENCE.sub(lambda it: env.get(it[1], it[0]) if it[1] else "$", text)


def _flytekit_python() -> str:
    """The interpreter of flytekit's commands, which need not be the first on the PATH."""
    script = shutil.which("pyflyte-execute")
    if script is None:
        sys.exit("pyflyte-execute is not on the image's PATH")
    with open(script, errors="replace") as file:
        words = file.readline().removeprefix("#!").split()
    named = [word for word in words if os.path.basename(word).startswith("python")]
    beside = os.path.join(os.path.dirname(script), "python")
    return next(filter(None, map(shutil.which, [*named, beside])), sys.executable)


def _snapshot(folder: str, copy: str) -> None:
    """What each working folder starts as. An image with no working folder gives an empty one."""
    os.mkdir(copy)
    if folder in ("/", tempfile.gettempdir()) or not os.access(folder, os.R_OK):
        return
    for entry in os.scandir(folder):
        target = os.path.join(copy, entry.name)
        try:
            if entry.is_symlink() or not _is_worth_copying(entry.path):
                os.symlink(entry.path, target)
            elif entry.is_dir():
                shutil.copytree(entry.path, target, symlinks=True)
            else:
                shutil.copy2(entry.path, target)
        except OSError:
            # Through a link, the task can read whatever of it the image's user can.
            shutil.rmtree(target, ignore_errors=True)
            with contextlib.suppress(OSError):
                os.symlink(entry.path, target)


def _is_worth_copying(path: str) -> bool:
    """A volume is not, since the task's writes are meant to reach it."""
    paths, count, size = [path], 0, 0
    while paths:
        current = paths.pop()
        count, size = count + 1, size + os.lstat(current).st_size
        if count > COPIED_FILES or size > COPIED_BYTES or os.path.ismount(current):
            return False
        if os.path.isdir(current) and not os.path.islink(current):
            paths += [entry.path for entry in os.scandir(current)]
    return True
