"""Serves a WSGI app on loopback, from a thread."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from wsgiref.types import WSGIApplication

from werkzeug.serving import WSGIRequestHandler, make_server

_STOP_POLL_SECONDS = 0.05


class _ApiHandler(WSGIRequestHandler):
    disable_nagle_algorithm = True

    def log(self, type: str, message: str, *args: object) -> None:
        """Keep no access log: the Bot API's URLs hold the token."""


@contextmanager
def serve(app: WSGIApplication, port: int = 0) -> Iterator[str]:
    """Yields the address, as HOST:PORT. Port 0 picks a free one."""
    server = make_server("127.0.0.1", port, app, threaded=True, request_handler=_ApiHandler)
    thread = threading.Thread(target=server.serve_forever, args=[_STOP_POLL_SECONDS], daemon=True)
    thread.start()
    try:
        yield f"127.0.0.1:{server.port}"
    finally:
        server.shutdown()
        thread.join()
