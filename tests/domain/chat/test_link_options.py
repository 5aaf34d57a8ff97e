import pytest
from hypothesis import given
from hypothesis import strategies as st

from clipferry.domain.chat.link_options import read_options
from clipferry.domain.media.specs import END_SECONDS


def read(text, **options):
    """Each `@` stands for a link. Returns each link's quality and range, and the other words."""
    gaps = text.split("@")
    reading = read_options(gaps, [f"link{it}" for it in range(len(gaps) - 1)], **options)
    asked = [
        (it.side_pixels, it.clip and (it.clip.start_seconds, it.clip.end_seconds))
        for it in reading.options
    ]
    return asked, " ".join(reading.other_words)


@pytest.mark.parametrize(
    ("text", "side_pixels", "clip"),
    [
        ("@ 360p", 360, None),
        ("360P @", 360, None),
        ("@\n(480\u0440).", 480, None),
        ("@ 2160p", 1080, None),
        ("@ 1:05-1:30", 0, (65, 90)),
        ("@ 1:05 \u2013 1:30, 720p", 720, (65, 90)),
        ("720p @ 1m5s to 1m30s", 720, (65, 90)),
        ("@ 1:05-", 0, (65, END_SECONDS)),
        ("@ 1:05 - 360p", 360, (65, END_SECONDS)),
        ("@ 65..", 0, (65, END_SECONDS)),
        ("@ 1:05-end", 0, (65, END_SECONDS)),
    ],
)
def test_options_are_read_as_people_type_them(text, side_pixels, clip):
    assert read(text) == ([(side_pixels, clip)], "")


@pytest.mark.parametrize("text", ["1:30-1:05", "1:30 - 1:05", "1:30- 1:05", "1:05", "999p", "hd"])
def test_what_is_no_option_is_left_over(text):
    assert read(f"@ {text}") == ([], text)


@pytest.mark.parametrize(
    ("text", "qualities"),
    [
        ("@ @ 360p", [360, 360]),
        ("360p\n@\n@", [360, 360]),
        ("@\n@\n360p", [360, 360]),
        ("@ 360p @", [360, 0]),
        ("@\n@ 360p", [0, 360]),
        ("@ 360p @ 720p", [360, 720]),
        ("360p @\n720p @", [360, 720]),
        ("@\n360p\n@\n720p", [360, 720]),
    ],
)
def test_an_option_goes_with_the_links_beside_it(text, qualities):
    assert [side_pixels for side_pixels, _ in read(text)[0]] == qualities


@pytest.mark.parametrize("text", ["we won 3-1", "in 2019-2020", "at 10:00 11:00", "at 1:05 - wow"])
def test_among_other_words_only_a_clear_range_counts(text):
    assert read(f"@ {text}", is_talk=True)[0] == []
    assert read(f"@ {text} see 0:02-0:05", is_talk=True)[0] == [(0, (2, 5))]


@given(st.text("@\n 0123456789:-.p") | st.text())
def test_any_text_gives_each_link_options_or_none_of_them(text):
    assert len(read(text)[0]) in (0, max(text.count("@"), 1))
