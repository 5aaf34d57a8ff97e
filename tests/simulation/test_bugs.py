"""In the world a staged bug takes the deployed consumer's path, and any other ends the run."""

from itertools import pairwise

import pytest

from clipferry.domain.chat.updates import MessageUpdate
from clipferry.domain.failures import Reason
from clipferry.domain.jobs.queue_messages import Download, ShowJob
from clipferry.domain.views.statuses import explanation
from clipferry.domain.views.wording import words_for
from tests.simulation.world import World
from tests.support.bugs import StagedBug

CRASHED = explanation(Reason.CRASHED, words_for(None))


def plant(world, error, source, call_name):
    """Returns a list that fills with the times at which the source's call raises the error."""
    times = []

    def watch(call):
        if (world.kernel.task.name, call.name) == (source, call_name):
            times.append(world.seconds)
            raise error

    world.kernel.watchers.append(watch)
    return times


@pytest.mark.parametrize(
    ("source", "call_name", "kind", "words"),
    [
        ("updates", "Table.get_many", MessageUpdate, words_for(None).our_fault),
        ("downloads", "Table.get_many", Download, CRASHED),
        ("outbound", "Blobs.get", ShowJob, CRASHED),
    ],
)
def test_a_staged_bug_is_retried_and_then_explained_and_dead_lettered(
    source, call_name, kind, words
):
    with World(0) as world:
        times = plant(world, StagedBug, source, call_name)
        update = world.say(10, world.sites.video("Film"))
        world.settle()

        (answer,) = world.answers(update)
        assert [int(b - a) for a, b in pairwise(times)] == [1, 2, 4, 8]
        assert answer.text.words.startswith(words)
        assert [type(it) for it in world.dead_letters] == [kind]


def test_a_real_bug_ends_the_run_at_once():
    with World(0) as world:
        times = plant(world, KeyError, "downloads", "Table.get_many")
        world.say(10, world.sites.video("Film"))
        with pytest.raises(KeyError):
            world.settle()

        assert (len(times), world.dead_letters) == (1, [])
