"""Downloads one track of subtitles as one file, whether its site has it whole or in fragments."""

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from yt_dlp.networking.exceptions import RequestError

from clipferry.adapters.ytdlp.child.client import Client, Info
from clipferry.adapters.ytdlp.child.downloaders import why_unfinished
from clipferry.adapters.ytdlp.child.files import fetch_file
from clipferry.adapters.ytdlp.child.formats import is_sectioned
from clipferry.adapters.ytdlp.child.meter import Meter
from clipferry.adapters.ytdlp.child.streams.fetching import sections_of
from clipferry.adapters.ytdlp.child.streams.sections import Fragment, Section
from clipferry.adapters.ytdlp.child.streams.transfers import Transfers
from clipferry.adapters.ytdlp.child.streams.transport import (
    PACKET_BYTES,
    first_packet,
    read_packets,
)
from clipferry.adapters.ytdlp.child.subtitles.cues import joined
from clipferry.adapters.ytdlp.child.subtitles.texts import as_text
from clipferry.domain.failures import Reason, VideoUnavailable

MAX_SUBTITLE_FRAGMENTS = 1000  # A session's allowance has no more requests for so few bytes.
_HEAD_BYTES = 320 * PACKET_BYTES  # Whole packets, and whole blocks of a cipher.


def fetch_subtitles(client: Client, track: Info, path: Path, meter: Meter) -> None:
    """The file is in UTF-8."""
    if made := track.get("data"):  # The extractor has made it.
        text = as_text(made.encode(errors="replace"))
    elif is_sectioned(track):
        try:
            text = joined(_texts(track, path, meter), partial(_first_ticks, track, path, meter))
        except RequestError as error:
            client.logger.error(f"ERROR: {error}")
            raise VideoUnavailable(why_unfinished(error, is_fragmented=True)) from None
    else:
        fetch_file(client, track, path, None, meter)
        text = as_text(path.read_bytes())
    path.write_bytes(text.encode())


def _texts(
    track: Info, path: Path, meter: Meter
) -> Iterator[tuple[Section, list[tuple[Fragment, str]]]]:
    sections = [
        (it, [Fragment(it.file["url"])] if it.file else it.fragments)
        for it in sections_of(track, path, meter)
    ]
    if sum(len(fragments) for _, fragments in sections) > MAX_SUBTITLE_FRAGMENTS:
        raise VideoUnavailable(Reason.TOO_COMPLEX)
    with closing(Transfers(track, path, meter)) as transfers:

        def read(fragment: Fragment) -> str:
            document = transfers.read(fragment) or b""
            transfers.release(fragment, is_kept=True)
            return as_text(document)

        transfers.expect(it for _, fragments in sections for it in fragments)
        for section, fragments in sections:
            yield section, [(it, read(it)) for it in fragments]


def _first_ticks(track: Info, path: Path, meter: Meter, section: Section) -> int | None:
    """None unless the video is MPEG-TS and its site gives it. The subtitles can do without."""
    if not (video := track.get("video")):
        return None
    counted_as = path.with_suffix(".clock")
    with suppress(RequestError, VideoUnavailable):
        same = [it for it in sections_of(video, counted_as, meter) if it.number == section.number]
        for first in same[0].fragments[:1] if same else ():
            head = (first.byte_range or range(_HEAD_BYTES))[:_HEAD_BYTES]
            with closing(Transfers(video, counted_as, meter)) as transfers:
                data = transfers.read(replace(first, byte_range=head)) or b""
            if (start := first_packet(data)) is not None:
                end = len(data) - (len(data) - start) % PACKET_BYTES
                return read_packets(data[start:end]).first_ticks
    return None
