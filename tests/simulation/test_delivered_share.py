"""Any outage of videos pages within 15 minutes of steady traffic. Bad links never do."""

from itertools import count

import pytest

from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.links.sites import SiteRule
from clipferry.steps.ports.errors import Outage
from tests.simulation.watch import watched_worlds
from tests.simulation.world import Latencies
from tests.simulation.world.world import ADMIN_ID
from tests.support.alarms import series
from tests.support.bugs import StagedBug

MINUTE = 60
HOSTS, PROXY = ("videos.example", "clips.example"), "http://proxy.example:8080"
CHAT_IDS = count(100)


@pytest.fixture
def start(monkeypatch):
    with watched_worlds(monkeypatch) as start:
        yield start


def break_ffmpeg(world, is_on):
    world.steps.downloader.transcoder.is_broken = is_on


def kill_proxy(world, is_on):
    world.sites.dead_proxies = {PROXY} if is_on else set()


def answering(**answer):
    def stage(world, is_on):
        for host in HOSTS:
            world.sites.servers.pop(host, None)
            vars(world.sites.servers[host]).update(answer if is_on else {})

    return stage


OUTAGES = {
    "ffmpeg cannot start": break_ffmpeg,
    "the proxy is dead": kill_proxy,
    "403": answering(refused_routes={PROXY}),
    "429": answering(most_at_once=0),
    "429 for a minute": answering(most_at_once=0, retry_after_seconds=60),
    "429 for five minutes": answering(most_at_once=0, retry_after_seconds=300),
    "429 for an hour": answering(most_at_once=0, retry_after_seconds=3600),
    "no answer": answering(hang_seconds=30),
}


def send_links(world, *, minutes, gap_seconds, known=None, chat_id=None):
    """With a known link, every second one is that."""
    for number in range(minutes * MINUTE // gap_seconds):
        new = world.sites.video("Film", host=HOSTS[number // 2 % len(HOSTS)])
        world.say(chat_id or next(CHAT_IDS), known if known and number % 2 == 0 else new)
        world.run(gap_seconds)


def total(watch, name):
    points = watch.cloudwatch.points[series("clipferry", name, {"stack": "local"})]
    return sum(value for _, value in points)


@pytest.mark.parametrize(
    ("outage", "gap_seconds", "has_known"),
    [
        *((outage, 60, True) for outage in OUTAGES),
        ("429 for five minutes", 60, False),
        ("429", 20, True),
        ("429", 120, True),
        ("403", 120, True),
    ],
)
def test_an_outage_pages_within_15_minutes_and_recovers(start, outage, gap_seconds, has_known):
    world, watch = start()
    world.sites.rules = [SiteRule(domain=host, proxy=PROXY) for host in HOSTS]
    world.say(next(CHAT_IDS), known := world.sites.video("Known"))
    world.settle()

    OUTAGES[outage](world, True)
    send_links(world, minutes=15, gap_seconds=gap_seconds, known=known if has_known else None)
    assert "FailureRate" in watch.firing()

    OUTAGES[outage](world, False)
    send_links(world, minutes=40, gap_seconds=10 * MINUTE)
    assert "FailureRate" not in watch.firing()


@pytest.mark.parametrize("is_one_user", [False, True])
@pytest.mark.parametrize(
    ("call", "source"),
    [("Blobs.", "downloads"), ("Blobs.", "outbound"), ("Telegram.accept_media", "outbound")],
)
def test_an_outage_that_makes_jobs_wait_pages_within_15_minutes(start, call, source, is_one_user):
    world, watch = start()
    send_links(world, minutes=1, gap_seconds=60)
    watch.fail(call, Outage("aws_AccessDenied"), source=source)
    send_links(world, minutes=10, gap_seconds=60, chat_id=7 if is_one_user else None)
    assert "FailureRate" in watch.firing()


@pytest.mark.parametrize("gap_seconds", [200, 240, 300])
def test_a_total_outage_pages_once_in_thin_traffic(start, gap_seconds):
    world, watch = start()
    OUTAGES["429"](world, True)
    send_links(world, minutes=60, gap_seconds=gap_seconds)
    states = watch.cloudwatch.states(watch.alarms["FailureRate"], world.seconds)
    assert states == sorted(states)
    assert states[14]


def test_one_link_that_waits_out_its_site_pages_nobody(start):
    world, watch = start()
    OUTAGES["429 for five minutes"](world, True)
    send_links(world, minutes=20, gap_seconds=20 * MINUTE)
    assert watch.ever_fired() == set()


def test_one_users_refused_links_page_nobody_while_another_is_served(start):
    world, watch = start()
    world.say(8, world.sites.video("Film"))
    world.run(2 * MINUTE)
    answering(refused_routes={"direct"})(world, True)
    send_links(world, minutes=2, gap_seconds=15, chat_id=7)
    assert (total(watch, "Faults"), "FailureRate" in watch.ever_fired()) == (2, False)


def test_an_outage_pages_though_two_users_get_many_known_videos(start):
    world, watch = start()
    known = world.sites.video("Known")
    for chat_id in (7, 8):
        send_links(world, minutes=1, gap_seconds=30, known=known, chat_id=chat_id)
    answering(refused_routes={"direct"})(world, True)
    for chat_id in (7, 8) * 7:
        send_links(world, minutes=1, gap_seconds=30, known=known, chat_id=chat_id)
    assert "FailureRate" in watch.firing()


def test_an_outage_pages_though_its_only_user_still_gets_known_videos(start):
    world, watch = start()
    world.say(7, known := world.sites.video("Known"))
    world.settle()
    answering(refused_routes={"direct"})(world, True)
    send_links(world, minutes=12, gap_seconds=60, known=known, chat_id=7)
    assert "FailureRate" in watch.firing()


@pytest.mark.parametrize(
    ("call", "source", "faults"),
    [
        ("Queue.send", "updates", 1),
        ("Table.get_many", "downloads", 1),
        ("Telegram.accept_media", "outbound", 1),
        ("Telegram.", "broadcasts", 0),
    ],
)
def test_a_dead_letter_counts_once_and_only_if_it_is_a_request(start, call, source, faults):
    world, watch = start(ProbeMinutes=0)
    watch.fail(call, StagedBug(), source=source)
    if faults:
        world.say(100, world.sites.video("Film"))
    else:
        world.know([1000])
        world.press(ADMIN_ID, world.preview_broadcast(), "Send")
    world.run(2 * MINUTE)
    assert world.queues[source].dead_letters
    assert total(watch, "Faults") == faults


@pytest.mark.parametrize("reason", [Reason.NOT_FOUND, Reason.UNSUPPORTED, Reason.TOO_LONG])
def test_bad_links_count_for_nothing(start, reason):
    world, watch = start()
    watch.fail("SiteSession.finish_resolve", VideoUnavailable(reason))
    send_links(world, minutes=2, gap_seconds=15)
    assert [total(watch, it) for it in ("JobsFinished", "Faults", "Delivered")] == [8, 0, 0]
    assert watch.ever_fired() == set()


def test_cancellations_count_for_nothing(start):
    world, watch = start(latencies=Latencies(fetch=(30, 30)))
    for chat_id in range(100, 106):
        update = world.say(chat_id, world.sites.video("Film"))
        world.run(10)
        world.press(chat_id, *world.answers(update), "Cancel")
    world.run(2 * MINUTE)
    assert [total(watch, it) for it in ("JobsFinished", "Faults", "Delivered")] == [6, 0, 0]
    assert watch.ever_fired() == set()


def test_links_over_a_users_quota_count_for_nothing(start):
    world, watch = start(DailyLinks=1)
    for _ in range(8):
        world.say(100, world.sites.video("Film"))
        world.run(15)
    assert [total(watch, it) for it in ("Faults", "Delivered")] == [0, 1]
    assert watch.ever_fired() == set()


def test_the_workers_refusals_page_once_the_whole_bot_has_spent_its_day(start):
    world, watch = start(DailyBytes=1, UserSharePercent=0)
    send_links(world, minutes=3, gap_seconds=30)
    assert [total(watch, it) for it in ("JobsBegun", "Faults", "Delivered")] == [1, 5, 1]
    assert watch.firing() == {"FailureRate"}


def test_a_video_counts_once_in_a_group_in_parts_and_from_the_cache(start):
    world, watch = start()
    link = world.sites.video("Long", parts=12)
    world.say(100, link)
    world.say(101, link)
    world.say(-5, world.sites.video("Film"), by=7)
    world.settle()
    assert [total(watch, it) for it in ("Faults", "Delivered")] == [0, 3]


def test_questions_that_nobody_answers_count_for_nothing(start):
    world, watch = start(ProbeMinutes=0)
    for user_id in (7, 8, 9):
        world.say(-5, world.sites.video("Long", duration_seconds=7200), by=user_id)
    world.run(365 * MINUTE)
    assert [total(watch, it) for it in ("JobsFinished", "Faults")] == [3, 0]
