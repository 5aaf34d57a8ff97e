"""Which of an item's streams to fetch for a download."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from clipferry.adapters.ytdlp.forecasts import Rendition, known_bytes, with_guesses
from clipferry.adapters.ytdlp.messages import ItemFormats, OfferedStream, Resolved
from clipferry.adapters.ytdlp.ranking import (
    WORTH_REENCODING,
    Candidate,
    Forecast,
    is_good_side,
    rank,
)
from clipferry.domain.failures import Reason, VideoUnavailable, most_telling
from clipferry.domain.media.capacity import FULL_CAPACITY, Capacity
from clipferry.domain.media.posts import Item, Post, takes_photos, time_shares
from clipferry.domain.media.specs import END_SECONDS, MAX_PARTS, DownloadSpec, Form, Variant

# The downloader has 900 seconds, some of which go on resolving and fetching. This is a constant,
# and not the time really left, so that the same spec always gets the same rendition from
# downloaders of one size. A smaller one may choose another, which is a blob of its own.
PLANNED_SECONDS = 750
# Each picture is tried with each sound. YouTube offers about 40 and 3 in one language.
MAX_PICTURES = 64
MAX_SOUNDS = 4

_LEANER_SHARE = 0.9  # A sound of nearly the same size is another copy, which saves nothing.
_CLIP_EXCESS_SECONDS = 20  # A clip is fetched in whole fragments, of up to ten seconds at each end.
_BOUNDLESS = 10**15
_LACKED_BY_PHOTOS = {Form.AUDIO: Reason.NO_SOUND, Form.SUBTITLES: Reason.NO_SUBTITLES}

T = TypeVar("T")


@dataclass(frozen=True)
class Choice:
    item: Item
    rendition: Rendition = ()


def choose_all(
    resolved: Resolved,
    spec: DownloadSpec,
    *,
    max_download_bytes: int,
    capacity: Capacity = FULL_CAPACITY,
) -> list[Choice]:
    """One choice an item. Raises VideoUnavailable if none of them can be fetched."""
    count = time_shares([item.is_photo for item in resolved.items if not item.failure])
    choices = [
        _choose(item, spec, max_download_bytes // count, capacity, seconds=PLANNED_SECONDS / count)
        for item in resolved.items
    ]
    failures = [choice.item.failure for choice in choices if choice.item.failure]
    if len(failures) == len(choices):
        reason = most_telling(failures)
        if reason is Reason.NOT_VIDEO and any(item.is_photo for item in resolved.items):
            reason = _LACKED_BY_PHOTOS.get(spec.variant.form, reason)
        raise VideoUnavailable(reason)
    return choices


def as_post(resolved: Resolved, choices: Sequence[Choice]) -> Post:
    facts = resolved.model_dump(exclude={"kind", "items"})
    return Post(items=tuple(choice.item for choice in choices), **facts)


def _choose(
    item: ItemFormats,
    spec: DownloadSpec,
    max_download_bytes: int,
    capacity: Capacity,
    *,
    seconds: float,
) -> Choice:
    variant = spec.variant
    if not item.streams:
        return Choice(Item(failure=item.failure or Reason.UNSUPPORTED))
    if item.is_photo:
        return _choose_photo(item.streams[0], variant)
    if item.subtitle_language:
        described = _described(item, (item.streams[0],), best=(item.streams[0],))
        return Choice(described.but(subtitle_language=item.subtitle_language), (item.streams[0],))
    has_picture = any(stream.has_picture for stream in item.streams)
    if variant.form is Form.GIF:
        if not has_picture:
            return Choice(Item(failure=Reason.NO_PICTURE))
        return _choose_video(_without_sound(item), spec, max_download_bytes, capacity, seconds)
    if variant.form is Form.VIDEO and has_picture:
        return _choose_video(item, spec, max_download_bytes, capacity, seconds)

    is_original = variant.form is Form.FILE
    renditions = _for_file(item.streams) if is_original else _for_sound(item.streams)
    if not renditions:
        return Choice(Item(failure=Reason.NO_SOUND))
    best = renditions[0]
    # The size of a picture that is dropped says nothing about the sound's.
    drops_picture = not is_original and best[0].has_picture
    kept_share = 0 if drops_picture else _kept_share(variant, item.duration_seconds)
    chosen = _by_size(renditions, spec, _fetchable(item, spec, max_download_bytes), kept_share)
    return Choice(_described(item, chosen, best=chosen if drops_picture else best), chosen)


def _choose_photo(original: OfferedStream, variant: Variant) -> Choice:
    if not takes_photos(variant):
        return Choice(Item(failure=Reason.NOT_VIDEO))
    return Choice(Item(format=original.id, is_photo=True), (original,))


def _without_sound(item: ItemFormats) -> ItemFormats:
    """Its pictures, as if all were mute. Of equal ones, one that truly is comes first."""
    pictures = sorted((it for it in item.streams if it.has_picture), key=lambda it: it.has_sound)
    lowest = min(it.language_preference for it in pictures)
    mute = {"has_sound": False, "promises_sound": False, "language_preference": lowest}
    return item.but(streams=[it.but(**mute) for it in pictures])


def _choose_video(
    item: ItemFormats,
    spec: DownloadSpec,
    max_download_bytes: int,
    capacity: Capacity,
    seconds: float,
) -> Choice:
    """Takes the rendition of which the ladder is expected to make the best result."""
    guessed = with_guesses(item)
    candidates = _for_video(guessed.streams, spec.variant)
    is_fetchable = _fetchable(item, spec, max_download_bytes)
    fetchable = [it for it in candidates if is_fetchable(it.rendition)]
    outcomes = rank(fetchable, guessed, spec, seconds=seconds, capacity=capacity)
    at_full_size = (
        rank(fetchable, guessed, spec, seconds=seconds) if capacity.is_small else outcomes
    )

    # A site's sizes can be too high, so something is fetched even if no rung is expected to fit.
    usual = [it for it in fetchable if not it.is_lean] or fetchable or candidates
    kept_share = _kept_share(spec.variant, item.duration_seconds)
    long_shot = _by_size([it.rendition for it in usual], spec, is_fetchable, kept_share)

    def within(max_parts: int, ranked: Sequence[Forecast] = outcomes) -> Rendition:
        return next((it.rendition for it in ranked if it.strategy.parts <= max_parts), long_shot)

    chosen = within(spec.max_parts)
    ideals = rank(candidates, guessed, spec.but(max_file_bytes=_BOUNDLESS), seconds=_BOUNDLESS)
    described = _described(item, chosen, best=ideals[0].rendition if ideals else chosen).but(
        is_limited=any(within(it) != chosen for it in range(spec.max_parts + 1, MAX_PARTS + 1)),
        has_smaller=any(within(it) != chosen for it in range(1, spec.max_parts)),
        is_held_back=within(spec.max_parts, at_full_size) != chosen,
        best_side_pixels=max(map(_side, _for_file(item.streams))),
    )
    as_stated = dict(zip(guessed.streams, item.streams, strict=True))
    return Choice(described, tuple(as_stated[stream] for stream in chosen))


def _described(item: ItemFormats, chosen: Rendition, *, best: Rendition) -> Item:
    return Item(
        format="+".join(stream.id for stream in chosen),
        duration_seconds=item.duration_seconds,
        has_subtitles=item.has_subtitles,
        is_reduced=chosen != best and _side(chosen) <= _side(best),
    )


def _fetchable(
    item: ItemFormats, spec: DownloadSpec, max_download_bytes: int
) -> Callable[[Rendition], bool]:
    """Of a stream that can be fetched in part, only a clip's share counts against the limit."""
    clip, seconds = spec.variant.clip, item.duration_seconds
    share = 1.0
    if clip and seconds:
        share = min(_kept_share(spec.variant, seconds) + _CLIP_EXCESS_SECONDS / seconds, 1)

    def is_fetchable(rendition: Rendition) -> bool:
        sizes = (known_bytes([it]) * (share if it.is_seekable else 1) for it in rendition)
        return sum(sizes) <= max_download_bytes

    return is_fetchable


def _by_size(
    renditions: Sequence[Rendition],
    spec: DownloadSpec,
    is_fetchable: Callable[[Rendition], bool],
    kept_share: float,
) -> Rendition:
    """The first that fits as it is, or else the smallest."""
    fitting = (
        rendition
        for rendition in renditions
        if is_fetchable(rendition) and known_bytes(rendition) * kept_share <= spec.max_file_bytes
    )
    return next(fitting, min(renditions, key=known_bytes))


def _for_video(streams: Sequence[OfferedStream], variant: Variant) -> list[Candidate]:
    """Each picture that may be sent, with the best sound and then with each leaner one."""
    sounds = _best_by(_separate_sounds(streams), lambda sound: sound.is_playable)
    renditions = _within_cap(_with_best_sound(streams, sounds), variant.max_side_pixels)
    renditions.sort(key=lambda it: (not it[0].is_playable, -_side(it)))
    renditions = _spread(renditions, MAX_PICTURES)
    most_bytes = known_bytes(sounds[:1]) * _LEANER_SHARE
    leaner = _spread([it for it in sounds if 0 < known_bytes([it]) < most_bytes], MAX_SOUNDS - 1)
    return [Candidate(it) for it in renditions] + [
        Candidate((it[0], sound), is_lean=True)
        for it in renditions
        for sound in leaner
        if not it[0].has_sound
    ]


def _within_cap(renditions: Sequence[Rendition], cap_pixels: int) -> list[Rendition]:
    """If only poor pictures are within the cap, the nearest one above it may be scaled down."""
    within = [it for it in renditions if _side(it) <= cap_pixels]
    if any(is_good_side(_side(it)) or _side(it) == cap_pixels for it in within):
        return within
    above = [it for it in renditions if _side(it) > cap_pixels]
    return within + _best_by(above, lambda it: -_side(it))


def _for_file(streams: Sequence[OfferedStream]) -> list[Rendition]:
    sounds = _separate_sounds(streams)
    renditions = sorted(_with_best_sound(streams, sounds), key=lambda it: -_side(it))
    return renditions or [(sound,) for sound in sounds]


def _with_best_sound(
    streams: Sequence[OfferedStream], sounds: Sequence[OfferedStream]
) -> list[Rendition]:
    """The pictures that are heard and seen as their author meant. Each rule outranks the next."""
    pictures = [stream for stream in streams if stream.has_picture]
    renditions = [(it,) if it.has_sound else (it, *sounds[:1]) for it in pictures]
    renditions = _best_by(renditions, lambda it: it[-1].has_sound)
    renditions = _best_by(renditions, lambda it: it[0].preference)
    return _best_by(renditions, lambda it: it[-1].language_preference)


def _separate_sounds(streams: Sequence[OfferedStream]) -> list[OfferedStream]:
    return faithful([stream for stream in streams if not stream.has_picture])


def _for_sound(streams: Sequence[OfferedStream]) -> list[Rendition]:
    sounds = faithful([stream for stream in streams if stream.has_sound])
    sounds = _best_by(sounds, lambda sound: not sound.has_picture)
    return [(sound,) for sound in sorted(sounds, key=_sound_worth, reverse=True)]


def _sound_worth(sound: OfferedStream) -> float:
    return (sound.sound_kbps or 0) * (WORTH_REENCODING if sound.is_playable else 1)


def faithful(sounds: Sequence[OfferedStream]) -> list[OfferedStream]:
    return _best_by(sounds, lambda sound: (sound.language_preference, sound.preference))


def _best_by(options: Sequence[T], merit: Callable[[T], float | tuple[float, ...]]) -> list[T]:
    """All that tie for the highest merit, in their order."""
    highest = max(map(merit, options), default=None)
    return [option for option in options if merit(option) == highest]


def _spread(options: Sequence[T], most: int) -> list[T]:
    """At most so many, evenly spaced from the first to the last."""
    if len(options) <= most:
        return list(options)
    return [options[step * (len(options) - 1) // (most - 1)] for step in range(most)]


def _kept_share(variant: Variant, duration_seconds: float | None) -> float:
    if variant.clip is None:
        return 1
    if duration_seconds is None:
        return 1 if variant.clip.end_seconds >= END_SECONDS else 0
    end_seconds = min(variant.clip.end_seconds, duration_seconds)
    return (end_seconds - variant.clip.start_seconds) / duration_seconds


def _side(rendition: Rendition) -> int:
    return rendition[0].shorter_side_pixels or 0
