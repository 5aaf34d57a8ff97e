"""Which subtitles are chosen, and how they are fetched, with the real yt-dlp."""

import re

import pytest

from clipferry.adapters.ytdlp.child.subtitles.cues import joined
from clipferry.adapters.ytdlp.child.subtitles.fetching import MAX_SUBTITLE_FRAGMENTS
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
    def subtitles(link, language="en"):
        with session(link.url) as opened:
            resolve(opened, form=Form.SUBTITLES, language=language)
            text = fetch(opened).sources[0].read_text()
        assert not any(re.search(r"video\.mp4|part-", it.name) for it in link.requests)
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


def test_a_clock_that_starts_again_moves_no_cue():
    cue = "00:00.000 --> 00:01.000\nWords"
    text = joined([(fragment(2**33 - 90_000), 0), (fragment(90_000, cue), 0)])

    assert b"00:00:02.000 --> 00:00:03.000" in text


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
