"""The faults. Each seed picks a few kinds: with all at once, one would hide what another shows."""

from datetime import timedelta
from functools import partial
from math import ceil

from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.caches import SentFile
from clipferry.steps.ports.errors import FloodWait, Outage, SendFailed
from tests.simulation.faults.ledger import PACED_CALLS, Work

# The chance at each opportunity, before the seed scales it. Some have far fewer opportunities.
CHANCES = {
    "crash": 0.012,  # The function dies just before or after a call's effect. No `finally` runs.
    "throttle": 0.02,  # A call to AWS or Telegram fails with no effect.
    "lost_reply": 0.03,  # The call takes effect, and fails.
    "freeze": 0.012,  # The function and its heartbeat stop, so it can outlive its lease.
    "duplicate": 0.2,  # A message comes again, up to ten minutes later.
    "late": 0.1,  # A message stays unseen for up to 400 s.
    "lost_message": 0.03,  # A job's message never arrives, as when nobody redrives it.
    "flood": 0.15,  # A chat gets 429s for 1 to 70 s.
    "site_error": 0.2,  # A resolve or a fetch fails.
    "vanished_blob": 0.25,  # The bucket has lost a file.
    "dead_file_id": 0.4,  # Telegram rejects a file_id from now on.
}
_MOST_FAULTS = 10
NEVER_RAISE = {"Telegram.toast", "Telegram.answer_inline", "Telegram.react"}
_AT_THE_SITE = {"SiteSession.finish_resolve", "SiteSession.finish_fetch"}
_ON_THE_MACHINE = {"Transcoder.prepare", *_AT_THE_SITE}


class Storm:
    def __init__(self, world, ledger, random, tell):
        self._world, self._kernel, self._ledger = world, world.kernel, ledger
        self._random, self._tell = random, tell
        kinds = random.sample(list(CHANCES), random.choice((0, 1, 2, 2, 3, 3, 4, 6, len(CHANCES))))
        scale = random.choice((0.5, 1, 2, 4))
        self.chances = {kind: CHANCES[kind] * scale for kind in kinds}
        self.last_echo_seconds = 0
        """When the last duplicate arrives."""
        self._flooded_until = {}
        self._rejected = set()
        world.kernel.watchers.append(self._strike)
        for queue in world.queues.values():
            queue.lateness = partial(self._carry, queue)

    def calm(self):
        self.chances = {}

    def _happens(self, kind, task=None, message=None):
        if kind not in self.chances or self._random.random() >= self.chances[kind]:
            return False
        self._ledger.note_fault(kind, task, message)
        self._tell(f"FAULT: {kind}")
        if len(self._ledger.faults) >= _MOST_FAULTS:
            self.calm()
        return True

    def _strike(self, call):
        name, arguments, has_happened = call
        kernel = self._kernel
        if name in PACED_CALLS and not has_happened:
            self._flood(arguments[0].chat_id)
        thread, task = kernel.task, kernel.task.main
        if not self.chances or task.name == "presence":  # The HomeStorm stops that heartbeat.
            return
        if thread is task and self._happens("crash", task):
            kernel.kill(task)
        if thread is task and self._happens("freeze", task):
            seconds = self._random.uniform(25, 100)  # A lease lasts 30.
            task.frozen_until = kernel.seconds + seconds
            kernel.sleep(seconds)
        if not has_happened:
            self._spoil(name, arguments, task)
        if name in NEVER_RAISE or name in _ON_THE_MACHINE:
            return
        if self._happens("lost_reply" if has_happened else "throttle", task):
            if name in PACED_CALLS:
                raise SendFailed("injected", may_arrive=has_happened)
            raise Outage("injected")

    def _spoil(self, name, arguments, task):
        world = self._world
        if name in _AT_THE_SITE and self._happens("site_error", task):
            raise VideoUnavailable(Reason.NETWORK)
        if name == "Blobs.get" and self._happens("vanished_blob", message=task.message):
            world.blobs.contents.pop(arguments[0], None)
        is_by_id = name == "Telegram.accept_media" and isinstance(arguments[1][0], SentFile)
        is_first = task not in self._rejected
        if is_by_id and is_first and self._happens("dead_file_id", message=task.message):
            self._rejected.add(task)
            world.telegram.dead_file_ids.add(arguments[1][0].file_id)

    def _flood(self, chat_id):
        """Telegram turns a chat away for a while. It may do so again as soon as that ends."""
        seconds, task = self._kernel.seconds, self._kernel.task
        is_open = self._flooded_until.get(chat_id, 0) <= seconds
        if is_open and self._happens("flood", message=task.message):
            self._flooded_until[chat_id] = until = seconds + self._random.choice((1, 3, 10, 70))
            self._ledger.floods.append((chat_id, Work(seconds, task), until))
        if (left := self._flooded_until.get(chat_id, 0) - seconds) > 0:
            raise FloodWait(timedelta(seconds=ceil(left)))

    def _carry(self, queue, message):
        random = self._random
        if hasattr(message, "job_id") and self._happens("lost_message", message=message):
            return None
        if self._happens("duplicate", message=message):
            # The longest are past the five minutes in which SQS would drop an update's repeat.
            seconds = random.uniform(0, random.choice((1, 10, 600)))
            self.last_echo_seconds = max(self.last_echo_seconds, self._kernel.seconds + seconds)
            self._kernel.after(seconds, queue.send, message)
        if self._happens("late", message=message):
            return random.uniform(0, random.choice((5, 70, 400)))
        return 0
