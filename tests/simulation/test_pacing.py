"""Telegram's limits hold for the slots granted, and every call gets its turn, whatever the mix."""

from bisect import bisect_left
from collections import defaultdict
from contextlib import nullcontext
from dataclasses import dataclass, replace
from random import Random

import pytest

from clipferry.domain.chat.pacing import MAX_SKEW_SECONDS, Pace, RateLimits
from clipferry.steps.sender.pacing import NoSlot, Pacer
from clipferry_ops.simulator import Refusal
from clipferry_ops.simulator.flood import FloodLimits
from tests.simulation.world import World
from tests.simulation.world.kernel import EPOCH_SECONDS
from tests.simulation.world.table import Table
from tests.simulation.world.telegram import BOT_ID, Telegram
from tests.simulation.world.world import ADMIN_ID

SEEDS = range(16)
ROUNDING_SECONDS = 1e-5


@dataclass(frozen=True, order=True)
class Slot:
    seconds: float
    chat_id: int
    cost: int


class Witness:
    """Notes the true time of the slot on which each call is made.

    That is the last one that its sender stored overall, or without one the time of the call.
    """

    def __init__(self, world):
        self.slots = []
        self._kernel, self._reserved = world.kernel, {}
        world.kernel.watchers.append(self._watch)

    def _watch(self, call):
        task, now = self._kernel.task, self._kernel.seconds
        if call.name == "Table.save" and call.has_happened:
            if call.arguments[0].id == f"{BOT_ID}:all":
                at = call.arguments[0].slots[-1]
                self._reserved[task] = at - EPOCH_SECONDS - task.skew_seconds
        elif call.name in PACED and not call.has_happened:
            seconds = self._reserved.pop(task, now)
            assert seconds <= now, "A call came before its slot"
            cost = len(call.arguments[1]) if call.name == "Telegram.accept_media" else 1
            self.slots.append(Slot(seconds, call.arguments[0].chat_id, cost))


PACED = {
    method.__qualname__
    for method in (Telegram.send_text, Telegram.edit_text, Telegram.copy, Telegram.accept_media)
}


def most_within(slots, seconds):
    times = sorted(slot.seconds for slot in slots for _ in range(slot.cost))
    ends = (bisect_left(times, time + seconds - ROUNDING_SECONDS) for time in times)
    return max(end - start for start, end in enumerate(ends))


def check_limits(slots):
    assert most_within(slots, 1) <= 30, "Too many overall"
    chats = defaultdict(list)
    for slot in sorted(slots):
        chats[slot.chat_id].append(slot)
    for chat_id, own in chats.items():
        assert chat_id > 0 or most_within(own, 60) <= 19, "Too many in a group"
        limits = FloodLimits()
        try:
            for slot in own:
                limits.charge(chat_id, slot.cost, now=slot.seconds)
        except Refusal:
            raise AssertionError("Too many in a chat") from None


def check_mix(seed, max_skew_seconds=MAX_SKEW_SECONDS):
    random = Random(seed)
    scale = random.choice(["standard", "standard", "standard", "small"])
    with World(seed, max_skew_seconds=max_skew_seconds, Scale=scale) as world:
        witness, users = Witness(world), iter(range(10_000, 20_000))
        chat_ids = [*range(10, 10 + random.choice([1, 5, 40])), *range(-random.randint(1, 3), 0)]
        busiest = random.choice([chat_ids[0], chat_ids[-1]])
        world.know(chat_ids)
        links = {items: world.sites.video("Film", items=items) for items in (1, 2, 9, 10)}
        for link in links.values():  # Known links come as fast as the limiter lets them.
            world.say(next(users), link)
        world.settle()
        panels = [world.preview_broadcast() for _ in range(random.randint(0, 2))]

        owed, pauses = [], random.choice([[0], [0, 0, 0, 0.1], [0] * 20 + [1, 30]])
        for panel in panels:
            world.press(ADMIN_ID, panel, "Send")
        # At most 18 a chat, which neither mutes a user nor fills the chat's places.
        askers = [busiest] * 12 + random.sample(chat_ids * 6, min(len(chat_ids) * 6, 50))
        for chat_id in random.sample(askers, len(askers)):
            by, items = next(users) if chat_id < 0 else None, random.choice([0, 0, 1, *links])
            if items:
                owed.append((world.say(chat_id, links[items], by=by), items))
            else:
                owed.append((world.say(chat_id, command="help", by=by), 0))
            world.run(random.choice(pauses))
        world.settle()

        check_limits(witness.slots)
        assert not world.dead_letters, "A call never got its turn"
        for update, items in owed:
            is_media = [bool(it.file) for it in world.answers(update)]
            assert is_media == ([True] * items or [False])
        for chat_id in chat_ids:
            copies = [it for it in world.telegram.messages(chat_id) if not it.reply_to]
            assert len(copies) == len(panels)


@pytest.mark.parametrize("seed", SEEDS)
def test_no_window_is_overfull_and_every_call_gets_its_turn(seed):
    check_mix(seed)


def check_all(**options):
    for seed in SEEDS:
        check_mix(seed, **options)


def test_it_fails_without_the_pacer(monkeypatch):
    monkeypatch.setattr(Pacer, "slot", lambda *_: nullcontext())
    with pytest.raises(AssertionError, match="Too many"):
        check_all()


def test_it_fails_if_senders_overwrite_each_others_slots(monkeypatch):
    save = Table.save

    def overwrite(table, record):
        if isinstance(record, Pace) and (stored := table.records.get((record.KIND, record.id))):
            record = record.but(revision=stored.revision)
        return save(table, record)

    monkeypatch.setattr(Table, "save", overwrite)
    with pytest.raises(AssertionError, match="Too many overall"):
        check_all()


def test_it_fails_without_a_groups_window(monkeypatch):
    for_chat = RateLimits.for_chat
    monkeypatch.setattr(RateLimits, "for_chat", lambda *it: replace(for_chat(*it), window=None))
    with pytest.raises(AssertionError, match="Too many in a group"):
        check_all()


def test_it_fails_if_a_chat_may_burst_further(monkeypatch):
    for_chat = RateLimits.for_chat
    monkeypatch.setattr(RateLimits, "for_chat", lambda *it: replace(for_chat(*it), burst=7))
    with pytest.raises(AssertionError, match="Too many in a chat"):
        check_all()


def test_it_fails_if_clocks_differ_by_more_than_the_bound():
    with pytest.raises(AssertionError, match="Too many"):
        check_all(max_skew_seconds=4 * MAX_SKEW_SECONDS)


def test_it_fails_if_an_album_is_starved(monkeypatch):
    check = Pacer.check

    def starve(pacer, chat_id, cost):
        if cost == 10 and chat_id < 0:
            raise NoSlot(600)
        return check(pacer, chat_id, cost)

    monkeypatch.setattr(Pacer, "check", starve)
    with pytest.raises(AssertionError, match="Never idle"):
        check_all()
