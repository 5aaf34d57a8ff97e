"""Any outage of videos pages within 15 minutes of steady traffic. Bad links never do."""

from itertools import count

import pytest

from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.links.sites import SiteRule
from tests.simulation.watch import watched_worlds
from tests.simulation.world import Latencies
from tests.support.alarms import series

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


def send_links(world, *, minutes, gap_seconds, known=None):
    """With a known link, every second one is that."""
    for number in range(minutes * MINUTE // gap_seconds):
        new = world.sites.video("Film", host=HOSTS[number // 2 % len(HOSTS)])
        world.say(next(CHAT_IDS), known if known and number % 2 == 0 else new)
        world.run(gap_seconds)


def total(watch, name):
    points = watch.cloudwatch.points[series("clipferry", name, {"stack": "local"})]
    return sum(value for _, value in points)


@pytest.mark.parametrize(
    ("outage", "gap_seconds", "has_known"),
    [
        *((outage, 60, True) for outage in OUTAGES if outage != "429 for five minutes"),
        # Each link first waits out the site's pause, which with known links between makes it 16.
        ("429 for five minutes", 60, False),
        ("429", 20, True),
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
    send_links(world, minutes=25, gap_seconds=5 * MINUTE)
    assert "FailureRate" not in watch.firing()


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
