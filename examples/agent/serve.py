"""Serves shouter.py on this machine only: python serve.py [PORT]

`pyflyte serve connector` runs the same services, but on every network interface.
"""

import asyncio
import sys

import grpc
import shouter  # noqa: F401 - importing it registers the agent
from flyteidl.service import agent_pb2_grpc as rpc
from flytekit.extend.backend import connector_service as flyte


async def serve(address: str) -> None:
    server = grpc.aio.server()
    rpc.add_SyncAgentServiceServicer_to_server(flyte.SyncConnectorService(), server)
    rpc.add_AsyncAgentServiceServicer_to_server(flyte.AsyncConnectorService(), server)
    listing = flyte.ConnectorMetadataService()
    rpc.add_AgentMetadataServiceServicer_to_server(listing, server)
    server.add_insecure_port(address)
    await server.start()
    print(f"Serving on {address}", flush=True)
    await server.wait_for_termination()


if __name__ == "__main__":
    asyncio.run(serve(f"127.0.0.1:{sys.argv[1] if len(sys.argv) > 1 else 8000}"))
