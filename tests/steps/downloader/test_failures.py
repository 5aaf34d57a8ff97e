import pytest

from tests.support.chats import ask, history, only_text, seen, titles


@pytest.mark.parametrize("status", [500, 503, 408])
def test_a_passing_failure_is_retried_in_the_one_status_message(bot, telegram, site, status):
    chat = telegram.private_chat()
    chat.send(site.video("Cats").fail(status, times=2).url)
    bot.run()

    (video,) = chat.bot_messages()
    _, second, third, last = history(video)
    assert "retrying, attempt 2 of 3" in second
    assert "retrying, attempt 3 of 3" in third
    assert (video.kind, last) == ("video", "Cats")


def test_three_attempts_are_made_with_growing_waits(bot, telegram, site):
    chat, link = telegram.private_chat(), site.status(503)
    chat.send(link.url)
    bot.run()

    first, second = (deferral.delay for deferral in bot.deferrals)
    assert first < second
    assert len(link.requests) == 3
    assert "having trouble" in only_text(chat)


def test_a_missing_fragment_is_retried(bot, telegram, site):
    chat = telegram.private_chat()
    chat.send(site.hls("Cats").drop_fragment(times=2).url)  # Once more after the fresh resolve.
    bot.run()

    (video,) = chat.bot_messages()
    assert "attempt 2 of 3" in history(video)[-2]
    assert video.payload["video"]["duration"] == 3


def test_a_permanent_failure_is_told_at_once(bot, telegram, site):
    chat, link = telegram.private_chat(), site.status(404)
    chat.send(link.url)
    bot.run()

    assert "not found" in only_text(chat)
    assert len(link.requests) == 1


def test_a_page_without_a_video_is_explained_in_private_only(bot, telegram, site):
    chat, group, page = telegram.private_chat(), telegram.group(), site.page("News", sources=())
    chat.send(page.url)
    group.send(page.url)
    bot.run()

    assert "not a video" in only_text(chat)
    assert seen(group) == []


def test_a_job_that_keeps_crashing_the_downloader_ends_and_says_so(bot, telegram, site):
    chat, video = telegram.private_chat(), site.video("Cats")
    bot.after_effect = lambda name, _: name == "put" and bot.kill()
    chat.send(video.url)
    bot.run()

    assert "went wrong on my side" in only_text(chat)
    assert video.downloads == 3


def test_a_failing_link_does_not_lose_the_others_in_its_message(bot, telegram, site):
    chat = telegram.private_chat()
    chat.send(f"{site.status(404).url} {site.video('Cats').url}")
    bot.run()

    assert titles(chat) == ["Cats"]
    assert len(seen(chat)) == 2


def test_a_live_stream_is_refused(bot, site):
    assert "live stream" in only_text(ask(bot, site.hls("News", live=True)))


def test_an_invite_link_is_refused_without_a_download(bot, telegram):
    chat = telegram.private_chat()
    chat.send("https://t.me/+AbCdEf")
    bot.run("updates", "outbound")

    assert "within Telegram" in only_text(chat)
    assert bot.queued == []


def test_a_download_that_stays_cut_off_is_neither_sent_nor_cached(bot, site):
    video = site.video("Cats").cut_off()
    assert "only a part" in only_text(ask(bot, video))

    (arrived,) = ask(bot, video.cut_off(times=0)).bot_messages()
    assert arrived.path.read_bytes() == video.files["Cats.mp4"]


def test_the_reference_in_a_failure_finds_its_log_line(bot, site, logged):
    reference = only_text(ask(bot, site.status(410))).rpartition("(ref ")[2].rstrip(")")

    lines = [line for line in logged() if line.get("job_id", "").startswith(reference)]
    assert ("job_failed", "removed") in [(line["message"], line.get("reason")) for line in lines]


def test_a_site_that_blocks_us_is_not_retried_and_is_counted(bot, site, measured):
    assert "refuses this bot" in only_text(ask(bot, site.status(403)))
    assert bot.deferrals == []
    assert measured("SiteBlocked", site="other") == [1]


def test_the_disk_is_clean_after_a_job_even_if_the_last_one_was_killed(bot, backend, site):
    left_by_a_kill = backend.tmp / "clipferry" / "job" / "video.part"
    left_by_a_kill.parent.mkdir(parents=True)
    left_by_a_kill.touch()

    for link in (site.hls("Cats"), site.video("Cats").cut_off()):
        ask(bot, link)
        assert list(backend.tmp.iterdir()) == []
