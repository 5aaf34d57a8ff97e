"""A worker process: runs the download step on one message at a time, as a Lambda instance does.

Its environment holds its settings, and its standard output carries log events to the supervisor.
A line on its standard input asks it to end between two jobs. When that input closes, as it does
however the supervisor ends, the worker stops.
"""

import os
import signal
import sys
import time
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from shutil import rmtree
from threading import Event, Thread, main_thread
from types import SimpleNamespace
from typing import Any, NoReturn

from botocore.exceptions import ClientError
from pydantic import TypeAdapter

from clipferry.adapters import machine
from clipferry.adapters.aws.consumer import FifoConsumer
from clipferry.adapters.aws.queues import SqsQueue
from clipferry.adapters.releases.updating_client import UpdatingSiteClient
from clipferry.adapters.telemetry.logs import describe, logger
from clipferry.adapters.ytdlp.site_client import YtDlpSiteClient
from clipferry.domain.trials import ForHome
from clipferry.handlers.downloader import wire
from clipferry.handlers.settings import DownloaderSettings
from clipferry.steps.downloader.dependencies import Downloader
from clipferry.steps.downloader.home import abandon_at_home, work_at_home
from clipferry.steps.ports.errors import Interrupted, Outage
from clipferry.steps.shared.events import log, log_event, log_warning
from clipferry_ops.home.home_queue import HomeQueue
from clipferry_ops.home.program_check import check_programs
from clipferry_ops.home.states import JOB_SECONDS, LONG_POLL_SECONDS, STATE_EVENT, State
from clipferry_ops.home.stopping import (
    GRACE_SECONDS,
    ignore_signals,
    interrupt_on_signals,
    signals_held,
)

_RETRY_SECONDS = 2


class Worker:
    def __init__(self, settings: DownloaderSettings, downloader: Downloader) -> None:
        assert isinstance(downloader.site_client, YtDlpSiteClient | UpdatingSiteClient)
        self._site_client = downloader.site_client
        self._queue = HomeQueue(settings.home_queue_url, settings.lease_time)
        self._consumer: FifoConsumer[ForHome] = FifoConsumer(
            name="home",
            format=TypeAdapter(ForHome),
            step=partial(work_at_home, downloader),
            abandon=partial(abandon_at_home, downloader),
            queue=SqsQueue(settings.home_queue_url),
            dead_letters=SqsQueue(settings.dead_letters_url),
            lease_time=settings.lease_time,
            table=downloader.table,
            is_long_work=True,
        )

    def serve(self, until: Event) -> None:
        """Raises if a program is broken. With no worker left the home downloader is offline, so it
        gets no more links and the operator has a notice, until a new worker passes the check."""
        check_programs()
        wait_seconds = 0  # A short poll shows at once whether the queue can be reached.
        while not until.is_set():
            # This also follows the stack's yt-dlp pointer, which may move while no job comes.
            self._site_client.warm_up()
            try:
                record = self._queue.receive(wait_seconds=wait_seconds)
            except Outage as outage:
                log_event(STATE_EVENT, state=State.CUT_OFF, reason=outage.reason)
                wait_seconds = 0
                until.wait(_RETRY_SECONDS)
                continue
            if record:
                self._handle(record)
                check_programs()
            log_event(STATE_EVENT, state=State.POLLING)
            wait_seconds = LONG_POLL_SECONDS

    def close(self) -> None:
        self._site_client.close()

    def _handle(self, record: dict[str, Any]) -> None:
        ends_at = time.monotonic() + JOB_SECONDS
        context: Any = SimpleNamespace(
            get_remaining_time_in_millis=lambda: int((ends_at - time.monotonic()) * 1000)
        )
        # After a sleep or an outage SQS refuses the receipt. The message then comes back by itself.
        receipt_refused = suppress(Outage, ClientError)
        try:
            log_event(STATE_EVENT, state=State.WORKING)
            if not self._consumer.consume({"Records": [record]}, context)["batchItemFailures"]:
                with receipt_refused:
                    self._consumer.queue.delete(record["receiptHandle"])
        except Interrupted:
            with receipt_refused:
                self._consumer.queue.hide(record["receiptHandle"], timedelta())
                log_event("job_given_back")
            raise


def main(folder: Path) -> NoReturn:
    log.handlers = [logger().registered_handler]  # No metrics: CloudWatch does not read this log.
    is_retired, status = Event(), 0
    try:
        interrupt_on_signals()
        Thread(target=_follow_supervisor, args=(is_retired, folder), daemon=True).start()
        _work(is_retired)
        ignore_signals()
    except Interrupted:
        pass
    except Exception as error:  # noqa: BLE001 - A traceback could quote a link.
        log_warning("worker_failed", **describe(error))
        status = 1
    rmtree(folder, ignore_errors=True)
    os._exit(status)  # A thread may still be waiting for AWS.


def _work(is_retired: Event) -> None:
    settings = DownloaderSettings.read()
    with ExitStack() as cleanup:
        with signals_held():
            downloader = replace(wire(settings, machine.now), is_home=True)
            worker = cleanup.enter_context(closing(Worker(settings, downloader)))
        worker.serve(until=is_retired)


def _follow_supervisor(is_retired: Event, folder: Path) -> None:
    while os.read(sys.stdin.fileno(), 1):
        is_retired.set()
    log.disabled = True  # Nobody reads it any more.
    signal.pthread_kill(main_thread().ident or 0, signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    rmtree(folder, ignore_errors=True)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main(Path(os.environ["TMPDIR"]))
