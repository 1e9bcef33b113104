"""A worker's HTTPS server. Only the holder of one client certificate gets past the handshake.

Each request is a POST of a JSON object, which is answered by one. All can be repeated safely.

    /ping                               Keeps the worker from exiting
    /drain                              It is to exit as soon as it holds no attempt
    /start    id, argv, variables       Starts the attempt, unless its id is known
    /watch    id, from, known           Waits for its end, or for a log longer than `known`
    /stop     id                        Stops it, or makes sure that it never starts
    /release  id                        Deletes its result and its log
"""

from __future__ import annotations

import contextlib
import json
import socket
import ssl
import tempfile
import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler
from typing import Any

MAX_REQUEST_BYTES = 4 << 20
MAX_HANDSHAKES = 32
HANDSHAKE_SECONDS = 10
IDLE_SECONDS = 300
ACCEPT_RETRY_SECONDS = 0.1

Handler = Callable[[str, dict[str, Any]], dict[str, Any]]


def serve(port: int, identity: str, client: str, handle: Handler) -> None:
    """Serves in the background. `identity` is a key and a certificate, and `client` a certificate."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    context.verify_mode = ssl.CERT_REQUIRED
    context.load_verify_locations(cadata=client)
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(identity)
        file.flush()
        context.load_cert_chain(file.name)
    both = socket.has_dualstack_ipv6()
    family = socket.AF_INET6 if both else socket.AF_INET
    listener = socket.create_server(("", port), family=family, dualstack_ipv6=both)
    server = _Server(context, handle)
    threading.Thread(target=server.accept, args=(listener,), daemon=True).start()


class _Server:
    def __init__(self, context: ssl.SSLContext, handle: Handler) -> None:
        self.handle = handle
        self._context = context
        self._lock = threading.Lock()
        self._handshakes: list[ssl.SSLSocket] = []

    def accept(self, listener: socket.socket) -> None:
        while True:
            try:
                plain, address = listener.accept()
                plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                plain.settimeout(HANDSHAKE_SECONDS)
                peer = self._context.wrap_socket(
                    plain, server_side=True, do_handshake_on_connect=False
                )
                self._admit(peer)
                threading.Thread(
                    target=self._converse, args=(peer, address), daemon=True
                ).start()
            except (OSError, RuntimeError):
                time.sleep(ACCEPT_RETRY_SECONDS)

    def _admit(self, peer: ssl.SSLSocket) -> None:
        """The oldest handshake makes room, so that silent peers cannot keep the gateway out."""
        with self._lock:
            self._handshakes.append(peer)
            if len(self._handshakes) > MAX_HANDSHAKES:
                with contextlib.suppress(OSError):
                    socket.socket.shutdown(self._handshakes.pop(0), socket.SHUT_RDWR)

    def _converse(self, peer: ssl.SSLSocket, address: Any) -> None:
        with peer, contextlib.suppress(OSError):
            try:
                peer.do_handshake()
            finally:
                with self._lock, contextlib.suppress(ValueError):
                    self._handshakes.remove(peer)
            server: Any = self
            _Requests(peer, address, server)


class _Requests(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    timeout = IDLE_SECONDS
    # An answer's head and body then go out together.
    wbufsize = -1
    server: Any

    def do_POST(self) -> None:
        try:
            length = int(self.headers.get("Content-Length", ""))
            if not 0 <= length <= MAX_REQUEST_BYTES:
                raise ValueError(f"{length} bytes are too many")
            body = json.loads(self.rfile.read(length))
            answer = json.dumps(self.server.handle(self.path[1:], body)).encode()
        except (KeyError, TypeError, ValueError) as error:
            self.send_error(400, explain=repr(error))
            return
        self.send_response_only(200)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, format: str, *arguments: Any) -> None:
        pass
