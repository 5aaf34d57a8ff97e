"""Reads an HLS media playlist into sections, with the extras that a site's extractor has set.

yt-dlp reads it inside its downloader, where it drops the lengths and the discontinuities.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from urllib.parse import parse_qs, urljoin

from yt_dlp.downloader.hls import HlsFD
from yt_dlp.utils import parse_m3u8_attributes, update_url_query

from clipferry.adapters.ytdlp.child.client import Info
from clipferry.adapters.ytdlp.child.streams.sections import Cipher, Fragment, Section
from clipferry.adapters.ytdlp.messages import MAX_PIECES
from clipferry.domain.failures import Reason, VideoUnavailable

# A separate sound's playlist counts from the sound's own start, which may follow the picture's.
SOUND_DRIFT_SECONDS = 5

_LENGTH = re.compile(r"\s*(\d{1,9}(?:\.(\d*))?)")
_MEASURED = re.compile(r"\s*\d+\.\d{4}")  # Nobody writes so many digits for a guess.
# The marks of two advertising servers, whose adverts yt-dlp leaves out too.
_ADVERT_BEGINS = re.compile(r"#ANVATO-SEGMENT-INFO.*type=ad|#UPLYNK-SEGMENT.*,ad$")
_ADVERT_ENDS = re.compile(r"#ANVATO-SEGMENT-INFO.*type=master|#UPLYNK-SEGMENT.*,segment$")


def hls_sections(playlist: str, url: str, stream: Info, *, max_fragments: int) -> list[Section]:
    if not HlsFD.can_download(playlist, stream):
        raise VideoUnavailable(Reason.DRM if HlsFD._has_drm(playlist) else Reason.UNSUPPORTED)
    entries: list[_Entry] = []
    try:
        for entry in _Reader(url, stream).entries(playlist):
            entries.append(entry)
            if len(entries) > max_fragments:
                raise VideoUnavailable(Reason.TOO_COMPLEX)
    except (KeyError, ValueError, OverflowError):
        raise VideoUnavailable(Reason.UNSUPPORTED) from None
    # A site may mark every fragment. The restarts of an MPEG-TS clock are also found without tags.
    if len({it.splices for it in entries}) > MAX_PIECES and not any(it.init for it in entries):
        entries = [replace(it, splices=0) for it in entries]
    sections = []
    # Sections are counted, and not their tags, since one stream may open with a needless tag.
    for number, (_, group) in enumerate(groupby(entries, key=lambda it: it.splices)):
        run = list(group)
        if fragments := [it.fragment for it in run if not it.is_gap]:
            section = Section(
                number=number,
                start_seconds=run[0].fragment.start_seconds,
                end_seconds=run[-1].fragment.end_seconds,
                init=run[0].init and replace(run[0].init),
                fragments=fragments,
                drift_seconds=SOUND_DRIFT_SECONDS if stream.get("vcodec") == "none" else 0,
            )
            sections.append(section)
    return sections


@dataclass(frozen=True, slots=True)
class _Entry:
    fragment: Fragment
    init: Fragment | None
    splices: int
    is_gap: bool


@dataclass
class _Reader:
    url: str
    stream: Info
    _sequence: int = 0
    _discontinuities: int = 0
    _splices: int = 0
    """A new init and a skipped advert are splices too."""
    _is_advert: bool = False
    _key: dict[str, str] = field(default_factory=dict)
    _init: Fragment | None = None
    _init_tag: dict[str, str] = field(default_factory=dict)

    def entries(self, playlist: str) -> Iterator[_Entry]:
        tags: dict[str, str] = {}  # Those since the last fragment.
        start_seconds, next_byte, earlier_seconds = 0.0, 0, None
        for line in filter(None, map(str.strip, playlist.splitlines())):
            if line.startswith("#"):
                name, _, value = line.partition(":")
                tags[name] = value
                self._note(name, value, line)
                continue
            byte_range = _byte_range(tags.get("#EXT-X-BYTERANGE"), next_byte)
            next_byte = byte_range.stop if byte_range else 0
            is_chosen = self.stream.get("format_index") in (None, self._discontinuities)
            if is_chosen and not self._is_advert:
                seconds, least_seconds = _length(stated := tags.get("#EXTINF", ""))
                fragment = Fragment(
                    self._address(line, "extra_param_to_segment_url"),
                    byte_range,
                    self._cipher(),
                    start_seconds,
                    seconds,
                    least_seconds,
                    is_nominal=seconds == earlier_seconds and not _MEASURED.match(stated),
                )
                yield _Entry(fragment, self._init, self._splices, is_gap="#EXT-X-GAP" in tags)
                start_seconds, earlier_seconds = fragment.end_seconds, seconds
            self._sequence += 1
            tags = {}

    def _note(self, name: str, value: str, line: str) -> None:
        if name == "#EXT-X-MEDIA-SEQUENCE":
            self._sequence = int(value)
        elif name == "#EXT-X-DISCONTINUITY":
            self._discontinuities += 1
            self._splices += 1
        elif name == "#EXT-X-KEY":
            self._key = parse_m3u8_attributes(value)
        elif name == "#EXT-X-MAP" and (tag := parse_m3u8_attributes(value)) != self._init_tag:
            url = self._address(tag["URI"], "extra_param_to_segment_url")
            self._init = Fragment(url, _byte_range(tag.get("BYTERANGE"), 0), self._cipher())
            self._init_tag = tag
            self._splices += 1
        elif _ADVERT_BEGINS.match(line):
            self._is_advert = True
            self._splices += 1
        elif _ADVERT_ENDS.match(line):
            self._is_advert = False

    def _cipher(self) -> Cipher | None:
        if self._key.get("METHOD") != "AES-128":
            return None
        given = self.stream.get("hls_aes") or {}
        stated_iv = given.get("iv") or self._key.get("IV")
        iv = (int(stated_iv, 16) if stated_iv else self._sequence).to_bytes(16)
        if given.get("key"):
            return Cipher(bytes.fromhex(given["key"].removeprefix("0x")), iv)
        extras = ("extra_param_to_key_url", "extra_param_to_segment_url")
        return Cipher(given.get("uri") or self._address(self._key["URI"], *extras), iv)

    def _address(self, uri: str, *extras: str) -> str:
        url = urljoin(self.url, uri)
        query = next(filter(None, map(self.stream.get, extras)), None)
        return update_url_query(url, parse_qs(query)) if query else url


def _byte_range(stated: str | None, next_byte: int) -> range | None:
    if not stated:
        return None
    length, _, offset = stated.partition("@")
    start = int(offset or next_byte)
    return range(start, start + int(length))


def _length(stated: str) -> tuple[float | None, float]:
    """The stated seconds, and the least: its last digit may have been rounded up."""
    if not (match := _LENGTH.match(stated)):
        return None, 0
    seconds = float(match[1])
    return seconds, max(seconds - 10.0 ** -len(match[2] or ""), 0)
