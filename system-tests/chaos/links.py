"""A loopback TCP proxy whose connections can be cut, slowed, frozen, silenced or left unanswered."""

import re
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from rig import free_port

HOST = "127.0.0.1"
_REQUEST = re.compile(rb"(GET|HEAD|PUT|POST|DELETE) /\S* HTTP/1.1\r\n")
_DENIAL = b"<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>"


class Link:
    def __init__(self, target: int) -> None:
        self.port = free_port()
        self.target = target
        self._listener = socket.create_server((HOST, self.port))
        # Each client's socket, and the one that leads on to the server.
        self._connections: dict[socket.socket, socket.socket] = {}
        self._silent: set[socket.socket] = set()
        self._down = False
        self._delay = 0.0
        self._flowing = threading.Event()
        self._flowing.set()
        self._marker: bytes | None = None
        self._answer_lost = threading.Event()
        _background(self._accept)

    def cut(self) -> None:
        """End the connections that are open now."""
        for ends in self._connections.copy().items():
            for end in ends:
                _hang_up(end)

    @contextmanager
    def down(self) -> Iterator[None]:
        self._down = True
        self.cut()
        try:
            yield
        finally:
            self._down = False

    @contextmanager
    def slow(self, seconds: float) -> Iterator[None]:
        self._delay = seconds
        try:
            yield
        finally:
            self._delay = 0

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Nothing passes and nobody is told. What was sent arrives afterwards."""
        self._flowing.clear()
        try:
            yield
        finally:
            self._flowing.set()

    @contextmanager
    def silenced(self) -> Iterator[None]:
        """The connections that are open now swallow everything, for good. New ones work.

        Their clients are never told. The server is at the end, as by its keep-alive.
        """
        connections = self._connections.copy()
        self._silent |= {*connections, *connections.values()}
        try:
            yield
        finally:
            for server in connections.values():
                _hang_up(server)

    def lose_answer(self, marker: bytes, patience: float) -> bool:
        """Deliver the next request that holds `marker`, and hang up on its answer."""
        self._answer_lost.clear()
        self._marker = marker
        lost = self._answer_lost.wait(patience)
        self._marker = None
        return lost

    def close(self) -> None:
        _hang_up(self._listener)
        self._listener.close()
        self._flowing.set()
        self.cut()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                _background(self._serve, self._listener.accept()[0])

    def _serve(self, client: socket.socket) -> None:
        with client, socket.socket() as server:
            self._connections[client] = server
            try:
                if not self._down and server.connect_ex((HOST, self.target)) == 0:
                    self._relay(client, server)
            finally:
                del self._connections[client]
                self._silent -= {client, server}

    def _relay(self, client: socket.socket, server: socket.socket) -> None:
        doomed = threading.Event()

        def passes_request(data: bytes) -> bool:
            marker = self._marker
            if marker and marker in data:
                self._marker = None
                doomed.set()
            return self._admits(client, data)

        def passes_answer(_: bytes) -> bool:
            if doomed.is_set():
                self._answer_lost.set()
            return not doomed.is_set()

        answers = _background(self._pump, server, client, passes_answer)
        self._pump(client, server, passes_request)
        answers.join()

    def _admits(self, client: socket.socket, data: bytes) -> bool:
        return True

    def _pump(
        self,
        source: socket.socket,
        sink: socket.socket,
        passes: Callable[[bytes], bool],
    ) -> None:
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 16):
                if source in self._silent:
                    continue
                if not passes(data):
                    break
                if not self._flowing.is_set():
                    self._flowing.wait()
                if delay := self._delay:
                    time.sleep(delay)
                sink.sendall(data)
        self._flowing.wait()
        if source not in self._silent:
            _hang_up(source)
            _hang_up(sink)


class StoreLink(Link):
    """A link to an S3 server, which can refuse requests as a bucket's policy would."""

    _refused: bytes | None = None

    @contextmanager
    def refusing(self, part_of_key: str) -> Iterator[None]:
        self._refused = part_of_key.encode()
        try:
            yield
        finally:
            self._refused = None

    def _admits(self, client: socket.socket, data: bytes) -> bool:
        refused, request = self._refused, _REQUEST.match(data)
        if not (refused and request and refused in request[0]):
            return True
        client.sendall(
            b"HTTP/1.1 403 Forbidden\r\nConnection: close\r\n"
            b"Content-Type: application/xml\r\nContent-Length: %d\r\n\r\n%s"
            % (len(_DENIAL), b"" if request[1] == b"HEAD" else _DENIAL)
        )
        # Hanging up on a body that is still coming would reset the connection.
        while client.recv(1 << 16):
            pass
        return False


def _hang_up(end: socket.socket) -> None:
    with suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)


def _background(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread
