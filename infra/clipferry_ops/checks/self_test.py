"""The self-test: posts a probe to the webhook, and follows what each function reports of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from secrets import randbits
from time import monotonic, sleep

import httpx

from clipferry.adapters.machine import now
from clipferry.adapters.telegram.wire import SECRET_HEADER
from clipferry.domain.self_tests import SELF_TEST_LIFETIME, STAGE_TIME, SelfTest
from clipferry.domain.self_tests import SelfTestStage as Stage
from clipferry.steps.ports.platform import Listed, Table
from clipferry_ops.checks.findings import Finding, Level, fail, ok
from clipferry_ops.connection import Connection
from clipferry_ops.install import stack
from clipferry_ops.install.bot import http_client
from clipferry_ops.records import open_table, table_errors_explained
from clipferry_ops.terminal import one_line

# Ingress keeps a secret for a second after a miss, and a new account throttles it easily.
WEBHOOK_TIME = timedelta(seconds=10)
POLL_SECONDS = 0.25
RESOURCES = ("Table", "UpdatesQueue", "DownloadsQueue", "OutboundQueue")

_CHECK = "self-test"
_REBUILD = "Run `sam build && sam deploy` again, which replaces the media layer."
_FIXES = {
    Stage.WEBHOOK: "Run `clipferry setup`, and look in the ingress function's log and at its "
    "throttles.",
    Stage.WORKER: "See that the stack runs this release, and that the updates queue's trigger is "
    "enabled. Then look in the worker's log.",
    Stage.DOWNLOADER: "If `clipferry status` shows downloads, wait for them. Otherwise see that "
    "the downloads queue's trigger is enabled, and look in the downloader's log.",
    Stage.CLIP: f"ffmpeg draws the clip. {_REBUILD}",
    Stage.YT_DLP: "Look in the downloader's log. If `clipferry status` shows a release other than "
    f"the layer's, run `clipferry ytdlp rollback`. If not: {_REBUILD}",
    Stage.FFMPEG: f"Look in the downloader's log for a lack of memory. Otherwise: {_REBUILD}",
    Stage.S3_WRITE: "See that no policy keeps the downloader's role from the bucket's blobs/.",
    Stage.SENDER: "See that the outbound queue's trigger is enabled, and look in the logs of the "
    "sender and the downloader.",
    Stage.S3_READ: "See that no policy keeps the sender's role from the bucket's blobs/.",
    Stage.TELEGRAM: "Run `clipferry setup` with the current token. If you host the Bot API "
    "server, see that Lambda can reach it.",
}


class Result(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SILENT = "no answer"
    NOT_REACHED = "not reached"


@dataclass(frozen=True)
class Outcome:
    stage: Stage
    result: Result
    seconds: float | None = None
    cause: str | None = None
    fix: str | None = None

    @classmethod
    def of(cls, stage: Stage, seconds: float, failure: str | None) -> "Outcome":
        seconds = round(max(seconds, 0), 2)  # The functions' clocks differ a little.
        if failure:
            return cls(stage, Result.FAILED, seconds, failure, _FIXES[stage])
        return cls(stage, Result.PASSED, seconds)

    @property
    def text(self) -> str:
        if self.seconds is None:
            return self.result
        if self.result is Result.SILENT:
            return f"no answer in {self.seconds:g} s"
        return f"{self.result} in {self.seconds:.2f} s" + (f": {self.cause}" if self.cause else "")


def run_self_test(connection: Connection) -> Iterator[Outcome]:
    """Yields an outcome for every stage, each as soon as it is known."""
    for logical_id in RESOURCES:
        connection.resource(logical_id)  # Without one of them, the wait would be in vain.
    # Telegram's ids are positive, and those of the scheduler's probes are far closer to zero.
    probe_id = -(2**52 + randbits(48))
    secret = next(iter(stack.read_secret(connection, stack.SECRETS).split()), "")
    webhook_url, table = stack.webhook_url(connection), open_table(connection, now)
    record = table.save(SelfTest(id=str(probe_id), expires_at=now() + SELF_TEST_LIFETIME))
    try:
        yield (last := _post(webhook_url, secret, probe_id))
        for stage in list(Stage)[1:]:
            if last.result is Result.PASSED:
                yield (last := _wait_for(stage, table, record.id))
            else:
                yield Outcome(stage, Result.NOT_REACHED)
    finally:  # A probe that is still in a queue is then dropped.
        table.delete([Listed(SelfTest.KIND, record.id, position="")])


def check_self_test(connection: Connection) -> Iterator[Finding]:
    with table_errors_explained():
        for outcome in run_self_test(connection):
            text = f"{outcome.stage}: {one_line(outcome.text)}."
            if outcome.result is Result.PASSED:
                yield ok(_CHECK, text)
            elif outcome.fix:
                yield fail(_CHECK, text, outcome.fix)
            else:
                yield Finding(Level.UNKNOWN, _CHECK, text, "Mend the stage that failed.")


def _post(url: str, secret: str, probe_id: int) -> Outcome:
    """Repeats a call that fails, as Telegram would. The queue drops a duplicate."""
    if not secret:
        return Outcome.of(Stage.WEBHOOK, 0, "no webhook secret is stored")
    update, started = {"update_id": probe_id, "clipferry_self_test": True}, monotonic()
    with http_client(url) as http:
        while True:
            try:
                status = http.post(url, json=update, headers={SECRET_HEADER: secret}).status_code
                failure = None if status == 200 else f"it answers {status}"
            except httpx.HTTPError as error:
                failure = f"this machine cannot reach it ({type(error).__name__})"
            seconds = monotonic() - started
            if failure is None or seconds >= WEBHOOK_TIME.total_seconds():
                return Outcome.of(Stage.WEBHOOK, seconds, failure)
            sleep(2 * POLL_SECONDS)


def _wait_for(stage: Stage, table: Table, record_id: str) -> Outcome:
    wait_seconds, started = STAGE_TIME.total_seconds(), monotonic()
    while not (outcome := _reported(stage, table.get(SelfTest, record_id))):
        if monotonic() - started >= wait_seconds:
            return Outcome(stage, Result.SILENT, wait_seconds, fix=_FIXES[stage])
        sleep(POLL_SECONDS)
    return outcome


def _reported(stage: Stage, record: SelfTest | None) -> Outcome | None:
    """A stage's time runs from the end of the one before it."""
    if record and (began_at := record.started_at):
        for result in record.results:
            if result.stage is stage:
                seconds = (result.ended_at - began_at).total_seconds()
                return Outcome.of(stage, seconds, result.failure)
            began_at = result.ended_at
    return None
