import pytest

from tests.support.chats import ask, only_text, seen


def texts(chat, containing):
    return [text for _, text in seen(chat) if containing in text]


def links(site, count):
    return " ".join(site.status(404).url for _ in range(count))


def test_a_message_gives_ten_links_and_says_how_many_were_left_out(bot, telegram, site):
    chat = telegram.private_chat()
    chat.send(links(site, 12))
    bot.run("updates", "outbound")

    assert len(texts(chat, "Getting")) == 10
    assert len(texts(chat, "the other 2")) == 1


def test_a_chat_has_twenty_open_jobs_and_more_once_they_end(bot, telegram, site):
    chat = telegram.private_chat()
    for count in (10, 9, 3):
        chat.send(links(site, count))
    bot.run("updates", "outbound")
    assert len(texts(chat, "Getting")) == 20
    assert len(texts(chat, "already working on 20")) == 1

    bot.run()
    telegram.push_update(telegram.updates()[-1])
    chat.send(links(site, 1))
    bot.run()
    assert len(texts(chat, "not found")) == 21, "The refused links stay refused on a repeat"


@pytest.mark.parametrize("kind", ["video", "hls"])
@pytest.mark.parametrize(
    ("limit", "said"),
    [({"MaxDownloadBytes": 10_000}, "too large"), ({"MaxDurationSeconds": 2}, "too long")],
)
def test_a_video_past_a_limit_is_refused_at_the_first_attempt(bot, site, kind, limit, said):
    bot.configure(**limit)

    assert said in only_text(ask(bot, getattr(site, kind)("Big")))
    assert bot.deferrals == []
