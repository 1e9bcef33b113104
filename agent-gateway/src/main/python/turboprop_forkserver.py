"""Imports flytekit once, and forks a supervisor for each request that arrives on a Unix socket.

The server never sees a request, and imports no user code, so nothing passes from one task to the
next. It ends when its input closes, which is when the gateway ends, and when the code that it has
loaded changes on disk. A request that it leaves unclaimed is the gateway's to start another way.
TMPDIR must be a folder of its own, which it deletes.
"""

from __future__ import annotations

import gc
import os
import select
import shutil
import signal
import socket
import sys
import traceback
from typing import NoReturn

import turboprop_links as links
from turboprop_plugins import StartsThread
from turboprop_request import Request
from turboprop_supervisor import execute, supervise
from turboprop_warm import Sources, WarmInterpreter, is_flytekit_command

BACKLOG = 1024


def main(address: str, *deferred_plugins: str) -> NoReturn:
    """`address` is the socket's path or, after a restart, its descriptor."""
    listener = (
        socket.socket(fileno=int(address)) if deferred_plugins else _bind(address)
    )
    listener.set_inheritable(False)
    interpreter = _preload(listener, deferred_plugins)
    connection = _serve(listener)
    with connection.makefile("rb") as stream:
        text = stream.read()
    if not text:
        # The caller only waits for the import to end.
        os._exit(0)
    request = Request.parse(text)
    supervise(request, acknowledge=connection.close)
    if is_flytekit_command(request.argv):
        linked = links.in_working_folder()
        cause = (
            interpreter if isinstance(interpreter, str) else interpreter.run(request)
        )
        request.note(f"The task had no warm start, because {cause}.")
        links.open_all(linked)
    execute(request.argv, request.task_env())


def _bind(path: str) -> socket.socket:
    os.setsid()
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM)
    listener.bind(path)
    listener.listen(BACKLOG)
    # Closing the output tells the gateway to connect. Requests queue up during the import.
    os.dup2(2, 1)
    return listener


def _preload(
    listener: socket.socket, deferred_plugins: tuple[str, ...]
) -> WarmInterpreter | str:
    """Gives the interpreter, or why there can be none."""
    environment = dict(os.environ)
    try:
        interpreter = WarmInterpreter(deferred_plugins)
    except StartsThread as plugin:
        # An import cannot be undone.
        listener.set_inheritable(True)
        again = ["-m", "turboprop_forkserver", str(listener.fileno())]
        command = [sys.executable, *again, *deferred_plugins, str(plugin)]
        os.execve(sys.executable, command, environment)
    except Exception as error:  # noqa: BLE001
        traceback.print_exc()
        return f"preloading flytekit failed ({type(error).__name__}: {error})"
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
    # Otherwise each child's first collection would touch, and so copy, every page.
    gc.freeze()
    return interpreter


def _serve(listener: socket.socket) -> socket.socket:
    """Returns only in a child, with its connection."""
    sources = Sources()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        readable, _, _ = select.select([0, listener.fileno()], [], [])
        if 0 in readable or sources.have_changed():
            shutil.rmtree(os.environ["TMPDIR"], ignore_errors=True)
            os._exit(0)
        connection, _ = listener.accept()
        if os.fork() == 0:
            listener.close()
            return connection
        connection.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
