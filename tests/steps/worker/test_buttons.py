import pytest

from clipferry.steps.downloader.progress import ProgressReporter
from clipferry_ops.simulator import Refusal
from tests.support.chats import ask, history, methods, only_text, press, seen, titles


@pytest.fixture
def waiting(bot, telegram, site):
    """A chat whose link has its status message, and has not been fetched yet."""
    chat, video = telegram.private_chat(), site.video("Cats", held=True, size_bytes=2_000_000)
    chat.send(video.url)
    bot.run("updates", "outbound")
    yield chat, chat.bot_messages()[0], video
    video.release()


@pytest.fixture
def while_fetching(bot, monkeypatch):
    """Plays these acts, one each time that the download reports. Two seconds pass before each."""

    def stage(*acts):
        acts, fetching = list(acts), ProgressReporter.fetching

        def watched(reporter, done_bytes, total_bytes):
            if acts and total_bytes:
                bot.skip(seconds=2)
                acts.pop(0)()
            fetching(reporter, done_bytes, total_bytes)

        monkeypatch.setattr(ProgressReporter, "fetching", watched)

    return stage


def test_a_slow_download_shows_its_progress_now_and_then(bot, waiting, while_fetching):
    chat, _, video = waiting
    while_fetching(*[lambda: bot.run("outbound")] * 4, video.release)
    bot.run()

    (arrived,) = chat.bot_messages()
    progress = [text for text in history(arrived) if "Downloading" in text]
    assert progress[0].endswith("% of 2.0 MB")
    assert 1 <= len(progress) <= 2
    assert (arrived.kind, [*arrived.buttons]) == ("video", ["Audio"])


def test_a_refused_progress_edit_is_dropped(bot, telegram, waiting, while_fetching):
    chat, _, video = waiting
    telegram.fail(Refusal.flood(1), "editMessageText")
    while_fetching(*[lambda: bot.run("outbound")] * 3, video.release)
    bot.run()

    assert not chat.calls("editMessageText")[0].ok
    assert (seen(chat), bot.deferrals) == ([("video", "Cats")], [])


def test_a_quick_job_shows_no_progress_but_shows_that_it_uploads(bot, site):
    calls = [call.method for call in ask(bot, site.video("Cats")).calls()]

    assert calls == ["sendMessage", "sendChatAction", "editMessageMedia"]


def test_cancel_stops_a_running_download(bot, waiting, while_fetching):
    chat, status, video = waiting
    while_fetching(lambda: press(bot, chat, status, "Cancel"))
    bot.run()

    assert (only_text(chat), video.downloads) == ("Cancelled.", 0)


def test_a_double_tap_acts_once(bot, waiting):
    chat, status, video = waiting
    toasts = [press(bot, chat, status, "Cancel") for _ in range(2)]
    bot.run()

    assert toasts == [None, "Please wait…"]
    assert (methods(chat), video.requests) == (["sendMessage", "editMessageText"], [])


def test_cancel_comes_too_late_once_the_upload_has_begun(bot, telegram, waiting):
    chat, status, video = waiting
    video.release()
    bot.run("downloads")
    bot.kill_after(1, "save")
    bot.step("outbound")

    assert "Too late" in press(bot, chat, status, "Cancel")
    bot.run()
    assert titles(chat) == ["Cats"]


def test_retry_asks_the_site_again_once_however_often_it_is_pressed(bot, site):
    video = site.video("Cats").fail(404, times=1)
    chat = ask(bot, video)
    (failure,) = chat.bot_messages()
    toasts = [press(bot, chat, failure, "Retry") for _ in range(2)]
    bot.run()

    assert toasts == [None, "Please wait…"]
    assert (seen(chat), video.downloads) == ([("video", "Cats")], 1)
    assert "no longer works" in press(bot, chat, failure, "Retry")


def test_retry_runs_out(bot, site):
    link = site.status(404)
    chat = ask(bot, link)
    while (failure := chat.bot_messages()[0]).buttons:
        chat.press(failure, "Retry")
        bot.run()

    assert len(link.requests) == 5


def test_a_retry_pressed_before_the_failure_is_recorded_is_not_lost(bot, telegram, site):
    chat = telegram.private_chat()
    chat.send(site.video("Cats").fail(404, times=1).url)
    bot.run("updates", "outbound")

    def press_at_once(name, _):
        if name == "edit_text":
            bot.after_effect = lambda *_: None
            press(bot, chat, chat.bot_messages()[0], "Retry")

    bot.after_effect = press_at_once
    bot.run()
    assert seen(chat) == [("video", "Cats")]


@pytest.mark.parametrize(
    "data",
    [
        *("", "cancel", "cancel:nothing:1", "burn:a:1", "set:quality:7", "set:model_config:1"),
        *("approve:1:0", "start:a:0", "retry:{job}:9", "accept:{job}:0", "cancel:{job}:2"),
    ],
)
def test_forged_data_is_answered_and_does_nothing(bot, waiting, data):
    chat, status, video = waiting
    job = status.buttons["Cancel"]["callback_data"].split(":")[1]
    assert press(bot, chat, status, data=data.format(job=job))

    video.release()
    bot.run()
    assert seen(chat) == [("video", "Cats")]


def test_another_chats_button_does_nothing(bot, telegram, waiting):
    chat, status, video = waiting
    other = telegram.private_chat()
    data = status.buttons["Cancel"]["callback_data"]
    assert press(bot, other, other.send("/start"), data=data)

    video.release()
    bot.run()
    assert titles(chat) == ["Cats"]
