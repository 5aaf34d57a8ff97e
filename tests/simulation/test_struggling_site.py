"""A site that struggles is not hammered. The benchmark runs these with larger crowds."""

import pytest

from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.retries import MAX_ATTEMPTS
from tests.simulation.struggles import HOST, many_links, one_link
from tests.simulation.world import World
from tests.simulation.world.sites import Server

MINUTE = 60


@pytest.fixture(autouse=True)
def _no_logs(caplog):
    caplog.set_level("ERROR", "clipferry")


@pytest.mark.parametrize(("retry_after", "visits"), [(0, 3), (30, 3), (120, 1), (3600, 1)])
def test_a_crowd_on_a_busy_link_makes_three_visits_at_most_and_is_soon_told(retry_after, visits):
    outcome = one_link(30, most_at_once=0, retry_after_seconds=retry_after)
    assert (outcome.visits, outcome.told, outcome.dead_letters) == (visits, 30, 0)
    assert outcome.last_seconds < 90  # 500 chats take 17 s more to tell.


@pytest.mark.parametrize("retry_after", [120, 3600])
def test_the_rest_of_a_crowd_is_not_made_to_sit_out_a_long_pause(retry_after):
    with World(0) as world:
        world.sites.servers[HOST] = Server(most_at_once=0, retry_after_seconds=retry_after)
        link = world.sites.video("Film")
        for chat_id in range(10, 15):
            world.say(chat_id, link)
            world.run(5)
        world.settle(MINUTE)
        assert len(world.sites.requests) == 1


def test_a_crowd_on_a_link_that_times_out_makes_three_visits():
    outcome = one_link(10, hang_seconds=20)
    assert (outcome.visits, outcome.told, outcome.dead_letters) == (MAX_ATTEMPTS, 10, 0)
    assert outcome.last_seconds < 2 * MINUTE


def test_a_crowd_on_a_link_that_kills_its_downloader_makes_three_visits():
    outcome = one_link(2, fetch_seconds=2000)
    assert (outcome.visits, outcome.told, outcome.dead_letters) == (MAX_ATTEMPTS, 2, 0)


@pytest.mark.parametrize(
    ("links", "fetch_seconds", "scale"),
    [(30, 1, "standard"), (12, 5, "small"), (6, 60, "standard")],
)
def test_all_links_arrive_from_a_site_that_serves_two_at_once(links, fetch_seconds, scale):
    outcome = many_links(links, most_at_once=2, fetch_seconds=fetch_seconds, scale=scale)
    assert outcome.arrived == links


def test_a_site_that_is_busy_for_ever_gets_few_visits_and_everybody_is_told():
    outcome = many_links(40, most_at_once=0, scale="small")
    assert (outcome.told, outcome.dead_letters) == (40, 0)
    assert outcome.visits < 30
    assert outcome.last_seconds < 10 * MINUTE


def test_waiting_for_a_slot_is_cheap_and_leaves_few_idle():
    outcome = many_links(40, max_parallel=2, fetch_seconds=8)
    assert (outcome.arrived, outcome.most_at_once) == (40, 2)
    assert outcome.aws_calls / 40 < 150
    assert outcome.last_seconds < 1.25 * outcome.busy_seconds / 2


def test_retry_after_holds_back_every_downloader():
    with World(0) as world:
        sites = world.sites
        sites.servers[HOST] = Server(busy_answers=1, retry_after_seconds=100)
        updates = []
        for chat_id in range(10, 15):
            updates.append(world.say(chat_id, sites.video("Film")))
            world.run(5)
        world.settle()
        first, second, *_ = sites.requests
        assert 100 <= second.seconds - first.seconds < 105
        assert all(world.answers(it)[0].file for it in updates)


def test_a_lone_link_outlasts_five_429s_at_no_cost_in_attempts():
    with World(0) as world:
        world.sites.servers[HOST] = Server(busy_answers=5)
        update = world.say(10, world.sites.video("Film"))
        world.settle()
        (job,) = (it for it in world.table.records.values() if type(it) is Job)
        assert world.answers(update)[0].file
        assert job.attempts == 1  # The one that delivered.
