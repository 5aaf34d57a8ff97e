"""A small HTTP server on loopback that keeps connections alive.

Werkzeug's server, which moto ships with, closes the connection after every request.
"""

import socket
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any, Self

HOST = "127.0.0.1"


@dataclass(frozen=True)
class Request:
    method: str
    target: str  # The path and the query, as they were sent.
    headers: Mapping[str, str]  # Lower-case names; repeats are joined with commas.
    body: bytes


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes = b""


class LoopbackServer(ThreadingTCPServer):
    """Takes its port when made, and answers while its `with` block runs."""

    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 128

    def __init__(
        self, answer: Callable[[Request], Response], *, max_body_bytes: int, port: int = 0
    ) -> None:
        self.answer = answer
        self.max_body_bytes = max_body_bytes
        self.connections: set[socket.socket] = set()
        super().__init__((HOST, port), _Handler)
        self.url = f"http://{HOST}:{self.server_address[1]}"

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()
        for connection in self.connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # A client may be killed any time.
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: LoopbackServer
    protocol_version = "HTTP/1.1"  # Also answers `Expect: 100-continue`, which boto3 waits for.
    disable_nagle_algorithm = True  # Or each body waits 40 ms for its headers' acknowledgement.

    def handle(self) -> None:
        self.server.connections.add(self.connection)
        try:
            super().handle()
        finally:
            self.server.connections.discard(self.connection)

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _serve(self) -> None:
        headers = {name.lower(): ",".join(self.headers.get_all(name, [])) for name in self.headers}
        length = headers.get("content-length", "0")
        if headers.get("host", HOST).partition(":")[0] not in (HOST, "localhost"):
            # A web page can point a name of its own at loopback, and then read our answers.
            self.send_error(HTTPStatus.MISDIRECTED_REQUEST)
        elif "transfer-encoding" in headers or not length.isdecimal():
            self.send_error(HTTPStatus.LENGTH_REQUIRED)
        elif int(length) > self.server.max_body_bytes:
            self.send_error(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        elif len(body := self.rfile.read(int(length))) < int(length):
            self.close_connection = True  # The client died: half a request must have no effect.
        else:
            self._send(self.server.answer(Request(self.command, self.path, headers, body)))

    def _send(self, response: Response) -> None:
        headers = {name.lower(): value for name, value in response.headers.items()}
        if self.command != "HEAD" or "content-length" not in headers:
            headers["content-length"] = str(len(response.body))
        self.send_response_only(response.status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(response.body)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = _serve  # noqa: N815
