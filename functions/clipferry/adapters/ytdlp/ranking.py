"""Ranks a video's renditions by what the ladder is expected to make of each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from clipferry.adapters.ytdlp.forecasts import Rendition, expected_plan
from clipferry.adapters.ytdlp.messages import ItemFormats
from clipferry.domain.failures import VideoUnavailable
from clipferry.domain.media.capacity import FULL_CAPACITY, Capacity
from clipferry.domain.media.ladder import GOOD_SIDE_PIXELS, SizeBudget, strategies_by_limit
from clipferry.domain.media.plans import Plan
from clipferry.domain.media.specs import MAX_PARTS, DownloadSpec, Variant
from clipferry.domain.media.strategies import EncodingStrategy

WORTH_REENCODING = 1.5  # Re-encoding a sound loses more than a somewhat higher bit rate gains.

# How many times longer a picture's side must be to make up for a drawback.
_WORTH_LEAN_SOUND = 1.6  # More than the step from 480p to 720p, or from 720p to 1080p.
_WORTH_ENCODING = 2.5  # Someone is waiting: an encoded 1080p beats a copied 360p, but not 480p.
_BLOCK_PIXELS = 16  # Encoders round sides to whole blocks, so some sites' 360p is 640x352.


@dataclass(frozen=True)
class Candidate:
    rendition: Rendition
    is_lean: bool = False
    """The site has a better sound for this picture."""


class _Drawbacks(NamedTuple):
    """Lower is better, and each field outranks those after it."""

    missing_pixels: int  # How far the side is below a good one.
    is_over_cap: bool
    splitting: tuple[float, ...]  # Empty for one file, which so comes before any parts.
    smallness: float
    sound_loss: float
    decoding: tuple[float, ...]  # Empty for a copy.


@dataclass(frozen=True)
class Forecast:
    rendition: Rendition
    strategy: EncodingStrategy
    drawbacks: _Drawbacks


def is_good_side(side_pixels: int) -> bool:
    return side_pixels > GOOD_SIDE_PIXELS - _BLOCK_PIXELS


def rank(
    candidates: Sequence[Candidate],
    item: ItemFormats,
    spec: DownloadSpec,
    *,
    seconds: float,
    capacity: Capacity = FULL_CAPACITY,
) -> list[Forecast]:
    """Best first, and in the candidates' order among equals.

    The spec's limit on parts plays no role here. Every chat takes the first outcome within its own
    limit from the same list, which is what lets the caches share results among them. If the site's
    sizes were wrong, a chat may share a result that keeps its limits but is not its own best.
    """
    budget = SizeBudget(
        part_bytes=spec.max_file_bytes,
        max_parts=MAX_PARTS,
        speed=capacity.speed,
        memory_bytes=capacity.program_bytes,
    )
    outcomes = (
        it for each in candidates for it in _outcomes(each, item, spec.variant, budget, seconds)
    )
    return sorted(outcomes, key=lambda outcome: outcome.drawbacks)


def _outcomes(
    candidate: Candidate, item: ItemFormats, variant: Variant, budget: SizeBudget, seconds: float
) -> Iterator[Forecast]:
    """The rungs that the ladder takes under some limit on parts, from the most parts down."""
    try:
        plan = expected_plan(candidate.rendition, item, variant)
    except VideoUnavailable:
        return
    earlier = []
    for strategy in strategies_by_limit(plan, budget, seconds_left=seconds):
        # A later rung must not outrank an earlier one, which the ladder would take instead of it.
        earlier.append(_drawbacks(candidate, plan, strategy))
        yield Forecast(candidate.rendition, strategy, max(earlier))


def _drawbacks(candidate: Candidate, plan: Plan, strategy: EncodingStrategy) -> _Drawbacks:
    picture, encoding = candidate.rendition[0], strategy.encoding
    source_side = picture.shorter_side_pixels or 0
    side = min(encoding.size if encoding else (source_side, plan.max_side_pixels))
    # Where the picture is encoded, the ladder shares out the bits, and its sound is no drawback.
    is_lean = candidate.is_lean or (strategy.is_reduced and encoding is None)
    sound_loss = 1 / (1 + _sound_worth(plan, strategy)) if is_lean else 0
    cost = (_WORTH_ENCODING if encoding else 1) * (_WORTH_LEAN_SOUND if is_lean else 1)
    return _Drawbacks(
        missing_pixels=0 if is_good_side(side) else GOOD_SIDE_PIXELS - side,
        is_over_cap=plan.must_shrink and encoding is None,
        splitting=(encoding is not None, sound_loss, strategy.parts) if strategy.parts > 1 else (),
        smallness=-side / cost,
        sound_loss=sound_loss,
        decoding=(source_side, not picture.is_playable) if encoding else (),
    )


def _sound_worth(plan: Plan, strategy: EncodingStrategy) -> float:
    source_rate = plan.sound.stream.bits_per_second if plan.sound else 0
    if strategy.sound_bits_per_second is None:
        return source_rate * WORTH_REENCODING
    return min(source_rate, strategy.sound_bits_per_second)
