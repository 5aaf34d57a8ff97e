"""The flooded group again, in virtual time, where as on Lambda no functions share a processor."""

from collections.abc import Callable
from itertools import cycle, islice
from typing import Any

from bench import flooded_group as plan
from bench.report import Options, Section
from tests.simulation.world import World

_GROUP_ID = -1


def run(options: Options) -> Section:
    with World(options.seed) as world:
        known = world.sites.video("Known")
        world.say(10, known)
        world.settle()
        quiet = _keep_busy(world, known, 1000, plan.QUIET_SECONDS, lambda: False)
        members = islice(cycle(range(100, 100 + plan.GROUP_MEMBERS)), plan.GROUP_VIDEOS)
        asked = [world.say(_GROUP_ID, world.sites.video("Video"), by=it) for it in members]
        started = world.seconds

        def arrivals() -> list[float]:
            return [it.seconds for it in world.telegram.messages(_GROUP_ID) if it.file]

        def has_all() -> bool:
            return len(arrivals()) >= plan.GROUP_VIDEOS

        flooded = _keep_busy(world, known, 2000, plan.MAX_FLOOD_SECONDS, has_all)
        served = sum(any(it.file for it in world.answers(update)) for update in asked)
        result = plan.Result(
            [it for it in quiet if it is not None],
            [it for it in flooded if it is not None],
            group_seconds=max(arrivals(), default=started) - started,
            refusals=world.telegram.floods,
            lost=[*quiet, *flooded].count(None) + plan.GROUP_VIDEOS - served,
        )
    return plan.section("in virtual time", result)


def _keep_busy(
    world: Any, link: str, first_chat_id: int, seconds: int, is_over: Callable[[], bool]
) -> list[float | None]:
    """Each request's wait, or None if it got no video."""
    chat_ids, asked = cycle(range(first_chat_id, first_chat_id + plan.PRIVATE_CHATS)), []
    for chat_id in islice(chat_ids, seconds * plan.REQUESTS_PER_SECOND):
        if is_over():
            break
        asked.append((world.seconds, world.say(chat_id, link)))
        world.run(1 / plan.REQUESTS_PER_SECOND)
    world.settle()
    return [
        next((it.seconds - at for it in world.answers(update) if it.file), None)
        for at, update in asked
    ]
