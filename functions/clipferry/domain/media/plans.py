"""Chooses a download's kind of media, the streams to keep, and which of them can be copied."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Generic, TypeVar

from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.files import Kind, Tags
from clipferry.domain.media.specs import BEST_SIDE_PIXELS, Clip, Form, Variant
from clipferry.domain.media.streams import AudioStream, Container, Source, VideoStream

MIN_REMAINDER_SECONDS = 0.1  # A clip that starts closer than this to the end may hold no frame.
# Some players play a sound's samples one after another, whatever their timestamps say.
MAX_LATE_SECONDS = 0.1
MAX_DRIFT_SECONDS = 0.05
MAX_FILL_SECONDS = 300  # ffmpeg holds the silence that it fills in in memory.

_MAX_BLANK_SECONDS = 1  # A player shows nothing until a file's first timestamp.

_Stream = TypeVar("_Stream", VideoStream, AudioStream)


@dataclass(frozen=True)
class Track(Generic[_Stream]):
    """A stream of a source file, on its way into the result."""

    source: Source
    stream: _Stream
    can_be_copied: bool

    @property
    def path(self) -> Path:
        return self.source.path

    @property
    def start_seconds(self) -> float:
        return self.source.start_seconds + self.stream.delay_seconds

    @property
    def end_seconds(self) -> float:
        return self.start_seconds + (self.stream.duration_seconds or self.source.duration_seconds)


@dataclass(frozen=True, kw_only=True)
class Plan:
    kind: Kind
    picture: Track[VideoStream] | None
    sound: Track[AudioStream] | None
    seconds: float  # Of the result.
    clip: Clip | None  # Within the source, and shorter than it.
    max_side_pixels: int
    start_seconds: float = 0  # Where the result begins, on the viewer's clock.
    fills_sound: bool = False  # Silence goes wherever the sound is missing, to keep it in step.
    tags: Tags | None = None  # With these, the result also keeps its chapters.
    is_one_file: bool = False  # Parts would be of no use, however many the chat allows.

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
    def prefers_encoding(self) -> bool:
        """The picture is then copied only if no encoding can be delivered."""
        return self.must_shrink or bool(self.picture and self.picture.stream.changes_parameters)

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
            and source.first_timestamp < _MAX_BLANK_SECONDS
            and not (source.has_other_streams or self.adds_silence or self.prefers_encoding)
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

    sound = Track(heard, heard.sound, can_be_copied=False) if heard.sound else None
    if variant.form is Form.GIF:
        if picture is None:
            raise VideoUnavailable(Reason.NO_PICTURE)
        sound, start, end = None, picture.start_seconds, picture.end_seconds
    elif picture:
        start = min(picture.source.start_seconds, heard.start_seconds)
        end = max(picture.source.end_seconds, heard.end_seconds)
    else:
        assert sound is not None
        start, end = sound.start_seconds, sound.end_seconds
    if end <= start:
        raise VideoUnavailable(Reason.UNPLAYABLE)
    clip = None if variant.form is Form.FILE else _within(variant.clip, start, end)
    if clip:
        start, end = clip.start_seconds, clip.end_seconds
    if int(end - start) > max_duration_seconds:  # A muxer's last few milliseconds do not count.
        raise VideoUnavailable(Reason.TOO_LONG)

    # A clip is always encoded, since a copy can start only at a keyframe or an audio packet.
    if picture and clip:
        picture = replace(picture, can_be_copied=False)
        is_heard = sound and max(sound.start_seconds, start) < min(sound.end_seconds, end)
        sound = sound if is_heard else None
    fills_sound = sound is not None and variant.form is not Form.FILE and _needs_fill(sound, start)
    if sound and not (clip or fills_sound):
        is_right = sound.stream.plays_everywhere or (not picture and sound.stream.codec == "mp3")
        sound = replace(sound, can_be_copied=is_right)
    return Plan(
        kind=_kind(variant.form, picture, sound, loops=loops),
        picture=picture,
        sound=sound,
        seconds=end - start,
        clip=clip,
        max_side_pixels=variant.max_side_pixels,
        start_seconds=start,
        fills_sound=fills_sound,
        is_one_file=variant.form is Form.GIF,
    )


def _needs_fill(sound: Track[AudioStream], start_seconds: float) -> bool:
    late, drift = max(sound.start_seconds - start_seconds, 0), sound.stream.drift_seconds
    is_off = late > MAX_LATE_SECONDS or drift > MAX_DRIFT_SECONDS
    return is_off and late + drift <= MAX_FILL_SECONDS


def _picture_track(source: Source) -> Track[VideoStream]:
    if source.picture is None or source.picture.is_absurd:
        raise VideoUnavailable(Reason.UNPLAYABLE)
    is_right = source.picture.plays_everywhere and source.container is not Container.UNTIMED
    return Track(source, source.picture, is_right)


def _within(clip: Clip | None, start: float, end: float) -> Clip | None:
    """What was fetched of a stream may be no more than the clip, and is then sent whole."""
    if clip is None or (clip.start_seconds <= max(start, 0) and clip.end_seconds >= end):
        return None
    if clip.start_seconds > max(start, end - MIN_REMAINDER_SECONDS):
        raise VideoUnavailable(Reason.CLIP_PAST_END)
    if clip.end_seconds <= start:  # The manifest's times and the media's do not agree.
        raise VideoUnavailable(Reason.UNPLAYABLE)
    start = max(clip.start_seconds, start)
    return Clip(start_seconds=start, end_seconds=min(clip.end_seconds, end))


def _kind(
    form: Form, picture: Track[VideoStream] | None, sound: Track[AudioStream] | None, *, loops: bool
) -> Kind:
    if form is Form.FILE:
        return Kind.DOCUMENT
    if picture is None:
        return Kind.AUDIO
    is_gif = loops or form is Form.GIF or picture.source.container is Container.GIF
    return Kind.ANIMATION if is_gif and sound is None else Kind.VIDEO
