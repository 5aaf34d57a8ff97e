"""Writes a section's fragments to one file, in order, and asks again for any that is not whole."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from pathlib import Path

from clipferry.adapters.ytdlp.child.streams.contents import (
    Content,
    checked,
    checked_init,
    falls_short,
)
from clipferry.adapters.ytdlp.child.streams.sections import Fragment, Section
from clipferry.adapters.ytdlp.child.streams.transfers import Transfers
from clipferry.adapters.ytdlp.child.streams.transport import Packets
from clipferry.adapters.ytdlp.messages import PieceFacts
from clipferry.domain.failures import Reason, VideoUnavailable

PAUSES_SECONDS = (0.1, 0.3)  # One for each retry of a fragment that is not whole.

_MAX_ROUNDING_SECONDS = 0.05
_LEAST_SLIDE_SECONDS = 0.5  # A shorter fragment of one frame is only a stream's remainder.
# How little of its stated length a whole fragment of HLS may hold: if the next one's timestamps
# follow on, and if they are not read.
_LEAST_PROVEN_SHARE = 2 / 3
_LEAST_ASSUMED_SHARE = 0.9


class NeedsWholeStream(Exception):
    """The playlist's lengths are too rough to place a fragment, or it would pass for a photo."""


def write_piece(section: Section, path: Path, transfers: Transfers) -> PieceFacts:
    section = _from_keyframe(section, transfers)
    held: list[Packets | None] = []
    with path.open("wb") as file:
        if section.init:
            file.write(_read(section.init, transfers, checked_init).data)
            transfers.release(section.init, is_kept=True)
        for fragment, following in zip_longest(section.fragments, section.fragments[1:]):
            content = _read_whole(fragment, following, transfers)
            file.write(content.data)
            transfers.release(fragment, is_kept=True)
            held.append(content.packets and replace(content.packets, keyframes=(), counters={}))
    if not section.has_exact_lengths:
        section = replace(section, slack_seconds=_overstated_seconds(section, held))
    return section.facts


def _overstated_seconds(section: Section, held: list[Packets | None]) -> float:
    """A playlist's small errors add up, and would pass for a missing end."""
    *earlier, last = section.fragments
    most_missing = section.facts.least_seconds * (1 - _LEAST_ASSUMED_SHARE)
    seconds = min(last.least_seconds, most_missing) if last.is_nominal else 0
    for fragment, packets, later in zip(earlier, held, held[1:], strict=False):
        least = fragment.least_seconds
        kept = _due_seconds(fragment, packets, later) if packets else least * _LEAST_ASSUMED_SHARE
        seconds += least - kept
    return seconds


def _due_seconds(fragment: Fragment, packets: Packets, later: Packets | None) -> float:
    """What the playlist promises, unless the next fragment's timestamps leave less room."""
    least, room = fragment.least_seconds, later and packets.seconds_until(later)
    return room if room and least * _LEAST_PROVEN_SHARE <= room < least else least


def _from_keyframe(section: Section, transfers: Transfers) -> Section:
    """A fragment need not begin with a keyframe. In one that ends before the clip, any will do.

    Only MPEG-TS is measured against the playlist. With HLS in MP4, a clip is early by as much as
    the lengths are overstated, or by a few frames if its fragment begins with no keyframe.
    """
    is_before_clip = False
    while section.is_excerpt:
        first = section.fragments[0]
        content = _read(first, transfers, partial(checked, fragment=first))
        if content.frames == 1 and (first.seconds or 0) >= _LEAST_SLIDE_SECONDS:
            raise NeedsWholeStream
        if not section.earlier:
            break
        if _is_rounded(first, content):
            raise NeedsWholeStream
        keyframes = content.keyframes
        if not keyframes or keyframes[0] or (is_before_clip and any(keyframes)):
            break
        section, is_before_clip = section.one_fragment_earlier(), True
    return section


def _read_whole(fragment: Fragment, following: Fragment | None, transfers: Transfers) -> Content:
    def check(data: bytes) -> Content | None:
        content = checked(data, fragment)
        if not (content and content.packets and content.is_short):
            return content
        later = following and _read(following, transfers, partial(checked, fragment=following))
        packets, later_packets = content.packets, later.packets if later else None
        is_short = falls_short(packets, _due_seconds(fragment, packets, later_packets))
        return None if is_short and packets.has_lost_its_end(later_packets) else content

    return _read(fragment, transfers, check)


def _read(
    fragment: Fragment, transfers: Transfers, check: Callable[[bytes], Content | None]
) -> Content:
    for pause_seconds in (0, *PAUSES_SECONDS):
        time.sleep(pause_seconds)
        data = transfers.read(fragment)
        if content := Content(b"") if data is None else check(data):
            return content
        transfers.release(fragment, is_kept=False)
    raise VideoUnavailable(Reason.INCOMPLETE)


def _is_rounded(fragment: Fragment, content: Content) -> bool:
    stated = fragment.seconds or 0
    may_be_rounded = fragment.is_nominal or stated - fragment.least_seconds > _MAX_ROUNDING_SECONDS
    packets = content.packets
    measured = packets.lead_seconds if packets and packets.keyframes else stated
    return may_be_rounded and abs(measured - stated) > _MAX_ROUNDING_SECONDS
