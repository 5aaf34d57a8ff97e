"""Lambda's event source, and in its place what FifoConsumer and SqsMessageContext do around a step.

A bug in a step ends the run, unless it is a StagedBug.
"""

from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial

from clipferry.steps.ports.errors import Defer, Interrupted, JobStopped, Outage
from clipferry.steps.shared import dispositions
from tests.support.bugs import describe_staged

_SHARE_OF_TIME_FOR_WORK = 0.9
_FIRST_BEAT_SECONDS = 1
BEATS_PER_LEASE = 3
_SECONDS_TO_REPORT_TIMEOUT = dispositions.TIME_TO_REPORT_TIMEOUT.total_seconds()
_CONSUMERS = {  # What the handlers call the consumer of each queue.
    "updates": "worker",
    "downloads": "downloader",
    "outbound": "sender",
    "broadcasts": "broadcast sender",
    "home": "home",
}


class EventSource:
    def __init__(self, name, queue, table, step, abandon, limits):
        self.name, self.queue, self.running = name, queue, {}
        self._kernel, self._step, self._abandon = queue.kernel, step, abandon
        self._limits, self._table = limits, table
        self.closed_until = 0
        """It receives nothing until then."""
        queue.consumers.append(self.poll)

    @property
    def is_idle(self):
        return not (self.running or self.queue.groups)

    def poll(self):
        kernel = self._kernel
        if kernel.seconds < self.closed_until:
            return
        while len(self.running) < self._limits.concurrency and (receipt := self.queue.receive()):
            task = kernel.spawn(self.name, partial(self._invoke, receipt))
            self.running[task], task.message = receipt, receipt.envelope.message
            timeout_seconds = self._limits.timeout_seconds
            kernel.after(timeout_seconds - _SECONDS_TO_REPORT_TIMEOUT, self._near_timeout, task)
            kernel.after(timeout_seconds, self._time_out, task)

    def _near_timeout(self, task):
        def count(receipt):
            with suppress(Defer):
                if self._dispose(receipt, dispositions.time_out, lambda _: {}).is_dead:
                    self.queue.delete(receipt)

        if task in self.running and task.frozen_until <= self._kernel.seconds:
            timer = self._kernel.spawn(f"{self.name} timer", partial(count, self.running[task]))
            timer.owner = task

    def _time_out(self, task):
        if task in self.running:
            self._kernel.kill(task)

    def _invoke(self, receipt):
        kernel = self._kernel
        try:
            # If SQS is down, or a second signal comes, the message's visibility just runs out.
            with suppress(Defer, Interrupted):
                try:
                    kernel.sleep(kernel.draw("invoke"))
                    self._handle(receipt)
                except Interrupted:
                    self.queue.hide(receipt, timedelta())
        finally:
            del self.running[kernel.task]
            kernel.after(0, self.poll)

    def _handle(self, receipt):
        age = self._age_of(receipt)
        message, hide = receipt.envelope.message, partial(self.queue.hide, receipt)

        def step():
            with MessageContext(self._kernel, hide, age, self._limits) as context:
                if self._limits.is_long_work:
                    context.expect_long_work()
                self._step(message, context)

        if (wait := self._dispose(receipt, step, describe_staged).wait) is None:
            self.queue.delete(receipt)
        else:
            hide(wait)

    def _dispose(self, receipt, step, describe_bug):
        envelope = receipt.envelope
        age, consumer = self._age_of(receipt), _CONSUMERS[self.name]
        return dispositions.run_step(
            step,
            dispositions.Receive(receipt.receives, age, consumer, lambda: envelope.message),
            count_bug=partial(dispositions.count_bug, self._table, envelope.id, self._kernel.now),
            abandon=partial(self._abandon, envelope.message),
            dead_letter=partial(self.queue.dead_letter, envelope.message),
            describe_bug=describe_bug,
        )

    def _age_of(self, receipt):
        return timedelta(seconds=self._kernel.seconds - receipt.envelope.sent_seconds)


class MessageContext:
    """Each beat is a task of its own, so that it races with the step as the real thread does."""

    def __init__(self, kernel, hide, message_age, limits):
        self.id, self.message_age, self.lease_time = kernel.new_id(), message_age, limits.lease_time
        work_seconds = limits.timeout_seconds * _SHARE_OF_TIME_FOR_WORK
        self.deadline = kernel.now() + timedelta(seconds=work_seconds)
        self._kernel, self._hide, self._owner = kernel, hide, kernel.task
        self._renewals, self._heartbeat = [], None
        self._is_shortened = self._has_ended = False

    def __enter__(self):
        self._kernel.after(_FIRST_BEAT_SECONDS, self._start_beat)
        return self

    def __exit__(self, *_):
        self._has_ended = True
        while self._heartbeat is not None and not self._heartbeat.dead:
            if self._owner.is_killed:
                self._kernel.kill(self._heartbeat)
            self._kernel.sleep(self._kernel.draw("queue"))

    def expect_long_work(self):
        if not self._is_shortened:
            with suppress(Outage):
                self._shorten()

    @contextmanager
    def keep_alive(self, renew):
        self.expect_long_work()
        self._renewals.append(renew)
        try:
            yield
        finally:
            self._renewals.remove(renew)

    def _shorten(self):
        self._hide(self.lease_time)
        self._is_shortened = True

    def _start_beat(self):
        if (frozen_seconds := self._owner.frozen_until - self._kernel.seconds) > 0:
            self._kernel.after(frozen_seconds + 0.001, self._start_beat)
        elif not self._has_ended:
            name, skew_seconds = f"{self._owner.name} heartbeat", self._owner.skew_seconds
            self._heartbeat = self._kernel.spawn(name, self._beat, skew_seconds=skew_seconds)
            self._heartbeat.owner = self._owner

    def _beat(self):
        for renew in (self._shorten, *self._renewals):
            with suppress(Defer, JobStopped):
                renew()
        self._kernel.after(self.lease_time.total_seconds() / BEATS_PER_LEASE, self._start_beat)
