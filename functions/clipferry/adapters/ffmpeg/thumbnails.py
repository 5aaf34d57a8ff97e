"""Picks a frame that shows something, and saves it as Telegram wants a thumbnail."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from statistics import fmean, pstdev

from clipferry.adapters.ffmpeg.process import file_url, reading, run
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.streams import Picture

MAX_SIDE = 320  # Telegram's limit. At this size even pure noise stays within its 200 kB.
ENOUGH_CONTRAST = 12  # The standard deviation of brightness, out of 255.

_LATER_MOMENTS = (0.5, 0.25, 0.75, 0.95)  # As shares of the duration.


@dataclass(frozen=True)
class _Frame:
    path: Path
    contrast: float
    brightness: float

    @property
    def interest(self) -> float:
        """Among flat frames, a colour beats black or white."""
        return self.contrast + min(self.brightness, 255 - self.brightness) / 4


def make_thumbnail(
    video: Path, picture: Picture, *, duration_seconds: float, folder: Path, deadline: datetime
) -> Path:
    """Also the proof that the picture decodes: UNPLAYABLE if no frame does."""
    seconds = picture.duration_seconds or duration_seconds  # The sound may outlast the picture.
    # A keyframe costs one frame's decoding, and usually does. An exact moment can cost hundreds.
    seeks = [["-threads", "1", "-noaccurate_seek", "-ss", f"{seconds * 0.1:.3f}"]]
    seeks += [["-ss", f"{seconds * share:.3f}"] for share in _LATER_MOMENTS]
    frames = []
    for number, seek in enumerate(seeks):
        target = folder / f"thumbnail-{number}.jpg"
        if frame := _grab([*seek, *reading(video)], picture, target, deadline):
            if frame.contrast >= ENOUGH_CONTRAST:
                return frame.path
            frames.append(frame)
    if not frames:
        raise VideoUnavailable(Reason.UNPLAYABLE)
    return max(frames, key=lambda frame: frame.interest).path


def _grab(source: list[str], picture: Picture, target: Path, deadline: datetime) -> _Frame | None:
    """Saves one frame, and measures a tiny grey copy of it in the same run."""
    scale = min(1, MAX_SIDE / max(picture.displayed_size))
    width, height = (max(1, round(side * scale)) for side in picture.displayed_size)
    graph = (
        f"[0:{picture.index}]trim=end_frame=1,setpts=0,"
        f"scale={width}:{height}:out_color_matrix=bt601:out_range=pc,format=yuvj420p,setsar=1,"
        "split[jpeg][copy];[copy]scale=32:32,format=gray[grey]"
    )
    arguments = [
        *source,
        *("-filter_complex", graph),
        *("-map", "[jpeg]", "-frames:v", "1", "-q:v", "4", "-f", "mjpeg", file_url(target)),
        *("-map", "[grey]", "-frames:v", "1", "-f", "rawvideo", "pipe:1"),
    ]
    try:
        grey = run("ffmpeg", arguments, deadline=deadline)
    except VideoUnavailable as failure:
        if failure.reason is not Reason.UNPLAYABLE:
            raise
        return None  # No frame is left after this moment, or none that decodes.
    return _Frame(target, contrast=pstdev(grey), brightness=fmean(grey)) if grey else None
