import pytest
from hypothesis import given, provisional
from hypothesis import strategies as st

from clipferry.domain.links.sites import host_of
from clipferry.domain.links.urls import is_telegram_link, normalise, web_links

WATCH = "https://www.youtube.com/watch?v=aaaaaaaaaaa"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (WATCH, "https://youtu.be/aaaaaaaaaaa?si=x&t=65"),
        (WATCH, "https://m.youtube.com/shorts/aaaaaaaaaaa"),
        (WATCH, "https://youtube.com/watch?list=PL1&v=aaaaaaaaaaa&index=3"),
        ("https://instagram.com/p/A/", "https://www.instagram.com/p/A/?igsh=1"),
        ("https://example.com/v", "http://EXAMPLE.com:80/v?utm_medium=x#t=5"),
    ],
)
def test_spellings_of_one_video_share_a_key(one, other):
    assert normalise(one) == normalise(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (WATCH, WATCH.replace("aaa", "aAa")),
        ("https://instagram.com/p/A/", "https://instagram.com/p/A/?img_index=2"),
        ("https://example.com/play?t=1", "https://example.com/play?t=2"),
        ("https://example.com/#/1", "https://example.com/#/2"),
        ("https://example.com/v", "https://me:secret@example.com/v"),
        (WATCH, WATCH.replace("youtube.com", "youtube.com.example.com")),
    ],
)
def test_links_that_may_differ_never_share_a_key(one, other):
    assert normalise(one) != normalise(other)


@pytest.mark.parametrize("path", ["+AbC", "joinchat/123", "c/123/45", "someone"])
def test_of_telegrams_links_only_a_public_post_may_hold_a_video(path):
    assert is_telegram_link(f"https://t.me/{path}")
    assert not is_telegram_link("https://t.me/channel/45")


@given(st.lists(st.text() | provisional.urls() | st.text("htps:/[]@.#?%1a\u2100 "), max_size=3))
def test_any_text_gives_only_web_links_which_read_the_same_again(written):
    links = web_links(written)
    assert all(link.startswith(("http://", "https://")) for link in links)
    assert [normalise(it) for it in web_links(links)] == [normalise(it) for it in links]


@pytest.mark.parametrize(
    "host", ["bücher.example", "BÜCHER\u3002example.", "xn--bcher-kva.example"]
)
def test_a_host_has_one_spelling(host):
    assert host_of(f"https://{host}/v") == "xn--bcher-kva.example"
