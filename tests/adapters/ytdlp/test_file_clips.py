"""A clip of an MP4 takes only the bytes that it needs, and shows the right moment."""

from random import Random

import pytest

from clipferry.adapters.ytdlp.child.first_looks import HEAD_BYTES
from clipferry.adapters.ytdlp.child.mp4.boxes import Box, Unreadable
from clipferry.adapters.ytdlp.child.mp4.excerpts import excerpt_of
from clipferry.domain.failures import Reason
from clipferry.domain.media.files import Fetched
from clipferry.domain.media.specs import END_SECONDS, Clip
from tests.support.flashes import beeps, flashes, flashing
from tests.support.media import ffmpeg, make
from tests.support.sessions import *  # noqa: F403 - Fixtures.
from tests.support.sessions import fetch, resolve
from tests.support.site import Refuse
from tests.support.transcoder import prepare_one, refusal

SECONDS, WINDOW = 30, (21.4, 23.4)
AT_ONE_SECOND = [pytest.approx(1, abs=0.05)]
# A constant rate makes the samples outweigh their index, as they do in a real film.
_PADDED = (
    "-c:v libx264 -preset ultrafast -bf 2 -g 25 -pix_fmt yuv420p -c:a aac "
    "-b:v 400k -minrate 400k -maxrate 400k -bufsize 100k -nal-hrd cbr"
)
_INDEXED = "-movflags frag_keyframe+delay_moov+dash+global_sidx"


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    path = tmp_path_factory.mktemp("film") / "film.mp4"
    return flashing(path, _PADDED, at=[22.4], seconds=SECONDS, size="32x32", rate_hz=8000)


@pytest.fixture
def packed(film, site, tmp_path):
    def packed(options, name="a.mp4"):
        ffmpeg("-i", film, "-c", "copy", *options.split(), tmp_path / name)
        return site.file(tmp_path / name, name)

    return packed


@pytest.fixture
def clipped(session):
    def clipped(link, window=WINDOW, **limits):
        with session(link.url) as opened:
            resolve(opened, clip=Clip(start_seconds=window[0], end_seconds=window[1]))
            return fetch(opened, **limits)

    return clipped


@pytest.mark.parametrize(
    "options",
    ["", "-movflags faststart+negative_cts_offsets -chunk_size 9000000", _INDEXED],
    ids=["index last", "index first and not interleaved", "fragments"],
)
def test_a_clip_of_a_file_over_the_limit_shows_its_moment(packed, clipped, options):
    link = packed(options)
    limit = len(link.files["a.mp4"]) // 5

    clip = prepare_one(clipped(link, max_bytes=limit), clip=WINDOW)

    assert (flashes(clip.path), beeps(clip.path)) == (AT_ONE_SECOND, AT_ONE_SECOND)
    assert link.sent_bytes < limit


@pytest.mark.parametrize("options", ["", _INDEXED], ids=["plain", "fragments"])
def test_a_clip_that_runs_to_the_end_leaves_the_start_unfetched(packed, clipped, options):
    link, window = packed(options), (WINDOW[0], END_SECONDS)
    limit = len(link.files["a.mp4"]) // 2

    clip = prepare_one(clipped(link, window, max_bytes=limit), clip=window)

    assert flashes(clip.path) == AT_ONE_SECOND
    assert clip.shape.duration_seconds == pytest.approx(SECONDS - WINDOW[0], abs=0.1)


def test_a_picture_and_a_sound_that_come_apart_stay_in_step(packed, clipped):
    picture, sound = packed(f"-an {_INDEXED}"), packed("-vn", "a.m4a")
    sound.files["a.m4a"] += bytes(Box(b"free", bytes(HEAD_BYTES)))  # Silence takes no room.
    timelines = tuple(clipped(it).timelines[0] for it in (picture, sound))
    fetched = Fetched(tuple(it.path for (it,) in timelines), timelines=timelines)

    clip = prepare_one(fetched, clip=WINDOW)

    assert all(it.start_seconds > 20 for (it,) in timelines)
    assert (flashes(clip.path), beeps(clip.path)) == (AT_ONE_SECOND, AT_ONE_SECOND)


@pytest.mark.parametrize("options", ["", _INDEXED], ids=["plain", "fragments"])
def test_a_window_past_the_end_takes_only_the_end(packed, clipped, options):
    fetched = clipped(packed(options), (100, 105))

    assert fetched.timelines[0][0].start_seconds >= SECONDS - 2
    assert refusal(fetched, clip=(100, 105)) is Reason.CLIP_PAST_END


@pytest.mark.parametrize(
    ("name", "options", "changes"),
    [
        ("a.mkv", "", {}),
        ("a.mp4", "-movflags frag_keyframe+empty_moov", {}),
        ("a.mp4", "", {"honours_range": False}),
        ("once", "-f mp4", {"fault": lambda it: Refuse(410) if "Range" in it.headers else None}),
    ],
    ids=["another container", "no index", "no ranges", "a link that works once"],
)
def test_any_other_clip_takes_the_whole_file(packed, clipped, name, options, changes):
    link = packed(options, name)
    vars(link).update(changes)

    assert clipped(link).sources[0].read_bytes() == link.files[name]


def test_one_slide_is_no_excerpt(tmp_path):
    whole = make(tmp_path / "a.mp4", seconds=4, picture="testsrc2=size=32x32:rate=1/2").read_bytes()
    window = Clip(start_seconds=0.2, end_seconds=1)

    with pytest.raises(Unreadable):
        excerpt_of(lambda start, count: whole[start : start + count], len(whole), window)


@pytest.mark.parametrize("options", ["-movflags faststart", _INDEXED], ids=["plain", "fragments"])
def test_a_damaged_index_is_unreadable_or_stays_within_its_file(packed, options):
    whole, random = packed(f"-t 2 {options}").files["a.mp4"], Random(0)
    for _ in range(200):
        damaged = bytearray(whole)
        damaged[random.randrange(whole.index(b"mdat"))] = random.choice([0, 1, 127, 255])
        try:
            excerpt = excerpt_of(
                lambda start, count, it=bytes(damaged): it[start : start + count],
                len(whole),
                Clip(start_seconds=1.2, end_seconds=1.6),
            )
        except Unreadable:
            continue
        assert excerpt.spans[-1].stop <= len(whole)
