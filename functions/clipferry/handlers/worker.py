"""The worker, wired to the updates queue."""

from functools import cache, partial
from typing import Any

from aws_lambda_powertools.utilities.batch.types import PartialItemFailureResponse
from aws_lambda_powertools.utilities.typing import LambdaContext
from pydantic import TypeAdapter

from clipferry.adapters import machine
from clipferry.adapters.aws.consumer import FifoConsumer
from clipferry.adapters.aws.queues import SqsQueue
from clipferry.adapters.aws.secrets import SsmSecret
from clipferry.adapters.aws.site_rules import SsmSiteRules
from clipferry.adapters.aws.table import DynamoTable
from clipferry.adapters.telegram.client import BotApi
from clipferry.adapters.telegram.responder import TelegramResponder
from clipferry.domain.chat.access import AccessPolicy
from clipferry.domain.chat.updates import Update
from clipferry.domain.jobs.lanes import lanes_for
from clipferry.handlers.settings import WorkerSettings
from clipferry.steps.ports.platform import Clock
from clipferry.steps.shared.broadcasts import Broadcaster
from clipferry.steps.worker.dependencies import Worker
from clipferry.steps.worker.updates import apologise, handle_update

# An update makes two calls at most while Telegram hangs. Both must end well before the function's
# timeout, or the outage would count as a bug.
TELEGRAM_CALL_SECONDS = 4


def wire(settings: WorkerSettings, now: Clock) -> Worker:
    table = DynamoTable(settings.table_name, now)
    broadcasts = SqsQueue(settings.broadcasts_queue_url)
    token = SsmSecret(settings.bot_token_name)
    return Worker(
        access=AccessPolicy(
            is_open=settings.access == "open",
            admin_ids=settings.admin_ids,
            serves_members=settings.group_members == "on",
            daily_links=settings.daily_links,
            daily_bytes=settings.daily_bytes,
        ),
        part_limits=settings.part_limits,
        share=settings.share,
        lanes=lanes_for(settings.downloaders),
        has_storage_chat=settings.storage_chat_id is not None,
        max_upload_bytes=settings.max_upload_bytes,
        table=table,
        broadcaster=Broadcaster(table, broadcasts, settings.broadcast_per_second, now),
        site_rules=SsmSiteRules(settings.site_rules_path),
        downloads=SqsQueue(settings.downloads_queue_url),
        outbound=SqsQueue(settings.outbound_queue_url),
        responder=TelegramResponder(
            BotApi(settings.telegram_api_url, token, call_seconds=TELEGRAM_CALL_SECONDS)
        ),
        now=now,
    )


@cache
def _consumer() -> FifoConsumer[Update]:
    settings = WorkerSettings.read()
    worker = wire(settings, machine.now)
    return FifoConsumer(
        name="worker",
        format=TypeAdapter(Update),
        step=lambda update, _: handle_update(worker, update),
        abandon=partial(apologise, worker),
        queue=SqsQueue(settings.updates_queue_url),
        dead_letters=SqsQueue(settings.dead_letters_url),
        lease_time=settings.lease_time,
        table=worker.table,
        follows_ingress=True,
    )


def handler(event: dict[str, Any], context: LambdaContext) -> PartialItemFailureResponse:
    return _consumer().consume(event, context)
