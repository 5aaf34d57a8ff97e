"""Tiny media in the shapes that sites serve.

Tests tell two videos apart by their lengths, and two photos by their widths.
"""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.media import AAC, H264, INDEX_FIRST, ffmpeg, make

WIDTH, HEIGHT = 160, 90
PHOTO_WIDTHS = range(100, 300, 10)
SMALL_COPY = 50
"""The width of each smaller copy that a site keeps of a photo."""
_FRAGMENTED = "-movflags +frag_keyframe+empty_moov+default_base_moof"


def mp4(seconds=2):
    """H.264 with AAC."""
    return _made("a.mp4", f"{H264} {AAC} {INDEX_FIRST}", seconds)["a.mp4"]


def picture_only(seconds=2):
    return _made("a.mp4", f"{H264} {_FRAGMENTED}", seconds, sound=None)["a.mp4"]


def sound_only(seconds=2):
    return _made("a.m4a", f"{AAC} {_FRAGMENTED}", seconds, picture=None)["a.m4a"]


def mp3(seconds=2):
    return _made("a.mp3", "", seconds, picture=None)["a.mp3"]


def gif(seconds=2):
    return _made("a.gif", "", seconds, sound=None)["a.gif"]


def jpeg(width=WIDTH):
    return _jpegs()[width]


def hls(seconds=2):
    """The files of a stream by name: master.m3u8, stream.m3u8 and its fragments."""
    options = "-g 10 -hls_time 1 -hls_playlist_type vod -master_pl_name master.m3u8"
    return dict(_made("stream.m3u8", f"{H264} -b:v 100k {AAC} {options}", seconds))


def dash(seconds=2):
    """The files of a stream by name: manifest.mpd, and the picture's and the sound's fragments."""
    return dict(_made("manifest.mpd", f"{H264} {AAC} -g 10 -seg_duration 1", seconds))


@cache
def _jpegs():
    with TemporaryDirectory() as folder:
        paths = {width: Path(folder, f"{width}.jpg") for width in (SMALL_COPY, *PHOTO_WIDTHS)}
        outputs = (("-frames:v", 1, "-s", f"{it}x{HEIGHT}", paths[it]) for it in paths)
        ffmpeg("-f", "lavfi", "-i", "testsrc2", *(word for output in outputs for word in output))
        return {width: path.read_bytes() for width, path in paths.items()}


@cache
def _made(name, options, seconds, **sources):
    with TemporaryDirectory() as folder:
        make(Path(folder, name), options, seconds=seconds, size=f"{WIDTH}x{HEIGHT}", **sources)
        return {path.name: path.read_bytes() for path in Path(folder).iterdir()}
