"""Picks a frame that shows something, and saves it as Telegram wants a thumbnail."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean, pstdev
from uuid import uuid4

from clipferry.adapters.ffmpeg.image_headers import read_image_header
from clipferry.adapters.ffmpeg.leash import Leash
from clipferry.adapters.ffmpeg.probing import probe_image
from clipferry.adapters.ffmpeg.process import file_url, reading, run, unless_undecodable
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.capacity import decoding_bytes, fitting_threads
from clipferry.domain.media.streams import Source, VideoStream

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
    cover: Path | None, sources: Sequence[Source], folder: Path, *, leash: Leash
) -> Path | None:
    """The site's cover, else the file's own art, else a frame. None if none of them decodes."""
    for source, picture in _images(cover, sources, leash):
        if not picture.is_absurd and (frame := _grab(source, picture, folder, leash)):
            return frame.path
    frames = (_best_frame(source, folder, leash) for source in sources)
    return next(filter(None, frames), None)


def _best_frame(video: Source, folder: Path, leash: Leash) -> Path | None:
    """None if no frame decodes."""
    picture = video.picture
    if picture is None:
        return None
    # The sound may outlast the picture.
    seconds = picture.duration_seconds or video.duration_seconds
    # A keyframe costs one frame's decoding, and usually does. An exact moment can cost hundreds.
    seeks = [["-threads", "1", "-noaccurate_seek", "-ss", f"{seconds * 0.1:.3f}"]]
    peak_bytes, most = partial(decoding_bytes, picture), leash.capacity.threads
    count = fitting_threads(peak_bytes, most=most, memory_bytes=leash.memory_bytes)
    threads = ["-threads", str(count)]
    seeks += [[*threads, "-ss", f"{seconds * share:.3f}"] for share in _LATER_MOMENTS]
    frames = []
    for seek in [*seeks, threads]:  # In MPEG-TS, every seek may land after the only keyframe.
        if frame := _grab([*seek, *reading(video.path)], picture, folder, leash):
            frames.append(frame)
            if frame.contrast >= ENOUGH_CONTRAST:
                break
    best = max(frames, key=lambda it: (it.contrast >= ENOUGH_CONTRAST, it.interest), default=None)
    for frame in frames:
        if frame is not best:
            frame.path.unlink()
    return best.path if best else None


def _images(
    cover: Path | None, sources: Sequence[Source], leash: Leash
) -> Iterator[tuple[list[str], VideoStream]]:
    if cover and cover.is_file():
        source = reading(cover, demuxer=_demuxer(cover))
        with unless_undecodable():
            if picture := probe_image(source, leash=leash):
                yield source, picture
    yield from ((reading(it.path), it.art) for it in sources if it.art)


def _demuxer(cover: Path) -> str | None:
    with suppress(VideoUnavailable):  # A damaged cover is passed over, like one that is no image.
        if header := read_image_header(cover):
            return header.demuxer
    return None


def _grab(source: list[str], picture: VideoStream, folder: Path, leash: Leash) -> _Frame | None:
    """Saves one frame, and measures a tiny grey copy of it in the same run."""
    if decoding_bytes(picture, threads=1) > leash.memory_bytes:
        raise VideoUnavailable(Reason.LOW_MEMORY)
    target = folder / f"{uuid4().hex}.jpg"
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
    with unless_undecodable():  # No frame is left after this moment, or none that decodes.
        if grey := run("ffmpeg", arguments, leash=leash):
            return _Frame(target, contrast=pstdev(grey), brightness=fmean(grey))
    target.unlink(missing_ok=True)
    return None
