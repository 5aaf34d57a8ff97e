"""No user holds the downloaders, a group's places or the day's budget."""

import pytest

from clipferry.domain.chat.shares import Usage
from clipferry.domain.chat.updates import Migration, Origin
from clipferry.steps.ports.errors import NoRights
from tests.simulation.hostility import HOSTILE_ID, STORAGE_CHAT_ID, bystanders, flood, hostile_day
from tests.simulation.world import Latencies, World
from tests.simulation.world.world import ADMIN_ID

GROUP, GB = -5, 10**9


def texts(world, chat_id):
    return [it.text.words for it in world.telegram.messages(chat_id) if not it.file]


def downloaders(world):
    return len(world.sources[1].running)


def known_video(world):
    world.say(999, link := world.sites.video("Known"))
    world.settle()
    return link


def accept(world, update, *, by):
    question = world.answers(update)[0]
    world.press(GROUP, question, question.text.rows[0][0].label, by=by)


def occupy_downloaders(world, seconds):
    for user_id in range(900, 906):
        world.say(user_id, world.sites.video("Slow", fetch_seconds=seconds))


@pytest.mark.parametrize(("scale", "most_held"), [("standard", 3), ("small", 2)])
def test_a_hostile_user_holds_few_downloaders_and_slows_no_bystander(scale, most_held):
    idle, attacked = (bystanders(scale=scale, is_attacked=it, chats=8) for it in (False, True))

    assert attacked.most_held == most_held
    assert max(attacked.seconds) <= 2 * max(idle.seconds)


@pytest.mark.parametrize("obstacle", ["full", "paused"])
def test_a_known_video_in_a_group_needs_no_downloader(obstacle):
    with World(0, Scale="small") as world:
        link = known_video(world)
        world.pause(is_on=obstacle == "paused")
        occupy_downloaders(world, 100)
        world.say(GROUP, world.sites.video("Another member's"), by=8)
        update = world.say(GROUP, link, by=7)
        world.run(3)

        assert world.videos(update)


def test_known_videos_wait_for_their_users_earlier_link_and_for_nothing_else():
    with World(0, Scale="small") as world:
        link, slow = known_video(world), world.sites.video("Slow", fetch_seconds=20)
        updates = [world.say(GROUP, it, by=7) for it in (slow, link, link)]
        world.run(1)
        occupy_downloaders(world, 100)
        updates += [world.say(GROUP, it, by=7) for it in (world.sites.video("New"), link)]
        world.run(15)
        assert not world.videos(*updates)
        world.run(15)
        assert len(world.videos(*updates)) == 3
        world.settle()

        ids = [it.id for it in world.videos(*updates)]
        assert (len(ids), ids) == (5, sorted(ids))


def test_a_member_over_the_limit_takes_no_place_from_others_and_is_told_once():
    with World(0) as world:
        for _ in range(5):
            links = (world.sites.video("Slow", fetch_seconds=60) for _ in range(10))
            world.say(GROUP, *links, by=HOSTILE_ID)
        update = world.say(GROUP, world.sites.video("Film"), by=7)
        world.run(20)

        assert world.videos(update)
        assert ["already working" in it for it in texts(world, GROUP)] == [True]


def test_a_group_takes_a_burst_of_a_hundred_and_hears_of_that_limit_once():
    with World(0, latencies=Latencies(resolve=(20, 20))) as world:
        updates = [world.say(GROUP, world.sites.video("Film"), by=it) for it in range(100, 210)]
        world.settle()

        assert len(world.videos(*updates[:100])) == 100
        assert ["already working" in it for it in texts(world, GROUP)] == [True]


@pytest.mark.parametrize("stage", ["resolve", "fetch", "encode"])
def test_cancel_frees_the_downloader_within_two_seconds(stage):
    with World(0) as world:
        update = world.say(10, world.sites.video("Film", **{f"{stage}_seconds": 100}))
        world.run(10)
        assert downloaders(world) == 1
        world.press(10, world.answers(update)[0], "Cancel")
        world.run(2)

        assert (downloaders(world), texts(world, 10)) == (0, ["Cancelled."])


@pytest.mark.parametrize("removed", [HOSTILE_ID, GROUP])
def test_remove_stops_the_jobs_of_a_user_in_every_chat_or_of_a_group(removed):
    with World(0, StorageChatId=STORAGE_CHAT_ID) as world:
        flood(world, lambda: world.sites.video("Slow", fetch_seconds=100))
        world.say(GROUP, world.sites.video("Slow", fetch_seconds=100), by=7)
        world.run(10)
        requests = len(world.sites.requests)
        world.say(ADMIN_ID, command="remove", arguments=str(removed))
        world.run(2)

        assert len(world.sites.servers["videos.example"].serving) == (3 if removed == GROUP else 1)
        world.run(20)
        assert len(world.sites.requests) == requests


@pytest.mark.parametrize("is_other_spelling", [False, True])
@pytest.mark.parametrize("do_both_cancel", [False, True])
def test_a_cancelled_download_goes_on_only_while_another_waits(is_other_spelling, do_both_cancel):
    with World(0) as world:
        link = world.sites.video("Film", fetch_seconds=30)
        first = world.say(10, link)
        world.run(5)
        short = world.sites.short_link(link, host="short.example")
        second = world.say(11, short if is_other_spelling else link)
        world.run(5)
        for chat_id, update in ((10, first), (11, second))[: 1 + do_both_cancel]:
            world.press(chat_id, world.answers(update)[0], "Cancel")
            world.run(2)
        assert len(world.sites.servers["videos.example"].serving) == (not do_both_cancel)
        world.settle()

        assert (len(world.videos(first)), len(world.videos(second))) == (0, not do_both_cancel)
        assert sum(it.is_media for it in world.sites.requests) == 1


def test_failed_downloads_and_their_retries_spend_the_share_of_bytes():
    endless = {"size_bytes": 100 * GB, "fetch_seconds": 20}
    assert 2 * GB <= hostile_day([endless]).fetched_bytes <= 4.5 * GB


def test_slow_downloads_spend_the_share_of_time():
    with World(0, UserShareSeconds=100) as world:
        world.say(10, *(world.sites.video("Slow", fetch_seconds=60) for _ in range(10)))
        world.settle()

        assert sum("your share" in it for it in texts(world, 10)) == 7


def test_one_user_cannot_spend_the_bots_budget():
    with World(0) as world:
        for _ in range(2):
            world.say(10, *(world.sites.video("Big", size_bytes=GB // 2) for _ in range(10)))
        world.settle()
        update = world.say(11, world.sites.video("Film"))
        world.settle()

        assert world.videos(update)


def test_a_spent_share_bars_only_that_users_new_videos():
    with World(0, DailyBytes=5_000_000) as world:
        link, wanted = known_video(world), world.sites.video("Wanted")
        world.say(GROUP, world.sites.video("Film"), wanted, by=7)
        for _ in range(3):
            world.say(GROUP, world.sites.video("Film"), by=7)
        world.settle()
        assert ["your share" in it for it in texts(world, GROUP)] == [True]
        assert world.table.get(Usage, Usage.of(7, world.kernel.now()).id).size_bytes == 2_001_000

        updates = [world.say(7, link), world.say(8, wanted)]
        world.settle()
        assert len(world.videos(*updates)) == 2


@pytest.mark.parametrize("renewal", ["midnight", "release"])
def test_a_share_is_renewed(renewal):
    with World(0, UserShareSeconds=1) as world:
        updates = []
        for number in range(3):
            if number == 2 and renewal == "midnight":
                world.run(16 * 3600)
            elif number == 2:
                world.say(ADMIN_ID, command="release", arguments="7")
                world.settle()
            updates.append(world.say(7, world.sites.video("Film")))
            world.settle()

        assert [len(world.videos(it)) for it in updates] == [1, 0, 1]


def test_an_admin_has_no_share():
    with World(0, UserShareSeconds=1) as world:
        update = world.say(ADMIN_ID, *(world.sites.video("Film") for _ in range(6)))
        world.settle()

        assert len(world.videos(update)) == 6


def test_a_release_holds_while_a_download_is_running():
    with World(0, UserShareSeconds=40) as world:
        world.say(7, world.sites.video("Slow", fetch_seconds=70))
        world.run(62)
        world.say(ADMIN_ID, command="release", arguments="7")
        world.settle()
        update = world.say(7, world.sites.video("Film"))
        world.settle()

        assert world.videos(update)


def test_a_known_video_follows_a_cancelled_download_at_once():
    with World(0) as world:
        link = known_video(world)
        long = world.sites.video("Long", duration_seconds=1500, fetch_seconds=100)
        leader = world.say(GROUP, long, by=7)
        world.settle()
        accept(world, leader, by=7)
        world.run(3)
        follower = world.say(GROUP, link, by=7)
        world.run(5)
        world.press(GROUP, world.answers(leader)[0], "Cancel", by=7)
        world.run(5)

        assert world.videos(follower)


def test_remove_finds_the_jobs_that_a_user_began_in_many_chats_at_once():
    with World(0) as world:
        for chat_id in range(-8, 0):
            links = (world.sites.video("Slow", fetch_seconds=100) for _ in range(2))
            world.say(chat_id, *links, by=7)
        world.run(10)
        world.say(ADMIN_ID, command="remove", arguments="7")
        world.run(10)

        assert downloaders(world) == 0


def test_remove_finds_the_jobs_from_before_a_group_became_a_supergroup():
    with World(0) as world:
        world.say(GROUP, world.sites.video("Slow", fetch_seconds=100), by=7)
        world.run(5)
        world.update(Migration, Origin.chat(-1005), old_chat_id=GROUP)
        world.run(1)
        world.say(ADMIN_ID, command="remove", arguments="-1005")
        world.run(3)

        assert downloaders(world) == 0


def test_nobody_can_accept_the_long_video_of_a_removed_user():
    with World(0) as world:
        update = world.say(GROUP, world.sites.video("Long", duration_seconds=1500), by=7)
        world.settle()
        world.say(ADMIN_ID, command="remove", arguments="7")
        world.settle()
        accept(world, update, by=8)
        world.settle()

        assert not any(it.is_media for it in world.sites.requests)


def test_uploads_that_a_chat_refuses_spend_the_share():
    uploads = []

    def refuse(call):
        if call.name.endswith("accept_media"):
            uploads.append(call)
            raise NoRights("no_rights")

    with World(0, DailyBytes=GB) as world:
        world.kernel.watchers.append(refuse)
        link = world.sites.video("Big", size_bytes=45_000_000)
        for _ in range(10):
            world.say(GROUP, link, by=7)
            world.settle()

        assert len(uploads) == 4
