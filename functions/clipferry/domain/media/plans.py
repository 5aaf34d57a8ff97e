"""Chooses a download's kind of media, the streams to keep, and which of them can be copied."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.files import Kind
from clipferry.domain.media.specs import BEST_SIDE_PIXELS, Clip, Form, Variant
from clipferry.domain.media.streams import AudioStream, Container, Source, VideoStream

MIN_REMAINDER_SECONDS = 0.1  # A clip that starts closer than this to the end may hold no frame.

_Stream = TypeVar("_Stream")


@dataclass(frozen=True)
class Track(Generic[_Stream]):
    """A stream of a source file, on its way into the result."""

    source: Source
    stream: _Stream
    can_be_copied: bool

    @property
    def path(self) -> Path:
        return self.source.path


@dataclass(frozen=True, kw_only=True)
class Plan:
    kind: Kind
    picture: Track[VideoStream] | None
    sound: Track[AudioStream] | None
    seconds: float  # Of the result.
    clip: Clip | None  # Within the source, and shorter than it.
    max_side_pixels: int

    @property
    def adds_silence(self) -> bool:
        """Telegram shows a soundless video as a GIF with no seek bar, and it can fail an album."""
        return self.sound is None and self.kind is Kind.VIDEO

    @property
    def must_shrink(self) -> bool:
        """Whether the picture exceeds a cap that the user chose. The default forces no encoding."""
        return (
            self.picture is not None
            and self.max_side_pixels < BEST_SIDE_PIXELS
            and self.max_side_pixels < min(self.picture.stream.displayed_size)
        )

    @property
    def ready(self) -> Source | None:
        """The source that can be sent as it is, if it fits."""
        tracks = [track for track in (self.picture, self.sound) if track]
        source = tracks[0].source
        if any(track.source is not source for track in tracks):
            return None
        is_ready = self.kind is Kind.DOCUMENT or (
            self.kind is Kind.VIDEO
            and all(track.can_be_copied for track in tracks)
            and source.container is Container.STREAMABLE_MP4
            and not (source.has_other_streams or self.adds_silence or self.must_shrink)
        )
        return source if is_ready else None

    @property
    def joined_extension(self) -> str:
        """The best-known container that takes both streams as they are."""
        codecs = {track.stream.codec for track in (self.picture, self.sound) if track}
        if codecs <= {"h264", "hevc", "av1", "aac", "mp3"}:
            return "mp4"
        return "webm" if codecs <= {"vp8", "vp9", "av1", "opus", "vorbis"} else "mkv"


def plan_for(
    sources: Sequence[Source], variant: Variant, *, max_duration_seconds: float, loops: bool = False
) -> Plan:
    """The files may come in any order. A GIF loops whether or not its site says so."""
    shown = next((source for source in sources if source.picture), None)
    # Prefer a separate audio file to the video's own sound: it was chosen for its language.
    heard = next((source for source in sources if source.sound and source is not shown), shown)
    picture = _picture_track(shown) if shown and variant.form is not Form.AUDIO else None
    if heard is None:
        is_photo = any(source.art for source in sources)
        raise VideoUnavailable(Reason.NOT_VIDEO if is_photo else Reason.UNPLAYABLE)
    if picture is None and heard.sound is None:
        raise VideoUnavailable(Reason.NO_SOUND)

    if picture:
        length = max(picture.source.duration_seconds, heard.duration_seconds)
    else:
        length = (heard.sound and heard.sound.duration_seconds) or heard.duration_seconds
    if length <= 0:
        raise VideoUnavailable(Reason.UNPLAYABLE)
    clip = None if variant.form is Form.FILE else _within(variant.clip, length)
    seconds = clip.duration_seconds if clip else length
    if int(seconds) > max_duration_seconds:  # A muxer's last few milliseconds do not count.
        raise VideoUnavailable(Reason.TOO_LONG)

    # A clip is always encoded, since a copy can start only at a keyframe or an audio packet.
    if picture and clip:
        picture = Track(picture.source, picture.stream, can_be_copied=False)
    sound = None
    if heard.sound:
        is_right = heard.sound.plays_everywhere or (not picture and heard.sound.codec == "mp3")
        sound = Track(heard, heard.sound, is_right and not clip)
    return Plan(
        kind=_kind(variant.form, picture, sound, loops=loops),
        picture=picture,
        sound=sound,
        seconds=seconds,
        clip=clip,
        max_side_pixels=variant.max_side_pixels,
    )


def _picture_track(source: Source) -> Track[VideoStream]:
    if source.picture is None or source.picture.is_absurd:
        raise VideoUnavailable(Reason.UNPLAYABLE)
    is_right = source.picture.plays_everywhere and source.container is not Container.UNTIMED
    return Track(source, source.picture, is_right)


def _within(clip: Clip | None, length: float) -> Clip | None:
    if clip is None or (clip.start_seconds <= 0 and clip.end_seconds >= length):
        return None
    if clip.start_seconds > max(0, length - MIN_REMAINDER_SECONDS):
        raise VideoUnavailable(Reason.CLIP_PAST_END)
    return Clip(start_seconds=clip.start_seconds, end_seconds=min(clip.end_seconds, length))


def _kind(
    form: Form, picture: Track[VideoStream] | None, sound: Track[AudioStream] | None, *, loops: bool
) -> Kind:
    if form is Form.FILE:
        return Kind.DOCUMENT
    if picture is None:
        return Kind.AUDIO
    is_gif = loops or picture.source.container is Container.GIF
    return Kind.ANIMATION if is_gif and sound is None else Kind.VIDEO
