"""Home downloaders: machines that poll the home queue, and that come and go."""

from contextlib import suppress
from functools import partial
from math import inf

from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.routes.home import Home
from clipferry.steps.downloader.home import abandon_at_home, announce, work_at_home
from clipferry.steps.ports.errors import Interrupted, Outage
from tests.simulation.world.functions import BEATS_PER_LEASE, EventSource
from tests.simulation.world.kernel import remote

_LEASES_ONLINE = 1.5


class Notices:
    def __init__(self, kernel):
        self.kernel, self.subjects = kernel, []

    @remote("queue")
    def publish(self, subject, text):
        self.subjects.append(subject)


class HomeDownloader:
    """One machine. It does nothing until it is started."""

    def __init__(self, name, downloader, queue, limits):
        self.name, self._kernel, self._table = name, queue.kernel, downloader.table
        step, abandon = partial(work_at_home, downloader), partial(abandon_at_home, downloader)
        self.source = EventSource("home", queue, self._table, step, abandon, limits)
        self.source.closed_until, self._lease_time = inf, limits.lease_time
        self._heartbeat = self._entry = None
        self._cut_off_until = 0

    @property
    def is_running(self):
        return self._heartbeat is not None

    def start(self):
        kernel = self._kernel
        self._entry = Home(
            id=kernel.new_id(), name=self.name, since=kernel.now(), until=kernel.now()
        )
        self._heartbeat = kernel.spawn("presence", self._beat)
        self._open_after(0)

    def kill(self):
        """Call it, like the others, from outside any task."""
        for task in self._close():
            self._kernel.kill(task)

    def stop(self):
        """As on SIGTERM, it gives its work back and says that it is gone."""
        heartbeat, *tasks = self._close()
        self._kernel.kill(heartbeat)
        for task in tasks:
            task.interruption = Interrupted()
        self._kernel.spawn("presence", partial(self._announce, self._entry, leases=0))

    def sleep(self, seconds):
        for task in (self._heartbeat, *self.source.running):
            task.frozen_until = self._kernel.seconds + seconds
        self._open_after(seconds)

    def disconnect(self, seconds):
        if not self._cut_off_until:
            self._kernel.watchers.append(self._drop_call)
        self._cut_off_until = self._kernel.seconds + seconds
        self._open_after(seconds)

    def _open_after(self, seconds):
        self.source.closed_until = self._kernel.seconds + seconds
        self._kernel.after(seconds, self.source.poll)

    def _close(self):
        tasks = self._heartbeat, *self.source.running
        self.source.closed_until, self._heartbeat = inf, None
        return tasks

    def _beat(self):
        while True:
            self._announce(self._entry, leases=_LEASES_ONLINE)
            self._kernel.sleep(self._lease_time.total_seconds() / BEATS_PER_LEASE)

    def _announce(self, entry, *, leases):
        now = self._kernel.now()
        with suppress(Outage):  # The next beat may get through.
            announce(self._table, entry.but(until=now + self._lease_time * leases), now)

    def _drop_call(self, call):
        if self._kernel.seconds >= self._cut_off_until or call.name.startswith("Transcoder."):
            return
        task = self._kernel.task.main
        if task is self._heartbeat or task in self.source.running:
            is_at_site = call.name.startswith("SiteSession.")
            raise VideoUnavailable(Reason.NETWORK) if is_at_site else Outage("disconnected")
