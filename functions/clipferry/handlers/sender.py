"""The sender, wired to the outbound and broadcasts queues."""

import time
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
from clipferry.domain.broadcasts import BroadcastSend
from clipferry.domain.chat.pacing import RateLimits
from clipferry.domain.jobs.queue_messages import Outbound
from clipferry.handlers.settings import SenderSettings
from clipferry.steps.ports.platform import Clock, Sleep
from clipferry.steps.sender.broadcasts import abandon_broadcast_send, send_broadcast
from clipferry.steps.sender.dependencies import Sender
from clipferry.steps.sender.outbound import abandon_send, send
from clipferry.steps.sender.pacing import Pacing

# Of the function's timeout. The rest is for reading the file and recording the outcome.
_SHARE_OF_TIME_FOR_UPLOAD = 0.75


def wire(settings: SenderSettings, now: Clock, sleep: Sleep = time.sleep) -> Sender:
    table = DynamoTable(settings.table_name, now)
    limits = RateLimits(
        overall_per_second=settings.pace_overall_per_second,
        group_per_minute=settings.pace_group_per_minute,
        chat_per_minute=settings.pace_chat_per_minute,
        chat_burst=settings.pace_chat_burst,
    )
    return Sender(
        table=table,
        pacing=Pacing(limits, table, now, sleep),
        storage_chat_id=settings.storage_chat_id,
        probe_chat_id=settings.probe_chat_id,
        blobs=S3Blobs(settings.bucket_name),
        scratch=machine.scratch,
        messenger=TelegramMessenger(
            BotApi(
                settings.telegram_api_url,
                SsmSecret(settings.bot_token_name),
                upload_seconds=settings.upload_seconds * _SHARE_OF_TIME_FOR_UPLOAD,
            )
        ),
        downloads=SqsQueue(settings.downloads_queue_url),
        now=now,
    )


@cache
def _consumers() -> tuple[FifoConsumer[Outbound], FifoConsumer[BroadcastSend]]:
    settings = SenderSettings.read()
    sender = wire(settings, machine.now)
    outbound: FifoConsumer[Outbound] = FifoConsumer(
        name="sender",
        format=TypeAdapter(Outbound),
        step=partial(send, sender),
        abandon=partial(abandon_send, sender),
        queue=SqsQueue(settings.outbound_queue_url),
        dead_letters=SqsQueue(settings.dead_letters_url),
        lease_time=settings.lease_time,
        table=sender.table,
    )
    broadcasts = FifoConsumer(
        name="broadcast sender",
        format=TypeAdapter(BroadcastSend),
        step=lambda message, _: send_broadcast(sender, message),
        abandon=partial(abandon_broadcast_send, sender),
        queue=SqsQueue(settings.broadcasts_queue_url),
        dead_letters=SqsQueue(settings.broadcasts_dead_letters_url),
        lease_time=settings.lease_time,
        table=sender.table,
    )
    return outbound, broadcasts


def handler(event: dict[str, Any], context: LambdaContext) -> PartialItemFailureResponse:
    outbound, broadcasts = _consumers()
    return (broadcasts if broadcasts.is_source_of(event) else outbound).consume(event, context)
