"""Virtual time. One task runs at a time, until it sleeps; the seed decides for how long."""

from contextlib import suppress
from datetime import UTC, datetime
from functools import wraps
from heapq import heappop, heappush
from itertools import count
from math import inf
from random import Random
from typing import Any, NamedTuple

from greenlet import getcurrent, greenlet

EPOCH_SECONDS = 1_800_000_000


class Killed(BaseException):
    pass


class Call(NamedTuple):
    name: str
    """Such as `Table.save`."""
    arguments: tuple[Any, ...]
    has_happened: bool


class Task(greenlet):
    """One thread of one function. Its clock is ahead of the true one by its skew."""

    def __init__(self, name, run, parent, skew_seconds):
        super().__init__(run, parent)
        self.name, self.skew_seconds, self.is_killed = name, skew_seconds, False
        self.message = None
        """The queue message that it was invoked for."""
        self.owner = None
        """For a heartbeat, the function's main thread."""
        self.began_seconds, self.ended_seconds = 0.0, inf
        self.frozen_until = 0.0
        self.interruption = None
        """It is raised, once, when the task next wakes."""

    @property
    def main(self):
        return self if self.owner is None else self.owner


class Kernel:
    def __init__(self, seed, latencies, max_skew_seconds):
        self.random, self.latencies = Random(seed), latencies
        self.seconds = 0.0
        """The true time since the start."""
        self.task = None
        self.watchers = []
        """Each is given a Call just before and just after its effect, in the caller's task.
        What it raises is raised from the call."""
        self._max_skew_seconds = max_skew_seconds
        self._loop = getcurrent()
        self._events = []
        self._numbers = count()
        self._tasks = {}

    # For tasks

    def now(self):
        skew_seconds = self.task.skew_seconds if self.task else 0
        return datetime.fromtimestamp(EPOCH_SECONDS + self.seconds + skew_seconds, UTC)

    def sleep(self, seconds):
        task = self.task
        if not task.is_killed:
            self.after(seconds, self._resume, task)
            self._loop.switch()
        if task.is_killed:  # From every later call too: a killed process runs no `finally`.
            raise Killed
        if interruption := task.interruption:
            task.interruption = None
            raise interruption

    def draw(self, latency):
        return self.random.uniform(*getattr(self.latencies, latency))

    def new_id(self):
        return f"{next(self._numbers):08x}"

    # For the world

    def after(self, seconds, action, *arguments):
        """The action runs outside any task, so it cannot sleep."""
        heappush(self._events, (self.seconds + seconds, next(self._numbers), action, arguments))

    def spawn(self, name, work, *, skew_seconds=None):
        def run():
            with suppress(Killed):
                work()
            task.ended_seconds = self.seconds
            del self._tasks[task]

        if skew_seconds is None:  # Mostly at the bounds, where a window is most at risk.
            skew_seconds = self._max_skew_seconds * self.random.choice((0, 1, self.random.random()))
        task = Task(name, run, self._loop, skew_seconds)
        self._tasks[task], task.began_seconds = None, self.seconds
        self.after(0, self._resume, task)
        return task

    def kill(self, task):
        task.is_killed = True
        if task is self.task:
            raise Killed
        self.after(0, self._resume, task)

    def run(self, seconds, until=lambda: False):
        """Says if the condition came true in that time. A bug in a task is raised from here."""
        end, events = self.seconds + seconds, self._events
        while not until():
            if not events or events[0][0] > end:
                self.seconds = end
                return False
            self.seconds, _, action, arguments = heappop(events)
            action(*arguments)
        return True

    def close(self):
        """Unwinds the tasks that are still asleep, whose stacks would otherwise never be freed."""
        for task in list(self._tasks):
            task.is_killed = True
            self._resume(task)

    def _resume(self, task):
        if task.main.frozen_until > self.seconds and not task.is_killed:
            self.after(task.main.frozen_until - self.seconds + 0.001, self._resume, task)
        elif not task.dead:
            self.task = task
            try:
                task.switch()
            finally:
                self.task = None


def remote(latency):
    """Makes a port's method a call over the network: other tasks run on its way there and back."""

    def decorate(method):
        name = method.__qualname__

        @wraps(method)
        def call(port, *arguments, **options):
            kernel = port.kernel
            if kernel.task is None:  # A test that looks or prepares takes no time.
                return method(port, *arguments, **options)
            one_way_seconds = kernel.draw(latency) / 2
            kernel.sleep(one_way_seconds)
            try:
                for watcher in kernel.watchers:
                    watcher(Call(name, arguments, has_happened=False))
                result = method(port, *arguments, **options)
                for watcher in kernel.watchers:
                    watcher(Call(name, arguments, has_happened=True))
                return result
            finally:
                kernel.sleep(one_way_seconds)

        return call

    return decorate
