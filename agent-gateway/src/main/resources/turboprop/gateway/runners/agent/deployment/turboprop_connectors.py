"""Serves this Python's connectors to the gateway that started it, on a Unix socket.

The socket's path is the only argument. One line of JSON on standard output says what is
served, or why nothing is. SIGTERM lets calls finish. The end of standard input means that
the gateway is gone, however it went, and ends this process and its children at once.
"""

import asyncio
import base64
import json
import os
import shlex
import shutil
import signal
import sys
import threading
import traceback
from pathlib import Path
from typing import Any, TextIO

GRACE_SECONDS = 30
# What flytekit's extra `connector` adds.
EXTRA_MODULES = {"httpx", "prometheus_client"}


def end_with_gateway(folder: Path) -> None:
    lifeline = os.dup(0)
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)

    def watch() -> None:
        os.read(lifeline, 1)
        shutil.rmtree(folder, ignore_errors=True)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()


def package_folders() -> dict[str, int]:
    """When each folder on the path last changed, in ms. Installing a package changes one."""
    return {
        folder: os.stat(folder).st_mtime_ns // 1_000_000
        for folder in sys.path[1:]
        if os.path.isdir(folder)
    }


def name_missing_sensors() -> None:
    """flytekit would accept a sensor that it cannot import, and then fail every poll."""
    from importlib import import_module

    from flytekit.extend.backend.base_connector import ConnectorRegistry

    engine = ConnectorRegistry.get_connector("sensor")
    create = engine.create

    async def checked(task_template: Any, **arguments: Any) -> Any:
        module = task_template.custom["sensor_module"]
        try:
            import_module(module)
        except ImportError as error:
            raise ImportError(
                f"Cannot import the sensor's module '{module}' ({error}): a sensor "
                f"runs outside the workflow's code, so install it in {sys.executable}"
            ) from None
        return await create(task_template, **arguments)

    engine.create = checked


async def start(socket: Path) -> tuple[Any, bytes]:
    """The server, and its answer to ListAgents."""
    # Importing flytekit registers the connectors that have an entry point.
    import flytekit.extras.webhook
    import flytekit.sensor  # noqa: F401
    import grpc
    from flyteidl.service import agent_pb2_grpc as stubs
    from flytekit.extend.backend import connector_service as services

    name_missing_sensors()
    # The gateway has its own limits.
    server = grpc.aio.server(options=[("grpc.max_receive_message_length", -1)])
    metadata = services.ConnectorMetadataService()
    stubs.add_AgentMetadataServiceServicer_to_server(metadata, server)
    stubs.add_AsyncAgentServiceServicer_to_server(
        services.AsyncConnectorService(), server
    )
    stubs.add_SyncAgentServiceServicer_to_server(
        services.SyncConnectorService(), server
    )
    socket.unlink(missing_ok=True)
    server.add_insecure_port(f"unix:{socket}")
    await server.start()
    return server, (await metadata.ListAgents(None, None)).SerializeToString()


def explain(error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError) and error.name in EXTRA_MODULES:
        install = [sys.executable, "-m", "pip", "install", "flytekit[connector]"]
        return f"it lacks {error.name}. Run {shlex.join(install)}"
    return f"loading them raised {type(error).__name__}: {error}"


async def serve(socket: Path, gateway: TextIO) -> None:
    folders = package_folders()

    def report(**news: str) -> None:
        print(json.dumps({"folders": folders, **news}), file=gateway, flush=True)

    try:
        server, listing = await start(socket)
    except Exception as error:  # noqa: BLE001 - Any plugin may raise anything.
        traceback.print_exc()
        report(problem=explain(error))
        return
    stop = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    report(listing=base64.b64encode(listing).decode())
    await stop.wait()
    await server.stop(GRACE_SECONDS)


def main(socket: Path) -> None:
    # Ctrl-C is for the gateway, which lets its calls finish first.
    os.setsid()
    end_with_gateway(socket.parent)
    with os.fdopen(os.dup(1), "w") as gateway:
        os.dup2(2, 1)
        asyncio.new_event_loop().run_until_complete(serve(socket, gateway))
    # A connector's threads and children must not keep this process alive.
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
