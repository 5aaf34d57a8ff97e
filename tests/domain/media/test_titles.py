import re

from hypothesis import given
from hypothesis import strategies as st

from clipferry.domain.media.titles import clean_title, file_name

ANY_TEXT = st.builds(
    lambda text, times: text * times, st.text(st.characters()), st.integers(1, 900)
)


@given(ANY_TEXT)
def test_any_title_makes_a_caption_that_telegram_takes(text):
    title = clean_title(text)
    assert len(title.encode("utf-16-le")) // 2 <= 1024
    assert title == title.strip()


@given(ANY_TEXT)
def test_any_title_makes_a_harmless_file_name(text):
    name = file_name(clean_title(text), "mp4")
    assert re.fullmatch(r'[^-\s./\\:"\x00][^./\\:"\r\n\x00]*\.mp4', name)
    assert len(name.encode()) < 255


def test_a_name_keeps_the_words_of_any_script():
    assert file_name("../Котики: नमस्ते 🎬 (2)", "mp4") == "Котики नमस्ते (2).mp4"
