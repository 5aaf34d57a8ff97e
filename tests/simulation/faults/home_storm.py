"""The home downloaders of one run, and the ways in which they are lost.

One is killed, or is stopped and gives its work back as on SIGTERM, and then starts again in 2 to
200 s or never. Or it stands still, or all its calls fail, for 2 to 300 s.
"""

from dataclasses import dataclass
from math import inf
from typing import Any

HOME_FAULTS = ("home_killed", "home_asleep", "home_cut_off", "home_stopped")
_CHANCE = 0.04  # At each call that a home downloader makes for a job, before the seed scales it.
_MOST_ABSENCES = 3
_BEAT_SECONDS, _ONLINE_SECONDS = 11, 42  # From one heartbeat, with the worst skew.


@dataclass
class Absence:
    home: Any
    seconds: float
    until_seconds: float


class HomeStorm:
    def __init__(self, world, ledger, random, tell, *, most_homes):
        self._world, self._kernel, self._ledger = world, world.kernel, ledger
        self._random, self._tell = random, tell
        self.absences, self._unheard = [], []
        self._kinds = random.sample(HOME_FAULTS, random.choice((0, 1, 1, 2, 4)))
        self._chance = _CHANCE * random.choice((0.5, 1, 3))
        for number in range(min(random.choice((0, 1, 1, 1, 2, 2)), most_homes)):
            world.start_home(f"home-{number}")
        if world.homes:
            tell(f"Home downloaders: {len(world.homes)}. Faults: {self._kinds}")
            world.run(1)  # They are online before the story begins.
            world.kernel.watchers.append(self._watch)

    def calm(self):
        self._kinds = []

    def stop_all(self):
        for home in (it for it in self._world.homes if it.is_running):
            self.absences.append(Absence(home, self._kernel.seconds, inf))
            home.stop()

    def note_table_down(self, seconds, until_seconds):
        """No heartbeat is stored meanwhile, so each machine seems gone until its next one."""
        self._unheard.append((seconds, until_seconds + _BEAT_SECONDS))

    @property
    def last_return_seconds(self):
        return max((it.until_seconds for it in self.absences if it.until_seconds < inf), default=0)

    def has_steady_home(self, first_seconds, last_seconds):
        """Whether one machine was there for all of that time."""
        for began, ended in self._unheard:
            if (
                ended - began + _BEAT_SECONDS > _ONLINE_SECONDS
                and first_seconds <= ended <= last_seconds + _BEAT_SECONDS
            ):
                return False
        away = {
            it.home
            for it in self.absences
            if it.seconds <= last_seconds and first_seconds <= it.until_seconds + 1
        }
        return any(it not in away for it in self._world.homes)

    def _watch(self, call):
        """A machine is lost while it works, or just as a job is sent to it."""
        task, random = self._kernel.task, self._random
        if not self._kinds:
            return
        if task.name == "home":
            homes, chance = [it for it in self._world.homes if task in it.source.running], 1
        elif call.name == "Queue.send" and task.name == "downloads" and not call.has_happened:
            homes, chance = self._world.homes, 3
        else:
            return
        if homes and random.random() < self._chance * chance:
            self._kernel.after(0, self._lose, random.choice(homes), random.choice(self._kinds))

    def _lose(self, home, kind):
        now, random = self._kernel.seconds, self._random
        if any(it.home is home and it.until_seconds >= now for it in self.absences):
            return
        is_gone = kind in ("home_killed", "home_stopped")
        seconds = random.choice((2, 20, 50, 200, inf if is_gone else 300))
        self.absences.append(Absence(home, now, now + seconds))
        self._tell(f"FAULT: {kind}, {home.name} for {seconds} s")
        for task in home.source.running or [None]:
            self._ledger.note_fault(kind, task)
        if kind == "home_asleep":
            home.sleep(seconds)
        elif kind == "home_cut_off":
            home.disconnect(seconds)
        else:
            home.kill() if kind == "home_killed" else home.stop()
            if seconds < inf:
                self._kernel.after(seconds, home.start)
        if len(self.absences) >= _MOST_ABSENCES:
            self.calm()
