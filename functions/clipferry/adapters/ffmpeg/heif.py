"""Finds the picture among the images of an AVIF or HEIC file.

Such a file may also hold tiles, transparency, thumbnails and depth maps, each as a stream.
"""

from dataclasses import dataclass

from pydantic import ValidationError

from clipferry.adapters.ffmpeg.leash import Leash
from clipferry.adapters.ffmpeg.probing import HDR_TRANSFERS
from clipferry.adapters.ffmpeg.process import run
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.streams import Hdr
from clipferry.domain.values import Value

MAX_IMAGES = 300  # A phone cuts a 50-megapixel photo into as many as 192 tiles.


class _Disposition(Value):
    default: bool = False
    dependent: bool = False  # It is a tile.


class _SideData(Value):
    rotation: int = 0


class _Shape(Value):
    width: int = 0
    height: int = 0
    side_data_list: tuple[_SideData, ...] = ()


class _Stream(_Shape):
    index: int
    pix_fmt: str = ""
    color_transfer: str = ""
    disposition: _Disposition = _Disposition()


class _Grid(Value):
    index: int
    components: tuple[_Shape, ...] = ()
    streams: tuple[_Stream, ...] = ()
    disposition: _Disposition = _Disposition()


class _Report(Value):
    streams: tuple[_Stream, ...] = ()
    stream_groups: tuple[_Grid, ...] = ()


@dataclass(frozen=True)
class _Image:
    label: str
    is_main: bool
    shape: _Shape
    first_stream: _Stream

    @property
    def outline(self) -> tuple[int, int, int]:
        rotation = sum(it.rotation for it in self.shape.side_data_list)
        return self.shape.width, self.shape.height, rotation


@dataclass(frozen=True)
class Layers:
    """The picture and its transparency, each by its label in a filter graph."""

    picture: str = "[0:v:0]"
    alpha: str | None = None
    hdr: Hdr | None = None

    @property
    def options(self) -> tuple[str, ...]:
        """Some writers repeat a grid's rotation on its tiles, and ffmpeg would apply both."""
        return ("-display_rotation:v", "0") if self.picture.startswith("[0:g:") else ()


def find_layers(source: list[str], *, has_alpha: bool, leash: Leash) -> Layers:
    """The source is the arguments that open the file."""
    arguments = [*source, "-show_streams", "-show_stream_groups", "-of", "json=compact=1"]
    try:
        report = _Report.model_validate_json(run("ffprobe", arguments, leash=leash))
    except ValidationError:
        raise VideoUnavailable(Reason.UNPLAYABLE) from None
    images = [
        _Image(f"[0:g:{it.index}]", it.disposition.default, it.components[0], it.streams[0])
        for it in report.stream_groups
        if it.components and it.streams
    ]
    images += [
        _Image(f"[0:{it.index}]", it.disposition.default, it, it)
        for it in report.streams
        if it.width and not it.disposition.dependent
    ]
    if not images:
        raise VideoUnavailable(Reason.UNPLAYABLE)
    main = max(images, key=lambda it: it.is_main)
    # ffprobe does not say which image is the transparency. It is grey, and has the same outline.
    # A mask that lacks the picture's rotation is therefore ignored. So is an animation's mask.
    masks = (
        it.label
        for it in images
        if it is not main and it.outline == main.outline and "gray" in it.first_stream.pix_fmt
    )
    hdr = HDR_TRANSFERS.get(main.first_stream.color_transfer)
    return Layers(main.label, next(masks, None) if has_alpha else None, hdr)
