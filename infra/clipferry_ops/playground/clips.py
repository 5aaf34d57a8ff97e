"""Makes the sample media. A video is a tune, drawn as a wave over drifting colours."""

import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

_SECONDS = 5
_SIZE = "640x360"
_FRAMES_PER_SECOND = 24
_TIMEOUT_SECONDS = 60
_COARSE = ("-s", "320x180", "-r", "4", "-crf", "36", "-b:a", "16k")

MP4 = ("-movflags", "+faststart")
HLS = ("-hls_time", "2", "-hls_playlist_type", "vod")
LONG_HLS = ("-hls_time", "120", "-hls_playlist_type", "vod")
FULL_HD_MP4 = ("-s", "1920x1080", "-sws_flags", "fast_bilinear", *MP4)
DASH = ("-seg_duration", "2")


@dataclass(frozen=True)
class SampleClip:
    file_name: str
    packaging: tuple[str, ...]
    colours: tuple[str, str, str]
    pitch_hz: int
    repeats: int = 0
    """A long video is the tune over and over, small and coarse so that it fits Telegram."""


@dataclass(frozen=True)
class SamplePicture:
    file_name: str
    graph: str
    """The ffmpeg filters that draw it."""


class Clips:
    """Makes each sample when it is first asked for, so that starting up waits for none."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()

    def folder_of(self, clip: SampleClip | SamplePicture) -> Path:
        folder = self._folder / clip.file_name
        if not folder.exists():
            with self._lock:
                if not folder.exists():
                    _make(clip, folder)
        return folder


def _make(clip: SampleClip | SamplePicture, folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Made aside and then moved, so that an interrupted run leaves no half of a clip to be served.
    with TemporaryDirectory(dir=folder.parent) as scratch:
        made = Path(scratch, "clip")
        made.mkdir()
        if isinstance(clip, SamplePicture):
            _ffmpeg(made, "-lavfi", clip.graph, "-frames:v", "1", "-q:v", "3", clip.file_name)
        else:
            _record(clip, made)
        made.rename(folder)


def _record(clip: SampleClip, folder: Path) -> None:
    tune = [
        *("-filter_complex", _graph(clip), "-map", "[picture]", "-map", "[sound]"),
        *("-t", str(_SECONDS), "-g", str(2 * _FRAMES_PER_SECOND)),
        *("-c:v", "libx264", "-preset", "ultrafast", "-c:a", "aac", "-aac_coder", "fast"),
    ]
    if clip.repeats:
        _ffmpeg(folder, *tune, *_COARSE, "../once.mp4")
        looped = ("-stream_loop", str(clip.repeats), "-i", "../once.mp4", "-c", "copy")
        _ffmpeg(folder, *looped, *clip.packaging, clip.file_name)
    else:
        _ffmpeg(folder, *tune, "-crf", "26", *clip.packaging, clip.file_name)


def _ffmpeg(folder: Path, *arguments: str) -> None:
    command = ["ffmpeg", "-nostdin", "-loglevel", "error", *arguments]
    subprocess.run(command, cwd=folder, check=True, timeout=_TIMEOUT_SECONDS)


def _graph(clip: SampleClip) -> str:
    first, second, third = clip.colours
    # Three plucked notes a second, wandering over a pentatonic scale.
    semitones = "floor(2.4*mod(3*floor(3*t),7))"
    tune = f"0.4*sin(2*PI*{clip.pitch_hz}*pow(2,{semitones}/12)*t)*exp(-5*mod(t,1/3))"
    return (
        f"aevalsrc='{tune}':s=24000,asplit[sound][drawn];"
        f"[drawn]showwaves=s={_SIZE}:r={_FRAMES_PER_SECOND}:mode=cline:colors=white@0.8:draw=full"
        "[wave];"
        # Drawn small and scaled up, which looks the same and is several times quicker.
        f"gradients=s=160x90:r={_FRAMES_PER_SECOND}:n=3:c0={first}:c1={second}:c2={third}"
        f":x0=10:y0=10:x1=150:y1=80:speed=0.02,format=yuv420p,scale={_SIZE}[sky];"
        "[sky][wave]overlay,format=yuv420p[picture]"
    )
