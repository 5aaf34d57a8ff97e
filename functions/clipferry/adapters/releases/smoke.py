"""Tries a release as a downloader would run it, on a site of our own on loopback."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any

from clipferry.adapters.ytdlp.fork_server import bare_environment
from clipferry.adapters.ytdlp.sites import YtDlpSites
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.orders import Order, Variant
from clipferry.domain.releases import Fault
from clipferry.steps.releases import BadRelease

TIME_PER_CHECK = timedelta(seconds=30)

_VIDEO = bytes(range(256)) * 64  # Nothing here probes it.
_PAGE = b'<html><title>Smoke test</title><video src="/video.mp4"></video></html>'
_MAX_BYTES = 2**20


def smoke_test(release: Path, version: str) -> None:
    """The release's code runs in other processes only, and leaves its bytecode in the folder."""
    _check_pair(release, version)
    with (
        _site() as allowed,
        _site() as forbidden,
        closing(YtDlpSites([allowed], release=release)) as sites,
    ):
        if (outcome := _download(sites, allowed)) != _VIDEO:
            detail = outcome.value if isinstance(outcome, Reason) else "wrong_bytes"
            raise BadRelease(Fault.SMOKE_TEST, f"download_{detail}")
        if _download(sites, forbidden) is not Reason.FORBIDDEN_ADDRESS:
            raise BadRelease(Fault.SMOKE_TEST, "guard_failed")


def _check_pair(release: Path, version: str) -> None:
    try:
        subprocess.run(
            [sys.executable, "-P", "-m", f"{__package__}.pair_check", release, version],
            env=bare_environment(release),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            timeout=TIME_PER_CHECK.total_seconds(),
            check=True,
        )
    except subprocess.SubprocessError:
        raise BadRelease(Fault.SMOKE_TEST, "pair_check_failed") from None


def _download(sites: YtDlpSites, address: str) -> bytes | Reason:
    order = Order(variant=Variant(), max_file_bytes=_MAX_BYTES)
    try:
        sites.wait_until_ready()
        deadline = datetime.now(UTC) + TIME_PER_CHECK
        with (
            TemporaryDirectory() as folder,
            sites.visit(
                f"http://{address}/", rules=(), folder=Path(folder), deadline=deadline
            ) as visit,
        ):
            visit.resolve(order, max_download_bytes=_MAX_BYTES)
            fetched = visit.fetch(0, max_bytes=_MAX_BYTES, watcher=lambda done, total: None)
            return fetched.sources[0].read_bytes()
    except VideoUnavailable as failure:
        return failure.reason


@contextmanager
def _site() -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), _Pages) as server:
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class _Pages(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        kind, body = ("video/mp4", _VIDEO) if self.path == "/video.mp4" else ("text/html", _PAGE)
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass
