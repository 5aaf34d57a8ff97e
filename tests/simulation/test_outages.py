"""Waiting is not failing: an outage or a backlog loses no request, and multiplies no work."""

from collections import Counter

import pytest

from clipferry.domain.jobs.retries import LONGEST_WAIT
from clipferry.steps.ports.errors import Outage
from tests.simulation.world import World
from tests.support.bugs import StagedBug

HOUR, DAY = 3600, 86_400


def ask(world, chats, **traits):
    return [world.say(100 + it, world.sites.video("Film", **traits)) for it in range(chats)]


def most_fetches(world):
    return max(Counter(it.url for it in world.sites.requests if it.is_media).values())


@pytest.mark.parametrize("port", ["Table.", "Blobs.", "Queue.send"])
@pytest.mark.parametrize("seconds", [120, DAY])
def test_links_from_before_and_during_an_outage_arrive_with_few_fetches(port, seconds):
    with World(0, Scale="small") as world:
        world.scheduler_period_seconds = 600
        updates = ask(world, 4)
        world.run(2)
        world.take_down(port, seconds)
        updates += [world.say(it, world.sites.video("Later")) for it in (100, 200)]
        world.settle(seconds + HOUR)

        assert (len(world.videos(*updates)), world.dead_letters) == (6, [])
        assert most_fetches(world) <= 2


def test_a_bucket_that_takes_no_video_costs_a_crowds_link_three_fetches():
    def refuse(call):
        if call.name == "Blobs.put":
            raise Outage("down")

    with World(0) as world:
        world.kernel.watchers.append(refuse)
        link = world.sites.video("Film")
        updates = [world.say(it, link) for it in range(100, 110)]
        world.settle()

        assert most_fetches(world) == 3
        assert all("on my side" in world.answers(it)[0].text.words for it in updates)


def test_a_job_waits_through_hours_of_backlog():
    with World(0, Scale="small") as world:
        world.sources[1].closed_until = 5 * HOUR
        updates = ask(world, 5)
        world.run(5 * HOUR)
        world.sources[1].poll()
        world.settle()

        assert (len(world.videos(*updates)), most_fetches(world)) == (5, 1)


def test_the_sweep_revives_a_job_whose_message_is_gone_and_keeps_its_followers_behind_it():
    with World(0) as world:
        world.say(10, known := world.sites.video("Known"))
        world.settle()
        world.queues["downloads"].lateness = lambda _: None
        updates = [world.say(-5, it, by=7) for it in (world.sites.video("Film"), known)]
        world.settle()
        world.queues["downloads"].lateness = lambda _: 0
        world.run(2.1 * HOUR)

        first, second = world.videos(*updates)
        assert first.id < second.id


def test_a_job_is_given_up_only_after_the_longest_wait():
    with World(0) as world:
        world.scheduler_period_seconds = HOUR
        world.pause(is_on=True)
        (update,) = ask(world, 1)
        world.run(LONGEST_WAIT.total_seconds() - HOUR)
        assert "paused" in world.answers(update)[0].text.words
        world.run(4 * HOUR)

        assert "I gave up" in world.answers(update)[0].text.words
        assert world.dead_letters == []


def test_a_message_that_has_waited_survives_a_bug():
    bugs = iter([StagedBug] * 4)

    def strike(call):
        if call.name == "Table.get_many" and (bug := next(bugs, None)):
            raise bug

    with World(0) as world:
        world.scheduler_period_seconds = DAY
        world.take_down("Table.", 120)
        world.kernel.watchers.append(strike)
        updates = ask(world, 1)
        world.settle()

        assert (len(world.videos(*updates)), world.dead_letters) == (1, [])


def test_a_step_that_keeps_timing_out_frees_its_chat():
    def hang(call):
        if call.name == "Table.get_many" and getattr(world.kernel.task.message, "id", 0) == 1:
            world.kernel.sleep(HOUR)

    with World(0) as world:
        world.kernel.watchers.append(hang)
        stuck, later = ask(world, 1)[0], world.say(100, command="help")
        world.settle(300)

        assert world.dead_letters == [stuck]
        assert "on my side" in world.answers(stuck)[0].text.words
        assert world.answers(later)
