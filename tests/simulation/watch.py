"""Gives a world what CloudWatch would see of it: the real metric lines, and SQS's own numbers.

AWS does not say whether a FIFO queue's age counts a deferred message. So the alarms are judged
under both readings, and it is an error if they then differ.
"""

import io
from contextlib import ExitStack, contextmanager, redirect_stdout

from clipferry.adapters.telemetry import metrics
from clipferry.adapters.telemetry.logs import logger
from clipferry.steps.scheduler.webhook import SetupWatch, check_webhook
from clipferry.steps.shared.events import log
from tests.simulation.world import World
from tests.simulation.world.kernel import EPOCH_SECONDS
from tests.support.alarms import CloudWatch, alarms_of, deployed, series
from tests.support.metrics import data_points

_AGE = "ApproximateAgeOfOldestMessage"


@contextmanager
def watched_worlds(monkeypatch):
    """Yields a function that starts a world and its watch."""
    with ExitStack() as cleanup:

        def start(**options):
            world = cleanup.enter_context(World(0, **options))
            return world, Watch(world, monkeypatch)

        yield start


class Watch(metrics.MetricsHandler):
    """Also the Webhook port, which the world's scheduler lacks."""

    def __init__(self, world, monkeypatch):
        super().__init__()
        self.world, self.cloudwatch, self.pending_updates = world, CloudWatch(), 0
        self.alarms = alarms_of(deployed(ProbeMinutes=world.deployment["ProbeMinutes"]))
        self.has_token = self.has_secret = self.is_scheduled = True
        self.start_scheduler()
        self._began, self._faults = {}, {}
        self._without_deferred = CloudWatch()
        logger()
        monkeypatch.setenv("STACK_NAME", "local")
        monkeypatch.setattr(log, "handlers", [self])
        monkeypatch.setattr(metrics, "seconds_since_update", self._seconds_since_update)
        world.kernel.watchers.append(self._see)
        world.kernel.after(30, self._minute)

    def start_scheduler(self):
        """A new instance, which remembers nothing."""
        self._setup = SetupWatch(self.world.table, lambda: self.has_token, lambda: self.has_secret)

    def count_crash(self, function):
        """As Lambda does, for an invocation that raises, cannot import or times out."""
        self._put("AWS/Lambda", "Errors", {"FunctionName": function}, 1)

    def fail(self, call_prefix, error, *, source=""):
        """From now on such calls raise it, or with a source only those that it makes."""
        self._faults[call_prefix, source] = error

    def mend(self):
        self._faults.clear()
        self.pending_updates = 0

    def firing(self):
        return self._alarms_where(lambda states: states[-1])

    def ever_fired(self):
        return self._alarms_where(any)

    def longest_wait(self, queue):
        key = series("AWS/SQS", _AGE, {"QueueName": queue})
        return max(age for _, age in self.cloudwatch.points[key])

    def post(self, probe):
        self.world.queues["updates"].send(probe)

    def backlog(self):
        return self.pending_updates

    def emit(self, record):
        with redirect_stdout(io.StringIO()) as printed:
            super().emit(record)
        for point in data_points(printed.getvalue()):
            self._put(*point)

    def _put(self, *point):
        for cloudwatch in (self.cloudwatch, self._without_deferred):
            cloudwatch.put(self.world.seconds, *point)

    def _alarms_where(self, holds):
        counted, uncounted = (
            {
                name
                for name, alarm in self.alarms.items()
                if holds(cloudwatch.states(alarm, self.world.seconds))
            }
            for cloudwatch in (self.cloudwatch, self._without_deferred)
        )
        assert counted == uncounted, "The alarms depend on whether SQS counts deferred messages"
        return counted

    def _minute(self):
        kernel = self.world.kernel
        kernel.after(60, self._minute)
        if self.is_scheduled:
            kernel.spawn("probe", self._check_webhook)
        for name, queue in self.world.queues.items():
            heads = [group[0] for group in queue.groups.values()]
            untouched = [it for it in heads if not it.receives]
            dimensions = {"QueueName": f"{name.title()}Queue"}
            for cloudwatch, seen in ((self.cloudwatch, heads), (self._without_deferred, untouched)):
                if seen:
                    age = kernel.seconds - min(it.sent_seconds for it in seen)
                    cloudwatch.put(kernel.seconds, "AWS/SQS", _AGE, dimensions, age)
            dead = {"QueueName": f"{name.title()}DeadLetters"}
            self._put(
                "AWS/SQS", "ApproximateNumberOfMessagesVisible", dead, len(queue.dead_letters)
            )

    def _check_webhook(self):
        if not self._setup.excuse_probe():
            minutes = self.world.deployment["ProbeMinutes"]
            check_webhook(self, probe_minutes=minutes, now=self.world.kernel.now())

    def _see(self, call):
        if call.has_happened:
            return
        for (prefix, source), error in self._faults.items():
            if call.name.startswith(prefix) and self.world.kernel.task.name.startswith(source):
                raise error.with_traceback(None)
        if call.name == "Queue.send":
            # This stands in for the trace context. Holding the message keeps its id unique.
            (message,) = call.arguments
            self._began[id(message)] = self._update_seconds(), message

    def _update_seconds(self):
        for source in self.world.sources:
            if receipt := source.running.get(self.world.kernel.task):
                message = receipt.envelope.message
                if source.name == "updates":
                    return message.at.timestamp() - EPOCH_SECONDS
                return self._began.get(id(message), [None])[0]
        return None

    def _seconds_since_update(self):
        began = self._update_seconds()
        return None if began is None else self.world.seconds - began
