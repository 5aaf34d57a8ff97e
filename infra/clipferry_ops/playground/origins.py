"""Keeps other web sites out. Binding to loopback does not: the user's browser is on it too."""

from flask import abort, request


def refuse_foreign_requests() -> None:
    port = request.environ["SERVER_PORT"]
    host = request.headers.get("Host")
    # A site that points its own name at 127.0.0.1 shows in Host; one that calls us, in Origin.
    if host not in {f"127.0.0.1:{port}", f"localhost:{port}"}:
        abort(403)
    if request.origin not in {None, f"http://{host}"}:
        abort(403)
