"""HLS and DASH from a user's message to the chat."""

from tests.support import streams
from tests.support.chats import ask, only_text, played
from tests.support.streams import master, playlist


def test_a_clip_across_a_splice_of_mp4_arrives(bot, site):
    first, second = streams.hls_of_mp4(), streams.hls_of_mp4(name="b")
    lines = ('#EXT-X-MAP:URI="a.mp4"', "a0.m4s", "a1.m4s", "a2.m4s", "#EXT-X-DISCONTINUITY")
    lines += ('#EXT-X-MAP:URI="b.mp4"', "b0.m4s", "b1.m4s", "b2.m4s")
    link = site.files(first | second | {"a.m3u8": playlist(*lines)})

    assert played(ask(bot, f"/clip {link.url} 2-4")) == [("video", "h264+aac", 2)]
    assert not {"a0.m4s", "b2.m4s"} & {request.name for request in link.requests}


def test_the_best_picture_gets_the_sound_that_only_a_smaller_variant_has(bot, site):
    codecs = 'CODECS="avc1.64001f,mp4a.40.2"'
    variants = [(f"BANDWIDTH=9000,RESOLUTION=1280x720,{codecs}", "mute.m3u8")]
    variants += [(f"BANDWIDTH=1000,RESOLUTION=640x360,{codecs}", "a.m3u8")]
    files = {"m.m3u8": master(*variants)} | streams.hls("-an", name="mute") | streams.hls()
    link = site.files(files)

    assert played(ask(bot, link)) == [("video", "h264+aac", 4)]
    assert link.downloads == 1


def test_a_clip_that_is_too_large_is_not_told_to_try_a_clip(bot, site):
    bot.configure(MaxDownloadBytes=1_000_000)
    link = site.video("large", size_bytes=2_000_000)
    link.honours_range = False

    assert only_text(ask(bot, f"/clip {link.url} 1-2")).startswith("That clip takes more than")
