"""Asks ffprobe what a file really holds."""

from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from clipferry.adapters.ffmpeg.framing import read_framing
from clipferry.adapters.ffmpeg.image_headers import read_image_header
from clipferry.adapters.ffmpeg.leash import Leash
from clipferry.adapters.ffmpeg.packets import MAX_JUMPS, PacketCounts, count_packets
from clipferry.adapters.ffmpeg.parameter_sets import with_changes
from clipferry.adapters.ffmpeg.process import reading, run, unless_undecodable
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.streams import AudioStream, Container, Hdr, Source, VideoStream
from clipferry.domain.values import Value

# Muxers round their durations, and some count an encoder's lead-in.
END_TOLERANCE_SECONDS = 0.5
PAUSE_SECONDS = 1  # Shorter gaps also come from B-frames, which are stored out of order.
# The header of a leaner file may claim frames that are not there, so they are counted.
LEAN_BYTES_PER_SECOND = 2000
MAX_PROBE_BYTES = 200_000_000  # ffmpeg holds what it has looked through in memory.

HDR_TRANSFERS = {"smpte2084": Hdr.PQ, "arib-std-b67": Hdr.HLG}
_CLOCK_MAY_JUMP = ("mpegts", "mpeg", "ogg")
_HAVE_A_CLOCK = ("mov", "matroska", "mpegts", "mpeg", "flv", "ogg")
_BYTES_TO_KNOW_A_SOUND = 1_000_000
_AAC_FRAME_SAMPLES = 1024
_MOST_OVERLAP_SHARE = 0.25
_CONTAINERS = {
    **dict.fromkeys(("avi", "asf"), Container.UNTIMED),
    **dict.fromkeys(("mpegts", "mpeg", "flv", "ogg"), Container.UNINDEXED),
}
# By demuxer. The others are named as their files are.
_EXTENSIONS = {"mov": "mp4", "matroska": "mkv", "mpegts": "ts", "mpeg": "mpg", "asf": "wmv"}
_SOUND_EXTENSIONS = {"mov": "m4a", "matroska": "mka", "asf": "wma"}
# The others' durations are measured from the file or guessed from its bit rate.
_DECLARE_A_DURATION = ("mov", "matroska", "flv")


class _Disposition(Value):
    default: bool = False
    attached_pic: bool = False


class _SideData(Value):
    rotation: int = 0


class _Stream(Value):
    index: int
    codec_type: str = ""
    codec_name: str = ""
    codec_tag_string: str = ""
    profile: str = ""
    level: int = 0
    extradata_hash: str = ""
    start_time: float | None = None
    duration: float | None = None
    nb_frames: int | None = None
    bit_rate: int = 0
    width: int = 0
    height: int = 0
    pix_fmt: str = ""
    avg_frame_rate: str = "0/0"
    sample_aspect_ratio: str = "1:1"
    color_range: str = ""
    color_transfer: str = ""
    field_order: str = ""
    channels: int = 0
    sample_rate: int = 0
    disposition: _Disposition = _Disposition()
    side_data_list: tuple[_SideData, ...] = ()


class _Format(Value):
    format_name: str
    duration: float | None = None


class _Report(Value):
    format: _Format
    streams: tuple[_Stream, ...] = ()


# Only what we read: tags are strangers' text, of any length.
_ENTRIES = (
    f"format={','.join(_Format.model_fields)}:stream={','.join(_Stream.model_fields)}"
    ":stream_disposition=default,attached_pic:stream_side_data=rotation"
)


def probe(
    path: Path,
    *,
    leash: Leash,
    reads_through: bool = False,
    is_excerpt: bool = False,
    keeps_clock: bool = False,
    has_companion: bool = False,
    has_neighbours: bool = False,
) -> Source:
    """Raises INCOMPLETE if the file's end is missing. It decodes only the first frames.

    An excerpt of a stream has a header that may give the length of the whole. With `keeps_clock`
    the timestamps are known to be right. A sound with a companion must stay in step with that, so
    its gaps are no jumps. Among neighbouring pieces, a single frame is a part of the picture.
    """
    image = read_image_header(path)
    if image and not image.may_move:
        raise VideoUnavailable(Reason.NOT_VIDEO)
    framing = read_framing(path)
    if framing.is_cut_off or (image and image.is_cut_off):
        raise VideoUnavailable(Reason.INCOMPLETE)
    report = _report(reading(path), leash)
    demuxer = report.format.format_name.partition(",")[0]

    # Not every player knows avc3, H.264's other label in MP4. A copy relabels it.
    is_avc3 = any(stream.codec_tag_string == "avc3" for stream in report.streams)
    is_indexed = framing.is_streamable_mp4 and not is_avc3  # It accounts for every byte.
    by_stream: dict[int, PacketCounts] = {}
    least_bytes = (report.format.duration or 0) * LEAN_BYTES_PER_SECOND
    if reads_through or not is_indexed or path.stat().st_size < least_bytes:
        clock_may_jump = demuxer in _CLOCK_MAY_JUMP and not keeps_clock
        by_stream = count_packets(path, clock_may_jump=clock_may_jump, leash=leash)
    if probe_bytes := _bytes_to_late_sound(report, by_stream):
        report = _report(reading(path, probe_bytes=probe_bytes), leash)
    pictures = _pictures(report, by_stream)
    if has_neighbours and demuxer in _HAVE_A_CLOCK:
        pictures = [replace(it, is_still=False) for it in pictures]
    picture = next((it for it in pictures if not it.is_still), None)
    if picture and (demuxer == "mpegts" or is_avc3):
        with unless_undecodable():  # The decoder may take what the filter does not.
            picture = with_changes(picture, path, leash=leash)
    sound = _main_sound(report, by_stream)

    heard = by_stream.get(sound.index) if sound else None
    main = (by_stream.get(picture.index) if picture else heard) or PacketCounts()
    skipped_seconds = 0 if has_companion and not picture else main.skipped_seconds
    has_jumps = skipped_seconds > 0 or main.repeated_seconds > 0
    if sound and heard and not has_jumps:
        sound = _on_steady_clock(sound, heard, main.seconds)
    elif sound and heard and min(len(it.jump_positions) for it in (main, heard)) > MAX_JUMPS:
        sound = _overlapping(sound, heard, main.seconds)
    first, picture, sound = _with_delays(report, picture, sound)

    declared_seconds = report.format.duration if demuxer in _DECLARE_A_DURATION else None
    if is_excerpt and framing.is_fragmented_mp4:
        declared_seconds = None
    if declared_seconds and not is_indexed and (picture or sound):
        slack_seconds = END_TOLERANCE_SECONDS + (picture.frame_seconds if picture else 0)
        end_seconds = max((counts.end_seconds for counts in by_stream.values()), default=0)
        if end_seconds < declared_seconds - slack_seconds:
            raise VideoUnavailable(Reason.INCOMPLETE)
    ends = (it.delay_seconds + (it.duration_seconds or 0) for it in (picture, sound) if it)
    # Only a plain MP4's header knows what its edit list hides. Others count subtitles, lead-ins, or
    # the time from the clock's zero.
    knows_duration = demuxer == "mov" and not framing.is_fragmented_mp4 and not first

    container = (
        Container.STREAMABLE_MP4 if is_indexed else _CONTAINERS.get(demuxer, Container.OTHER)
    )
    is_spliced_ts = has_jumps and demuxer == "mpegts"
    extensions = _EXTENSIONS if picture else _EXTENSIONS | _SOUND_EXTENSIONS
    return Source(
        path=path,
        container=Container.GIF if image else container,
        extension=image.extension if image else framing.dialect or extensions.get(demuxer, demuxer),
        duration_seconds=(declared_seconds if knows_duration else None) or max(ends, default=0),
        picture=picture,
        sound=sound,
        art=next((it for it in pictures if it.is_still), None),
        has_other_streams=len(report.streams) > bool(picture) + bool(sound),
        probe_bytes=probe_bytes,
        first_timestamp=first,
        clock_seconds=first if demuxer in _HAVE_A_CLOCK else framing.clock_seconds,
        has_jumps=has_jumps,
        skipped_seconds=skipped_seconds,
        splice_positions=_splices(main, heard) if is_spliced_ts else (),
    )


def _splices(main: PacketCounts, sound: PacketCounts | None) -> tuple[int, ...]:
    """A picture that leaps ahead while its sound goes on has only paused."""
    jumps = main.jump_positions
    if len(jumps) > MAX_JUMPS or (sound and len(sound.jump_positions) < len(jumps)):
        return ()
    if sound and len(sound.jump_positions) == len(jumps):  # Either may come first in the file.
        return tuple(map(min, jumps, sound.jump_positions))
    return tuple(jumps)  # After a change of sample rate, ffprobe sees jumps that are not there.


def _on_steady_clock(sound: AudioStream, counts: PacketCounts, main_seconds: float) -> AudioStream:
    """The file's clock does not jump, so what the count took for jumps are gaps and overlaps."""
    if counts.repeated_seconds > main_seconds * _MOST_OVERLAP_SHARE:
        return replace(sound, has_false_times=True, duration_seconds=main_seconds, drift_seconds=0)
    gaps, overlaps = counts.skipped_seconds, counts.repeated_seconds
    return replace(
        sound,
        duration_seconds=sound.duration_seconds and sound.duration_seconds + gaps - overlaps,
        drift_seconds=sound.drift_seconds + gaps + overlaps,
    )


def _overlapping(sound: AudioStream, counts: PacketCounts, main_seconds: float) -> AudioStream:
    """ffmpeg closes each jump by the picture, so a sound that outlasts it runs into the next."""
    seconds = min(counts.seconds, main_seconds)
    drift_seconds = sound.drift_seconds + counts.seconds - seconds
    return replace(sound, duration_seconds=seconds, drift_seconds=drift_seconds)


def _with_delays(
    report: _Report, picture: VideoStream | None, sound: AudioStream | None
) -> tuple[float, VideoStream | None, AudioStream | None]:
    """The earlier stream's first timestamp, and each stream with its delay from that."""
    indexes = [it.index for it in (picture, sound) if it]
    starts = {
        it.index: it.start_time
        for it in report.streams
        if it.index in indexes and it.start_time is not None
    }
    first = min(starts.values(), default=0)
    return (
        first,
        picture and replace(picture, delay_seconds=starts.get(picture.index, first) - first),
        sound and replace(sound, delay_seconds=starts.get(sound.index, first) - first),
    )


def _bytes_to_late_sound(report: _Report, by_stream: dict[int, PacketCounts]) -> int | None:
    """ffprobe looks only at a file's first seconds, and misses a sound that starts after them."""
    if any(stream.channels for stream in report.streams):
        return None
    found = (it.first_position + _BYTES_TO_KNOW_A_SOUND for it in by_stream.values() if it.is_sound)
    return next((it for it in found if it <= MAX_PROBE_BYTES), None)


def probe_image(source: list[str], *, leash: Leash) -> VideoStream | None:
    """The source is the arguments that open it."""
    return next(iter(_pictures(_report(source, leash), {})), None)


def _report(source: list[str], leash: Leash) -> _Report:
    arguments = [*source, "-show_data_hash", "crc32", "-show_entries", _ENTRIES, "-of", "json"]
    try:
        return _Report.model_validate_json(run("ffprobe", arguments, leash=leash))
    except ValidationError:
        raise VideoUnavailable(Reason.UNPLAYABLE) from None


def _pictures(report: _Report, by_stream: dict[int, PacketCounts]) -> list[VideoStream]:
    """The main one first."""
    streams = [stream for stream in report.streams if stream.codec_type == "video"]
    streams.sort(key=lambda s: (s.disposition.default, s.width * s.height), reverse=True)
    return [_picture(stream, by_stream.get(stream.index), report) for stream in streams]


def _picture(stream: _Stream, counts: PacketCounts | None, report: _Report) -> VideoStream:
    seconds, bits_per_second = _extent(stream, counts, report)
    frames = counts.packets if counts else stream.nb_frames
    frames_per_second = _ratio(stream.avg_frame_rate, "/")
    if counts and counts.seconds:  # Matroska declares 1,000 a second where the rate varies.
        frames_per_second = counts.packets / counts.seconds
    return VideoStream(
        index=stream.index,
        codec=stream.codec_name,
        profile=stream.profile,
        pixel_format=stream.pix_fmt,
        width=stream.width,
        height=stream.height,
        level=stream.level,
        parameters_id=stream.extradata_hash,
        duration_seconds=seconds,
        frame_seconds=1 / frames_per_second if frames_per_second else 0,
        pixel_aspect=_ratio(stream.sample_aspect_ratio, ":") or 1,
        rotation_degrees=sum(data.rotation for data in stream.side_data_list) % 360,
        hdr=HDR_TRANSFERS.get(stream.color_transfer),
        is_full_range=stream.color_range == "pc",
        is_interlaced=stream.field_order in ("tt", "bb", "tb", "bt"),
        is_still=frames == 1 or stream.disposition.attached_pic,
        bits_per_second=bits_per_second,
        runs=counts.runs if counts else (),
        has_pauses=counts is not None and counts.longest_pause_seconds >= PAUSE_SECONDS,
    )


def _main_sound(report: _Report, by_stream: dict[int, PacketCounts]) -> AudioStream | None:
    # MPEG-TS can announce a track that never comes, which then has no channels.
    stream = max(
        (s for s in report.streams if s.codec_type == "audio" and s.channels),
        key=lambda s: s.disposition.default,
        default=None,
    )
    if stream is None:
        return None
    counts = by_stream.get(stream.index)
    seconds, bits_per_second = _extent(stream, counts, report)
    return AudioStream(
        index=stream.index,
        codec=stream.codec_name,
        profile=stream.profile,
        channels=stream.channels,
        sample_rate_hz=stream.sample_rate,
        duration_seconds=seconds,
        bits_per_second=bits_per_second,
        drift_seconds=_drift_seconds(stream, counts) if counts else 0,
    )


def _drift_seconds(stream: _Stream, counts: PacketCounts) -> float:
    """An MP4 hides a gap in the length of the packet before it, but AAC's are all equally long."""
    if (stream.codec_name, stream.profile) != ("aac", "LC") or not stream.sample_rate:
        return counts.gap_seconds
    return abs(counts.seconds - counts.packets * _AAC_FRAME_SAMPLES / stream.sample_rate)


def _extent(
    stream: _Stream, counts: PacketCounts | None, report: _Report
) -> tuple[float | None, float]:
    """A stream's seconds, and its bits in each."""
    if counts is None or not counts.seconds:
        return stream.duration, stream.bit_rate
    is_edited = report.format.format_name.startswith("mov") and stream.duration
    seconds = min(counts.seconds, stream.duration or 0) if is_edited else counts.seconds
    return seconds, counts.size_bytes * 8 / seconds


def _ratio(text: str, separator: str) -> float | None:
    """ffprobe writes an unknown ratio with a zero in it."""
    above, below = map(int, text.split(separator))
    return above / below if above > 0 and below > 0 else None
