"""A video in parts: the limits on them, their captions, and the way from a group to private."""

import json

import pytest

from clipferry.domain.jobs.job import Job
from tests.support.chats import ask, ask_in_group, member, only_text, seen, titles, videos
from tests.support.media import PLAYABLE, make

TOO_MANY = "needs more parts"
RANGES = ("1 of 3, 0:00\u20130:02", "2 of 3, 0:02\u20130:04", "3 of 3, 0:04\u20130:06")


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    """Under the limit below it is copied into three parts, and cannot be encoded into fewer."""
    path = tmp_path_factory.mktemp("film") / "film.mp4"
    steady = "-g 10 -b:v 100k -maxrate 100k -bufsize 50k -x264-params nal-hrd=cbr"
    return make(path, f"{PLAYABLE} {steady}", seconds=6, size="640x360")


@pytest.fixture
def deploy(bot, film):
    def deploy(**parameters):
        limits = {"MaxUploadBytes": film.stat().st_size * 2 // 5, "MaxPartsInGroup": 2}
        bot.configure(**limits | parameters)

    deploy()
    return deploy


@pytest.fixture
def link(site, film, deploy):
    return site.file(film, "Film.mp4")


def clip_asked(bot, chat, replied, text="/clip 0:10-0:20"):
    """Where the clip starts and ends that this reply asks for. It is not downloaded."""
    chat.send(text, reply_to=replied)
    bot.run("updates")
    download = next(it for it in bot.queued if it.queue == "downloads")
    bot.queued.clear()
    job = bot.worker.table.get(Job, json.loads(download.body)["job_id"])
    return job.url, round(job.wish.clip.start_seconds), round(job.wish.clip.end_seconds)


def test_a_part_shows_its_range_and_a_clip_counts_from_its_start(bot, telegram, deploy, link):
    deploy(MaxPartsInGroup=3)
    private, group, elsewhere = ask(bot, link), ask_in_group(bot, link), telegram.group()
    query = elsewhere.inline_query(link.url)
    bot.run()
    shared = query.choose(1)
    bot.run()

    assert titles(private) == titles(group) == [f"Film\nPart {it}" for it in RANGES]
    assert shared.text == titles(private)[1]
    for chat, part in (
        (private, videos(private)[1]),
        (group, videos(group)[1]),
        (elsewhere, shared),
    ):
        assert clip_asked(bot, chat, part) == (link.url, 12, 22)

    last = videos(private)[2]
    imitation = private.send(last.text, entities=last.entities)
    bot.run()
    assert clip_asked(bot, private, imitation) == (link.url, 10, 20)
    assert clip_asked(bot, private, last, f"/clip {link.url} 10-20") == (link.url, 10, 20)

    private.send("/clip 0.5-1.5", reply_to=last)
    bot.run()
    assert clip_asked(bot, private, videos(private)[-1], "/clip 0.5-1") == (link.url, 5, 6)


def press_offer(bot, chat, parameter):
    """Telegram opens the private chat, and sends the link's parameter there."""
    before = len(seen(chat))
    chat.send(f"/start {parameter}")
    bot.run()
    return [text for _, text in seen(chat)[before:]]


def test_any_member_may_have_in_private_what_a_group_cannot(bot, telegram, deploy, link):
    group = ask_in_group(bot, link)
    (refusal,) = group.bot_messages()
    address, parameter = refusal.buttons["Get it in private"]["url"].split("?start=")
    chat = telegram.private_chat(member(bot, group))
    assert TOO_MANY in refusal.text
    assert address == f"https://t.me/{telegram.bot.username}"

    deploy(Access="allowlist")
    assert "don't serve you in private" in press_offer(bot, chat, parameter)[0]
    deploy(DailyLinks=1)
    for forged in (parameter[:8], parameter[::-1], "%"):
        assert "no longer works" in press_offer(bot, chat, forged)[0]
    chat.send("https://t.me/+invite")  # It takes the day's one link.
    bot.run()
    assert "today's limit" in press_offer(bot, chat, parameter)[0]

    deploy()
    assert press_offer(bot, chat, parameter) == [f"Film\nPart {it}" for it in RANGES]
    assert "already" in press_offer(bot, chat, parameter)[0]
    assert len(videos(chat)) == 3

    # The offer follows the limits as they change, and nothing is fetched again for that.
    assert ask_in_group(bot, link).bot_messages()[0].buttons
    deploy(MaxParts=2)
    assert not ask_in_group(bot, link).bot_messages()[0].buttons
    assert TOO_MANY in only_text(ask(bot, link))
    deploy(MaxPartsInGroup=40)
    assert titles(ask_in_group(bot, link)) == titles(chat)
    assert link.downloads == 2
