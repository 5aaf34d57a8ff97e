"""What one hostile user can do to the others and to the bill. Tests and benchmark share these."""

from collections import Counter, defaultdict
from itertools import chain, islice, repeat
from typing import NamedTuple

from clipferry.domain.jobs.retries import MAX_ROUNDS
from tests.simulation.world import World
from tests.simulation.world.sites import Server

HOSTILE_ID, STORAGE_CHAT_ID = 666, -100
_HOST = "drip.example"
_DAY_SECONDS = 15 * 3600  # The world starts at 08:00 UTC, and this ends before midnight.


def flood(world, new_link):
    """The hostile user sends ten links each in private and in two groups, and ten inline."""
    for chat_id in (HOSTILE_ID, -61, -62):
        world.say(chat_id, *(new_link() for _ in range(10)), by=HOSTILE_ID)
    for _ in range(10):
        world.choose_inline(HOSTILE_ID, new_link())


class Bystanders(NamedTuple):
    seconds: list[float]
    """How long each waited for their video."""
    most_held: int
    """The most requests of the hostile user's that ran at once."""


def bystanders(*, scale, is_attacked, chats=40, seed=0):
    """One new link every ten seconds, each from another chat."""
    with World(seed, Scale=scale, StorageChatId=STORAGE_CHAT_ID) as world:
        if is_attacked:
            flood(world, lambda: world.sites.video("Drip", host=_HOST, fetch_seconds=800))
        updates = []
        for chat_id in range(1000, 1000 + chats):
            world.run(10)
            updates.append((world.seconds, world.say(chat_id, world.sites.video("Film"))))
        world.run(60)
        held = [len(it.others) + 1 for it in world.sites.requests if it.host == _HOST]
        waits = [video.seconds - at for at, update in updates for video in world.videos(update)]
        assert len(waits) == chats
        return Bystanders(waits, max(held, default=0))


class Spending(NamedTuple):
    calls: Counter
    """By the port's method, such as `Table.save`."""
    invocations: Counter
    seconds: Counter
    """These two are by queue."""
    fetched_bytes: int
    stored_bytes: int


def hostile_day(traits, *, seed=0, **server):
    """One user sends links until they are refused, and presses each Retry that comes.

    The links have the traits that are listed, and then those of the last. Further keywords
    describe their Server.
    """
    with World(seed) as world:
        world.sites.servers[_HOST] = Server(**server)
        calls, spans = Counter(), defaultdict(list)

        def note(call):
            task = world.kernel.task
            if task.name != "scheduler":
                calls[call.name] += not call.has_happened
                spans[task.main].append(world.seconds)

        world.kernel.watchers.append(note)
        links = (
            world.sites.video("Film", host=_HOST, **it) for it in chain(traits, repeat(traits[-1]))
        )
        while world.seconds < _DAY_SECONDS and not _is_refused(world):
            update = world.say(HOSTILE_ID, *islice(links, 10))
            for _ in range(MAX_ROUNDS):
                world.settle(_DAY_SECONDS)
                for shown in filter(_has_retry, world.answers(update)):
                    world.press(HOSTILE_ID, shown, "Retry")
                    world.run(1)  # Any faster, and the user would be muted.
        spent = Counter()
        for task, times in spans.items():
            spent[task.name] += times[-1] - times[0]
        stored = sum(it.size_bytes for it in world.blobs.contents.values())
        invocations = Counter(task.name for task in spans)
        return Spending(calls, invocations, spent, world.sites.bytes_served, stored)


def _has_retry(shown):
    return any(button.label == "Retry" for row in shown.text.rows for button in row)


def _is_refused(world):
    return any("midnight UTC" in it.text.words for it in world.telegram.messages(HOSTILE_ID))
