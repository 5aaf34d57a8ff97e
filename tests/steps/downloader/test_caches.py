import pytest

from clipferry.steps.ports.errors import Outage
from tests.support.chats import ask, methods, titles, uploads


def test_a_known_link_takes_one_call_and_no_request_to_the_site(bot, site):
    video = site.video("Cats")
    first = ask(bot, video)
    requests = len(video.requests)
    second = ask(bot, video)

    assert (methods(first), methods(second)) == (["sendMessage", "editMessageMedia"], ["sendVideo"])
    assert titles(second) == ["Cats"]
    assert len(uploads(first, second)) == 1
    assert len(video.requests) == requests


def test_another_link_to_the_same_video_downloads_and_uploads_nothing(bot, site):
    video = site.page("Cats")
    first, second = ask(bot, video), ask(bot, site.redirect(video))

    assert titles(second) == ["Cats"]
    assert (video.downloads, len(uploads(first, second))) == (1, 1)


def test_a_replaced_file_arrives_once_the_cache_has_expired(bot, site):
    video = site.video("Cats")
    ask(bot, video)
    video.files.update(site.video("Cats").files)
    bot.skip(hours=25)

    (arrived,) = ask(bot, video).bot_messages()
    assert arrived.path.read_bytes() == video.files["Cats.mp4"]


@pytest.mark.parametrize(
    "body", [{"S": "{not json"}, {"S": '{"v":1}'}, {"S": '{"v":9}'}, {"N": "1"}]
)
def test_a_corrupt_cache_entry_is_dropped_and_fetched_again(bot, backend, site, body):
    video = site.video("Cats")
    ask(bot, video)
    for item in backend.items():
        if item["pk"]["S"].startswith(("link#", "blob#", "upload#")):
            table = backend.aws.client("dynamodb")
            table.put_item(TableName=backend.table, Item=item | {"body": body})

    assert titles(ask(bot, video)) == titles(ask(bot, video)) == ["Cats"]
    assert video.downloads == 2


def test_a_failed_cache_write_fails_nothing(bot, site, monkeypatch):
    refused = []
    for table in (bot.downloader.table, bot.sender.table):

        def save(entry, save=table.port.save):
            if entry.IS_CACHE and entry.KIND != "pace" and getattr(entry, "lease", None) is None:
                refused.append(entry.KIND)
                raise Outage("aws_throttled")
            return save(entry)

        monkeypatch.setattr(table.port, "save", save)

    assert titles(ask(bot, site.video("Cats"))) == ["Cats"]
    assert set(refused) == {"link", "blob", "upload", "day", "usage"}
    assert bot.deferrals == []


def test_a_rejected_file_id_is_replaced_by_one_upload(bot, telegram, site):
    video = site.video("Cats")
    (first,) = ask(bot, video).bot_messages()
    telegram.revoke_file(first.payload["video"]["file_id"])
    second, third = ask(bot, video), ask(bot, video)

    assert titles(second) == titles(third) == ["Cats"]
    assert (len(uploads(second)), len(uploads(third)), video.downloads) == (1, 0, 1)


def test_a_missing_blob_is_fetched_again_once_for_all_who_wait(bot, backend, telegram, site):
    video = site.video("Cats")
    (first,) = ask(bot, video).bot_messages()
    telegram.revoke_file(first.payload["video"]["file_id"])
    backend.empty_bucket()
    chats = [telegram.private_chat() for _ in range(3)]
    for chat in chats:
        chat.send(video.url)
    bot.run()

    assert [titles(chat) for chat in chats] == [["Cats"]] * 3
    assert [len(chat.bot_messages()) for chat in chats] == [1] * 3
    assert (video.downloads, len(uploads(*chats))) == (2, 1)


@pytest.mark.parametrize("noise", ["?utm_source=share&fbclid=1", "?t=65", "#t=1:05"])
def test_tracking_and_start_times_still_hit_the_cache(bot, site, noise):
    video = site.video("Cats")
    ask(bot, video)
    requests = len(video.requests)

    assert titles(ask(bot, video.url + noise)) == ["Cats"]
    assert len(video.requests) == requests


def test_two_videos_of_one_name_are_kept_apart(bot, site):
    for video in (site.video("Cats"), site.video("Cats")):
        (arrived,) = ask(bot, video).bot_messages()
        assert arrived.path.read_bytes() == video.files["Cats.mp4"]


def test_a_permanent_failure_is_remembered_briefly(bot, site):
    video = site.video("Cats").fail(404, times=1)
    ask(bot, video)
    assert titles(ask(bot, video)) == []
    assert len(video.requests) == 1

    bot.skip(minutes=6)
    assert titles(ask(bot, video)) == ["Cats"]


def test_being_blocked_is_not_remembered(bot, site):
    video = site.video("Cats").fail(403)
    assert titles(ask(bot, video)) == []
    assert titles(ask(bot, video.fail(403, times=0))) == ["Cats"]
