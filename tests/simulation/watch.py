"""Gives a world what CloudWatch would see of it: the real metric lines, and SQS's own numbers."""

import io
from contextlib import redirect_stdout
from functools import partial

from clipferry.adapters.telemetry import metrics
from clipferry.adapters.telemetry.logs import logger
from clipferry.steps.scheduler.webhook import check_webhook
from clipferry.steps.shared.events import log
from tests.simulation.world.kernel import EPOCH_SECONDS
from tests.support.alarms import CloudWatch, alarms_of, deployed, series
from tests.support.metrics import data_points

ALARMS = alarms_of(deployed())


class Watch(metrics.MetricsHandler):
    """Also the Webhook port, which the world's scheduler lacks."""

    def __init__(self, world, monkeypatch):
        super().__init__()
        self.world, self.cloudwatch, self.pending_updates = world, CloudWatch(), 0
        self._began, self._faults = {}, {}
        logger()
        monkeypatch.setenv("STACK_NAME", "local")
        monkeypatch.setattr(log, "handlers", [self])
        monkeypatch.setattr(metrics, "seconds_since_update", self._seconds_since_update)
        world.kernel.watchers.append(self._see)
        world.kernel.after(30, self._minute)

    def fail(self, call_prefix, error, *, source=""):
        """From now on such calls raise it, or with a source only those that it makes."""
        self._faults[call_prefix, source] = error

    def mend(self):
        self._faults.clear()
        self.pending_updates = 0

    def firing(self):
        return {name for name, states in self._states().items() if states[-1]}

    def ever_fired(self):
        return {name for name, states in self._states().items() if any(states)}

    def longest_wait(self, queue):
        key = series("AWS/SQS", "ApproximateAgeOfOldestMessage", {"QueueName": queue})
        return max(age for _, age in self.cloudwatch.points[key])

    def post(self, probe):
        self.world.queues["updates"].send(probe)

    def backlog(self):
        return self.pending_updates

    def emit(self, record):
        with redirect_stdout(io.StringIO()) as printed:
            super().emit(record)
        for point in data_points(printed.getvalue()):
            self.cloudwatch.put(self.world.seconds, *point)

    def _states(self):
        seconds = self.world.seconds
        return {name: self.cloudwatch.states(alarm, seconds) for name, alarm in ALARMS.items()}

    def _minute(self):
        kernel, minutes = self.world.kernel, self.world.deployment["ProbeMinutes"]
        kernel.after(60, self._minute)
        kernel.spawn("probe", lambda: check_webhook(self, probe_minutes=minutes, now=kernel.now()))
        put = partial(self.cloudwatch.put, kernel.seconds, "AWS/SQS")
        for name, queue in self.world.queues.items():
            if queue.groups:
                age = kernel.seconds - min(it[0].sent_seconds for it in queue.groups.values())
                put("ApproximateAgeOfOldestMessage", {"QueueName": f"{name.title()}Queue"}, age)
            dead_letters = {"QueueName": f"{name.title()}DeadLetters"}
            put("ApproximateNumberOfMessagesVisible", dead_letters, len(queue.dead_letters))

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
