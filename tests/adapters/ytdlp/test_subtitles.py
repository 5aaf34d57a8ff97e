"""Which subtitles are chosen, and how they are fetched, with the real yt-dlp."""

import re
from itertools import count

import pytest

from clipferry.adapters.ytdlp.child.streams.sections import Fragment, Section
from clipferry.adapters.ytdlp.child.streams.transport import read_packets
from clipferry.adapters.ytdlp.child.subtitles.cues import joined
from clipferry.adapters.ytdlp.child.subtitles.fetching import MAX_SUBTITLE_FRAGMENTS
from clipferry.adapters.ytdlp.child.subtitles.texts import as_text
from clipferry.domain.failures import MAX_LANGUAGES_LISTED, Reason, VideoUnavailable
from clipferry.domain.media.specs import Form
from clipferry.domain.media.subtitles import MAX_SUBTITLE_BYTES
from tests.support import samples
from tests.support.extractors import *  # noqa: F403 - Fixtures.
from tests.support.extractors import video
from tests.support.sessions import *  # noqa: F403 - Fixtures.
from tests.support.sessions import fetch, resolve


def tracks(*names, extensions=("json3", "vtt")):
    return {name: [{"url": f"https://tube.invalid/t.{it}"} for it in extensions] for name in names}


def talk():
    return video(
        subtitles=tracks("pt_BR", "pt-PT", "deu-DE", "en-GB", "English (CC)", "live_chat", None),
        automatic_captions=tracks("fr-orig", "en-orig", "fr", "en", "ja"),
    )


@pytest.mark.parametrize(
    ("wanted", "chosen"),
    [
        ("pt-pt", "pt-pt-written-0"),
        ("pt", "pt-br-written-0"),
        ("por", "pt-br-written-0"),
        ("de", "deu-de-written-0"),
        ("en", "en-gb-written-0"),
        ("fr-ca", "fr-automatic-0"),
        ("und", "und-written-0"),
    ],
)
def test_the_nearest_written_track_is_chosen_and_then_the_spoken_language(post_of, wanted, chosen):
    (item,) = post_of(talk(), form=Form.SUBTITLES, language=wanted).items

    assert item.format == chosen


@pytest.mark.parametrize(
    ("offered", "wanted", "chosen"),
    [
        (["zh-Hans", "zh-Hant"], "zh-tw", "zh-hant"),
        (["zh-HK", "zh-CN"], "zh-hans", "zh-cn"),
        (["zh-TW", "zh-Hans"], "zh", "zh-hans"),
        (["fre", "ger"], "de", "ger"),
        (["nn", "nb"], "no", "nb"),
        (["Deutsch", "English"], "en", "english"),
        ([None], "en", "und"),
    ],
)
def test_a_language_is_found_under_its_other_names(post_of, offered, wanted, chosen):
    post = post_of(video(subtitles=tracks(*offered)), form=Form.SUBTITLES, language=wanted)

    assert post.items[0].subtitle_language == chosen


@pytest.mark.parametrize(
    ("result", "listed"),
    [
        (talk(), ["pt-br", "pt-pt", "deu-de", "en-gb", "english", "und", "fr", "en"]),
        (video(subtitles=tracks("ja", extensions=["json3"]) | tracks("live_chat")), []),
        (
            video(subtitles=tracks(*(f"en-{it}" for it in range(10, 99)))),
            [f"en-{10 + it}" for it in range(MAX_LANGUAGES_LISTED)],
        ),
    ],
)
def test_a_missing_language_is_answered_with_those_that_there_are(post_of, result, listed):
    with pytest.raises(VideoUnavailable, match=Reason.NO_SUBTITLES) as raised:
        post_of(result, form=Form.SUBTITLES, language="ja")

    assert [it.value for it in raised.value.alternatives] == listed
    assert post_of(result).items[0].has_subtitles is bool(listed)


def test_a_site_is_asked_for_subtitles_only_when_they_are_wanted(post_of):
    def result(extractor):
        extractor._get_subtitles = lambda: tracks("en")
        return video(subtitles=extractor.extract_subtitles())

    assert post_of(result, form=Form.SUBTITLES, language="en").items[0].subtitle_language == "en"
    assert not post_of(result).items[0].has_subtitles


@pytest.fixture
def subtitles(session):
    def subtitles(link, language="en", may_ask=None):
        with session(link.url) as opened:
            resolve(opened, form=Form.SUBTITLES, language=language)
            text = fetch(opened).sources[0].read_text()
        asked = (it.name for it in link.requests if it.name != may_ask)
        assert not any(re.search(r"video\.mp4|part-", name) for name in asked)
        return text

    return subtitles


def ttml(begin, words):
    body = f'<body><div><p begin="{begin}s" dur="1s">{words}</p></div></body>'
    return f'<?xml version="1.0"?><tt xmlns="http://www.w3.org/ns/ttml">{body}</tt>'.encode()


def test_a_pages_track_arrives_without_its_video(site, subtitles):
    link = samples.subtitled_page(site)
    link.files["en.vtt"] = ttml(1.5, "Hello")

    assert subtitles(link, "es") == samples.webvtt("es").decode()
    assert subtitles(link) == "1\n00:00:01,500 --> 00:00:02,500\nHello\n\n"
    with pytest.raises(VideoUnavailable, match=Reason.NO_SUBTITLES) as raised:
        subtitles(link, "ru")
    assert [it.value for it in raised.value.alternatives] == ["en", "es"]


def test_a_track_past_the_limit_is_refused(site, subtitles):
    link = samples.subtitled_page(site)
    link.files["en.vtt"] = bytes(MAX_SUBTITLE_BYTES + 1)

    with pytest.raises(VideoUnavailable, match=Reason.TOO_LARGE):
        subtitles(link)


def fragment(ticks, *cues):
    head = f"WEBVTT\r\nX-TIMESTAMP-MAP=LOCAL:00:00:00.000,MPEGTS:{ticks}"
    return "\r\n\r\n".join((head, *cues, "")).encode()


def hls_page(site, fragments):
    link = site.page("Talk", sources=["master.m3u8"])
    listed = "".join(f"#EXTINF:1,\n{number}.vtt\n" for number in range(len(fragments)))
    link.files |= site.hls("media").files | {f"{n}.vtt": it for n, it in enumerate(fragments)}
    link.files["words"] = f"#EXTM3U\n{listed}#EXT-X-ENDLIST\n".encode()
    link.files["master.m3u8"] = (
        b'#EXTM3U\n#EXT-X-MEDIA:TYPE=SUBTITLES,GROUP-ID="s",NAME="E",LANGUAGE="en",URI="words"\n'
        b'#EXT-X-STREAM-INF:BANDWIDTH=1000,SUBTITLES="s"\nmedia.m3u8\n'
    )
    return link


def test_the_fragments_of_hls_are_joined_on_one_clock_with_no_cue_twice(site, subtitles):
    long_cue = "00:00.500 --> 00:01.500 line:0\r\nOne\r\nTwo"
    fragments = [
        fragment(900_000, long_cue),
        fragment(900_000, long_cue),
        fragment(1_080_000, "id\r\n00:00.100 --> 00:00.900\r\nThree"),
    ]

    assert subtitles(hls_page(site, fragments)) == (
        "WEBVTT\n\n00:00:00.500 --> 00:00:01.500\nOne\nTwo\n\n"
        "00:00:02.100 --> 00:00:02.900\nThree\n\n"
    )


def mapped(clock_seconds, cue_seconds, local="00:00:00.000", hours="00"):
    """A fragment with one cue, and with no map if it has no clock."""
    cue = f"{hours}:00:0{cue_seconds}.000 --> {hours}:00:0{cue_seconds}.500\nWords"
    ticks = round((clock_seconds or 0) * 90_000) % 2**33
    head = "" if clock_seconds is None else f"X-TIMESTAMP-MAP=MPEGTS:{ticks},LOCAL:{local}\n"
    return f"WEBVTT\n{head}\n{cue}\n"


def starts(*sections):
    """When each cue is shown, if every fragment lasts two seconds."""
    fragments = (Fragment("", start_seconds=it, seconds=2) for it in count(0, 2))
    laid_out = [[(next(fragments), text) for text in texts] for texts in sections]
    text = joined(
        [
            (Section(number=0, start_seconds=it[0][0].start_seconds, end_seconds=0), it)
            for it in laid_out
        ],
        lambda section: pytest.fail("The video was asked for"),
    )
    return [float(it) for it in re.findall(r"^00:00:(\S+) -->", text, re.MULTILINE)]


@pytest.mark.parametrize(
    ("sections", "expected"),
    [
        ([[mapped(10, 1), mapped(10, 3)]], [1, 3]),
        ([[mapped(10, 1), mapped(12, 1)]], [1, 3]),
        ([[mapped(-1, 1), mapped(1, 1)]], [1, 3]),
        ([[mapped(10, it, "01:00:00.000", "01") for it in (1, 3)]], [1, 3]),
        ([["WEBVTT", mapped(10, 3, "01:00:00.000", "01")]], [3]),
        ([["WEBVTT", mapped(12, 1)]], [3]),
        ([["", mapped(10, 3)]], [3]),
        ([[mapped(None, 1), mapped(12, 1)]], [1, 3]),
        ([[mapped(10, 1)], [mapped(10, 1)]], [1, 3]),
        ([[mapped(10, 1)], [mapped(10, 3)]], [1, 3]),
        ([[mapped(None, 1)], [mapped(None, 1), mapped(None, 3)]], [1, 3, 5]),
    ],
)
def test_cues_are_placed_within_their_fragments_however_the_map_is_written(sections, expected):
    assert starts(*sections) == expected


def test_maps_of_each_fragments_first_cue_are_held_against_the_videos_clock(site, subtitles):
    link = hls_page(site, [b""] * 2)
    first = min(name for name in link.files if name.endswith(".ts"))
    clock_seconds = read_packets(link.files[first]).first_ticks / 90_000
    link.files |= {f"{n}.vtt": mapped(clock_seconds + n + 0.25, 0).encode() for n in range(2)}

    text = subtitles(link, may_ask=first)

    assert re.findall(r"(\S+) -->", text) == ["00:00:00.250", "00:00:01.250"]


@pytest.mark.parametrize("answer", [b"<html><!-- 1 --></html>", b"<h1>Busy</h1>", b'{"error": 1}'])
def test_an_error_message_is_not_taken_for_a_fragment_with_no_cues(answer):
    with pytest.raises(VideoUnavailable, match=Reason.INCOMPLETE):
        starts([mapped(10, 1), as_text(answer)])


def test_a_forced_track_gives_way_to_the_full_one(site, subtitles):
    link = hls_page(site, [fragment(0, "00:00.100 --> 00:00.900\nFull")])
    forced = b'#EXT-X-MEDIA:TYPE=SUBTITLES,GROUP-ID="s",NAME="F",LANGUAGE="en",FORCED=YES,URI="f"'
    link.files["master.m3u8"] = link.files["master.m3u8"].replace(b"\n", b"\n%s\n" % forced, 1)
    link.files["f"] = b"#EXTM3U\n#EXTINF:1,\nf.vtt\n#EXT-X-ENDLIST\n"
    link.files["f.vtt"] = fragment(0, "00:00.100 --> 00:00.900\nForced")

    assert "Full" in subtitles(link)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_a_byte_order_mark_is_honoured(encoding):
    srt = "1\n00:00:01,000 --> 00:00:02,000\n¿Qué tal? Да <tt>x</tt>\n\n"

    assert as_text(srt.encode(encoding)) == srt
    assert "Да" in as_text(ttml(1, "Да").decode().encode(encoding))


def test_any_other_encoding_is_refused_and_not_garbled():
    with pytest.raises(VideoUnavailable, match=Reason.SUBTITLES_UNREADABLE):
        as_text("1\n00:00:01,000 --> 00:00:02,000\n- Да\n".encode("cp1251"))


@pytest.mark.parametrize(
    ("rates", "division", "paragraph"),
    [
        ('p:tickRate="10000000"', "", 'begin="612000000t" end="620000000t"'),
        ("", "", 'begin="61200ms" dur="800ms"'),
        ("", 'begin="1m"', 'begin="1.2s" end="2s"'),
        ("", 'begin="61.2s" end="62s"', ""),
        ('p:frameRate="25"', "", 'begin="00:01:01:05" end="1550f"'),
        ("", "", 'begin="00:01:01.200" end="00:01:02"'),
    ],
)
def test_each_way_to_write_a_time_in_ttml_is_read(rates, division, paragraph):
    names = 'xmlns="http://www.w3.org/ns/ttml" xmlns:p="http://www.w3.org/ns/ttml#parameter"'
    document = f"<tt {names} {rates}><body><div {division}><p {paragraph}>Hi</p></div></body></tt>"

    assert as_text(document.encode()) == "1\n00:01:01,200 --> 00:01:02,000\nHi\n\n"


@pytest.mark.timeout(10)
def test_tags_that_never_close_are_read_in_one_pass():
    assert as_text(b"<tt >" * 200_000) == "<tt >" * 200_000


def test_too_many_fragments_are_refused_before_the_first(site, subtitles):
    link = hls_page(site, [b"WEBVTT"] * (MAX_SUBTITLE_FRAGMENTS + 1))

    with pytest.raises(VideoUnavailable, match=Reason.TOO_COMPLEX):
        subtitles(link)
    assert not any(it.name.endswith(".vtt") for it in link.requests)


def test_dash_gives_a_file_of_webvtt_or_fragments_of_ttml(site, subtitles):
    link = site.dash("Talk")
    groups = (
        '<AdaptationSet mimeType="text/vtt" lang="es"><Representation id="es" bandwidth="1">'
        "<BaseURL>es.vtt</BaseURL></Representation></AdaptationSet>"
        '<AdaptationSet mimeType="application/mp4" codecs="stpp" lang="en">'
        '<SegmentTemplate initialization="t0" media="t$Number$" duration="2"/>'
        '<Representation id="en" bandwidth="1"/></AdaptationSet></Period>'
    )
    link.files["Talk.mpd"] = link.files["Talk.mpd"].replace(b"</Period>", groups.encode())
    link.files |= {"es.vtt": samples.webvtt("es"), "t1": b"\0\xffmdat" + ttml(0, "One")}
    link.files["t2"] = b"\0\xffmdat" + ttml(2, "Two")

    assert "00:00:02.000 --> 00:00:02.800\nSecond in es" in subtitles(link, "es")
    assert subtitles(link).endswith("One\n\n00:00:02.000 --> 00:00:03.000\nTwo\n\n")
