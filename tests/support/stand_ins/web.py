"""One loopback server that answers for every host name, over HTTP and HTTPS."""

import json
import re
import ssl
import traceback
from contextlib import ExitStack
from functools import cache
from mimetypes import guess_type
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from urllib.parse import urlsplit

import trustme
from werkzeug import Request, Response
from werkzeug.exceptions import HTTPException
from werkzeug.serving import WSGIRequestHandler, make_server

_CONTENT_TYPES = {
    ".m3u8": "application/vnd.apple.mpegurl",
    ".mpd": "application/dash+xml",
    ".ts": "video/mp2t",
}

# Python runs this at the start of yt-dlp's process. No name then reaches a real DNS server.
_SITECUSTOMIZE = """
import os, socket

os.environ["SSL_CERT_FILE"] = os.environ["CURL_CA_BUNDLE"] = {authority!r}
os.environ.pop("SSL_CERT_DIR", None)


def getaddrinfo(host, port, *arguments, real=socket.getaddrinfo, **options):
    if host != "127.0.0.1":
        port = {secure_port} if port == 443 else {plain_port}
    return real("127.0.0.1", port, *arguments, **options)


socket.getaddrinfo = getaddrinfo
"""


def html(body, status=200):
    return Response(f"<!doctype html><html>{body}</html>", status, content_type="text/html")


def as_json(value, status=200):
    return Response(json.dumps(value), status, content_type="application/json")


def redirect(to):
    return Response(status=302, headers={"Location": to})


class File:
    """A media file or a manifest. It is refused with 403 unless the request meets its demand."""

    def __init__(self, url, content, demands):
        self.url, self.content, self.demands = url, content, demands
        self.requests = []
        self._status, self._failures_left = None, 0

    def fail(self, status, times=float("inf")):
        self._status, self._failures_left = status, times
        return self

    def __call__(self, request):
        self.requests.append(request)
        if self._failures_left:
            self._failures_left -= 1
            return Response(status=self._status)
        if not self.demands(request):
            return Response(status=403)
        name = Path(request.path)
        kind = _CONTENT_TYPES.get(name.suffix) or guess_type(name)[0] or "video/mp4"
        response = Response(self.content, content_type=kind)
        return response.make_conditional(request, True, len(self.content))


class _QuietHandler(WSGIRequestHandler):
    disable_nagle_algorithm = True

    def log(self, *_):
        pass


class Web:
    def __enter__(self):
        self._cleanup, self._authority = ExitStack(), trustme.CA()
        self._context_for = cache(self._new_context)
        self.reset()
        context = self._context_for("localhost")
        context.sni_callback = self._choose_certificate
        plain_port, secure_port = self._serve(None), self._serve(context)
        self.addresses = [f"127.0.0.1:{port}" for port in (plain_port, secure_port)]

        self.python_path = Path(self._cleanup.enter_context(TemporaryDirectory()))
        """A Python process with this folder on its path finds every host name here."""
        authority = self.python_path / "authority.pem"
        self._authority.cert_pem.write_to_path(authority)
        (self.python_path / "sitecustomize.py").write_text(
            _SITECUSTOMIZE.format(
                authority=str(authority), plain_port=plain_port, secure_port=secure_port
            )
        )
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def reset(self):
        self._handlers, self.requests, self.errors = [], [], []

    def on(self, pattern, handler):
        """Answers requests whose host and path match, with handler(request, *groups).

        A later handler stands before an earlier one, so that a test can replace any answer.
        """
        self._handlers.insert(0, (re.compile(pattern), handler))

    def at(self, url, handler):
        """Answers at this host and path, whatever the query is. Returns the URL."""
        parts = urlsplit(url)
        self.on(re.escape(parts.netloc + (parts.path or "/")), handler)
        return url

    def redirect(self, url, to):
        return self.at(url, lambda _: redirect(to))

    def file(self, url, content, *, demands=lambda request: True):
        self.at(url, file := File(url, content, demands))
        return file

    def files(self, folder_url, contents, **options):
        """Publishes a stream's manifest and fragments. Returns each File by its name."""
        return {it: self.file(f"{folder_url}/{it}", contents[it], **options) for it in contents}

    def asked(self, pattern):
        """The requests whose host and path match."""
        return [it for it in self.requests if re.fullmatch(pattern, it.host + it.path)]

    def _answer(self, environ, start_response):
        self.requests.append(request := Request(environ))
        request.get_data()
        try:
            response = self._route(request)
        except HTTPException as refusal:
            response = refusal
        except Exception:  # noqa: BLE001 - The fixture fails the test with it.
            self.errors.append(traceback.format_exc())
            response = Response(status=500)
        return response(environ, start_response)

    def _route(self, request):
        for pattern, handler in self._handlers:
            if found := pattern.fullmatch(request.host + request.path):
                return handler(request, *found.groups())
        return html("Not found", 404)

    def _serve(self, context):
        server = make_server(
            "127.0.0.1", 0, self._answer, True, request_handler=_QuietHandler, ssl_context=context
        )
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        self._cleanup.callback(server.shutdown)
        return server.port

    def _new_context(self, host):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._authority.issue_cert(host).configure_cert(context)
        return context

    def _choose_certificate(self, connection, host, _context):
        connection.context = self._context_for(host or "localhost")
