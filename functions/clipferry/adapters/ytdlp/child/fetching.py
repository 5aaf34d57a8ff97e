"""Downloads streams whole, within a limit. Nothing is merged or fixed: ffmpeg does that later."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from yt_dlp.downloader import get_suitable_downloader
from yt_dlp.networking import Request
from yt_dlp.networking.exceptions import HTTPError, RequestError
from yt_dlp.utils import DownloadError

from clipferry.adapters.full_disk import is_from_full_disk
from clipferry.adapters.ytdlp.child.client import BLOCK_BYTES, Client, Info
from clipferry.adapters.ytdlp.child.errors import reason_for
from clipferry.adapters.ytdlp.child.resuming import ResumingClient
from clipferry.adapters.ytdlp.messages import MAX_COVER_BYTES, FetchCommand, FetchProgress
from clipferry.domain.failures import Reason, VideoUnavailable

REPORT_INTERVAL_SECONDS = 0.2
MAX_FRAGMENT_BYTES = 64 * 1024 * 1024  # Ten seconds at 50 Mbit/s.
MAX_COVER_TRIES = 3  # YouTube lists sizes that may not exist.

_DOWNLOAD_OPTIONS = {
    "external_downloader": {"default": "native"},
    "skip_unavailable_fragments": False,
    "concurrent_fragment_downloads": 4,
    # ResumingClient makes the retries, and says why these options cannot.
    "retries": 0,
    "fragment_retries": 0,
    "continuedl": False,
    # The size limit is checked after each block, so blocks must not grow.
    "buffersize": BLOCK_BYTES,
    "noresizebuffer": True,
}


@dataclass
class _Meter:
    """Holds a download to its limits, and reports its progress."""

    command: FetchCommand
    report: Callable[[FetchProgress], None]
    next_report: float = 0

    def __call__(self, progress: Info) -> None:
        done, exact = progress.get("downloaded_bytes") or 0, progress.get("total_bytes") or 0
        # yt-dlp's own limit trusts Content-Length, and does not cover HLS or DASH.
        if max(done, exact) > self.command.max_bytes:
            raise VideoUnavailable(Reason.TOO_LARGE)
        if (progress.get("fragment_count") or 0) > self.command.max_fragments:
            raise VideoUnavailable(Reason.TOO_COMPLEX)
        if time.monotonic() >= self.next_report:
            self.next_report = time.monotonic() + REPORT_INTERVAL_SECONDS
            size = int(exact or progress.get("total_bytes_estimate") or 0)
            total = max(size, done) if size else None
            self.report(FetchProgress(done_bytes=done, total_bytes=total))


def fetch(
    client: Client, video: Info, command: FetchCommand, report: Callable[[FetchProgress], None]
) -> None:
    details = next(it for it in video["formats"] if it["format_id"] == command.stream_id)
    _download(client, video | details, command.path, _Meter(command, report))


def fetch_cover(client: Client, video: Info, path: Path) -> bool:
    """Whether there is one. The sound is worth having without it."""
    for image in reversed((video.get("thumbnails") or [])[-MAX_COVER_TRIES:]):
        headers = image.get("http_headers") or video.get("http_headers")
        try:
            with client.urlopen(Request(image["url"], headers=headers)) as response:
                content = response.read(MAX_COVER_BYTES + 1)
        except (RequestError, VideoUnavailable, ValueError):
            continue
        if 0 < len(content) <= MAX_COVER_BYTES:
            path.write_bytes(content)
            return True
    return False


def _download(client: Client, stream: Info, path: Path, meter: _Meter) -> None:
    if stream["is_generic"]:
        # As a browser's player asks. yt-dlp would go on asking for a web page.
        stream["http_headers"] = {**stream["http_headers"], "Accept": "*/*"}
    is_fragmented = stream["protocol"] not in ("http", "https")
    # yt-dlp holds a whole fragment in memory, and a site can make the whole video one.
    max_answer_bytes = MAX_FRAGMENT_BYTES if is_fragmented else meter.command.max_bytes
    resuming = ResumingClient(client, max_answer_bytes=max_answer_bytes)
    options = client.params | _DOWNLOAD_OPTIONS
    if client.routes.page_choice.is_slowed:
        options["concurrent_fragment_downloads"] = 1
    downloader = get_suitable_downloader(stream, options)(resuming, options)
    downloader.add_progress_hook(meter)
    try:
        is_whole, _ = downloader.download(str(path), stream)
    # When one fragment fails, yt-dlp closes the file that the others write to: a ValueError.
    except (DownloadError, RequestError, ValueError) as error:
        if is_from_full_disk(error):
            raise
        reason = _why_unfinished(resuming.failure or error, is_fragmented=is_fragmented)
        if not isinstance(error, DownloadError):  # yt-dlp has logged those itself.
            client.logger.error(f"ERROR: {resuming.failure or error}")
        raise VideoUnavailable(reason) from None
    if not is_whole:
        raise VideoUnavailable(Reason.INCOMPLETE)


def _why_unfinished(error: Exception, *, is_fragmented: bool) -> Reason:
    reason = reason_for(error)
    if not isinstance(error, HTTPError):
        return Reason.INCOMPLETE if reason is Reason.EXTRACTOR_BROKEN else reason
    # A missing fragment does not mean a missing video: a fresh manifest may bring it all.
    is_gap = is_fragmented and not reason.is_transient and reason is not Reason.BLOCKED
    # A range that is past the end means that the file has shrunk since its first bytes came.
    return Reason.INCOMPLETE if is_gap or error.status == 416 else reason
