"""Any picture arrives upright as a photo that Telegram accepts, or as a file."""

import os
import struct
from pathlib import Path

import pytest

from clipferry.domain.failures import Reason
from clipferry.domain.media.files import Fetched, Kind
from clipferry.domain.media.specs import Form
from tests.support import media
from tests.support.transcoder import prepare, prepare_one, refusal

# The same four quarters, in what ffmpeg cannot write. Pillow, libheif and avifenc wrote them.
SAMPLES = Path(__file__).parents[2] / "fixtures" / "images"
RGB = {"r": (255, 0, 0), "g": (0, 255, 0), "b": (0, 0, 255), "k": (0, 0, 0), "w": (255, 255, 255)}
# Red and green above blue and a transparent black.
QUARTERS = (
    "color=size=96x64:rate=5,format=gbrap,geq=r='255*lt(X,48)*lt(Y,32)':g='255*gte(X,48)*lt(Y,32)'"
    ":b='255*lt(X,48)*gte(Y,32)':a='255*(1-gte(X,48)*gte(Y,32))'"
)


def image(path, options="", *, picture=QUARTERS, frames=1):
    made = media.make(path, f"-frames:v {frames} {options}", picture=picture, sound=None)
    return made.rename(path.with_name("source"))


def photo(path):
    return Fetched((path,), is_photo=True)


def assert_shows(playable, quarters, size):
    assert (playable.kind, playable.extension) == (Kind.PHOTO, "jpg")
    assert playable.path.read_bytes().startswith(b"\xff\xd8\xff")
    assert (playable.shape.width, playable.shape.height) == size
    shown = media.colours(playable.path, columns=2, rows=2)
    assert shown == [pytest.approx(RGB[it], abs=8) for it in quarters]


@pytest.fixture(scope="module")
def jpeg(tmp_path_factory):
    return image(tmp_path_factory.mktemp("jpeg") / "a.jpg").read_bytes()


@pytest.mark.parametrize(
    ("orientation", "quarters"),
    list(enumerate(["rgbk", "grkb", "kbgr", "bkrg", "rbgk", "brkg", "kgbr", "gkrb"], 1)),
)
def test_a_jpeg_arrives_upright_and_is_rewritten_only_to_turn_it(
    tmp_path, jpeg, orientation, quarters
):
    order, mark = ("<", b"II") if orientation % 2 else (">", b"MM")
    exif = b"Exif\0\0" + mark + struct.pack(f"{order}HIHHHIH6x", 42, 8, 1, 274, 3, 1, orientation)
    source = tmp_path / "source"
    source.write_bytes(jpeg[:2] + struct.pack(">HH", 0xFFE1, len(exif) + 2) + exif + jpeg[2:])

    result = prepare_one(photo(source))

    assert_shows(result, quarters, (96, 64) if orientation < 5 else (64, 96))
    assert (result.path == source) is (b"Exif" in result.path.read_bytes()) is (orientation == 1)


@pytest.mark.parametrize(
    ("name", "options", "quarters"),
    [
        ("a.png", "-pix_fmt rgba64be", "rgbw"),
        ("a.webp", "-pix_fmt yuv420p", "rgbk"),
        ("a.webp", "-lossless 1", "rgbw"),
        ("a.gif", "-vf split[a][b];[a]palettegen[p];[b][p]paletteuse", "rgbw"),
        ("a.bmp", "-pix_fmt bgr24", "rgbk"),
        ("a.tiff", "-pix_fmt rgba", "rgbw"),
    ],
)
def test_another_format_becomes_a_jpeg_on_white_unless_the_file_is_asked_for(
    tmp_path, name, options, quarters
):
    source = image(tmp_path / name, options)

    assert_shows(prepare_one(photo(source)), quarters, (96, 64))
    file = prepare_one(photo(source), form=Form.FILE)
    assert (file.kind, f"a.{file.extension}", file.path) == (Kind.DOCUMENT, name, source)

    os.truncate(source, source.stat().st_size * 2 // 3)
    assert refusal(photo(source)) is Reason.INCOMPLETE


@pytest.mark.parametrize(
    ("name", "quarters", "size"),
    [
        ("cmyk.jpg", "rgbk", (96, 64)),
        ("mirrored-alpha.avif", "rbgw", (64, 96)),
        ("alpha-grid.avif", "rgbw", (192, 128)),
        ("turned-grid.heic", "brkg", (128, 192)),
    ],
)
def test_inks_tiles_and_masks_are_put_together(tmp_path, name, quarters, size):
    source = tmp_path / "source"
    source.write_bytes((SAMPLES / name).read_bytes())

    result = prepare_one(photo(source))

    assert_shows(result, quarters, size)
    assert result.path != source


@pytest.mark.parametrize(
    ("name", "size", "outcome"),
    [
        ("a.jpg", "8000x6000", (Kind.PHOTO, "jpg", 2560, 1920)),
        ("a.png", "1x1", (Kind.PHOTO, "jpg", 1, 1)),
        ("a.png", "3010x151", (Kind.PHOTO, "jpg", 2560, 129)),
        ("a.png", "100x3000", (Kind.DOCUMENT, "png", 0, 0)),
    ],
)
def test_a_picture_is_scaled_or_sent_as_a_file_by_its_size(tmp_path, name, size, outcome):
    source = image(tmp_path / name, f"-s {size}", picture="color=red")

    result = prepare_one(photo(source))

    assert (result.kind, result.extension, result.shape.width, result.shape.height) == outcome
    assert (result.path == source) is (result.kind is Kind.DOCUMENT)


def test_a_photo_gives_up_quality_to_fit_and_a_file_is_refused(tmp_path):
    source = image(tmp_path / "a.jpg", "-q:v 1", picture="testsrc2,noise=alls=40")
    max_bytes = source.stat().st_size // 2

    prepared = prepare(photo(source), max_bytes=max_bytes)

    assert prepared.is_reduced
    assert prepared.parts[0].path.stat().st_size <= max_bytes
    assert refusal(photo(source), form=Form.FILE, max_bytes=max_bytes) is Reason.PHOTO_TOO_LARGE


@pytest.mark.parametrize("name", ["a.gif", "a.apng", "a.webp"])
def test_a_picture_that_moves_arrives_as_an_animation(tmp_path, name):
    source = image(tmp_path / name, picture="testsrc2=size=96x64:rate=5", frames=5)

    result = prepare_one(photo(source))
    clip = prepare_one(photo(source), form=Form.GIF, clip=(0.4, 30))

    assert (result.kind, len(media.frame_hashes(result.path))) == (Kind.ANIMATION, 5)
    assert (clip.kind, len(media.frame_hashes(clip.path))) == (Kind.ANIMATION, 3)


def test_too_many_pixels_are_refused_from_the_header(tmp_path):
    source = tmp_path / "source"
    source.write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\x0dIHDR" + struct.pack(">II", 50_000, 50_000))

    assert refusal(photo(source), seconds_left=0) is Reason.PHOTO_TOO_LARGE


def test_a_damaged_picture_or_an_error_page_is_refused(tmp_path, jpeg):
    source, thumbnail = tmp_path / "source", b"\xff\xe2\0\6\xff\xd8\xff\xd9"
    for content, reason in [
        (jpeg[:2] + thumbnail + jpeg[2:-60], Reason.INCOMPLETE),
        (jpeg[:100], Reason.INCOMPLETE),
        (jpeg[:-60] + jpeg[-2:], Reason.UNPLAYABLE),
        (b"<!doctype html><title>Forbidden</title>", Reason.UNPLAYABLE),
    ]:
        source.write_bytes(content)
        assert refusal(photo(source)) is reason
    assert list(tmp_path.iterdir()) == [source]
