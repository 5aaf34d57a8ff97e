"""Joins a stream's sections into one file with one clock, one picture size and one sample rate.

The file is MPEG-TS, to which each section can simply be appended. A section that is like the main
one is copied, and only the others are encoded.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from shutil import copyfileobj

from clipferry.adapters.ffmpeg.encoding import x264_options
from clipferry.adapters.ffmpeg.filters import filter_options, timing_filters
from clipferry.adapters.ffmpeg.inputs import input_options
from clipferry.adapters.ffmpeg.leash import Leash
from clipferry.adapters.ffmpeg.probing import probe
from clipferry.adapters.ffmpeg.process import KEEP_FRAME_TIMES, running
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.ladder import SMALLER_SIDES
from clipferry.domain.media.plans import MAX_LATE_SECONDS, Plan
from clipferry.domain.media.strategies import Encoding, Preset
from clipferry.domain.media.streams import AudioStream, Source, VideoStream
from clipferry.domain.media.timelines import main_size

_FIRST_TIMESTAMP = 10  # MPEG-TS has no negative times, and B-frames are decoded before the start.
_UNCAPPED_BITS = 10**9
_SOUND_BITS_PER_SECOND = 192_000  # It may be encoded once more.
_BLACK_FRAMES_PER_SECOND = 10
_ANY_SIDE = 10**6


def splice(sections: Sequence[Plan], path: Path, *, has_picture: bool, leash: Leash) -> Source:
    """A section that lacks the picture or the sound gets black or silence."""
    pictures = [it.picture.stream for it in sections if it.picture and has_picture]
    sounds = [it.sound.stream for it in sections if it.sound]
    encoding = _encoding(sections, pictures, leash) if pictures else None
    sound = max(sounds, key=lambda it: it.duration_seconds or 0, default=None)
    position: float = _FIRST_TIMESTAMP
    with path.open("wb") as joined:
        for section in map(_trimmed, sections):
            section = section if encoding else replace(section, picture=None)
            threads = _threads(section, encoding, leash) if encoding else 1
            arguments = input_options(section, section.start_seconds, threads=threads)
            arguments += ["-threads", str(threads)]
            arguments += _picture_options(section, encoding) if encoding else []
            arguments += _sound_options(section, sound) if sound else []
            arguments += ["-ss", "0", "-t", f"{section.seconds:.6f}"] if section.clip else []
            arguments += ["-output_ts_offset", f"{position:.6f}", "-muxdelay", "0"]
            # Each section's picture has the first id, whichever stream ffmpeg puts first.
            arguments += _stream_ids(section, has_both=bool(encoding and sound))
            arguments += ["-mpegts_flags", "initial_discontinuity", "-f", "mpegts", "-"]
            with running("ffmpeg", arguments, leash=leash) as output:
                copyfileobj(output, joined)
            position += section.seconds
    source = probe(path, leash=leash, keeps_clock=True)
    if source.picture and len({it.parameters_id for it in pictures}) > 1:
        source = replace(source, picture=replace(source.picture, changes_parameters=True))
    start_seconds = _trimmed(sections[0]).start_seconds + source.first_timestamp - _FIRST_TIMESTAMP
    return replace(source, start_seconds=start_seconds)


def _encoding(sections: Sequence[Plan], pictures: Sequence[VideoStream], leash: Leash) -> Encoding:
    """The main section's size, or a smaller one if the others cannot be brought to it in memory."""
    size = main_size(map(_size_and_length, pictures))
    main = next(it for it in pictures if it.encoded_size(_ANY_SIDE) == size)
    for side, preset in product((_ANY_SIDE, *SMALLER_SIDES), Preset):
        encoding = Encoding(
            size=main.encoded_size(side),
            preset=preset,
            max_bits_per_second=_UNCAPPED_BITS,
            buffer_bits=_UNCAPPED_BITS,
        )
        tracks = (it.picture for it in sections if not _is_copied(it, encoding.size))
        encoded = (it.stream if it else None for it in tracks)
        peaks = (encoding.memory_bytes(it, threads=1) for it in encoded)
        if max(peaks, default=0) <= leash.memory_bytes:
            leash.is_short_of_memory |= encoding.size != size
            return encoding
    raise VideoUnavailable(Reason.LOW_MEMORY)


def _threads(section: Plan, encoding: Encoding, leash: Leash) -> int:
    picture = section.picture.stream if section.picture else None
    return encoding.threads(picture, most=leash.capacity.threads, memory_bytes=leash.memory_bytes)


def _is_copied(section: Plan, size: tuple[int, int]) -> bool:
    if section.picture is None or not section.picture.can_be_copied:
        return False
    picture = section.picture.stream
    return (picture.width, picture.height) == size and not picture.rotation_degrees


def _size_and_length(picture: VideoStream) -> tuple[tuple[int, int], float]:
    return picture.encoded_size(_ANY_SIDE), picture.duration_seconds or 0


def _trimmed(section: Plan) -> Plan:
    """An encoder's lead-in and padding make the sound a little longer than the picture. They are
    left out, or the picture would halt at each splice."""
    start, end = section.start_seconds, section.start_seconds + section.seconds
    if (picture := section.picture) and not section.clip:
        start = picture.start_seconds if picture.start_seconds - start < MAX_LATE_SECONDS else start
        end = picture.end_seconds if end - picture.end_seconds < MAX_LATE_SECONDS else end
    return replace(section, start_seconds=start, seconds=end - start)


def _picture_options(section: Plan, encoding: Encoding) -> list[str]:
    size = encoding.size
    if section.picture is None:
        rate = _BLACK_FRAMES_PER_SECOND
        black = f"color=s={size[0]}x{size[1]}:r={rate}:d={section.seconds:.6f}[black]"
        return ["-filter_complex", black, "-map", "[black]", *x264_options(encoding, rate)]
    picture = section.picture.stream
    if _is_copied(section, size):
        return ["-c:v", "copy"]
    return [
        *filter_options(replace(picture, changes_size=True), size, fill_rate=None),
        *KEEP_FRAME_TIMES,
        *x264_options(encoding, picture.frames_per_second),
    ]


def _sound_options(section: Plan, main: AudioStream) -> list[str]:
    rate_hz = main.sample_rate_hz if main.plays_everywhere else 48_000
    channels, seconds = min(main.channels, 2), f"{section.seconds:.6f}"
    encoding = ["-c:a", "aac", "-ar", str(rate_hz), "-ac", str(channels)]
    encoding += ["-b:a", str(_SOUND_BITS_PER_SECOND * channels // 2)]
    if section.sound is None:
        silence = f"anullsrc=r={rate_hz}:d={seconds}[silence]"
        return ["-filter_complex", silence, "-map", "[silence]", *encoding]
    sound = section.sound.stream
    if sound.plays_everywhere and (sound.sample_rate_hz, sound.channels) == (rate_hz, channels):
        outside = f"lt(pts*tb\\,-0.01)+gt(pts*tb\\,{seconds}-0.01)"
        return ["-c:a", "copy", "-bsf:a", f"noise=amount=0:drop={outside}"]
    return ["-af", ",".join([*timing_filters(section), f"atrim=start=0:end={seconds}"]), *encoding]


def _stream_ids(section: Plan, *, has_both: bool) -> list[str]:
    is_sound_first = has_both and section.picture is None
    return ["-streamid", "0:257", "-streamid", "1:256"] if is_sound_first else []
