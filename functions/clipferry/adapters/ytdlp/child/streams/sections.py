"""A stream as its manifest lays it out, and the part of it that a clip needs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isfinite

from clipferry.adapters.ytdlp.child.client import Info
from clipferry.adapters.ytdlp.messages import PieceFacts
from clipferry.domain.media.specs import Clip

# Neighbouring fragments overlap by a few frames, since picture and sound are not cut together.
CLIP_MARGIN_SECONDS = 0.25
MAX_STEP_BACK_SECONDS = 60


@dataclass(frozen=True, slots=True)
class Cipher:
    """AES-128 in CBC mode."""

    key: bytes | str
    """The key, or its address."""
    iv: bytes


@dataclass(frozen=True, slots=True, eq=False)
class Fragment:
    url: str
    byte_range: range | None = None
    cipher: Cipher | None = None
    start_seconds: float = 0
    """By the viewer's clock."""
    seconds: float | None = None
    """As the manifest states it."""
    least_seconds: float = 0
    is_nominal: bool = False
    """Its stated length only repeats the one before it, and may never have been measured."""
    is_optional: bool = False
    """No manifest lists it. It follows from a rounded length, so it may not exist."""

    @property
    def end_seconds(self) -> float:
        return self.start_seconds + (self.seconds or 0)


@dataclass(frozen=True, kw_only=True)
class Section:
    """An HLS stream between two discontinuities, or one representation in a DASH period."""

    number: int
    start_seconds: float
    end_seconds: float
    init: Fragment | None = None
    fragments: Sequence[Fragment] = ()
    file: Info | None = None
    """The plain file that holds all of it, if there is one."""
    clock_offset_seconds: float | None = None
    """How far its timestamps are ahead of the viewer's clock."""
    drift_seconds: float = 0
    """How much later than stated a fragment may begin."""
    slack_seconds: float = 0
    """How much less the fragments may hold together than each promises."""
    earlier: Sequence[Fragment] = ()
    """Those just before a clip, in which the keyframe that it starts from may be."""
    is_excerpt: bool = False

    @property
    def has_exact_lengths(self) -> bool:
        """DASH states them in ticks of the media's own clock, or is known to state none."""
        return self.clock_offset_seconds is not None

    @property
    def facts(self) -> PieceFacts:
        start = self.fragments[0].start_seconds if self.fragments else self.start_seconds
        start, offset = max(start, self.start_seconds), self.clock_offset_seconds
        least = min(sum(it.least_seconds for it in self.fragments), self.end_seconds - start)
        is_period = offset is not None and isfinite(self.end_seconds)
        return PieceFacts(
            section=self.number,
            start_seconds=start,
            clock_seconds=None if offset is None else start + offset,
            least_seconds=max(least - self.slack_seconds, 0),
            period_end_seconds=self.end_seconds if is_period else None,
        )

    def one_fragment_earlier(self) -> "Section":
        *earlier, first = self.earlier
        return replace(self, earlier=earlier, fragments=[first, *self.fragments])


def needed_for(clip: Clip, sections: Sequence[Section]) -> list[Section]:
    """A clip that misses the stream gets its nearest end, whose probe then tells why."""
    begun = [it for it in sections if it.start_seconds < clip.end_seconds] or [sections[0]]
    shown = [it for it in begun if it.end_seconds > clip.start_seconds] or [begun[-1]]
    return [_excerpt(section, clip) for section in shown]


def _excerpt(section: Section, clip: Clip) -> Section:
    fragments = section.fragments
    if not fragments or any(it.seconds is None for it in fragments):
        return section
    start = clip.start_seconds - section.drift_seconds
    end = clip.end_seconds + CLIP_MARGIN_SECONDS
    last = max(sum(it.start_seconds < end for it in fragments) - 1, 0)
    first = min(sum(it.end_seconds <= start for it in fragments), last)
    if fragments[first].is_optional:
        first -= 1
    return replace(
        section,
        fragments=fragments[first : last + 1],
        earlier=[it for it in fragments[:first] if it.end_seconds > start - MAX_STEP_BACK_SECONDS],
        is_excerpt=first > 0 or last < len(fragments) - 1,
    )
