"""Downloads a stream that is one file at a plain address: all of it, or what a clip needs."""

import os
from contextlib import ExitStack, closing
from pathlib import Path

from yt_dlp.downloader.common import FileDownloader
from yt_dlp.networking import Request
from yt_dlp.networking.exceptions import RequestError
from yt_dlp.utils.networking import HTTPHeaderDict

from clipferry.adapters.ytdlp.child.client import Client, Info
from clipferry.adapters.ytdlp.child.downloaders import why_unfinished
from clipferry.adapters.ytdlp.child.first_looks import HEAD_BYTES
from clipferry.adapters.ytdlp.child.meter import Meter
from clipferry.adapters.ytdlp.child.mp4.boxes import Excerpt, Unreadable
from clipferry.adapters.ytdlp.child.mp4.excerpts import excerpt_of
from clipferry.adapters.ytdlp.child.parallel_ranges import UNKNOWN_SIZE, ParallelRanges
from clipferry.adapters.ytdlp.child.remote_files import RangeIgnored, RemoteFile
from clipferry.adapters.ytdlp.messages import PieceFacts
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.specs import Clip


def fetch_file(
    client: Client, stream: Info, path: Path, clip: Clip | None, meter: Meter
) -> PieceFacts:
    """Both the clip and the facts count from the file's own start."""
    downloader = _FileDownloader(client, clip, meter)
    try:
        downloader.download(str(path), stream)
    except RequestError as error:
        client.logger.error(f"ERROR: {error}")
        raise VideoUnavailable(why_unfinished(error, is_fragmented=False)) from None
    except RangeIgnored:
        raise VideoUnavailable(Reason.INCOMPLETE) from None
    if not path.stat().st_size:
        raise VideoUnavailable(Reason.INCOMPLETE)
    return downloader.facts


class _FileDownloader(FileDownloader):  # type: ignore[misc]
    """Its base waits as long as a site demands before a download, as YouTube does for adverts."""

    def __init__(self, client: Client, clip: Clip | None, meter: Meter) -> None:
        super().__init__(client, client.params | {"continuedl": False})
        self._client, self._clip, self._meter = client, clip, meter
        self.facts = PieceFacts()

    def real_download(self, filename: str, stream: Info) -> bool:
        try:
            self._copy(stream, Path(filename), self._clip, is_alone=bool(stream.get("is_photo")))
        except (RangeIgnored, Unreadable) as error:
            self._client.write_debug(f"Starting over, for all of it in one piece: {error!r}")
            self._copy(stream, Path(filename), None, is_alone=True)
        return True

    def _copy(self, stream: Info, path: Path, clip: Clip | None, *, is_alone: bool) -> None:
        meter = self._meter
        # YouTube slows down an answer that is longer than this.
        chunk_bytes = stream.get("downloader_options", {}).get("http_chunk_size") or 0
        with ExitStack() as held:
            with meter.connections.turn():
                first_bytes = HEAD_BYTES if clip else chunk_bytes
                remote = RemoteFile(self._client, self._request(stream), meter, first_bytes)
                held.callback(remote.close)
                excerpt = (clip and self._excerpt(remote, clip)) or _whole(remote)
                exact_bytes = excerpt.size_bytes if remote.size_bytes else 0

                def note(done_bytes: int) -> None:
                    meter.note(path, len(excerpt.header) + done_bytes, exact_bytes=exact_bytes)

                file = held.enter_context(path.open("w+b"))
                file.write(excerpt.header)
                file.flush()
                ranges = ParallelRanges(
                    remote,
                    excerpt.spans,
                    descriptor=file.fileno(),
                    offset=len(excerpt.header),
                    connections=meter.connections,
                    is_alone=is_alone,
                    chunk_bytes=chunk_bytes,
                    on_progress=note,
                )
                held.enter_context(closing(ranges)).lead()
            ranges.finish()
            excerpt.check(lambda offset, count: os.pread(file.fileno(), count, offset))
        self.facts = excerpt.facts

    def _excerpt(self, remote: RemoteFile, clip: Clip) -> Excerpt | None:
        if not (remote.has_ranges and remote.size_bytes and remote.size_bytes > HEAD_BYTES):
            return None
        try:
            excerpt = excerpt_of(remote.read, remote.size_bytes, clip)
            remote.leave_first_answer()
        except (Unreadable, RangeIgnored, RequestError) as error:
            self._client.write_debug(f"The clip needs the whole file: {error!r}")
            return None
        return excerpt

    def _request(self, stream: Info) -> Request:
        headers = HTTPHeaderDict({"Accept-Encoding": "identity"}, stream.get("http_headers"))
        target = self._get_impersonate_target(stream)
        extensions = {} if target is None else {"impersonate": target}
        return Request(stream["url"], stream.get("request_data"), headers, extensions=extensions)


def _whole(remote: RemoteFile) -> Excerpt:
    return Excerpt(b"", [range(remote.size_bytes or UNKNOWN_SIZE)], PieceFacts())
