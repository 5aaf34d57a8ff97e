"""The ladder: encoding strategies, best first, that fit the limits on size, time and memory.

A limit on parts only removes strategies, and never reorders or alters the others. The caches rely
on that when they share one result among chats with different limits.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, product
from math import inf, sqrt

from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.capacity import decoding_bytes
from clipferry.domain.media.plans import Plan
from clipferry.domain.media.specs import MAX_PARTS
from clipferry.domain.media.strategies import Encoding, EncodingStrategy, Preset
from clipferry.domain.media.streams import USUAL_FRAMES_PER_SECOND, Run, VideoStream

GOOD_SIDE_PIXELS = 360  # Below this, parts are better than a smaller picture.
SMALLER_SIDES = (1080, 720, 480, GOOD_SIDE_PIXELS)
WATCHABLE_360P_BITS_PER_SECOND = 250_000
SOUND_BITS_PER_SECOND = {1: (64_000, 48_000), 2: (128_000, 96_000, 64_000)}  # By channels.
MAX_SOUND_SHARE = 0.25  # Of an encoded video's bits, unless the lowest rate takes more.
MAX_BUFFER_SECONDS = 4
WORK_SHARE = 0.7  # Of the time left. The rest is for a bad estimate, thumbnails and S3.

_MARGIN = 0.97  # Encoders hold a rate only roughly.
_HEADER_BYTES = 2_000
_INDEX_BITS_PER_SECOND = 6_000  # An MP4 lists each frame and each packet of sound.
_SILENCE_BITS_PER_SECOND = 1_000
_COUNTLESS_PARTS = 4 * MAX_PARTS  # A video that needs more than this is simply too large.


@dataclass(frozen=True, kw_only=True)
class SizeBudget:
    part_bytes: float
    max_parts: int
    speed: float = 1  # How fast this machine works, where 1 is what `work_seconds` assumes.
    memory_bytes: float = inf  # For ffmpeg.
    threads: int = 1  # At most. A strategy is open if it fits the memory on one.

    def threads_for(self, strategy: EncodingStrategy, plan: Plan) -> int:
        if not (strategy.encoding and plan.picture):
            return 1
        picture = plan.picture.stream
        return strategy.encoding.threads(picture, most=self.threads, memory_bytes=self.memory_bytes)

    def after_overshoot(self, strategy: EncodingStrategy, *, times: float) -> "SizeBudget":
        """Shrinks the budget after a part was `times` the limit, which rules out that strategy."""
        return replace(self, part_bytes=strategy.part_bytes / times * _MARGIN)

    def after_lag(
        self, strategy: EncodingStrategy, plan: Plan, *, needed_seconds: float
    ) -> "SizeBudget":
        return replace(self, speed=strategy.work_seconds(plan) / needed_seconds)

    def after_running_out(self, strategy: EncodingStrategy, plan: Plan) -> "SizeBudget":
        """Gives up threads first, which costs only time. On one thread, it rules out a strategy
        that took more memory than was expected, and those near it."""
        if (threads := self.threads_for(strategy, plan)) > 1:
            return replace(self, threads=max(threads // 4, 1))
        expected_bytes = strategy.memory_bytes(plan, threads=1)
        if not (strategy.encoding and plan.picture):
            return replace(self, memory_bytes=0)
        # Only the encoder's part can be saved, since every encoding decodes the same picture.
        source_bytes = decoding_bytes(plan.picture.stream, threads=1)
        return replace(self, memory_bytes=(source_bytes + expected_bytes) / 2)


@dataclass(frozen=True)
class _SoundChoice:
    bits_per_second: float
    encoded_at: int | None = None
    is_reduced: bool = False


def choose_strategy(plan: Plan, budget: SizeBudget, *, seconds_left: float) -> EncodingStrategy:
    """Raises TOO_MANY_PARTS if more parts would do. Otherwise it raises TOO_LARGE if nothing fits,
    LOW_MEMORY if more memory would do, and TOO_SLOW if nothing that fits can finish."""
    for strategy in timely_strategies(plan, budget, seconds_left=seconds_left):
        return strategy
    unlimited = replace(budget, max_parts=_COUNTLESS_PARTS)
    if others := list(strategies_by_limit(plan, unlimited, seconds_left=seconds_left)):
        raise VideoUnavailable(Reason.TOO_MANY_PARTS, needed_parts=others[-1].parts)
    if any(timely_strategies(plan, replace(budget, memory_bytes=inf), seconds_left=seconds_left)):
        raise VideoUnavailable(Reason.LOW_MEMORY)
    raise VideoUnavailable(Reason.TOO_SLOW if any(_ladder(plan, budget)) else Reason.TOO_LARGE)


def timely_strategies(
    plan: Plan, budget: SizeBudget, *, seconds_left: float
) -> Iterator[EncodingStrategy]:
    """Every strategy that fits and can finish, best first."""
    most_seconds = seconds_left * WORK_SHARE * budget.speed
    for strategy in _ladder(plan, budget):
        has_room = strategy.memory_bytes(plan, threads=1) <= budget.memory_bytes
        if has_room and strategy.work_seconds(plan) <= most_seconds:
            yield strategy


def strategies_by_limit(
    plan: Plan, budget: SizeBudget, *, seconds_left: float
) -> Iterator[EncodingStrategy]:
    """The strategies that are taken under the budget's limit on parts and under each lower one."""
    while budget.max_parts and (
        strategy := next(timely_strategies(plan, budget, seconds_left=seconds_left), None)
    ):
        yield strategy
        budget = replace(budget, max_parts=strategy.parts - 1)


def is_limited_by_parts(plan: Plan, budget: SizeBudget, *, seconds_left: float) -> bool:
    """Whether a chat that allows more parts would get a different strategy."""
    unlimited = replace(budget, max_parts=MAX_PARTS)
    best = next(timely_strategies(plan, unlimited, seconds_left=seconds_left), None)
    return best is not None and best.parts > budget.max_parts


def is_held_back(
    strategy: EncodingStrategy, plan: Plan, ample: SizeBudget, *, seconds_left: float
) -> bool:
    """Whether the budget of a larger machine would give another picture size, or other parts."""

    def outline(it: EncodingStrategy) -> object:
        return it.encoding and it.encoding.size, it.parts

    best = next(timely_strategies(plan, ample, seconds_left=seconds_left), strategy)
    return outline(best) != outline(strategy)


def fewest_parts(plan: Plan, budget: SizeBudget) -> int:
    """The fewest parts that any strategy needs, however slow, and at most `budget.max_parts`."""
    limits = range(1, budget.max_parts)
    possible = (it for it in limits if any(_ladder(plan, replace(budget, max_parts=it))))
    return next(possible, budget.max_parts)


def watchable_bits_per_second(picture: VideoStream, size: tuple[int, int]) -> float:
    """Grows more slowly than the pixels do: about 0.75 Mbit/s at 720p and 1.45 at 1080p."""
    pixels = size[0] * size[1]
    motion = sqrt(max(1, picture.frames_per_second / USUAL_FRAMES_PER_SECOND))
    usual: float = WATCHABLE_360P_BITS_PER_SECOND * (pixels / (640 * 360)) ** 0.8 * motion
    # A low source rate shows simple content, such as slides, which needs fewer bits. A source in a
    # newer codec needs more bits as H.264 than it has now.
    own: float = picture.bits_per_second * (pixels / (picture.width * picture.height)) ** 0.5
    own *= 0.7 if picture.codec == "h264" else 1.2
    return min(usual, own or usual)


def _ladder(plan: Plan, budget: SizeBudget) -> Iterator[EncodingStrategy]:
    """Every strategy that fits, best first, however long it takes."""
    if plan.picture is None:
        yield from _audio_ladder(plan, budget)
        return
    if plan.is_one_file:
        budget = replace(budget, max_parts=1)
    sides = [plan.max_side_pixels, *(it for it in SMALLER_SIDES if it < plan.max_side_pixels)]
    sizes = list(dict.fromkeys(map(plan.picture.stream.encoded_size, sides)))
    if not plan.prefers_encoding:
        yield from _copied_whole(plan, budget)
    yield from _encoded(plan, budget, sizes, [1])
    if not plan.prefers_encoding:
        yield from _copied_parts(plan, budget)
    yield from _encoded(plan, budget, sizes, range(2, budget.max_parts + 1))
    if plan.prefers_encoding:  # Even so, a copy beats an unwatchable encoding, or none.
        yield from _copied_whole(plan, budget)
        yield from _copied_parts(plan, budget)


def _audio_ladder(plan: Plan, budget: SizeBudget) -> Iterator[EncodingStrategy]:
    """Tries one file at each bit rate, then a copy in parts, then encoding in the fewest parts."""
    choices, several = _sound_choices(plan), range(2, budget.max_parts + 1)
    rungs = [(1, choice) for choice in choices]
    rungs += [(parts, choices[0]) for parts in several if not choices[0].encoded_at]
    rungs += [(parts, choice) for parts in several for choice in choices if choice.encoded_at]
    for parts, sound in rungs:
        seconds = plan.seconds / parts
        part_bytes = sound.bits_per_second * seconds / 8
        if parts > 1 or sound.encoded_at:  # A whole copy is cheap enough to try on a near miss.
            part_bytes = part_bytes / _MARGIN + _HEADER_BYTES
        if part_bytes <= budget.part_bytes:
            yield EncodingStrategy(
                sound_bits_per_second=sound.encoded_at,
                cut_seconds=_even_cuts(plan, parts),
                part_bytes=part_bytes,
                is_reduced=sound.is_reduced,
            )


def _sound_choices(plan: Plan) -> list[_SoundChoice]:
    """The ways to carry the sound, best first."""
    if plan.sound is None:
        return [_SoundChoice(_SILENCE_BITS_PER_SECOND if plan.adds_silence else 0)]
    sound = plan.sound.stream
    rates = SOUND_BITS_PER_SECOND[min(sound.channels, 2)]
    best = _SoundChoice(rates[0], encoded_at=rates[0])
    if plan.sound.can_be_copied:
        best = _SoundChoice(sound.bits_per_second)
    lower = [rate for rate in rates if rate < best.bits_per_second * 0.9]
    return [best, *(_SoundChoice(rate, encoded_at=rate, is_reduced=True) for rate in lower)]


def _copied_whole(plan: Plan, budget: SizeBudget) -> Iterator[EncodingStrategy]:
    """Copies into one file. It ignores the MP4 index, since a copy is cheap to try and discard."""
    if plan.picture is None or not plan.picture.can_be_copied:
        return
    picture = plan.picture.stream
    picture_bits = picture.bits_per_second * (picture.duration_seconds or plan.seconds)
    sound_seconds = (plan.sound and plan.sound.stream.duration_seconds) or plan.seconds
    for sound in _sound_choices(plan):
        size_bytes = (picture_bits + sound.bits_per_second * sound_seconds) / 8
        if size_bytes <= budget.part_bytes:
            yield EncodingStrategy(
                sound_bits_per_second=sound.encoded_at,
                part_bytes=size_bytes,
                is_reduced=sound.is_reduced,
            )


def _encoded(
    plan: Plan, budget: SizeBudget, sizes: Sequence[tuple[int, int]], part_counts: Sequence[int]
) -> Iterator[EncodingStrategy]:
    """Yields each size and preset, in the fewest parts whose bit rate makes it watchable."""
    if plan.picture is None:
        return
    is_only_to_fit = plan.picture.can_be_copied and not plan.prefers_encoding
    choices = _sound_choices(plan)
    floors = {size: watchable_bits_per_second(plan.picture.stream, size) for size in sizes}
    # More parts take no less time, except by letting the sound be copied.
    untried = {is_encoded: list(product(sizes, Preset)) for is_encoded in (False, True)}
    for parts in part_counts:
        seconds = plan.seconds / parts
        rate = (budget.part_bytes * _MARGIN - _HEADER_BYTES) * 8 / seconds - _INDEX_BITS_PER_SECOND
        sound = next(
            (it for it in choices if it.bits_per_second <= rate * MAX_SOUND_SHARE), choices[-1]
        )
        # The encoder may spend its buffer on top of its rate.
        buffer_seconds = min(MAX_BUFFER_SECONDS, seconds / 5)
        cap = (rate - sound.bits_per_second) * seconds / (seconds + buffer_seconds)

        rungs = untried[sound.encoded_at is not None]
        for size, preset in list(rungs):
            if cap >= floors[size] * preset.bit_rate_factor:
                rungs.remove((size, preset))
                yield EncodingStrategy(
                    encoding=Encoding(
                        size=size,
                        preset=preset,
                        max_bits_per_second=int(cap),
                        buffer_bits=int(cap * buffer_seconds),
                    ),
                    sound_bits_per_second=sound.encoded_at,
                    cut_seconds=_even_cuts(plan, parts),
                    part_bytes=budget.part_bytes,
                    is_reduced=is_only_to_fit or sound.is_reduced or size != sizes[0],
                )


def _copied_parts(plan: Plan, budget: SizeBudget) -> Iterator[EncodingStrategy]:
    if plan.picture is None or not plan.picture.can_be_copied:
        return
    for sound in _sound_choices(plan):
        yield from _cut_between(plan.picture.stream.runs, sound, budget)


def _cut_between(
    runs: Sequence[Run], sound: _SoundChoice, budget: SizeBudget
) -> Iterator[EncodingStrategy]:
    beside = (sound.bits_per_second + _INDEX_BITS_PER_SECOND) / 8
    weights = [run.size_bytes + run.seconds * beside for run in runs]
    most = budget.part_bytes * _MARGIN - _HEADER_BYTES
    if not runs or max(weights) > most:
        return
    totals = list(accumulate(weights, initial=0))
    parts = len(_starts(totals, most)) + 1
    if not 1 < parts <= budget.max_parts:
        return
    # Find the smallest part size that needs no more parts, so that the last is not a few seconds.
    too_little = max(weights)
    while most - too_little > 1:
        middle = (most + too_little) / 2
        if len(_starts(totals, middle)) < parts:
            most = middle
        else:
            too_little = middle
    frames_before = list(accumulate((run.frames for run in runs), initial=0))
    yield EncodingStrategy(
        sound_bits_per_second=sound.encoded_at,
        cut_frames=tuple(frames_before[index] for index in _starts(totals, most)),
        part_bytes=most + _HEADER_BYTES,
        is_reduced=sound.is_reduced,
    )


def _starts(totals: Sequence[float], most: float) -> list[int]:
    """Fills each part in turn, and returns the index of the first run of each later part.

    `totals` has the weight of all that comes before each run, and lastly that of the whole.
    """
    starts, index = [], 0
    # A part takes at least one run, or a rounding error could keep this from ending.
    while (index := bisect_right(totals, totals[index] + most, index + 2) - 1) < len(totals) - 1:
        starts.append(index)
    return starts


def _even_cuts(plan: Plan, parts: int) -> tuple[float, ...]:
    return tuple(plan.seconds * part / parts for part in range(1, parts))
