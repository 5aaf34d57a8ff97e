"""The scheduler, wired to its minute."""

from datetime import timedelta
from functools import cache
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from clipferry.adapters import machine
from clipferry.adapters.aws.queues import SqsQueue
from clipferry.adapters.aws.table import DynamoTable
from clipferry.adapters.telemetry import logger
from clipferry.handlers.settings import SchedulerSettings
from clipferry.steps.broadcasts import Broadcaster
from clipferry.steps.ports import Clock
from clipferry.steps.schedule import Scheduler, run_due_tasks

_SHARE_OF_TIME_FOR_WORK = 0.7


def wire(settings: SchedulerSettings, now: Clock) -> Scheduler:
    table, broadcasts = (
        DynamoTable(settings.table_name, now),
        SqsQueue(settings.broadcasts_queue_url),
    )
    return Scheduler(
        table=table,
        broadcaster=Broadcaster(table, broadcasts, settings.broadcast_per_second, now),
        outbound=SqsQueue(settings.outbound_queue_url),
        now=now,
    )


@cache
def _scheduler() -> Scheduler:
    return wire(SchedulerSettings.read(), machine.now)


def handler(event: dict[str, Any], context: LambdaContext) -> None:
    time_left = timedelta(milliseconds=context.get_remaining_time_in_millis())
    with logger().append_context_keys(request_id=context.aws_request_id):
        run_due_tasks(_scheduler(), machine.now() + time_left * _SHARE_OF_TIME_FOR_WORK)
