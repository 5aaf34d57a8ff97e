"""Downloads streams whole, within a limit. Nothing is merged or fixed: ffmpeg does that later."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from yt_dlp.downloader import get_suitable_downloader
from yt_dlp.downloader.fragment import FragmentFD
from yt_dlp.networking import Request
from yt_dlp.networking.exceptions import HTTPError, RequestError
from yt_dlp.utils import DownloadError

from clipferry.adapters.ytdlp.child.client import Client, Info
from clipferry.adapters.ytdlp.child.errors import reason_for
from clipferry.adapters.ytdlp.messages import MAX_COVER_BYTES, Progress
from clipferry.domain.failures import Reason, VideoUnavailable

REPORT_INTERVAL_SECONDS = 0.2
MAX_FRAGMENT_BYTES = 64 * 1024 * 1024  # Ten seconds at 50 Mbit/s.
MAX_COVER_TRIES = 3  # YouTube lists sizes that may not exist.


@dataclass
class _Meter:
    """Counts all of an item's streams together."""

    max_bytes: int
    report: Callable[[Progress], None]
    earlier_bytes: int = 0
    later_bytes: int = 0
    next_report: float = 0

    def __call__(self, progress: Info) -> None:
        done, exact = progress.get("downloaded_bytes") or 0, progress.get("total_bytes") or 0
        # yt-dlp's own limit trusts Content-Length, and does not cover HLS or DASH.
        if self.earlier_bytes + max(done, exact) > self.max_bytes:
            raise VideoUnavailable(Reason.TOO_LARGE)
        if time.monotonic() >= self.next_report:
            self.next_report = time.monotonic() + REPORT_INTERVAL_SECONDS
            size = int(exact or progress.get("total_bytes_estimate") or 0)
            total = self.earlier_bytes + max(size, done) + self.later_bytes if size else None
            self.report(Progress(done_bytes=self.earlier_bytes + done, total_bytes=total))


def fetch(
    client: Client,
    video: Info,
    *,
    files: Mapping[str, Path],
    max_bytes: int,
    report: Callable[[Progress], None],
) -> None:
    formats = {details["format_id"]: details for details in video["formats"]}
    meter = _Meter(max_bytes, report, later_bytes=sum(_stated_bytes(formats[it]) for it in files))
    for stream_id, path in files.items():
        meter.later_bytes -= _stated_bytes(formats[stream_id])
        _download(client, video | formats[stream_id], path, meter)
        meter.earlier_bytes += path.stat().st_size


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


def _stated_bytes(details: Info) -> int:
    return max(int(details.get("filesize") or details.get("filesize_approx") or 0), 0)


def _download(client: Client, stream: Info, path: Path, meter: _Meter) -> None:
    if stream["is_generic"]:
        # As a browser's player asks. yt-dlp would go on asking for a web page.
        stream["http_headers"] = {**stream["http_headers"], "Accept": "*/*"}
    downloader = get_suitable_downloader(stream, client.params)(client, client.params)
    downloader.add_progress_hook(meter)
    if isinstance(downloader, FragmentFD):
        downloader._read_fragment = partial(_read_fragment, downloader._read_fragment)
    try:
        is_whole, _ = downloader.download(str(path), stream)
    # When one fragment fails, yt-dlp closes the file that the others write to: a ValueError.
    except (DownloadError, ValueError) as error:
        raise VideoUnavailable(_why_unfinished(client, stream, error)) from None
    if not is_whole:
        raise VideoUnavailable(Reason.INCOMPLETE)


def _read_fragment(read: Callable[[Info], bytes | None], context: Info) -> bytes | None:
    """yt-dlp holds a whole fragment in memory, and a site can make the whole video one."""
    name = context.get("fragment_filename_sanitized")
    if name and Path(name).stat().st_size > MAX_FRAGMENT_BYTES:
        raise VideoUnavailable(Reason.TOO_LARGE)
    return read(context)


def _why_unfinished(client: Client, stream: Info, error: Exception) -> Reason:
    failed_request = client.last_request_error
    if failed_request is None:
        reason = reason_for(error)
        return Reason.INCOMPLETE if reason is Reason.EXTRACTOR_BROKEN else reason
    # Whatever a fragment is answered with, the video exists: a fresh manifest may bring it all.
    if isinstance(failed_request, HTTPError) and stream["protocol"] not in ("http", "https"):
        return Reason.INCOMPLETE
    return reason_for(failed_request)
