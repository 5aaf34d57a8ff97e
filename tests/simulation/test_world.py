"""The world itself must be trustworthy: repeatable, and as awkward as AWS where that matters."""

from datetime import timedelta

import pytest

from clipferry.domain.chat.chat_profiles import AUDIENCE, ChatProfile
from clipferry.steps.ports.errors import Conflict
from tests.simulation.world import Latencies, World


def trace(seed):
    with World(seed, max_skew_seconds=0.1) as world:
        calls, link = [], world.sites.video("Album", items=3)
        world.kernel.watchers.append(lambda call: calls.append((world.seconds, call.name)))
        updates = [world.say(chat_id, link) for chat_id in (10, 11, -12)]
        world.settle()
        assert [[it.text.words for it in world.answers(it)] for it in updates] == [
            ["Album"] * 3
        ] * 3
        return calls


def test_a_seed_replays_exactly_and_another_differs():
    assert trace(1) == trace(1) != trace(2)


def test_a_stale_write_is_refused_and_the_index_lags():
    with World(0) as world:
        peer = ChatProfile.new(10, world.kernel.now()).but(is_known=True)
        world.table.save(peer)
        with pytest.raises(Conflict):
            world.table.save(peer)
        assert world.table.count(AUDIENCE) == 0
        world.run(1)
        assert world.table.count(AUDIENCE) == 1


def test_a_source_keeps_to_the_templates_concurrency():
    with World(0, Scale="small") as world:
        downloads, running = world.sources[1], []
        world.kernel.watchers.append(lambda _: running.append(len(downloads.running)))
        for chat_id in range(10, 20):
            world.say(chat_id, world.sites.video("Film"))
        world.settle()
        assert max(running) == 3


@pytest.mark.parametrize(("is_killed", "resolves"), [(False, 1), (True, 2)])
def test_a_heartbeat_holds_a_message_for_as_long_as_its_function_lives(is_killed, resolves):
    with World(0, latencies=Latencies(fetch=(100, 100))) as world:
        calls = []
        world.kernel.watchers.append(lambda call: call.has_happened and calls.append(call.name))
        update = world.say(10, world.sites.video("Slow"))
        world.run(50)
        if is_killed:
            world.kernel.kill(*world.sources[1].running)
        world.settle(timedelta(minutes=3).total_seconds())
        assert [bool(it.file) for it in world.answers(update)] == [True]
        assert calls.count("SiteSession.finish_resolve") == resolves
