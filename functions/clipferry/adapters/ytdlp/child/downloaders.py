"""Runs one of yt-dlp's own downloaders on a stream, and says why a download was not finished."""

from pathlib import Path
from typing import cast

from yt_dlp.downloader import get_suitable_downloader
from yt_dlp.networking.exceptions import HTTPError, RequestError
from yt_dlp.utils import DownloadError

from clipferry.adapters.full_disk import is_from_full_disk
from clipferry.adapters.ytdlp.child.client import BLOCK_BYTES, Client, Info
from clipferry.adapters.ytdlp.child.errors import reason_for
from clipferry.adapters.ytdlp.child.meter import Meter
from clipferry.adapters.ytdlp.child.resuming import ResumingClient
from clipferry.domain.failures import Reason, VideoUnavailable

MAX_FRAGMENT_BYTES = 64 * 1024 * 1024  # Ten seconds at 50 Mbit/s.

_DOWNLOAD_OPTIONS = {
    "external_downloader": {"default": "native"},
    "skip_unavailable_fragments": False,
    # ResumingClient makes the retries, and says why these options cannot.
    "retries": 0,
    "fragment_retries": 0,
    "continuedl": False,
    # The size limit is checked after each block, so blocks must not grow.
    "buffersize": BLOCK_BYTES,
    "noresizebuffer": True,
}


def is_plain(stream: Info) -> bool:
    return stream["protocol"] in ("http", "https")


def run_downloader(client: Client, stream: Info, path: Path, meter: Meter) -> None:
    def note(progress: Info) -> None:
        # yt-dlp's own limit trusts Content-Length, and does not cover fragments.
        meter.note(
            path,
            progress.get("downloaded_bytes") or 0,
            exact_bytes=progress.get("total_bytes") or 0,
            estimated_bytes=int(progress.get("total_bytes_estimate") or 0),
        )
        if (progress.get("fragment_count") or 0) > meter.max_fragments:
            raise VideoUnavailable(Reason.TOO_COMPLEX)

    is_fragmented = not is_plain(stream)
    # yt-dlp holds a whole fragment in memory, and a site can make the whole video one.
    max_answer_bytes = MAX_FRAGMENT_BYTES if is_fragmented else meter.max_bytes
    resuming = ResumingClient(cast(Client, meter.connections), max_answer_bytes=max_answer_bytes)
    options = client.params | _DOWNLOAD_OPTIONS
    downloader = get_suitable_downloader(stream, options)(resuming, options)
    downloader.add_progress_hook(note)
    try:
        with meter.connections.turn():
            is_whole, _ = downloader.download(str(path), stream)
    # When one fragment fails, yt-dlp closes the file that the others write to: a ValueError.
    except (DownloadError, RequestError, ValueError) as error:
        if is_from_full_disk(error):
            raise
        reason = why_unfinished(resuming.failure or error, is_fragmented=is_fragmented)
        if not isinstance(error, DownloadError):  # yt-dlp has logged those itself.
            client.logger.error(f"ERROR: {resuming.failure or error}")
        raise VideoUnavailable(reason) from None
    if not is_whole:
        raise VideoUnavailable(Reason.INCOMPLETE)


def why_unfinished(error: Exception, *, is_fragmented: bool) -> Reason:
    reason = reason_for(error)
    if not isinstance(error, HTTPError):
        return Reason.INCOMPLETE if reason is Reason.EXTRACTOR_BROKEN else reason
    # A missing fragment does not mean a missing video: a fresh manifest may bring it all.
    is_gap = is_fragmented and not reason.is_transient and reason is not Reason.BLOCKED
    # A range that is past the end means that the file has shrunk since its first bytes came.
    return Reason.INCOMPLETE if is_gap or error.status == 416 else reason
