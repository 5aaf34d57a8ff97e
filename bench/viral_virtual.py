"""Fifty chats and one link again, in virtual time, where the waiting ones share no processor."""

from typing import Any

from bench.crowds import VIRAL_CHATS
from bench.report import Options, Section, percentile, spread, verdict
from tests.simulation.world import World
from tests.simulation.world.latencies import Latencies

_ROUNDS = 40
_VIRAL_SECONDS = 10
# What no other chat can affect is fixed, or its spread would hide the difference.
_STEADY = Latencies(resolve=(1, 1), transcoder=(0.3, 0.3), upload=(0.5, 0.5), blobs=(0.1, 0.1))


def run(options: Options) -> Section:
    with World(options.seed, latencies=_STEADY, DailyLinks=0, DailyBytes=0) as world:
        alone, beside = ([_wait(world, n) for _ in range(_ROUNDS)] for n in (0, VIRAL_CHATS))
    ratio = percentile(beside, 50) / percentile(alone, 50)
    return Section(
        "Another chat's new link, in virtual time",
        ("work", "p50", "p95", "p99"),
        [("alone", *spread(alone)), (f"while {VIRAL_CHATS} chats wait for one", *spread(beside))],
        verdict(f"No slower ({ratio:.2f})", round(ratio, 2) <= 1),
    )


def _wait(world: Any, viral_chats: int) -> float:
    viral = world.sites.video("Viral", fetch_seconds=_VIRAL_SECONDS)
    for chat_id in range(100, 100 + viral_chats):
        world.say(chat_id, viral)
    world.run(_VIRAL_SECONDS / 2)
    started, update = world.seconds, world.say(10, world.sites.video("Other", fetch_seconds=1))
    world.settle()
    world.run(10)
    return float(world.answers(update)[0].seconds - started)
