"""The sender, wired to the outbound queue."""

from functools import cache, partial
from typing import Any

from aws_lambda_powertools.utilities.batch.types import PartialItemFailureResponse
from aws_lambda_powertools.utilities.typing import LambdaContext
from pydantic import TypeAdapter

from clipferry.adapters import machine
from clipferry.adapters.aws.blobs import S3Blobs
from clipferry.adapters.aws.consumer import FifoConsumer
from clipferry.adapters.aws.queues import SqsQueue
from clipferry.adapters.aws.secrets import SsmSecret
from clipferry.adapters.aws.table import DynamoTable
from clipferry.adapters.telegram.client import BotApi
from clipferry.adapters.telegram.messenger import TelegramMessenger
from clipferry.domain.messages import Outbound
from clipferry.handlers.settings import SenderSettings
from clipferry.steps.deliveries import Sender
from clipferry.steps.outbound import abandon_send, send
from clipferry.steps.ports import Clock


def wire(settings: SenderSettings, now: Clock) -> Sender:
    return Sender(
        table=DynamoTable(settings.table_name, now),
        storage_chat_id=settings.storage_chat_id,
        blobs=S3Blobs(settings.bucket_name),
        scratch=machine.scratch,
        messenger=TelegramMessenger(
            BotApi(
                settings.telegram_api_url,
                SsmSecret(settings.bot_token_name),
                upload_seconds=settings.upload_seconds * 0.75,
            )
        ),
        downloads=SqsQueue(settings.downloads_queue_url),
        now=now,
    )


@cache
def _consumer() -> FifoConsumer[Outbound]:
    settings = SenderSettings.read()
    sender = wire(settings, machine.now)
    return FifoConsumer(
        format=TypeAdapter(Outbound),
        step=partial(send, sender),
        abandon=partial(abandon_send, sender),
        queue=SqsQueue(settings.outbound_queue_url),
        dead_letters=SqsQueue(settings.dead_letters_url),
        lease_time=settings.lease_time,
    )


def handler(event: dict[str, Any], context: LambdaContext) -> PartialItemFailureResponse:
    return _consumer().consume(event, context)
