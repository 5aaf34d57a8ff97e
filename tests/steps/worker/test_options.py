"""What is written beside a link, and the commands that take one."""

import pytest

from tests.support.chats import ask, ask_in_group, only_text, played, press, seen, uploads, videos
from tests.support.media import make
from tests.support.samples import subtitled_page


@pytest.fixture(scope="module")
def film_bytes(tmp_path_factory):
    path = tmp_path_factory.mktemp("film") / "film.mp4"
    return make(path, size="400x400", seconds=1).read_bytes()


def width(message):
    return message.payload[message.kind]["width"]


def test_a_range_works_alone_and_with_any_command(bot, telegram, site):
    chat, url = telegram.private_chat(), site.video("Cats").url
    for text in (f"{url} 0:01-", f"/mp3 {url} 0:01-0:02", f"/gif {url} 0:00-0:01"):
        chat.send(text)
    chat.send(f"/file 1-2 {url}")
    bot.run()

    assert [(kind, seconds) for kind, _, seconds in played(chat)] == [
        ("video", 2),
        ("audio", 1),
        ("animation", 1),
        ("document", 1),
    ]


def test_a_group_heeds_options_only_where_they_stand_alone(bot, telegram, site, film_bytes):
    group, url = telegram.group(), site.file(film_bytes, "Film.mp4").url
    group.send(f"{url} 144p")
    group.send(f"it looks like 144p {url}")
    bot.run()
    private = ask(bot, f"in 144p please {url}")

    assert [*map(width, videos(group) + videos(private))] == [144, 400, 144]


def test_a_word_that_is_not_understood_gets_a_hint(bot, site):
    video = site.video("Cats")
    mistyped = ask(bot, f"/audio {video.url} 1:30-1:05")
    assert "“1:30-1:05”" in only_text(mistyped)
    assert video.requests == []

    (kind, _), (_, hint) = seen(ask(bot, f"/video {video.url} /forget"))
    assert (kind, "“forget”" in hint) == ("video", True)


def test_an_unknown_command_is_answered_where_it_was_meant_for_us(bot, telegram):
    assert "don't know that command" in only_text(ask(bot, "/dance"))
    assert "don't know" in only_text(ask_in_group(bot, f"/dance@{telegram.bot.username}"))
    assert seen(ask_in_group(bot, "/dance")) == []


def test_a_mention_asks_for_a_link_where_links_need_a_command(bot, telegram, site):
    group = ask_in_group(bot, "/settings")
    press(bot, group, group.bot_messages()[0], "Links without a command: on")
    link = group.send(site.video("Cats").url)
    group.send("@another_bot please", reply_to=link)
    asked = group.send(f"@{telegram.bot.username} please", reply_to=link)
    bot.run()

    assert [it.reply_to_id for it in videos(group)] == [asked.id]


def test_a_bare_command_asks_for_its_link(bot, site):
    group = ask_in_group(bot, "/audio visit evil..com")
    (first,) = group.bot_messages()
    assert (first.force_reply is not None, "evil" in first.text) == (True, False)
    group.send("0:01-0:02", reply_to=first)
    bot.run()
    group.delete(first)
    (prompt,) = group.bot_messages()

    group.send(f"this one {site.video('Cats').url}", reply_to=prompt)
    bot.run()
    group.delete(prompt)
    assert [(kind, seconds) for kind, _, seconds in played(group)] == [("audio", 1)]


def test_subtitles_come_in_the_users_language_or_their_languages_are_named(bot, telegram, site):
    chat, page = telegram.private_chat(telegram.user(language_code="es")), subtitled_page(site)
    chat.send(f"/subs {page.url}")
    chat.send(f"/subs {page.url} German")
    bot.run()
    spanish, menu = chat.bot_messages()
    assert "1\n00:00:00,200 --> 00:00:01,000\nFirst in es" in spanish.path.read_text()
    assert ("(de)" in menu.text, [*menu.buttons]) == (True, ["en", "es"])

    press(bot, chat, menu, "en")
    bot.run()
    assert chat.bot_messages()[-1].payload["document"]["file_name"].endswith("en.srt")
    assert page.downloads == 0


def test_a_video_offers_only_what_exists_and_each_button_works_once(bot, site, film_bytes):
    page = subtitled_page(site)
    page.files["video.mp4"] = film_bytes
    chat = ask(bot, page)
    (video,) = chat.bot_messages()
    assert [*video.buttons] == ["Audio", "360p", "Subtitles"]

    assert [press(bot, chat, video, label) for label in video.buttons] == [None] * 3
    bot.run()
    assert "already" in press(bot, chat, video, "Audio")
    bot.run()
    _, sound, smaller, subtitles = chat.bot_messages()
    assert (sound.kind, width(smaller), subtitles.kind) == ("audio", 360, "document")
    assert [*smaller.buttons] == ["Audio", "480p", "Subtitles"]
    assert videos(ask_in_group(bot, page))[0].buttons == {}


def test_a_mute_small_video_has_no_buttons(bot, site, tmp_path):
    mute = site.file(make(tmp_path / "mute.mp4", sound=None, seconds=0.3), "Mute.mp4")
    assert videos(ask(bot, mute))[0].buttons == {}


def test_a_reply_works_on_a_clip_that_came_with_captions_off(bot, telegram, site):
    chat = ask(bot, "/settings")
    (menu,) = chat.bot_messages()
    press(bot, chat, menu, "Captions: on")
    chat.send(f"{site.video('Cats').url} 0:02-")
    bot.run()
    (clip,) = videos(chat)
    assert clip.text == ""

    chat.send("/audio 0-9", reply_to=clip)
    bot.run()
    assert chat.bot_messages()[-1].payload["audio"]["duration"] == 1


def test_a_start_time_is_the_messages_own_and_costs_no_upload(bot, telegram, site):
    chat, url = telegram.private_chat(), site.video("Cats").url
    for start in ("", "?t=2", "#t=1", "?t=1h"):
        chat.send(url + start)
        bot.run()

    assert [it.payload["video"].get("start_timestamp") for it in videos(chat)] == [None, 2, 1, None]
    assert len(uploads(chat)) == 1


def test_retry_is_offered_only_where_it_can_help(bot, site):
    article = site.file(b"<html><p>Words</p></html>", "article.html")
    assert ask(bot, article).bot_messages()[0].buttons == {}
    assert [*ask(bot, site.status(403)).bot_messages()[0].buttons] == ["Retry"]


def test_a_file_is_told_that_only_links_work(bot, telegram):
    chat = telegram.private_chat()
    chat.send_file("document")
    bot.run()

    assert "only with links" in only_text(chat)
