import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clipferry.domain.media.posts import Post
from clipferry.domain.media.titles import clean_title, file_name, label_of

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


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("❤️❤️", "video 2.mp4"),
        ("\u0301\u0301 (🎉)", "video 2.mp4"),
        ("Top ❤️ 1️⃣", "Top 1 2.mp4"),
        ("Cafe\u0301", "Caf\u00e9 2.mp4"),
        ("สวัสดี", "สวัสดี 2.mp4"),
        ("a" * 100, "a" * 62 + " 2.mp4"),
    ],
)
def test_a_name_has_a_word_of_its_own_or_the_default(title, name):
    assert file_name(title, "mp4", suffix=" 2") == name


@given(ANY_TEXT, st.sampled_from([" 35-50", ".pt-br", " 2.en"]))
def test_what_telegram_keeps_of_a_name_has_a_word_and_the_whole_suffix(text, suffix):
    stem = file_name(clean_title(text), "srt", suffix=suffix).removesuffix(".srt")

    assert len(stem) <= 64
    assert stem.endswith(suffix)
    assert any(map(str.isalnum, stem.removesuffix(suffix)))


def test_a_posts_words_keep_their_lines_and_their_limits():
    words = {"author": "A\n" * 99, "text": " One \u202e\r\n\n \n\nTwo  words\n" + "🎉" * 900}
    post = Post(
        extractor="X",
        id="1",
        title="",
        page_url="https://x.com",
        is_generic=False,
        items=(),
        **words,
    )
    label = label_of(post)

    assert label.author == "A " * 49 + "A…"
    assert label.text == "One\n\nTwo words\n" + "🎉" * 442 + "…"
