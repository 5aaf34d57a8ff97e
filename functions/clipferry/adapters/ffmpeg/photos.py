"""Makes a still picture into a photo that Telegram accepts, or passes it on as a file."""

from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from shutil import copyfileobj

from clipferry.adapters.ffmpeg.filters import ON_WHITE, tone_map
from clipferry.adapters.ffmpeg.heif import MAX_IMAGES, Layers, find_layers
from clipferry.adapters.ffmpeg.image_headers import ImageHeader, read_image_header
from clipferry.adapters.ffmpeg.leash import Leash
from clipferry.adapters.ffmpeg.process import (
    reading,
    run,
    running,
    unless_short_of_memory,
    unless_undecodable,
)
from clipferry.adapters.ffmpeg.thumbnails import MAX_SIDE as THUMBNAIL_SIDE
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.capacity import PROGRAM_BASE_BYTES, RGB_FILTER_BYTES_PER_PIXEL
from clipferry.domain.media.files import Kind, Playable, Prepared, Shape
from clipferry.domain.media.photos import (
    MAX_PHOTO_BYTES,
    MAX_PHOTO_PIXELS,
    MAX_PHOTO_SIDE,
    suits_a_photo,
)

# The longer side and the JPEG quantiser, best first. Only a low limit on uploads needs a second.
_ENCODINGS = ((MAX_PHOTO_SIDE, 3), (MAX_PHOTO_SIDE, 8), (1280, 8), (640, 12))
_THUMBNAIL_QUANTISER = 4
_MOST_HALVINGS = 3
_LEAST_SIDE = 1280  # Where memory allows only a smaller photo, the file is better.
_AS_JPEG = (
    "scale=out_color_matrix=bt601:out_range=pc:flags=bicubic+accurate_rnd,format=yuvj420p,"
    "sidedata=mode=delete,setsar=1"
)
_PADDING_FACTOR = 1.1  # ffmpeg holds a frame to the limit after it has padded the rows.


@dataclass(frozen=True)
class Image:
    """A whole image file within the limit on pixels."""

    path: Path
    header: ImageHeader

    def __post_init__(self) -> None:
        pixels = self.header.width * self.header.height
        if pixels > MAX_PHOTO_PIXELS:
            raise VideoUnavailable(Reason.PHOTO_TOO_LARGE)
        if self.header.is_cut_off:
            raise VideoUnavailable(Reason.INCOMPLETE)
        if not pixels:
            raise VideoUnavailable(Reason.UNPLAYABLE)

    @property
    def size_bytes(self) -> int:
        return self.path.stat().st_size

    @property
    def source(self) -> list[str]:
        """The arguments that open it."""
        # Left to itself, the JPEG decoder leaves a damaged part blank. The TIFF decoder would take
        # this option to refuse any tag that it does not know.
        strictness = ("-err_detect", "explode") if self.header.extension == "jpg" else ()
        max_pixels, demuxer = int(MAX_PHOTO_PIXELS * _PADDING_FACTOR), self.header.demuxer
        opening = reading(self.path, demuxer=demuxer, max_pixels=max_pixels, max_streams=MAX_IMAGES)
        return [*strictness, "-threads", "1", *opening]

    def memory_bytes(self, side: int, halvings: int) -> float:
        """The peak of an ffmpeg that decodes it with its sides halved so often, and scales that."""
        header = self.header
        pixels = header.width * header.height
        decoded = pixels >> 2 * halvings
        scaled = min(decoded, pixels * (side / max(header.width, header.height)) ** 2)
        return (
            PROGRAM_BASE_BYTES
            + self.size_bytes
            + pixels * header.coefficient_bytes_per_pixel
            + decoded * header.frame_bytes_per_pixel
            + scaled * RGB_FILTER_BYTES_PER_PIXEL
        )


def as_photo(image: Image, folder: Path, *, max_bytes: int, leash: Leash) -> Prepared:
    """It gives a file where a photo would ruin the picture, or cannot be made in the memory."""
    header = image.header
    if not header.is_misread and suits_a_photo(header.width, header.height):
        with unless_short_of_memory(leash):
            return _as_jpeg(image, folder, min(max_bytes, MAX_PHOTO_BYTES), leash)
    return as_file(image, folder, max_bytes=max_bytes, leash=leash)


def _as_jpeg(image: Image, folder: Path, max_bytes: int, leash: Leash) -> Prepared:
    header = image.header
    is_small = max(header.width, header.height) <= MAX_PHOTO_SIDE and image.size_bytes <= max_bytes
    if header.is_plain_jpeg and is_small:
        _check_decodes(image, leash)
        return Prepared((_photo(image.path),))
    target = folder / "photo.jpg"
    for number, (side, quantiser) in enumerate(_ENCODINGS):
        _write_jpeg(image, target, side, quantiser, leash)
        if target.stat().st_size <= max_bytes:
            return Prepared((_photo(target),), is_reduced=number > 0 or leash.is_short_of_memory)
    raise VideoUnavailable(Reason.PHOTO_TOO_LARGE)


def as_file(image: Image, folder: Path, *, max_bytes: int, leash: Leash) -> Prepared:
    if image.size_bytes > max_bytes:
        raise VideoUnavailable(
            Reason.LOW_MEMORY if leash.is_short_of_memory else Reason.PHOTO_TOO_LARGE
        )
    target, thumbnail = folder / "thumbnail.jpg", None
    # The thumbnail is also the proof that a still decodes. Not every ffmpeg reads every animation.
    with (
        unless_short_of_memory(leash),
        unless_undecodable() if image.header.may_move else nullcontext(),
    ):
        if not image.header.is_misread:
            _write_jpeg(image, target, THUMBNAIL_SIDE, _THUMBNAIL_QUANTISER, leash)
            thumbnail = target
    file = Playable(image.path, Kind.DOCUMENT, image.header.extension, Shape(), thumbnail)
    return Prepared((file,))


def _photo(path: Path) -> Playable:
    header = read_image_header(path)
    assert header is not None
    return Playable(path, Kind.PHOTO, "jpg", Shape(width=header.width, height=header.height), None)


def _write_jpeg(image: Image, target: Path, side: int, quantiser: int, leash: Leash) -> None:
    """ffmpeg turns the picture upright before the filters, and writes no EXIF data."""
    side, halvings = _within_memory(image, side, leash)
    source, layers = image.source, Layers()
    if image.header.demuxer == "mov":
        layers = find_layers(source, has_alpha=image.header.has_alpha_image, leash=leash)
    arguments = [
        *(("-lowres", str(halvings)) if halvings else ()),
        *(*layers.options, *source, "-filter_complex", _graph(layers, side), "-map", "[photo]"),
        *("-frames:v", "1", "-q:v", str(quantiser), "-f", "mjpeg", "pipe:1"),
    ]
    with target.open("wb") as file, running("ffmpeg", arguments, leash=leash) as output:
        copyfileobj(output, file)
    if not target.stat().st_size:
        raise VideoUnavailable(Reason.UNPLAYABLE)


def _within_memory(image: Image, side: int, leash: Leash) -> tuple[int, int]:
    """The largest side up to that one which fits, and how often the decoder must halve for it."""
    longer = max(image.header.width, image.header.height)
    wanted = min(side, longer)
    least = min(wanted, _LEAST_SIDE)
    ways = [
        (min(it, longer >> halvings), halvings)
        for it in (wanted, least)
        for halvings in range(_MOST_HALVINGS + 1 if image.header.can_decode_smaller else 1)
        if longer >> halvings >= least
    ]
    fitting = [it for it in ways if image.memory_bytes(*it) <= leash.memory_bytes]
    if not fitting:
        raise VideoUnavailable(Reason.LOW_MEMORY)
    best = max(fitting, key=lambda it: it[0])
    leash.is_short_of_memory |= best[0] < wanted
    return best


def _check_decodes(image: Image, leash: Leash) -> None:
    """One damaged photo would make Telegram refuse its whole album, or arrive half grey."""
    first_frame = ("-frames:v", "1", "-vf", "scale=1:1", "-f", "rawvideo", "pipe:1")
    if not run("ffmpeg", [*image.source, *first_frame], leash=leash):
        raise VideoUnavailable(Reason.UNPLAYABLE)


def _graph(layers: Layers, side: int) -> str:
    # Each side is rounded up, so that neither becomes 0 and the ratio does not grow.
    width, height = (f"'ceil({it}*{side}/max({side},max(iw,ih)))'" for it in ("iw", "ih"))
    resize = f"scale={width}:{height}"
    picture = ",".join([resize, *(tone_map(layers.hdr) if layers.hdr else []), "format=gbrap"])
    if layers.alpha:
        picture += f"[colour];{layers.alpha}{resize},format=gray[alpha];[colour][alpha]alphamerge"
    return f"{layers.picture}{picture},{ON_WHITE},{_AS_JPEG}[photo]"
