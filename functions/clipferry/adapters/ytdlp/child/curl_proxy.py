"""Brings curl under the guard.

Impersonation uses libcurl, whose sockets Python never sees. So curl is sent through a SOCKS5 proxy
(RFC 1928) inside the child, which resolves and connects on its behalf with Python's sockets.
"""

import socket
from contextlib import suppress
from functools import cache
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread

CONNECT_TIMEOUT_SECONDS = 15
RELAY_BYTES = 64 * 1024

_CONNECT = 1
_IPV4, _IPV6 = 1, 4
_NO_AUTHENTICATION = b"\x05\x00"
_NO_BOUND_ADDRESS = b"\x00\x01" + bytes(6)
_GRANTED = b"\x05\x00" + _NO_BOUND_ADDRESS
_FAILED = b"\x05\x01" + _NO_BOUND_ADDRESS


@cache  # Most sessions never impersonate.
def relay_url() -> str:
    server = ThreadingTCPServer(("127.0.0.1", 0), _Tunnel)
    server.daemon_threads = True
    Thread(target=server.serve_forever, daemon=True).start()
    return f"socks5h://127.0.0.1:{server.server_address[1]}"


class _Tunnel(BaseRequestHandler):
    request: socket.socket

    def handle(self) -> None:
        _version, method_count = self._read(2)
        self._read(method_count)
        self.request.sendall(_NO_AUTHENTICATION)
        try:
            site = socket.create_connection(self._read_target(), CONNECT_TIMEOUT_SECONDS)
        except (OSError, ValueError):
            self.request.sendall(_FAILED)
            return
        with site:
            site.settimeout(None)  # From here on curl keeps the time.
            self.request.sendall(_GRANTED)
            upstream = Thread(target=_relay, args=(self.request, site), daemon=True)
            upstream.start()
            _relay(site, self.request)
            upstream.join()

    def _read_target(self) -> tuple[str, int]:
        _version, command, _reserved, address_type = self._read(4)
        if command != _CONNECT:
            raise ValueError("Only TCP is relayed")
        if address_type == _IPV4:
            host = socket.inet_ntop(socket.AF_INET, self._read(4))
        elif address_type == _IPV6:
            host = socket.inet_ntop(socket.AF_INET6, self._read(16))
        else:
            (length,) = self._read(1)
            host = self._read(length).decode()
        return host, int.from_bytes(self._read(2))

    def _read(self, count: int) -> bytes:
        return self.request.recv(count, socket.MSG_WAITALL)


def _relay(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while chunk := source.recv(RELAY_BYTES):
            sink.sendall(chunk)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)
