"""Subtitles of any format become plain SRT."""

import pytest

from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.specs import END_SECONDS, Clip
from clipferry.domain.media.subtitles import as_srt


def vtt(*cues):
    blocks = (f"00:{start:06.3f} --> 00:{end:06.3f}\n{text}\n" for start, end, text in cues)
    return "\n".join(["WEBVTT\n", *blocks])


def srt(*cues):
    def clock(seconds):
        return f"00:00:{seconds:06.3f}".replace(".", ",")

    return "".join(
        f"{number}\n{clock(start)} --> {clock(end)}\n{text}\n\n"
        for number, (start, end, text) in enumerate(cues, 1)
    )


@pytest.mark.parametrize(
    "text",
    [
        "WEBVTT\r\nKind: captions\r\n\r\nSTYLE\r\n::cue {}\r\n\r\nfirst\r\n"
        "00:01.000 --> 00:02.500 align:start\r\nOne, two\r\n3\r\n\r\nNOTE none\r\n\r\nstray\r\n\r\n"
        "00:00:04.000 --> 00:00:05.000\r\nFour",
        "7\n00:00:04,000 --> 00:00:05,000\nFour\n \n8\n0:00:01,0 --> 0:00:02,5\nOne, two\n3\n",
        "[Script Info]\n[Events]\n"
        "Dialogue: 0,0:00:01.00,0:00:02.50,Main,,0,0,0,,{\\pos(1,2)}One,\\htwo\\N3{a note}\n"
        "Dialogue: 0,0:00:01.00,0:00:09.00,Sign,,0,0,0,,{\\p1}m 0 0 l 9 9{\\p0}\n"
        "Comment: 0,0:00:03.00,0:00:04.00,Main,,0,0,0,,Unseen\n"
        "Dialogue: 0,0:00:04.00,0:00:05.00,Main,,0,0,0,,Four\n",
    ],
    ids=["vtt", "srt", "ass"],
)
def test_each_format_gives_the_same_numbered_cues(text):
    assert as_srt(text, None) == srt((1, 2.5, "One, two\n3"), (4, 5, "Four"))


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("<v.loud Ana>Hi<00:00:01.500><c.red> you</c></v>", "Hi you"),
        ('{\\an8}<font color="red">Up</font><br>there', "Up\nthere"),
        ("<i.soft>So</i> <b>be</b> it", "<i>So</i> <b>be</b> it"),
        ("<ruby>漢<rt>kan</rt></ruby>", "漢"),
        ("Q&amp;A &#39;s 1 < 2 > 0 {x} &lt;3", "Q&A 's 1 < 2 > 0 {x} <3"),
        ("a --&gt; b&#10;&#10;c", "a -> b\nc"),
    ],
)
def test_only_the_tags_that_players_know_are_kept(written, shown):
    assert as_srt(vtt((1, 2, written)), None) == srt((1, 2, shown))


def test_scrolling_captions_give_each_spoken_line_once():
    text = vtt(
        (0, 2, " \nwe<00:00:01.000><c> go</c>"),
        (2, 2.01, "we go\n "),
        (2.01, 4, "we go\non<00:00:03.000><c> and on</c>"),
        (4, 4.01, "on and on\n "),
        (4.01, 6, "on and on\non<00:00:05.000><c> and on</c>"),
        (6, 6.01, " \n "),
        (9, 10, " \n[Music]"),
    )

    assert as_srt(text, None) == srt(
        (0, 2.01, "we go"), (2.01, 4.01, "on and on"), (4.01, 6, "on and on"), (9, 10, "[Music]")
    )


def test_a_line_that_is_said_again_stays():
    cues = [(0, 1, "No."), (2, 3, "No."), (3, 4, "Why?\nTell me"), (4, 5, "Tell me\nnow")]

    assert as_srt(vtt(*cues), None) == srt(*cues)


def test_a_cue_in_several_segments_appears_once():
    segments = [vtt((1, 7, "Long"), (5, 6, "Cut")), vtt((1, 7, "Long"), (6, 8, "Cut"))]

    assert as_srt("\n".join(segments), None) == srt((1, 7, "Long"), (5, 8, "Cut"))


def test_a_clip_cuts_the_cues_and_counts_from_its_start():
    text = vtt((0, 2, "Before"), (1, 3, "Into"), (4, 9, "Out"), (9, 10, "After"))

    clip = as_srt(text, Clip(start_seconds=2, end_seconds=5))
    rest = as_srt(text, Clip(start_seconds=9, end_seconds=END_SECONDS))

    assert (clip, rest) == (srt((0, 1, "Into"), (2, 3, "Out")), srt((0, 1, "After")))


@pytest.mark.parametrize("text", ["", "WEBVTT\n", "<html>Log in</html>", vtt((1, 2, "<c></c>"))])
def test_text_without_cues_is_no_subtitles(text):
    with pytest.raises(VideoUnavailable) as caught:
        as_srt(text, None)

    assert caught.value.reason is Reason.NO_SUBTITLES
