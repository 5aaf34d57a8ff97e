import pytest

from tests.support.chats import ask, only_text, videos
from tests.support.media import PLAYABLE, make, streams


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    """Twelve seconds of a small picture at a wasteful bit rate."""
    path = tmp_path_factory.mktemp("film") / "film.mp4"
    return make(path, f"{PLAYABLE} -qp 4 -g 10", seconds=12, size="320x180")


def test_a_video_over_the_limit_is_made_to_fit_and_says_so(bot, site, film):
    limit = film.stat().st_size // 2
    bot.configure(MaxUploadBytes=limit)
    (video,) = ask(bot, site.file(film, "Film.mp4")).bot_messages()

    assert video.path.stat().st_size <= limit
    assert (video.payload["video"]["duration"], video.text) == (12, "Film\nQuality reduced to fit.")


def test_numbered_parts_hold_all_of_it_but_a_group_gets_three_at_most(bot, telegram, site, film):
    bot.configure(MaxUploadBytes=60_000)
    link, group = site.file(film, "Film.mp4"), telegram.group()
    parts = videos(ask(bot, link))
    group.send(link.url)
    bot.run()

    assert 3 < len(parts) <= 10
    for number, part in enumerate(parts, start=1):
        assert f"Part {number} of {len(parts)}" in part.text
        assert part.path.stat().st_size <= 60_000
    assert sum(int(streams(part.path)[0]["nb_frames"]) for part in parts) == 120
    assert "/clip" in only_text(group)


def test_what_cannot_fit_is_refused_with_a_way_out(bot, site, film):
    bot.configure(MaxUploadBytes=10_000)
    text = only_text(ask(bot, site.file(film, "Film.mp4")))

    assert all(words in text for words in ("too large", "/clip", "/audio"))
