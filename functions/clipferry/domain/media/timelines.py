"""Puts a stream's pieces on the viewer's clock, and holds them to what was promised."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.files import Piece
from clipferry.domain.media.plans import Plan
from clipferry.domain.media.specs import Clip
from clipferry.domain.media.streams import Source

PROMISE_TOLERANCE_SECONDS = 0.5
# A file that starts further than this from where its manifest says is not on the manifest's clock.
MAX_CLOCK_ERROR_SECONDS = 10
_PERIOD_TOLERANCE_SECONDS = 0.25
_RESULT_TOLERANCE_SECONDS = 1
_RESULT_TOLERANCE_SHARE = 0.02


class ProbedPiece(NamedTuple):
    piece: Piece
    source: Source


def check_length(piece: Piece, source: Source) -> None:
    seconds = source.duration_seconds + source.skipped_seconds
    frame_seconds = source.picture.frame_seconds if source.picture else 0
    if seconds + frame_seconds + PROMISE_TOLERANCE_SECONDS < piece.least_seconds:
        raise VideoUnavailable(Reason.INCOMPLETE)


def check_result(plan: Plan, parts: Sequence[Source]) -> None:
    """ffmpeg reports no error when it leaves something out. The source was whole, so another
    download would end the same way."""
    tolerance = _RESULT_TOLERANCE_SECONDS + plan.seconds * _RESULT_TOLERANCE_SHARE
    if picture := plan.picture and plan.picture.stream:
        # What comes before the first keyframe cannot be shown, and a last frame may have no length.
        decodable = sum(run.seconds for run in picture.runs) or picture.duration_seconds or 0
        tolerance += (picture.duration_seconds or 0) - decodable + picture.frame_seconds
    is_short = sum(it.duration_seconds for it in parts) < plan.seconds - tolerance
    is_mute = plan.sound is not None and not any(it.sound for it in parts)
    if is_short or is_mute:
        raise VideoUnavailable(Reason.UNPLAYABLE)


def placed(section: Sequence[ProbedPiece]) -> list[Source]:
    """The files of one section, the picture's first, each with the start that keeps it in step."""
    (piece, lead), *others = section
    stated = _by_manifests_clock(piece, lead)
    # In the middle of a stream, the sound of a fragment may begin well before its picture.
    delay = lead.picture.delay_seconds if lead.picture and piece.start_seconds else 0
    lead = replace(lead, start_seconds=piece.start_seconds - delay if stated is None else stated)
    sources = [lead]
    for piece, source in others:
        starts = (
            _by_manifests_clock(piece, source) if stated is not None else None,
            _by_shared_clock(source, lead),
            piece.start_seconds,
        )
        sources.append(replace(source, start_seconds=next(it for it in starts if it is not None)))
    # The viewer's clock starts with whichever comes first.
    head_start = max(0, *(-it.start_seconds for it in sources))
    return [replace(it, start_seconds=it.start_seconds + head_start) for it in sources]


def shown_part(piece: Piece, source: Source, *, is_excerpt: bool) -> Clip | None:
    """What its period shows of a placed piece, if that is less than all. A piece that does not
    cover its period is on another clock than the manifest says, and is kept whole."""
    if piece.period_end_seconds is None:
        return None
    before = piece.start_seconds - source.start_seconds
    after = source.end_seconds - piece.period_end_seconds
    covers = min(before, 0 if is_excerpt else after) >= -_PERIOD_TOLERANCE_SECONDS
    if not covers or max(before, after) <= _PERIOD_TOLERANCE_SECONDS:
        return None
    return Clip(start_seconds=piece.start_seconds, end_seconds=piece.period_end_seconds)


def keeping_gaps(sections: Sequence[Plan], companion: Source) -> list[Plan]:
    """For one track's sections, where the other track runs on. If the clock runs on too, each
    section lasts until the next begins."""
    kept = []
    for section, following in pairwise(sections):
        now, then = _clock_seconds(section), _clock_seconds(following)
        if now is None or then is None or companion.clock_seconds is None or section.clip:
            kept.append(section)
            continue
        end = companion.clock_seconds + companion.duration_seconds
        runs_on = companion.clock_seconds - MAX_CLOCK_ERROR_SECONDS <= now and then < end
        kept.append(replace(section, seconds=max(section.seconds, then - now if runs_on else 0)))
    return [*kept, *sections[-1:]]


def _clock_seconds(section: Plan) -> float | None:
    track = section.picture or section.sound
    return track.source.clock_seconds if track else None


def main_size(sizes: Iterable[tuple[tuple[int, int], float]]) -> tuple[int, int]:
    """Given each size with how long it lasts. Neither a long, poor programme nor a short, sharp
    advert should decide alone, so the size that shows the most pixels in all wins."""
    weights: dict[tuple[int, int], float] = {}
    for size, length in sizes:
        weights[size] = weights.get(size, 0) + size[0] * size[1] * length
    return max(weights, key=lambda size: weights[size])


def _by_manifests_clock(piece: Piece, source: Source) -> float | None:
    if piece.clock_seconds is None or source.clock_seconds is None:
        return None
    error = source.clock_seconds - piece.clock_seconds
    return piece.start_seconds + error if abs(error) <= MAX_CLOCK_ERROR_SECONDS else None


def _by_shared_clock(source: Source, lead: Source) -> float | None:
    """None if the two would hardly be heard together, since their clocks are then unrelated."""
    if source.clock_seconds is None or lead.clock_seconds is None:
        return None
    start = lead.start_seconds + source.clock_seconds - lead.clock_seconds
    together = min(lead.end_seconds, start + source.duration_seconds)
    together -= max(lead.start_seconds, start)
    return start if together >= min(lead.duration_seconds, source.duration_seconds) / 4 else None
