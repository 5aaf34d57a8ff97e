"""Downloads streams whole, within a limit. Nothing is merged or fixed: ffmpeg does that later."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from yt_dlp.downloader import get_suitable_downloader
from yt_dlp.networking.exceptions import HTTPError
from yt_dlp.utils import DownloadError

from clipferry.adapters.ytdlp.child.client import Client, Info
from clipferry.adapters.ytdlp.child.errors import reason_for
from clipferry.domain.failures import Reason, VideoUnavailable


def fetch(client: Client, video: Info, *, files: Mapping[str, Path], max_bytes: int) -> None:
    formats = {details["format_id"]: details for details in video["formats"]}
    bytes_left = max_bytes
    for stream_id, path in files.items():
        _download(client, video | formats[stream_id], path, max_bytes=bytes_left)
        bytes_left -= path.stat().st_size


def _download(client: Client, stream: Info, path: Path, *, max_bytes: int) -> None:
    if stream["generic_url"]:
        # As a browser's player asks. yt-dlp would go on asking for a web page.
        stream["http_headers"] = {**stream["http_headers"], "Accept": "*/*"}
    downloader = get_suitable_downloader(stream, client.params)(client, client.params)
    downloader.add_progress_hook(partial(_enforce_limit, max_bytes=max_bytes))
    try:
        is_whole, _ = downloader.download(str(path), stream)
    # When one fragment fails, yt-dlp closes the file that the others write to: a ValueError.
    except (DownloadError, ValueError) as error:
        raise VideoUnavailable(_why_unfinished(client, stream, error)) from None
    if not is_whole:
        raise VideoUnavailable(Reason.INCOMPLETE)


def _enforce_limit(progress: Info, *, max_bytes: int) -> None:
    """yt-dlp's own limit trusts Content-Length, and does not cover HLS or DASH."""
    if max(progress.get("downloaded_bytes") or 0, progress.get("total_bytes") or 0) > max_bytes:
        raise VideoUnavailable(Reason.TOO_LARGE)


def _why_unfinished(client: Client, stream: Info, error: Exception) -> Reason:
    failed_request = client.last_request_error
    if failed_request is None:
        reason = reason_for(error)
        return Reason.INCOMPLETE if reason is Reason.EXTRACTOR_BROKEN else reason
    # Whatever a fragment is answered with, the video exists: a fresh manifest may bring it all.
    if isinstance(failed_request, HTTPError) and stream["protocol"] not in ("http", "https"):
        return Reason.INCOMPLETE
    return reason_for(failed_request)
