"""HLS and DASH as the real yt-dlp adapter fetches them: the pieces, and what is said of each."""

import time
from collections import Counter
from threading import Barrier, BoundedSemaphore

import pytest
from Cryptodome.Cipher import AES

from clipferry.adapters.ytdlp.child.streams.contents import checked
from clipferry.adapters.ytdlp.child.streams.hls import hls_sections
from clipferry.adapters.ytdlp.child.streams.sections import Cipher, Fragment
from clipferry.domain.failures import Reason
from clipferry.domain.media.specs import Clip, DownloadSpec, Variant
from tests.support import streams
from tests.support.sessions import *  # noqa: F403 - Fixtures.
from tests.support.sessions import PLENTY, fetch, resolve
from tests.support.site import Raw, Refuse
from tests.support.streams import master, playlist

PAGE = b"<html><body>Please try again later.</body></html>"
PNG = b"\x89PNG\r\n\x1a\n" + bytes(100)
AAC = 'CODECS="avc1.64001f,mp4a.40.2"'


@pytest.fixture
def fetched(session):
    def fetched(link, clip=None):
        with session(link.url) as opened:
            resolve(opened, clip=clip and Clip(start_seconds=clip[0], end_seconds=clip[1]))
            return fetch(opened)

    return fetched


def contents(timeline):
    return [piece.path.read_bytes() for piece in timeline]


def joined(files, *pieces):
    return [b"".join(files[name] for name in piece.split()) for piece in pieces]


def places(timeline):
    return [(it.section, round(it.start_seconds, 1), it.clock_seconds) for it in timeline]


def asked(link):
    return Counter(request.name for request in link.requests)


def ok(body):
    return Raw([b"HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n" % len(body), body])


def test_hls_has_a_piece_for_each_discontinuity_and_each_new_init(site, fetched):
    files = streams.hls_of_mp4()
    files["b.mp4"] = files["a.mp4"] + b"\0\0\0\x08free"
    first, second, splice = (
        '#EXT-X-MAP:URI="a.mp4"',
        '#EXT-X-MAP:URI="b.mp4"',
        "#EXT-X-DISCONTINUITY",
    )
    files["a.m3u8"] = playlist(
        *(splice, first, "a0.m4s", first, "a1.m4s", splice, "a0.m4s"),
        *(second, "#EXT-X-GAP", "missing.m4s", "a2.m4s"),
    )

    (timeline,) = fetched(link := site.files(files)).timelines

    assert contents(timeline) == joined(
        files, "a.mp4 a0.m4s a1.m4s", "a.mp4 a0.m4s", "b.mp4 a2.m4s"
    )
    assert places(timeline) == [(0, 0, None), (1, 2, None), (2, 4, None)]
    assert [it.least_seconds for it in timeline] == pytest.approx([1.7, 0.9, 0.9], abs=0.01)
    assert (asked(link)["a.m3u8"], asked(link)["missing.m4s"]) == (1, 0)


def test_encrypted_hls_counts_its_ivs_through_gaps(site, fetched):
    plain, key = streams.hls(), bytes(range(16))
    lock = '#EXT-X-KEY:METHOD=AES-128,URI="key"'
    lines = ("#EXT-X-MEDIA-SEQUENCE:7", lock, "a0.ts", "#EXT-X-GAP", "a1.ts", "a2.ts")
    files = {"a.m3u8": playlist(*lines, f"{lock},IV=0x63", "a3.ts"), "key": key}
    for name, iv in (("a0.ts", 7), ("a2.ts", 9), ("a3.ts", 0x63)):
        padding = 16 - len(plain[name]) % 16
        padded = plain[name] + bytes([padding] * padding)
        files[name] = AES.new(key, AES.MODE_CBC, iv.to_bytes(16)).encrypt(padded)

    (timeline,) = fetched(link := site.files(files)).timelines

    assert contents(timeline) == joined(plain, "a0.ts a2.ts a3.ts")
    assert asked(link)["key"] == 1


def test_an_extractors_extras_shape_the_fragments():
    lines = ('#EXT-X-KEY:METHOD=AES-128,URI="key"', "a.ts", "#EXT-X-DISCONTINUITY", "b.ts")
    lines += ("#UPLYNK-SEGMENT:1,ad", "advert.ts", "#UPLYNK-SEGMENT:2,segment", "c.ts")

    def fragments(**extras):
        sections = hls_sections(playlist(*lines).decode(), "http://x/", extras, max_fragments=9)
        return [it for section in sections for it in section.fragments]

    queried = fragments(extra_param_to_segment_url="s=1", extra_param_to_key_url="k=1")
    assert [it.url for it in queried] == [f"http://x/{it}.ts?s=1" for it in "abc"]
    assert queried[2].cipher == Cipher("http://x/key?k=1", (3).to_bytes(16))
    (chosen,) = fragments(format_index=0, hls_aes={"key": "0x" + "11" * 16, "iv": "0x2"})
    assert chosen.cipher == Cipher(b"\x11" * 16, (2).to_bytes(16))


@pytest.mark.parametrize(("length", "least"), [("4", 6), ("4.0", 7.8), ("4.000000", 8)])
def test_a_playlist_promises_no_more_than_its_digits_tell(length, least):
    text = playlist("a.ts", "b.ts", length=length).decode()

    (section,) = hls_sections(text, "http://x/", {}, max_fragments=9)

    assert section.facts.least_seconds == pytest.approx(least)


@pytest.mark.parametrize(
    ("sounds", "count"),
    [
        (['NAME="en",URI="a.m3u8?en"'], 2),
        (['NAME="fr",URI="a.m3u8?fr"', 'NAME="en",DEFAULT=YES'], 1),
    ],
    ids=["apart", "within the variant"],
)
def test_a_sound_group_is_heard_without_codecs(site, fetched, sounds, count):
    text = master(('BANDWIDTH=1000,AUDIO="a"', "a.m3u8"), sounds=sounds)

    assert len(fetched(site.files({"m.m3u8": text} | streams.hls())).timelines) == count


@pytest.mark.parametrize(("codecs", "tried"), [(f",{AAC}", ["120", "240", "360"]), ("", ["90"])])
def test_other_sounds_are_tried_from_the_smallest(site, session, codecs, tried):
    sides = ["720", "480", "360", "240", "120", "90"][: 5 if codecs else 6]
    variants = [(f"BANDWIDTH={it}000,RESOLUTION=1280x{it}{codecs}", f"{it}.m3u8") for it in sides]
    files = {f"{it}.m3u8": playlist(it) for it in sides} | {it: bytes(int(it)) for it in sides}
    link = site.files({"m.m3u8": master(*variants)} | files)
    link.fault = lambda request: Refuse(404) if request.name == "120" else None

    with session(link.url) as opened:
        resolve(opened)
        result = first = fetch(opened)
        while result.has_other_sound:
            result = opened.fetch_other_sound(0, max_bytes=PLENTY, watcher=lambda *_: None)

    assert first.promises_sound == bool(codecs)
    assert [it for it in asked(link) if it in sides] == ["720", *tried]
    assert set(first.sources[0].parent.iterdir()) == set(result.sources)
    assert list(map(contents, result.timelines)) == [[files["720"]], [files[tried[-1]]]]


def period(attributes, *groups):
    return f"<Period {attributes}>{''.join(groups)}</Period>"


def group(kind, number, attributes="", template=""):
    return (
        f'<AdaptationSet mimeType="{kind}/mp4"><SegmentTemplate duration="1" {template} '
        f'initialization="{number}.mp4" media="{number}-$Number$.m4s"/>'
        f"<Representation {attributes}/></AdaptationSet>"
    )


def manifest(seconds, *periods):
    return (
        f'<MPD xmlns="urn:mpeg:dash:schema:mpd:2011" mediaPresentationDuration="PT{seconds}S">'
        f"{''.join(periods)}</MPD>"
    ).encode()


def test_dash_has_a_piece_for_each_period_however_they_differ(site, fetched):
    files, later = streams.dash(), 'startNumber="3" presentationTimeOffset="2"'
    files["a.mpd"] = manifest(
        6,
        period('duration="PT1S"', group("video", 0, 'id="ad" height="90"'), group("audio", 1)),
        period("", group("video", 0, 'id="mute" height="360" codecs="vp09"')),
        period('start="PT4S"', group("video", 0, 'id="z"', later), group("audio", 1, "", later)),
    )

    picture, sound = fetched(link := site.files(files)).timelines

    assert contents(picture) == joined(
        files, "0.mp4 0-1.m4s", "0.mp4 0-1.m4s 0-2.m4s 0-3.m4s", "0.mp4 0-3.m4s 0-4.m4s"
    )
    assert places(picture) == [(0, 0, 0), (1, 1, 0), (2, 4, 2)]
    assert places(sound) == [(0, 0, 0), (2, 4, 2)]
    assert asked(link)["a.mpd"] == 1


def test_a_fragment_that_only_a_rounded_length_implies_may_be_absent(site, fetched):
    files = streams.dash() | {"a.mpd": manifest(4.1, period("", group("video", 0)))}

    (timeline,) = fetched(site.files(files)).timelines

    assert contents(timeline) == joined(files, "0.mp4 0-1.m4s 0-2.m4s 0-3.m4s 0-4.m4s")


@pytest.mark.parametrize(("clip", "honours_range"), [(None, True), ((2.6, 2.7), False)])
def test_dash_in_single_files_arrives_whole(site, fetched, clip, honours_range):
    files = streams.dash("-single_file 1")
    link = site.files(files)
    link.honours_range = honours_range

    result = fetched(link, clip)

    assert [it.read_bytes() for it in result.sources] == joined(
        files, "a-stream0.mp4", "a-stream1.mp4"
    )


def test_a_timeline_is_an_exact_promise(site, fetched):
    (picture,), (sound,) = fetched(site.files(streams.dash())).timelines

    assert (picture.least_seconds, sound.least_seconds) == pytest.approx((4, 4), abs=0.1)


def packed_sound():
    frame = b"\xff\xf1\x60\x40\x02\x9f\xfc" + bytes(13)
    return b"ID3\x04\0\0\0\0\0\x02\0\0" + frame * 20


@pytest.mark.parametrize(
    "whole", [lambda: streams.hls()["a1.ts"], lambda: streams.dash()["1-2.m4s"], packed_sound]
)
def test_a_fragment_that_is_cut_or_replaced_is_told_from_a_whole_one(whole):
    data, fragment = whole(), Fragment("", seconds=1, least_seconds=1)

    assert checked(data, fragment).data == data
    for wrong in (b"", PAGE, PNG, data[:12], data[: len(data) // 2 - 1], data[:-1]):
        assert checked(wrong, fragment) is None


def test_a_disguise_is_taken_off():
    data = streams.hls()["a1.ts"]

    assert checked(PNG + data + b"IEND", Fragment("", seconds=1)).data == data


def test_fragments_that_answer_200_but_are_not_whole_are_asked_for_again(site, fetched):
    files = streams.hls()
    cuts = {"a0.ts": 564, "a1.ts": len(files["a1.ts"]) // 376 * 188, "a3.ts": 940}
    faults = {name: ok(files[name][:size]) for name, size in cuts.items()}
    link = site.files(files)
    link.fault = lambda request: faults.pop(request.name, None)

    assert contents(fetched(link).timelines[0]) == joined(files, "a0.ts a1.ts a2.ts a3.ts")


def test_a_sound_with_a_fragment_that_stays_cut_is_incomplete(site, failure):
    files = streams.dash()
    files["1-2.m4s"] = files["1-2.m4s"][:-100]
    link = site.files(files)

    assert failure(link.url) is Reason.INCOMPLETE
    assert asked(link)["1-2.m4s"] == 6  # Before and after the fresh resolve.


@pytest.mark.parametrize(
    ("clip", "pieces", "starts"),
    [
        ((1.2, 1.5), ["a1.ts"], [1]),
        ((2.5, 4.5), ["a2.ts", "a0.ts a1.ts"], [2, 3]),
        ((9, 10), ["a3.ts"], [6]),
    ],
)
def test_a_clip_of_hls_takes_only_its_fragments(site, fetched, clip, pieces, starts):
    files = streams.hls()
    names = [f"a{n}.ts" for n in range(4)]
    files["a.m3u8"] = playlist(*names[:3], "#EXT-X-DISCONTINUITY", *names)

    (timeline,) = fetched(link := site.files(files), clip).timelines

    assert contents(timeline) == joined(files, *pieces)
    assert [it.start_seconds for it in timeline] == starts
    assert asked(link).total() == 1 + len(" ".join(pieces).split())


@pytest.mark.parametrize("make", [streams.hls, streams.hls_of_mp4])
def test_a_clip_reaches_back_to_a_keyframe(site, fetched, make):
    link = site.files(make("-g 20 -hls_flags split_by_time"))

    assert places(fetched(link, (3.2, 3.5)).timelines[0]) == [(0, 2, None)]


@pytest.mark.parametrize(("length", "start"), [("1.1", 0), ("1.080", 0), ("1", 2)])
def test_a_clip_is_placed_only_by_lengths_that_hold(site, fetched, length, start):
    files = streams.hls() | {"a.m3u8": playlist("a0.ts", "a1.ts", "a2.ts", "a3.ts", length=length)}

    assert places(fetched(site.files(files), (2.4, 2.6)).timelines[0]) == [(0, start, None)]


@pytest.mark.parametrize(
    ("numbers", "length", "least"),
    [
        ("0123", "1.300000", 4.3),
        ("0123", "1.300", 3.78),
        ("0000", "1.000000", 4),
    ],
    ids=["overstated", "nominal", "one fragment for all"],
)
def test_lengths_that_the_timestamps_correct_are_no_promise(site, fetched, numbers, length, least):
    files = streams.hls() | {"a.m3u8": playlist(*(f"a{n}.ts" for n in numbers), length=length)}

    ((piece,),) = fetched(site.files(files)).timelines

    assert piece.least_seconds == pytest.approx(least, abs=0.01)


def test_mpeg_ts_with_a_discontinuity_at_every_fragment_is_one_section():
    text = playlist(*["#EXT-X-DISCONTINUITY", "a.ts"] * 300).decode()

    (section,) = hls_sections(text, "http://x/", {}, max_fragments=999)

    assert len(section.fragments) == 300


@pytest.mark.parametrize("make", [streams.hls, streams.hls_of_mp4])
def test_a_clip_of_one_slide_takes_the_others_too(site, fetched, make):
    link = site.files(make("-vf fps=1 -g 1"))

    assert places(fetched(link, (2.2, 2.5)).timelines[0]) == [(0, 0, None)]


def test_a_clip_from_dash_over_the_limit_keeps_the_best_picture(site, session):
    files = streams.dash()
    pictures = (
        group("video", 0, f'id="{it}" height="{it}" bandwidth="{it}000"') for it in (720, 90)
    )
    link = site.files(files | {"a.mpd": manifest(240, period("", *pictures))})
    variant = Variant(clip=Clip(start_seconds=2.6, end_seconds=3.5))

    with session(link.url) as opened:
        spec = DownloadSpec(variant=variant, max_file_bytes=PLENTY)
        (item,) = opened.resolve(spec, max_download_bytes=5_000_000).items
        (timeline,) = fetch(opened).timelines

    assert item.format == "720"
    assert contents(timeline) == joined(files, "0.mp4 0-3.m4s 0-4.m4s")
    assert places(timeline) == [(0, 2, 2)]


def test_the_picture_and_the_sound_come_at_the_same_time(site, fetched):
    files, both = streams.dash(), Barrier(2, timeout=30)

    def once_both_are_asked(name):
        both.wait()
        yield from ok(files[name]).pieces

    link = site.files(files)
    link.fault = lambda it: Raw(once_both_are_asked(it.name)) if it.name.endswith(".mp4") else None

    assert len(fetched(link).timelines) == 2
    assert not both.broken


def test_a_site_that_allows_two_requests_at_once_gets_no_more_for_long(site, fetched):
    files, slots = streams.hls(), BoundedSemaphore(2)
    link = site.files(files | {"a.m3u8": playlist(*["a0.ts"] * 30)})

    def slowly():
        time.sleep(0.01)
        slots.release()
        yield from ok(files["a0.ts"]).pieces

    def fault(request):
        if request.name == "a0.ts":
            return Raw(slowly()) if slots.acquire(blocking=False) else Refuse(429)
        return None

    link.fault = fault

    assert contents(fetched(link).timelines[0]) == [files["a0.ts"] * 30]
    assert asked(link)["a0.ts"] < 45
