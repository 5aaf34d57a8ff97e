"""EventBridge's schedules: each fires at the start, then at its rate, and on request."""

import json
import re
import threading
import time
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from clipferry_ops.local.errors import InvocationFailed
from clipferry_ops.local.functions import LocalFunction
from clipferry_ops.local.loopback import Request, Response
from clipferry_ops.template import TemplateError, as_text

PATH = "/_schedules"

_RATE = re.compile(r"rate\(([1-9][0-9]{0,5}) (minute|hour|day)s?\)")
_SECONDS = {"minute": 60, "hour": 3600, "day": 86400}


@dataclass(frozen=True)
class ScheduleEvent:
    period_seconds: float
    is_enabled: bool = True
    input: str | None = None
    """JSON that takes the place of EventBridge's own event."""

    @classmethod
    def read(cls, options: Mapping[str, Any]) -> Self:
        if (rate := _RATE.fullmatch(options["Schedule"])) is None:
            raise TemplateError("The local stack runs only schedules such as rate(5 minutes).")
        is_off = as_text(options.get("Enabled")) == "false" or options.get("State") == "DISABLED"
        return cls(int(rate[1]) * _SECONDS[rate[2]], not is_off, options.get("Input"))


class Schedule:
    """Runs while its `with` block does. Its invocations never overlap, and none is retried."""

    def __init__(self, event: ScheduleEvent, function: LocalFunction) -> None:
        self.function_id = function.spec.logical_id
        self._event, self._function = event, function
        self._one_at_a_time = threading.Lock()
        self._stopped = threading.Event()

    def __enter__(self) -> Self:
        if self._event.is_enabled:
            threading.Thread(target=self._repeat, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()

    def fire(self) -> Any:
        with self._one_at_a_time:
            return self._function.invoke(self._payload())

    def _repeat(self) -> None:
        started, period = time.monotonic(), self._event.period_seconds
        while not self._stopped.is_set():
            with suppress(InvocationFailed):  # It is in the function's log.
                self.fire()
            self._stopped.wait(period - (time.monotonic() - started) % period)

    def _payload(self) -> Any:
        if self._event.input is not None:
            return json.loads(self._event.input)
        region, account = self._function.spec.arn.split(":")[3:5]
        return {
            "version": "0",
            "id": str(uuid.uuid4()),
            "detail-type": "Scheduled Event",
            "source": "aws.events",
            "account": account,
            "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            "region": region,
            "resources": [f"arn:aws:events:{region}:{account}:rule/{self.function_id}"],
            "detail": {},
        }


def answer(schedules: Sequence[Schedule], request: Request) -> Response:
    """`POST /_schedules/<function>` fires its schedules, and answers with their results."""
    if "origin" in request.headers:
        return Response(403, body=b"A web page may not fire a schedule.")
    wanted = [it for it in schedules if request.target == f"{PATH}/{it.function_id}"]
    if request.method != "POST" or not wanted:
        names = ", ".join(sorted({it.function_id for it in schedules})) or "none"
        return Response(404, body=f"POST to {PATH}/<function>. Scheduled: {names}.".encode())
    try:
        results = [schedule.fire() for schedule in wanted]
    except InvocationFailed as failure:
        return Response(500, body=f"The function {failure}.".encode())
    return Response(200, {"content-type": "application/json"}, json.dumps(results).encode())
