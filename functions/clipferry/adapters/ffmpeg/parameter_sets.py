"""Finds where a picture changes its size or its parameters midway, as spliced streams do."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from clipferry.adapters.ffmpeg.leash import Leash
from clipferry.adapters.ffmpeg.process import reading, running
from clipferry.domain.media.streams import VideoStream
from clipferry.domain.media.timelines import main_size

_SEQUENCE_PARAMETERS = {"h264": 7, "hevc": 33}  # The types of their NAL units.


def with_changes(picture: VideoStream, path: Path, *, leash: Leash) -> VideoStream:
    """It decodes keyframes only if the parameters that stand before them differ."""
    if picture.codec not in _SEQUENCE_PARAMETERS or not _parameters_differ(picture, path, leash):
        return picture
    sizes = _keyframe_sizes(picture, path, leash)
    if len(sizes) < 2:
        return replace(picture, changes_parameters=True)
    width, height = main_size(sizes.items())
    return replace(picture, changes_parameters=True, changes_size=True, width=width, height=height)


def _parameters_differ(picture: VideoStream, path: Path, leash: Leash) -> bool:
    only_parameters = f"filter_units=pass_types={_SEQUENCE_PARAMETERS[picture.codec]}"
    copying = ["-map", f"0:{picture.index}", "-c", "copy", "-bsf:v", only_parameters]
    with running("ffmpeg", [*reading(path), *copying, "-f", "framecrc", "-"], leash=leash) as lines:
        rows = (line.split(b",") for line in lines if not line.startswith(b"#"))
        return len({row[5].strip() for row in rows if len(row) > 5}) > 1


def _keyframe_sizes(picture: VideoStream, path: Path, leash: Leash) -> Counter[tuple[int, int]]:
    arguments = ["-skip_frame", "nokey", *reading(path), "-select_streams", str(picture.index)]
    arguments += ["-show_entries", "frame=width,height", "-of", "csv"]
    with running("ffprobe", arguments, leash=leash) as lines:
        rows = (line.split(b",") for line in lines if line.startswith(b"frame,"))
        return Counter((int(row[1]), int(row[2])) for row in rows if len(row) > 2)
