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
        ("1:05- @", 0, (65, END_SECONDS)),
        ("@ 65-90", 0, (65, 90)),
        ("@ 1:05-end", 0, (65, END_SECONDS)),
    ],
)
def test_options_are_read_as_people_type_them(text, side_pixels, clip):
    assert read(text) == ([(side_pixels, clip)], "")


@pytest.mark.parametrize("text", ["1:30-1:05", "1:30 - 1:05", "1:30- 1:05", "1:05", "999p", "hd"])
def test_what_is_no_option_is_left_over(text):
    assert read(f"@ {text}") == ([], text.replace(" ", ""))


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


@pytest.mark.parametrize(
    "text",
    [
        *("@ we won 1-3", "@ 2023-2024", "@ 10:00 11:00", "@ at 1:05 - wow", "hits 70s-80s @"),
        *("1 - @\n2 - @", "1- @\n2- @", "Best of the 80s - @", "John 3:16 - @"),
    ],
)
def test_without_a_command_only_a_clear_range_counts(text):
    assert read(text)[0] == []
    assert read(f"{text}\nsee 0:02-0:05")[0][-1] == (0, (2, 5))


def test_with_a_command_any_range_counts_but_no_lists_numbers():
    assert read("@ 65..", is_commanded=True) == ([(0, (65, END_SECONDS))], "")
    assert read("1000 2000 @\n@ please", is_commanded=True) == ([(0, (1000, 2000))] * 2, "please")
    assert read("1- @", is_commanded=True) == ([(0, (1, END_SECONDS))], "")
    assert read("1 - @\n2 - @", is_commanded=True)[0] == []


@given(st.text("@\n 0123456789:-.p") | st.text())
def test_any_text_gives_each_link_options_or_none_of_them(text):
    assert len(read(text)[0]) in (0, max(text.count("@"), 1))
