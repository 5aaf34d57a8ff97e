"""A link that Lambda is refused arrives through a home downloader, whatever befalls that."""

import pytest

from clipferry.domain.failures import Reason
from clipferry.domain.jobs.job import Job
from clipferry.domain.routes.home import Homes
from clipferry.domain.views.statuses import explanation
from clipferry.domain.views.wording import words_for
from tests.simulation.world import World

KNOWN, UNKNOWN = "vimeo.com", "videos.example"
LOSSES = {
    "killed": lambda home: home.kill(),
    "asleep": lambda home: home.sleep(600),
    "cut_off": lambda home: home.disconnect(600),
    "stopped": lambda home: home.stop(),
}


@pytest.fixture
def world(caplog):
    caplog.set_level("ERROR", "clipferry")
    with World(0) as world:
        for host in (KNOWN, UNKNOWN):
            world.sites.servers[host].refused_routes.add("direct")
        yield world


def visits(world):
    return [(it.host, it.route) for it in world.sites.requests if not it.is_media]


def has_video(world, update):
    return [bool(it.file) for it in world.answers(update)] == [True]


def is_told(world, update, *reasons):
    lines = tuple(explanation(it, words_for(None)) for it in reasons)
    return [it.text.words.startswith(lines) for it in world.answers(update)] == [True]


def fetch_at_home(world, seconds):
    update = world.say(10, world.sites.video("Film", host=KNOWN, fetch_seconds=seconds))
    assert world.kernel.run(60, lambda: any(it.is_media for it in world.sites.requests))
    return update


def test_a_refused_link_arrives_and_the_next_goes_straight_home(world):
    world.start_home()
    for _ in range(2):
        update = world.say(10, world.sites.video("Film", host=KNOWN))
        world.run(10)
        assert has_video(world, update)
    assert visits(world) == [(KNOWN, "direct"), (KNOWN, "home"), (KNOWN, "home")]


def test_with_none_online_a_user_is_told_at_once(world):
    update = world.say(10, world.sites.video("Film", host=KNOWN))
    world.run(2)
    assert is_told(world, update, Reason.BLOCKED)
    assert not world.queues["home"].groups


def test_once_the_last_has_stopped_a_user_is_told_so_at_once(world):
    home = world.start_home()
    fetch_at_home(world, 1)
    world.settle()
    home.stop()
    update = world.say(11, world.sites.video("Film", host=KNOWN))
    world.run(2)
    assert is_told(world, update, Reason.HOME_OFFLINE)


def test_a_short_link_is_followed_on_lambda_and_only_its_known_site_asked_at_home(world):
    world.start_home()
    link = world.sites.short_link(world.sites.video("Film", host=KNOWN), host="short.example")
    update = world.say(10, link)
    world.settle()
    assert has_video(world, update)
    assert [host for host, route in visits(world) if route == "home"] == [KNOWN]


def test_a_known_site_cannot_lead_a_home_downloader_to_another(world):
    world.start_home()
    update = world.say(10, world.sites.short_link(world.sites.video("Film"), host=KNOWN))
    world.settle()
    assert is_told(world, update, Reason.BLOCKED)
    assert visits(world) == [(KNOWN, "direct"), (KNOWN, "home")]


@pytest.mark.parametrize("loss", LOSSES)
def test_another_takes_over_from_one_that_is_lost(world, loss):
    first = world.start_home("first")
    update = fetch_at_home(world, 20)
    world.start_home("second")
    LOSSES[loss](first)
    world.run(120)
    assert has_video(world, update)
    world.settle()
    world.run(600)  # The first is back, and finishes what it had begun.
    assert has_video(world, update)


@pytest.mark.parametrize("loss", LOSSES)
def test_a_user_is_told_within_two_minutes_if_the_only_one_is_lost(world, loss):
    home = world.start_home()
    update = fetch_at_home(world, 20)
    LOSSES[loss](home)
    world.run(120)
    assert is_told(world, update, Reason.HOME_OFFLINE)


def test_a_slow_read_does_not_make_it_look_offline(world):
    def hold_up(call):
        is_lambda = world.kernel.task.name == "downloads"
        if is_lambda and call.has_happened and call.arguments[0] is Homes and not held:
            held.append(call)
            world.kernel.sleep(60)

    held = []
    world.start_home()
    world.kernel.watchers.append(lambda call: call.name == "Table.get" and hold_up(call))
    update = world.say(10, world.sites.video("Film", host=KNOWN))
    world.settle()
    assert held
    assert has_video(world, update)


def test_restarts_cost_a_job_no_attempt(world):
    home = world.start_home()
    update = fetch_at_home(world, 20)
    for _ in range(5):
        home.stop()
        home.start()
        world.run(5)
    world.settle()
    (job,) = (it for it in world.table.records.values() if type(it) is Job)
    assert has_video(world, update)
    assert job.attempts == 1


def test_a_group_keeps_its_order_while_a_link_is_at_home(world):
    world.start_home()
    slow = world.sites.video("Slow", host=KNOWN, fetch_seconds=30)
    for link in (slow, world.sites.video("Quick", host="open.example")):
        world.say(-5, link, by=7)
    world.settle()
    assert [it.text.words for it in world.telegram.messages(-5) if it.file] == ["Slow", "Quick"]
