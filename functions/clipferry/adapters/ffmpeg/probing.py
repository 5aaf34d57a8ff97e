"""Asks ffprobe what a file really holds."""

from datetime import datetime
from pathlib import Path

from pydantic import ValidationError

from clipferry.adapters.ffmpeg.framing import read_framing
from clipferry.adapters.ffmpeg.process import reading, run, running
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.streams import Container, Hdr, Picture, Probe, Sound
from clipferry.domain.values import Value

# Muxers round their durations, and some count an encoder's lead-in.
END_TOLERANCE_SECONDS = 0.5

_HDR_TRANSFERS = {"smpte2084": Hdr.PQ, "arib-std-b67": Hdr.HLG}
_CONTAINERS = {"gif": Container.GIF, "avi": Container.UNTIMED, "asf": Container.UNTIMED}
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
    duration: float | None = None
    nb_frames: int | None = None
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


def probe(path: Path, *, deadline: datetime) -> Probe:
    """Raises INCOMPLETE if the file's end is missing. It decodes only the first frames."""
    framing = read_framing(path)
    if framing.is_cut_off:
        raise VideoUnavailable(Reason.INCOMPLETE)
    report = _report(path, deadline)
    picture, sound = _main_picture(report), _main_sound(report)
    duration_seconds = report.format.duration
    demuxer = report.format.format_name.partition(",")[0]

    # Not every player knows avc3, H.264's other label in MP4. A copy relabels it.
    is_avc3 = any(stream.codec_tag_string == "avc3" for stream in report.streams)
    if framing.is_streamable_mp4 and not is_avc3:  # Its framing has accounted for every byte.
        container = Container.STREAMABLE_MP4
    else:
        container = _CONTAINERS.get(demuxer, Container.OTHER)
        if duration_seconds and demuxer in _DECLARE_A_DURATION:
            slack_seconds = END_TOLERANCE_SECONDS + (picture.frame_seconds if picture else 0)
            if _last_packet_end_seconds(path, deadline) < duration_seconds - slack_seconds:
                raise VideoUnavailable(Reason.INCOMPLETE)

    return Probe(
        path=path,
        container=container,
        duration_seconds=duration_seconds,
        picture=picture,
        sound=sound,
        has_other_streams=len(report.streams) > bool(picture) + bool(sound),
    )


def _report(path: Path, deadline: datetime) -> _Report:
    arguments = [*reading(path), "-show_entries", _ENTRIES, "-of", "json"]
    try:
        return _Report.model_validate_json(run("ffprobe", arguments, deadline=deadline))
    except ValidationError:
        raise VideoUnavailable(Reason.UNPLAYABLE) from None


def _last_packet_end_seconds(path: Path, deadline: datetime) -> float:
    """Reads through the file without decoding it."""
    arguments = [*reading(path), "-show_entries", "packet=pts_time,duration_time", "-of", "csv"]
    with running("ffprobe", arguments, deadline=deadline) as lines:
        rows = (line.rstrip().split(b",")[1:3] for line in lines if line.startswith(b"packet,"))
        return max((sum(float(n) for n in row if n != b"N/A") for row in rows), default=0)


def _main_picture(report: _Report) -> Picture | None:
    stream = max(
        (s for s in report.streams if s.codec_type == "video" and not s.disposition.attached_pic),
        key=lambda s: (s.nb_frames != 1, s.disposition.default, s.width * s.height),
        default=None,
    )
    if stream is None:
        return None
    frames_per_second = _ratio(stream.avg_frame_rate, "/")
    return Picture(
        index=stream.index,
        codec=stream.codec_name,
        profile=stream.profile,
        pixel_format=stream.pix_fmt,
        width=stream.width,
        height=stream.height,
        duration_seconds=stream.duration,
        frame_seconds=1 / frames_per_second if frames_per_second else 0,
        pixel_aspect=_ratio(stream.sample_aspect_ratio, ":") or 1,
        rotation_degrees=sum(data.rotation for data in stream.side_data_list) % 360,
        hdr=_HDR_TRANSFERS.get(stream.color_transfer),
        is_full_range=stream.color_range == "pc",
        is_interlaced=stream.field_order in ("tt", "bb", "tb", "bt"),
        is_still=stream.nb_frames == 1,
    )


def _main_sound(report: _Report) -> Sound | None:
    # MPEG-TS can announce a track that never comes, which then has no channels.
    stream = max(
        (s for s in report.streams if s.codec_type == "audio" and s.channels),
        key=lambda s: s.disposition.default,
        default=None,
    )
    if stream is None:
        return None
    return Sound(
        index=stream.index,
        codec=stream.codec_name,
        profile=stream.profile,
        channels=stream.channels,
        sample_rate_hz=stream.sample_rate,
    )


def _ratio(text: str, separator: str) -> float | None:
    """ffprobe writes an unknown ratio with a zero in it."""
    above, below = map(int, text.split(separator))
    return above / below if above > 0 and below > 0 else None
