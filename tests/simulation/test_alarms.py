"""Each alarm fires in its fault and recovers after it. None fires during a healthy wait."""

from types import SimpleNamespace

import pytest

from clipferry.adapters.releases.build import this_build
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.jobs.job import STALL_TIMEOUT
from clipferry.domain.links.sites import SiteRule
from clipferry.steps.ports.errors import Outage
from clipferry.steps.updater import Updater, update
from tests.simulation.watch import watched_worlds
from tests.simulation.world import Latencies
from tests.simulation.world.world import ADMIN_ID
from tests.support.bugs import StagedBug

MINUTE, HOUR = 60, 3600
KNOWN_HOST, PROXY = "vimeo.com", "http://proxy.example:8080"


@pytest.fixture
def start(monkeypatch):
    with watched_worlds(monkeypatch) as start:
        yield start


def ask(world, count):
    for chat_id in range(100, 100 + count):
        world.say(chat_id, world.sites.video("Film"))


def broadcast(world, recipients):
    world.know(range(1000, 1000 + recipients))
    world.press(ADMIN_ID, world.preview_broadcast(), "Send")


def assert_fires_then_recovers(watch, names, *, within):
    watch.world.run(within)
    assert watch.firing() == names
    watch.mend()
    watch.world.run(HOUR + 5 * MINUTE)
    assert watch.firing() == set()


def test_an_idle_bot_is_quiet(start):
    world, watch = start()
    world.run(2 * HOUR)
    assert watch.ever_fired() == set()


def test_a_paced_group_is_quiet(start):
    world, watch = start()
    album = world.sites.video("Album", items=10)
    for user_id in range(100, 120):
        world.say(-5, album, by=user_id)
    world.settle()
    assert watch.longest_wait("OutboundQueue") > 15 * MINUTE
    assert watch.ever_fired() == set()


def test_a_lane_of_long_downloads_is_quiet(start):
    world, watch = start(latencies=Latencies(fetch=(780, 780)), UserShareSeconds=0)
    world.say(-5, *(world.sites.video("Long") for _ in range(10)), by=7)
    world.settle(3 * HOUR)
    assert watch.longest_wait("DownloadsQueue") > STALL_TIMEOUT.total_seconds()
    assert watch.ever_fired() == set()


def test_a_broadcast_is_quiet(start):
    world, watch = start(PaceOverallPerSecond=2)  # So that few recipients make a long one.
    broadcast(world, 300)
    for chat_id in range(100, 145):
        world.say(chat_id, command="help")
        world.run(20)
    assert all(world.telegram.messages(chat_id) for chat_id in range(1000, 1300))
    assert watch.longest_wait("BroadcastsQueue") > MINUTE
    assert watch.ever_fired() == set()


def test_links_that_are_no_videos_page_nobody(start):
    world, watch = start()
    watch.fail("SiteSession.finish_resolve", VideoUnavailable(Reason.PRIVATE))
    ask(world, 20)
    world.run(20 * MINUTE)
    assert watch.ever_fired() == set()


def test_a_stuck_worker_pages_until_it_is_mended(start):
    world, watch = start()
    watch.fail("Table.", Outage("down"), source="updates")
    ask(world, 1)
    world.run(3 * MINUTE)
    assert watch.firing() == {"UpdatesAge"}
    world.run(5 * MINUTE)
    assert watch.firing() == {"UpdatesAge"}
    watch.mend()
    world.run(10 * MINUTE)
    assert watch.firing() == set()


def test_stuck_downloads_page(start):
    world, watch = start()
    watch.fail("Table.", Outage("down"), source="downloads")
    ask(world, 1)
    assert_fires_then_recovers(watch, {"DownloadsAge"}, within=3 * HOUR + 3 * MINUTE)


@pytest.mark.parametrize(
    ("queue", "probe_minutes", "minutes", "firing"),
    [
        ("updates", 5, 4, {"UpdatesAge"}),
        ("downloads", 5, 16, {"Probe"}),
        ("outbound", 5, 16, {"Probe"}),
        ("downloads", 0, 182, {"QueuesUnread"}),
        ("outbound", 0, 32, {"QueuesUnread"}),
    ],
)
def test_a_function_that_is_not_invoked_pages(start, queue, probe_minutes, minutes, firing):
    world, watch = start(ProbeMinutes=probe_minutes)
    world.run(5 * MINUTE)
    (source,) = (it for it in world.sources if it.name == queue)
    source.closed_until = float("inf")
    ask(world, 1)
    world.run(minutes * MINUTE)
    assert watch.firing() == firing


def test_replies_that_wait_out_a_long_outage_keep_their_alarm_firing(start):
    world, watch = start(ProbeMinutes=0)
    watch.fail("Telegram.", Outage("down"), source="outbound")
    world.say(10, command="help")
    world.run(4 * HOUR)
    assert all(watch.cloudwatch.states(watch.alarms["OutboundAge"], world.seconds)[31:])


def test_a_revoked_token_silences_the_probe_and_then_ages_the_replies(start):
    world, watch = start()
    world.run(MINUTE)
    watch.fail("Telegram.", Outage("token_rejected"), source="outbound")
    world.say(10, command="help")
    world.run(15 * MINUTE)
    assert watch.firing() == {"Probe"}
    assert_fires_then_recovers(watch, {"Probe", "OutboundAge"}, within=18 * MINUTE)


@pytest.mark.parametrize(("gap_seconds", "firing"), [(30, {"Latency"}), (150, set())])
def test_slow_replies_page_unless_they_are_few(start, gap_seconds, firing):
    world, watch = start(latencies=Latencies(telegram=(35, 40)))
    for chat_id in range(100, 100 + 15 * MINUTE // gap_seconds):
        world.say(chat_id, command="help")
        world.run(gap_seconds)
    assert_fires_then_recovers(watch, firing, within=0)


@pytest.mark.parametrize(
    ("good", "bad", "firing"),
    [
        (0, 3, {"FailureRate"}),
        (0, 2, set()),
        (6, 3, {"FailureRate"}),
        (9, 4, set()),
        (20, 5, {"FailureRate"}),
        (50, 5, set()),
    ],
)
def test_crashes_page_when_they_are_both_many_and_common(start, good, bad, firing):
    world, watch = start()
    ask(world, good)
    world.settle()
    watch.fail("SiteSession.finish_resolve", VideoUnavailable(Reason.CRASHED))
    ask(world, bad)
    assert_fires_then_recovers(watch, firing, within=2 * MINUTE)


@pytest.mark.parametrize(("messages", "firing"), [(1, set()), (5, {"FailureRate"})])
def test_a_bug_pages_though_no_job_finishes_but_not_for_one_message(start, messages, firing):
    world, watch = start(ProbeMinutes=0)
    watch.fail("Queue.send", StagedBug(), source="updates")
    ask(world, messages)
    world.run(2 * MINUTE)
    assert watch.firing() == {"DeadLetters", *firing}


def test_probes_that_meet_a_bug_are_no_undelivered_videos(start):
    world, watch = start(ProbeMinutes=1)
    watch.fail("Queue.send", StagedBug(), source="updates")
    world.run(8 * MINUTE)
    assert watch.firing() - {"Probe"} == {"DeadLetters"}


def test_a_webhook_backlog_pages_once_it_lasts(start):
    world, watch = start()
    watch.pending_updates = 40
    world.run(4 * MINUTE)
    assert watch.ever_fired() == set()
    assert_fires_then_recovers(watch, {"WebhookBacklog"}, within=MINUTE)


@pytest.mark.parametrize(
    ("reason", "name"),
    [(Reason.BLOCKED, "SiteBlocked"), (Reason.EXTRACTOR_BROKEN, "ExtractorBroken")],
)
def test_a_site_that_fails_among_many_good_videos_raises_only_its_notice(start, reason, name):
    world, watch = start()
    ask(world, 55)
    world.settle()
    watch.fail("SiteSession.finish_resolve", VideoUnavailable(reason))
    ask(world, 6)
    assert_fires_then_recovers(watch, {name}, within=2 * MINUTE)


def ask_known_site(world, count=1):
    for _ in range(count):
        world.say(100, world.sites.video("Film", host=KNOWN_HOST))
        world.run(MINUTE)


def assert_site_down_until(watch, mend):
    assert "SiteDown" in watch.firing()
    mend()
    ask_known_site(watch.world)
    assert watch.world.telegram.messages(100)[-1].file
    watch.world.run(HOUR + MINUTE)
    assert watch.firing() == set()


def test_a_site_that_loses_its_proxy_pages(start):
    world, watch = start()
    world.sites.rules = [SiteRule(domain=KNOWN_HOST, proxy=PROXY)]
    ask_known_site(world)
    world.sites.dead_proxies.add(PROXY)
    ask_known_site(world)
    assert_site_down_until(watch, world.sites.dead_proxies.clear)


def test_a_site_that_loses_its_home_downloader_pages(start):
    world, watch = start()
    world.sites.servers[KNOWN_HOST].refused_routes.add("direct")
    home = world.start_home()
    ask_known_site(world)
    assert watch.ever_fired() == set()
    home.kill()
    ask_known_site(world, 2)
    assert_site_down_until(watch, home.start)


def test_a_site_that_had_been_delivering_pages_at_its_third_refusal_in_a_row(start):
    world, watch = start()
    refused = world.sites.servers[KNOWN_HOST].refused_routes
    ask_known_site(world)
    refused.add("direct")
    ask_known_site(world, 2)
    assert "SiteDown" not in watch.ever_fired()
    ask_known_site(world)
    assert_site_down_until(watch, refused.clear)


def test_a_site_that_never_delivered_is_not_called_down(start):
    world, watch = start()
    world.sites.servers[KNOWN_HOST].refused_routes.add("direct")
    ask_known_site(world, 6)
    assert "SiteDown" not in watch.ever_fired()


def test_a_link_that_is_refused_among_others_that_arrive_pages_nobody(start):
    world, watch = start()
    for _ in range(4):
        ask_known_site(world)
        world.sites.failures[link := world.sites.video("Gated", host=KNOWN_HOST)] = Reason.BLOCKED
        world.say(100, link)
        world.run(MINUTE)
    assert watch.ever_fired() == {"SiteBlocked"}


def test_one_link_that_is_refused_again_and_again_pages_nobody(start):
    world, watch = start()
    ask_known_site(world)
    world.sites.failures[link := world.sites.video("Gated", host=KNOWN_HOST)] = Reason.BLOCKED
    for _ in range(8):
        world.say(100, link)
        world.run(MINUTE)
    assert watch.ever_fired() == {"SiteBlocked"}  # That is a notice.


def test_a_dead_proxy_pages_nobody_while_another_route_works(start):
    world, watch = start()
    world.sites.rules = [SiteRule(domain=KNOWN_HOST, routes=(PROXY, "direct"))]
    ask_known_site(world)
    world.sites.dead_proxies.add(PROXY)
    ask_known_site(world, 6)
    assert watch.ever_fired() == set()


@pytest.mark.parametrize("end", ["kill", "stop"])
@pytest.mark.parametrize(("away_seconds", "notices"), [(20, 0), (10 * MINUTE, 1)])
def test_a_home_downloader_raises_one_notice_unless_it_restarts(start, end, away_seconds, notices):
    world, _ = start()
    home = world.start_home("pi")
    world.run(2 * MINUTE)
    getattr(home, end)()
    world.run(away_seconds)
    home.start()
    world.run(10 * MINUTE)
    assert world.notices.subjects == ["home downloader pi is offline"] * notices


def test_a_stalled_broadcast_raises_its_notice(start):
    world, watch = start()
    watch.fail("Telegram.", Outage("down"), source="broadcasts")
    broadcast(world, 3)
    assert_fires_then_recovers(watch, {"BroadcastStalled"}, within=34 * MINUTE)


def test_an_index_that_is_down_raises_the_updaters_notice(start):
    def wheels():
        raise Outage("index_down")

    world, watch = start()
    index, now = SimpleNamespace(wheels=wheels), world.kernel.now
    update(Updater("stable", this_build(), world.table, index, None, None, None, now))
    assert_fires_then_recovers(watch, {"UpdaterFailed"}, within=MINUTE)


def test_one_crash_of_the_updater_raises_its_notice(start):
    _, watch = start()
    watch.world.run(1)
    watch.count_crash("UpdaterFunction")
    assert_fires_then_recovers(watch, {"UpdaterFailed"}, within=MINUTE)


@pytest.mark.parametrize(("crashes", "firing"), [(2, set()), (3, {"SchedulerErrors"})])
def test_a_scheduler_that_keeps_crashing_pages(start, crashes, firing):
    world, watch = start()
    for _ in range(crashes):
        world.run(MINUTE)
        watch.count_crash("SchedulerFunction")
    assert_fires_then_recovers(watch, firing, within=MINUTE)


@pytest.mark.parametrize("is_token_restored", [False, True])
def test_a_new_stack_is_quiet_before_setup_and_after_it(start, is_token_restored):
    world, watch = start()
    watch.has_token, watch.has_secret = is_token_restored, False
    watch.fail("Telegram.", Outage("aws_ParameterNotFound"))
    world.run(HOUR)
    watch.has_token = watch.has_secret = True
    watch.mend()
    world.run(HOUR)
    assert watch.ever_fired() == set()


@pytest.mark.parametrize("fault", ["bad token", "no schedule", "deleted token"])
def test_a_stack_pages_after_setup_though_no_probe_has_ever_passed(start, fault):
    world, watch = start()
    watch.has_token = False
    watch.fail("Telegram.", Outage("token_rejected"))
    world.run(20 * MINUTE)
    watch.has_token, watch.is_scheduled = True, fault != "no schedule"
    world.run(MINUTE)
    watch.has_token = fault != "deleted token"
    watch.start_scheduler()
    world.run(14 * MINUTE)
    assert watch.firing() == {"Probe"}
