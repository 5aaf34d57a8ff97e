"""The scheduler, wired to its minute."""

from datetime import timedelta
from functools import cache
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from clipferry.adapters import machine
from clipferry.adapters.aws.consumer import deadline_of
from clipferry.adapters.aws.notices import SnsNotices
from clipferry.adapters.aws.queues import SqsQueue
from clipferry.adapters.aws.secrets import SsmSecret
from clipferry.adapters.aws.table import DynamoTable
from clipferry.adapters.telegram.client import BotApi
from clipferry.adapters.telegram.webhook import TelegramWebhook
from clipferry.adapters.telemetry.logs import handling
from clipferry.handlers.settings import SchedulerSettings
from clipferry.steps.ports.platform import Clock
from clipferry.steps.scheduler.tasks import Scheduler, run_due_tasks
from clipferry.steps.scheduler.webhook import SetupWatch, check_webhook
from clipferry.steps.shared.broadcasts import Broadcaster

_TIME_FOR_LAST_STEP = timedelta(seconds=10)


def wire(settings: SchedulerSettings, now: Clock) -> Scheduler:
    table = DynamoTable(settings.table_name, now)
    broadcasts = SqsQueue(settings.broadcasts_queue_url)
    return Scheduler(
        table=table,
        broadcaster=Broadcaster(table, broadcasts, settings.broadcast_per_second, now),
        downloads=SqsQueue(settings.downloads_queue_url),
        outbound=SqsQueue(settings.outbound_queue_url),
        notices=SnsNotices(settings.notices_topic_arn),
        now=now,
    )


@cache
def _ports() -> tuple[SchedulerSettings, Scheduler, TelegramWebhook, SetupWatch]:
    settings = SchedulerSettings.read()
    scheduler, token = wire(settings, machine.now), SsmSecret(settings.bot_token_name)
    api = BotApi(settings.telegram_api_url, token)
    secret = SsmSecret(settings.webhook_secret_name)
    setup = SetupWatch(scheduler.table, token.is_stored, secret.is_stored)
    return settings, scheduler, TelegramWebhook(api, settings.webhook_url, secret), setup


def handler(event: dict[str, Any], context: LambdaContext) -> None:
    with handling(handler="scheduler"):
        settings, scheduler, webhook, setup = _ports()
        if not setup.excuse_probe():
            check_webhook(webhook, probe_minutes=settings.probe_minutes, now=machine.now())
        run_due_tasks(scheduler, deadline_of(context) - _TIME_FOR_LAST_STEP)
