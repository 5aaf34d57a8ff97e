"""Tells a whole fragment from one that a site has cut, or replaced with an error page.

Only what is known to be wrong is refused. Anything unknown is left for ffmpeg to judge. A
fragment that is cut exactly between two MP4 chunks or AAC frames looks whole here, and only its
piece's length can show the loss.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from clipferry.adapters.ytdlp.child.streams import boxes
from clipferry.adapters.ytdlp.child.streams.sections import Fragment
from clipferry.adapters.ytdlp.child.streams.transport import (
    PACKET_BYTES,
    Packets,
    first_packet,
    read_packets,
)

NEGLIGIBLE_SECONDS = 0.1  # Some writers end with a fragment of no length, which may be empty.
_SHORT_SHARE = 0.9
_SMALLEST_BYTES = 8  # The header of one box.

_NOT_TEXT = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_PICTURES = (b"\x89PNG", b"GIF8", b"\xff\xd8\xff")
_ADTS_HEADER = re.compile(rb"\xff[\xf0\xf1\xf8\xf9]")
_WEBM_CLUSTER = bytes.fromhex("1f43b675")


@dataclass(frozen=True)
class Content:
    data: bytes
    packets: Packets | None = None
    is_short: bool = False
    """It holds less time than it should. That alone may be a pause in the sound or the picture."""

    @property
    def keyframes(self) -> Sequence[bool]:
        """Empty for what has none, or is not understood."""
        if self.packets:
            return self.packets.keyframes
        return list(boxes.keyframes(self.data)) if boxes.is_mp4(self.data) else ()

    @property
    def frames(self) -> int:
        """It is 0 for what is not understood."""
        if self.packets:
            return len(self.packets.keyframes)
        return boxes.frames(self.data) if boxes.is_mp4(self.data) else 0


def is_text(data: bytes) -> bool:
    return not _NOT_TEXT.search(data)


def checked_init(data: bytes) -> Content | None:
    if boxes.is_mp4(data):
        return Content(boxes.without_index(data)) if boxes.is_whole(data, is_init=True) else None
    return None if len(data) < _SMALLEST_BYTES or is_text(data) else Content(data)


def checked(data: bytes, fragment: Fragment) -> Content | None:
    """What to keep of a fragment, or None if it is not whole."""
    if fragment.seconds is None:  # It may be any stretch of a file's bytes.
        return None if is_text(data) else Content(data)
    content = _checked_media(data, fragment)
    return Content(b"") if not content and fragment.seconds < NEGLIGIBLE_SECONDS else content


def _checked_media(data: bytes, fragment: Fragment) -> Content | None:
    if len(data) < _SMALLEST_BYTES or is_text(data):
        return None
    if boxes.is_mp4(data):
        is_whole = boxes.is_whole(data, is_init=False)
    elif data.startswith(_WEBM_CLUSTER):
        is_whole = _has_whole_clusters(data)
    elif (start := first_packet(data)) is not None:
        return _checked_packets(data, start, fragment)
    elif data.startswith(b"ID3") or _ADTS_HEADER.match(data):
        is_whole = _has_whole_frames(data)
    else:
        is_whole = not data.startswith(_PICTURES)
    return Content(data) if is_whole else None


def _checked_packets(data: bytes, start: int, fragment: Fragment) -> Content | None:
    whole_packets = (len(data) - start) // PACKET_BYTES
    end = start + whole_packets * PACKET_BYTES  # What follows is a cut packet, or a disguise's end.
    packets = read_packets(data[start:end])
    is_short = falls_short(packets, fragment.least_seconds)
    is_cut = data[end : end + 1] == b"G"
    return None if is_cut or not packets.has_media else Content(data[start:end], packets, is_short)


def falls_short(packets: Packets, seconds: float) -> bool:
    return packets.seconds < seconds * _SHORT_SHARE - NEGLIGIBLE_SECONDS


def _has_whole_frames(data: bytes) -> bool:
    """For packed audio: AAC frames behind ID3 tags."""
    position, has_sound = 0, False
    while position < len(data):
        head = data[position : position + 10]
        if head.startswith(b"ID3"):
            position += 10 + sum(it << 7 * n for n, it in enumerate(reversed(head[6:])))
        elif _ADTS_HEADER.match(head):
            position += max(int.from_bytes(head[3:6]) >> 5 & 0x1FFF, 7)
            has_sound = True
        else:
            return True
    return has_sound and position == len(data)


def _has_whole_clusters(data: bytes) -> bool:
    position = 0
    while data.startswith(_WEBM_CLUSTER, position) and position + 4 < len(data):
        width = 9 - data[position + 4].bit_length()
        unknown = 2 ** (7 * width) - 1
        size = int.from_bytes(data[position + 4 : position + 4 + width]) & unknown
        if size == unknown:
            return True
        position += 4 + width + size
    return position <= len(data)
