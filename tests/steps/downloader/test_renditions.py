"""The ladder delivers, from the real bytes, what the choice of rendition counted on.

The film lasts six seconds, so the upload limit is scaled down to stand for a longer one at 50 MB.
"""

import pytest

from tests.support.chats import ask, videos
from tests.support.media import AAC, H264, decoded_hash, frame_hashes, make, streams

SECONDS = 6
HISS = "anoisesrc=seed=1:r=44100"


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    """An upright film's streams by name, at the rates of a usual YouTube video."""
    folder, files = tmp_path_factory.mktemp("film"), {}
    for side, kbps in ((360, 433), (240, 210), (144, 80)):
        grain = f"testsrc2=size={side}x{side * 16 // 18 * 2}:rate=10,noise=alls=12:allf=t"
        rate = f"-b:v {kbps}k -maxrate {kbps}k -bufsize {kbps // 2}k -x264-params nal-hrd=cbr"
        path = folder / f"{side}.mp4"
        files[side] = make(path, f"{H264} -g 5 {rate}", seconds=SECONDS, picture=grain, sound=None)
    for name, kbps in (("rich", 128), ("lean", 72)):
        path, options = folder / f"{name}.m4a", f"{AAC} -ac 2 -b:a {kbps}k"
        files[name] = make(path, options, seconds=SECONDS, picture=None, sound=HISS)
    return files


def dash(site, film, *names):
    pictures, sounds = "", ""
    for name in names:
        url = site.file(film[name], film[name].name).url
        rate = film[name].stat().st_size * 8 // SECONDS
        start = f'<Representation id="{name}" bandwidth="{rate}"'
        end = f'><SegmentList duration="{SECONDS}"><SegmentURL media="{url}"/></SegmentList>'
        end += "</Representation>"
        if isinstance(name, int):
            pictures += (
                f'{start} codecs="avc1.42c01e" width="{name}" height="{name * 16 // 9}"{end}'
            )
        else:
            sounds += f'{start} codecs="mp4a.40.2"{end}'
    manifest = (
        f'<MPD xmlns="urn:mpeg:dash:schema:mpd:2011" mediaPresentationDuration="PT{SECONDS}S">'
        f'<Period><AdaptationSet mimeType="video/mp4">{pictures}</AdaptationSet>'
        f'<AdaptationSet mimeType="audio/mp4">{sounds}</AdaptationSet></Period></MPD>'
    )
    return site.file(manifest.encode(), "Film.mpd")


def limit_as_if(bot, *, minutes, **parameters):
    limit = 50_000_000 * SECONDS // (minutes * 60)
    bot.configure(MaxUploadBytes=limit, **parameters)
    return limit


def frames(messages):
    return [frame for message in messages for frame in frame_hashes(message.path)]


@pytest.mark.parametrize("sounds", [("rich",), ("rich", "lean")])
def test_twelve_minutes_arrive_as_a_copy_of_360p_with_leaner_sound(bot, site, film, sounds):
    limit = limit_as_if(bot, minutes=12)
    assert film[360].stat().st_size + film["rich"].stat().st_size > limit

    (video,) = videos(ask(bot, dash(site, film, 360, 240, 144, *sounds)))

    assert frames([video]) == frame_hashes(film[360])
    assert video.path.stat().st_size <= limit
    assert "Quality reduced" in video.text
    is_the_sites_own = decoded_hash(video.path, "a") == decoded_hash(film["lean"], "a")
    assert is_the_sites_own == ("lean" in sounds)


def test_forty_one_minutes_arrive_in_copied_parts_of_360p(bot, site, film):
    limit = limit_as_if(bot, minutes=41)

    parts = videos(ask(bot, dash(site, film, 360, 240, 144, "rich")))

    assert len(parts) == 4
    assert frames(parts) == frame_hashes(film[360])
    assert max(part.path.stat().st_size for part in parts) <= limit


def test_a_group_gets_360p_in_its_three_parts(bot, telegram, site, film):
    limit, group = limit_as_if(bot, minutes=41), telegram.group()

    group.send(dash(site, film, 360, 240, 144, "rich").url)
    bot.run()

    assert [streams(part.path)[0]["width"] for part in videos(group)] == [360] * 3
    assert len(frames(videos(group))) == SECONDS * 10
    assert max(part.path.stat().st_size for part in videos(group)) <= limit


def test_inline_gets_the_best_smaller_picture_rather_than_a_refusal(bot, telegram, site, film):
    limit = limit_as_if(bot, minutes=22, StorageChatId=telegram.channel().id)
    group = telegram.group()
    query = group.inline_query(dash(site, film, 360, 240, 144, "rich").url)
    bot.run("updates")

    query.choose()
    bot.run()

    (video,) = group.messages()
    assert streams(video.path)[0]["width"] == 240
    assert video.path.stat().st_size <= limit
    assert frames([video]) == frame_hashes(film[240])
