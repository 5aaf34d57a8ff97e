"""What one hostile user can do to the others and to the bill. Tests and benchmark share these."""

from collections import Counter, defaultdict
from itertools import count
from typing import NamedTuple

from tests.simulation.world import World

HOSTILE_ID, STORAGE_CHAT_ID = 666, -100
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
            flood(world, lambda: world.sites.video("Drip", host="drip.example", fetch_seconds=800))
        updates = []
        for chat_id in range(1000, 1000 + chats):
            world.run(10)
            updates.append((world.seconds, world.say(chat_id, world.sites.video("Film"))))
        world.run(60)
        held = [len(it.others) + 1 for it in world.sites.requests if it.host == "drip.example"]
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


def hostile_day(*, seed=0, seconds=_DAY_SECONDS, retries=4, **traits):
    """One user sends such links until they are refused, and presses each Retry that comes."""
    with World(seed) as world:
        calls, spans, presses = Counter(), defaultdict(list), Counter()

        def note(call):
            task = world.kernel.task
            if task.name != "scheduler":
                calls[call.name] += not call.has_happened
                spans[task.main].append(world.seconds)

        world.kernel.watchers.append(note)
        for number in count():
            if world.seconds >= seconds or _is_refused(world):
                break
            links = (world.sites.video(f"Film {number}", **traits) for _ in range(10))
            update = world.say(HOSTILE_ID, *links)
            world.settle(seconds)
            while (failed := [it for it in world.answers(update) if _has_retry(it)]) and (
                presses[update.id] < retries
            ):
                presses[update.id] += 1
                for shown in failed:
                    world.press(HOSTILE_ID, shown, "Retry")
                    world.run(1)  # Any faster, and the user would be muted.
                world.settle(seconds)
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
