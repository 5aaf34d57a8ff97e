"""The times in one run when a service is down for everybody, or the operator has paused the bot."""

from typing import NamedTuple

from clipferry.steps.ports.errors import Outage, SendFailed
from tests.simulation.faults.ledger import PACED_CALLS
from tests.simulation.faults.storm import NEVER_RAISE

# How the names of the calls that fail begin.
OUTAGES = {
    "table_down": "Table.",
    "bucket_down": "Blobs.",
    "sqs_down": "Queue.send",
    "telegram_down": "Telegram.",
}
_SECONDS = {2: 6, 10: 8, 45: 8, 150: 6, 1200: 3, 3 * 3600: 2, 86_400: 1}
_LONG_SECONDS = 600


class Spell(NamedTuple):
    kind: str
    seconds: float
    length_seconds: float

    @property
    def until_seconds(self):
        return self.seconds + self.length_seconds


class Outages:
    def __init__(self, world, ledger, kinds, random, tell):
        self._world, self._kernel, self._ledger, self._tell = world, world.kernel, ledger, tell
        chosen = random.sample(list(OUTAGES), random.choice((1, 1, 1, 2))) * ("outage" in kinds)
        self.spells = []
        for kind in chosen + ["pause"] * ("pause" in kinds):
            (length,) = random.choices(list(_SECONDS), list(_SECONDS.values()))
            start = random.uniform(0, random.choice((3, 8, 20)))
            self.spells.append(spell := Spell(kind, start, length))
            self._kernel.after(spell.seconds, self._switch, kind, True)
            self._kernel.after(spell.until_seconds, self._switch, kind, False)
        self.last_end_seconds = max((it.until_seconds for it in self.spells), default=0)
        self.is_long = self.last_end_seconds > _LONG_SECONDS
        self._down = {}
        if chosen:
            self._kernel.watchers.append(self._fail)

    def _switch(self, kind, is_on):
        self._tell(f"{kind.upper()} {'begins' if is_on else 'ends'}")
        if kind == "pause":
            self._world.pause(is_on=is_on)
        elif is_on:
            self._down[kind] = OUTAGES[kind]
        else:
            del self._down[kind]

    def _fail(self, call):
        if call.has_happened or call.name in NEVER_RAISE:
            return
        for kind, prefix in self._down.items():
            if call.name.startswith(prefix):
                if self._ledger.note_outage(kind, self._kernel.task.main):
                    self._tell(f"FAULT: {kind}")
                if call.name in PACED_CALLS:
                    raise SendFailed("down", may_arrive=False)
                raise Outage("down")
