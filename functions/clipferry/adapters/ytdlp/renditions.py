"""Which of an item's streams to fetch for an order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from clipferry.adapters.ytdlp.messages import Offer, Resolved, Stream
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.orders import Form, Order, Variant
from clipferry.domain.posts import Item, Post

# Re-encoding loses more than a somewhat higher bit rate gains.
_WORTH_REENCODING = 1.5

Rendition = tuple[Stream, ...]
"""One stream, or a picture and its sound."""

T = TypeVar("T")


@dataclass(frozen=True)
class Choice:
    item: Item
    rendition: Rendition = ()


def choose_all(resolved: Resolved, order: Order, *, max_download_bytes: int) -> list[Choice]:
    """One choice an item. Raises VideoUnavailable if none of them can be fetched."""
    share_bytes = max_download_bytes // (sum(not it.failure for it in resolved.offers) or 1)
    choices = [_choose(offer, order, share_bytes) for offer in resolved.offers]
    failures = [choice.item.failure for choice in choices if choice.item.failure]
    if len(failures) == len(choices):
        raise VideoUnavailable(most_telling(failures))
    return choices


def most_telling(failures: Sequence[Reason]) -> Reason:
    """Why a whole post failed: a photo says least, and what may pass is worth another attempt."""
    return min(failures, key=lambda reason: (not reason.is_transient, reason is Reason.NOT_VIDEO))


def as_post(resolved: Resolved, choices: Sequence[Choice]) -> Post:
    facts = resolved.model_dump(exclude={"kind", "offers"})
    return Post(items=tuple(choice.item for choice in choices), **facts)


def _choose(offer: Offer, order: Order, max_download_bytes: int) -> Choice:
    variant, duration = order.variant, offer.duration_seconds
    wants_sound = variant.form is Form.AUDIO
    renditions = _for_sound(offer.streams) if wants_sound else _for_video(offer.streams, variant)
    if not renditions:
        failure = offer.failure or (Reason.NO_SOUND if offer.streams else Reason.UNSUPPORTED)
        return Choice(Item(failure=failure))

    best = renditions[0]
    drops_picture = wants_sound and best[0].has_picture  # Its size says nothing about the sound's.
    kept_share = 0 if drops_picture else _kept_share(variant, duration)
    fitting = (
        rendition
        for rendition in renditions
        if _known_bytes(rendition) <= max_download_bytes
        and _known_bytes(rendition) * kept_share <= order.max_file_bytes
    )
    chosen = next(fitting, min(renditions, key=_known_bytes))
    item = Item(
        format="+".join(stream.id for stream in chosen),
        duration_seconds=duration,
        is_reduced=chosen != best and not drops_picture and _side(chosen) <= _side(best),
    )
    return Choice(item, chosen)


def _for_video(streams: Sequence[Stream], variant: Variant) -> list[Rendition]:
    """Most wanted first. Each rule here outranks those after it."""
    pictures = [stream for stream in streams if stream.has_picture]
    is_original = variant.form is Form.FILE
    sounds = _faithful([stream for stream in streams if not stream.has_picture])
    if not pictures:
        return [(sound,) for sound in sounds] if is_original else _for_sound(sounds)
    if not is_original:
        sounds = _best_by(sounds, lambda sound: sound.is_playable)
    renditions = [(it,) if it.has_sound else (it, *sounds[:1]) for it in pictures]
    renditions = _best_by(renditions, lambda it: it[-1].has_sound)
    renditions = _best_by(renditions, lambda it: it[0].preference)
    renditions = _best_by(renditions, lambda it: it[-1].language_preference)
    if is_original:
        return sorted(renditions, key=lambda it: -_side(it))
    # Where all are over the cap, the nearest is left.
    renditions = _best_by(renditions, lambda it: -max(_side(it), variant.max_side_pixels))
    return sorted(renditions, key=lambda it: (not it[0].is_playable, -_side(it)))


def _for_sound(streams: Sequence[Stream]) -> list[Rendition]:
    sounds = _faithful([stream for stream in streams if stream.has_sound])
    sounds = _best_by(sounds, lambda sound: not sound.has_picture)
    return [(sound,) for sound in sorted(sounds, key=_sound_worth, reverse=True)]


def _sound_worth(sound: Stream) -> float:
    return (sound.sound_kbps or 0) * (_WORTH_REENCODING if sound.is_playable else 1)


def _faithful(sounds: Sequence[Stream]) -> list[Stream]:
    return _best_by(sounds, lambda sound: (sound.language_preference, sound.preference))


def _best_by(options: Sequence[T], merit: Callable[[T], float | tuple[float, ...]]) -> list[T]:
    """All that tie for the highest merit, in their order."""
    highest = max(map(merit, options), default=None)
    return [option for option in options if merit(option) == highest]


def _kept_share(variant: Variant, duration_seconds: float | None) -> float:
    if variant.clip is None:
        return 1
    if duration_seconds is None:
        return 0
    end_seconds = min(variant.clip.end_seconds, duration_seconds)
    return (end_seconds - variant.clip.start_seconds) / duration_seconds


def _side(rendition: Rendition) -> int:
    return rendition[0].shorter_side_pixels or 0


def _known_bytes(rendition: Rendition) -> int:
    return sum(stream.size_bytes or 0 for stream in rendition)
