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

from turboprop_supervisor import Request, execute, supervise
from turboprop_warm import WarmInterpreter

BACKLOG = 1024


def main(address: str) -> NoReturn:
    os.setsid()
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM)
    listener.bind(address)
    listener.listen(BACKLOG)
    # Closing the output tells the gateway to connect. Requests queue up during the import.
    os.dup2(2, 1)
    interpreter = _preload()
    connection = _serve(listener, interpreter)
    with connection.makefile("rb") as stream:
        request = Request.parse(stream.read())
    supervise(request, acknowledge=connection.close)
    if interpreter is not None:
        interpreter.try_to_run(request)
    execute(request.argv, request.env)


def _preload() -> WarmInterpreter | None:
    try:
        interpreter = WarmInterpreter()
    except Exception:  # noqa: BLE001
        traceback.print_exc()
        print(
            "Warm starts are off: each task starts a Python of its own.",
            file=sys.stderr,
        )
        return None
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
    # Otherwise each child's first collection would touch, and so copy, every page.
    gc.freeze()
    return interpreter


def _serve(
    listener: socket.socket, interpreter: WarmInterpreter | None
) -> socket.socket:
    """Returns only in a child, with its connection."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        readable, _, _ = select.select([0, listener.fileno()], [], [])
        if 0 in readable or (interpreter is not None and interpreter.is_stale()):
            shutil.rmtree(os.environ["TMPDIR"], ignore_errors=True)
            os._exit(0)
        connection, _ = listener.accept()
        if os.fork() == 0:
            listener.close()
            return connection
        connection.close()


if __name__ == "__main__":
    main(sys.argv[1])
