import pytest
from hypothesis import given
from hypothesis import strategies as st

from clipferry.domain.media.specs import END_SECONDS, Clip
from clipferry.domain.media.time_ranges import read_clip, write_clip


@pytest.mark.parametrize(
    "text",
    [
        *("1:05-1:30", "65-90", "1m5s-1m30s", "01:05 - 01:30", "0:01:05-0:01:30", "65s 90s"),
        *("1:05\u20131:30", "1:05\u20141:30", "1M5S to 1M30S", "65..90", " 65,0-90.0 ", "1m5-90"),
    ],
)
def test_a_range_is_read_as_people_type_it(text):
    clip = read_clip(text)
    assert (clip.start_seconds, clip.end_seconds) == (65, 90)


@pytest.mark.parametrize("text", ["", "65", "90-65", "5-5", "1:75-2:00", "1-2-3", "a-b", "nan-inf"])
def test_what_is_no_range_is_refused(text):
    assert read_clip(text) is None


@given(st.text() | st.text("0123456789:-.,hms to"))
def test_any_text_gives_a_forward_range_or_none(text):
    clip = read_clip(text)
    assert clip is None or 0 <= clip.start_seconds < clip.end_seconds


@given(st.integers(0, 99_999_999), st.integers(501, 9_999_999) | st.none())
def test_a_written_clip_reads_back_the_same(start_ms, length_ms):
    end = (start_ms + length_ms) / 1000 if length_ms else END_SECONDS
    clip = Clip(start_seconds=start_ms / 1000, end_seconds=end)
    assert read_clip(write_clip(clip)) == clip
