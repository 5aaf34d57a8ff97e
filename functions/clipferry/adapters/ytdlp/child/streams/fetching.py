"""Fetches an HLS or DASH stream, or as much of it as a clip needs, as one piece a section."""

import os
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from yt_dlp.downloader import get_suitable_downloader
from yt_dlp.networking.exceptions import RequestError

from clipferry.adapters.ytdlp.child.client import Client, Info
from clipferry.adapters.ytdlp.child.downloaders import why_unfinished
from clipferry.adapters.ytdlp.child.files import fetch_file
from clipferry.adapters.ytdlp.child.meter import Meter
from clipferry.adapters.ytdlp.child.streams.dash import dash_sections
from clipferry.adapters.ytdlp.child.streams.hls import hls_sections
from clipferry.adapters.ytdlp.child.streams.hooks import OWN_DOWNLOAD
from clipferry.adapters.ytdlp.child.streams.periods import DASH_PROTOCOL
from clipferry.adapters.ytdlp.child.streams.pieces import NeedsWholeStream, write_piece
from clipferry.adapters.ytdlp.child.streams.sections import Section, needed_for
from clipferry.adapters.ytdlp.child.streams.transfers import Transfers
from clipferry.adapters.ytdlp.messages import MAX_PIECES, PieceFacts, WantedStream
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.specs import Clip

_OPTIONS = {"external_downloader": {"default": "native"}, "continuedl": False}


def fetch_sections(
    client: Client, stream: Info, wanted: WantedStream, clip: Clip | None, meter: Meter
) -> list[PieceFacts]:
    """yt-dlp's downloader still runs around ours, for a site that wants a wait or a heartbeat."""
    pieces: list[PieceFacts] = []
    fetch = _Fetch(client, stream, wanted, meter)
    options = client.params | _OPTIONS | {OWN_DOWNLOAD: lambda: pieces.extend(fetch.run(clip))}
    try:
        get_suitable_downloader(stream, options)(client, options).download(str(wanted.path), stream)
    except RequestError as error:
        client.logger.error(f"ERROR: {error}")
        raise VideoUnavailable(why_unfinished(error, is_fragmented=True)) from None
    return pieces


def sections_of(stream: Info, path: Path, meter: Meter) -> list[Section]:
    if stream["protocol"] == DASH_PROTOCOL:
        return dash_sections(stream)
    url, playlist = stream["url"], stream.get("hls_media_playlist_data")
    if not playlist:
        with closing(Transfers(stream, path, meter)) as transfers:
            url, content = transfers.document(url)
        playlist = content.decode(errors="ignore")
    if "#EXT" not in playlist:  # It is an error page, whose lines are no addresses.
        raise VideoUnavailable(Reason.INCOMPLETE)
    return hls_sections(playlist, url, stream, max_fragments=meter.max_fragments)


@dataclass
class _Fetch:
    client: Client
    stream: Info
    wanted: WantedStream
    meter: Meter

    def run(self, clip: Clip | None) -> list[PieceFacts]:
        sections = sections_of(self.stream, self.wanted.path, self.meter)
        if not sections:
            raise VideoUnavailable(Reason.INCOMPLETE)
        if sum(len(it.fragments) for it in sections) > self.meter.max_fragments:
            raise VideoUnavailable(Reason.TOO_COMPLEX)
        if clip:
            try:
                return self._pieces(needed_for(clip, sections), clip)
            except NeedsWholeStream:
                pass
            except VideoUnavailable as failure:
                # A server that takes no ranges can still give the one file that holds it all.
                is_one_file = sections[0].file and sections[0].fragments
                if failure.reason is not Reason.INCOMPLETE or not is_one_file:
                    raise
        return self._pieces(sections, None)

    def _pieces(self, sections: Sequence[Section], clip: Clip | None) -> list[PieceFacts]:
        if len(sections) > MAX_PIECES:
            raise VideoUnavailable(Reason.TOO_COMPLEX)
        paths = map(self.wanted.piece_path, range(len(sections)))
        # The meter counts files by their paths, and the first piece may be a plain file.
        counted_as = self.wanted.piece_path(MAX_PIECES)
        with closing(Transfers(self.stream, counted_as, self.meter)) as transfers:
            fragmented = [it for it in sections if not it.file or it.is_excerpt]
            transfers.expect(it for each in fragmented for it in (each.init, *each.fragments) if it)
            return [
                self._file_piece(section, section.file, path, clip)
                if section.file and not section.is_excerpt
                else write_piece(section, path, transfers)
                for section, path in zip(sections, paths, strict=True)
            ]

    def _file_piece(
        self, section: Section, file: Info, path: Path, clip: Clip | None
    ) -> PieceFacts:
        facts, start = section.facts, section.start_seconds
        if clip and not facts.clock_seconds:
            clip = Clip(
                start_seconds=max(clip.start_seconds - start, 0),
                end_seconds=clip.end_seconds - start,
            )
        else:
            clip = None
        own = fetch_file(self.client, file, path, clip, self.meter)
        if clip:
            return own.but(section=section.number, start_seconds=start + own.start_seconds)
        if section.fragments and (last := section.fragments[-1].byte_range):
            if path.stat().st_size < last.stop:
                raise VideoUnavailable(Reason.INCOMPLETE)
            os.truncate(path, last.stop)
        return facts
