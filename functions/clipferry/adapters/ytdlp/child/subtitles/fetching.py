"""Downloads one track of subtitles as one file, whether its site has it whole or in fragments."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from yt_dlp.networking.exceptions import RequestError

from clipferry.adapters.ytdlp.child.client import Client, Info
from clipferry.adapters.ytdlp.child.downloaders import why_unfinished
from clipferry.adapters.ytdlp.child.files import fetch_file
from clipferry.adapters.ytdlp.child.formats import is_sectioned
from clipferry.adapters.ytdlp.child.meter import Meter
from clipferry.adapters.ytdlp.child.streams.fetching import sections_of
from clipferry.adapters.ytdlp.child.streams.sections import Fragment
from clipferry.adapters.ytdlp.child.streams.transfers import Transfers
from clipferry.adapters.ytdlp.child.subtitles.cues import joined, without_ttml
from clipferry.domain.failures import Reason, VideoUnavailable

MAX_SUBTITLE_FRAGMENTS = 1000  # A session's allowance has no more requests for so few bytes.


def fetch_subtitles(client: Client, track: Info, path: Path, meter: Meter) -> None:
    if text := track.get("data"):  # The extractor has made it.
        content = without_ttml(text.encode(errors="replace"))
    elif is_sectioned(track):
        try:
            content = joined(_documents(track, path, meter))
        except RequestError as error:
            client.logger.error(f"ERROR: {error}")
            raise VideoUnavailable(why_unfinished(error, is_fragmented=True)) from None
    else:
        fetch_file(client, track, path, None, meter)
        content = without_ttml(path.read_bytes())
    path.write_bytes(content)


def _documents(track: Info, path: Path, meter: Meter) -> Iterator[tuple[bytes, float]]:
    fragments = {
        fragment: section.clock_offset_seconds or 0
        for section in sections_of(track, path, meter)
        for fragment in ([Fragment(section.file["url"])] if section.file else section.fragments)
    }
    if len(fragments) > MAX_SUBTITLE_FRAGMENTS:
        raise VideoUnavailable(Reason.TOO_COMPLEX)
    with closing(Transfers(track, path, meter)) as transfers:
        transfers.expect(fragments)
        for fragment, ahead_seconds in fragments.items():
            yield transfers.read(fragment) or b"", ahead_seconds
            transfers.release(fragment, is_kept=True)
