"""The downloader, wired to the downloads queue."""

from functools import cache, partial
from pathlib import Path
from tempfile import gettempdir
from typing import Any

from aws_lambda_powertools.utilities.batch.types import PartialItemFailureResponse
from aws_lambda_powertools.utilities.typing import LambdaContext
from pydantic import TypeAdapter

from clipferry.adapters import machine
from clipferry.adapters.aws.blobs import S3Blobs
from clipferry.adapters.aws.bundles import S3Bundles
from clipferry.adapters.aws.consumer import FifoConsumer
from clipferry.adapters.aws.queues import SqsQueue
from clipferry.adapters.aws.site_rules import SsmSiteRules
from clipferry.adapters.aws.table import DynamoTable
from clipferry.adapters.ffmpeg.studio import FfmpegStudio
from clipferry.adapters.releases.fresh_sites import FreshSites
from clipferry.adapters.telemetry import count
from clipferry.adapters.ytdlp.sites import YtDlpSites
from clipferry.domain.limits import Limits
from clipferry.domain.messages import Download
from clipferry.domain.releases import Channel
from clipferry.handlers.settings import DownloaderSettings
from clipferry.steps.downloads import Downloader, abandon_download, download
from clipferry.steps.media_ports import Sites
from clipferry.steps.ports import Clock


def wire(settings: DownloaderSettings, now: Clock) -> Downloader:
    sites = _sites(settings, now)  # First, so that it warms up meanwhile.
    return Downloader(
        limits=Limits(
            settings.max_upload_bytes, settings.max_download_bytes, settings.max_duration_seconds
        ),
        table=DynamoTable(settings.table_name, now),
        site_rules=SsmSiteRules(settings.site_rules_path),
        count=count,
        blobs=S3Blobs(settings.bucket_name),
        sites=sites,
        studio=FfmpegStudio(),
        scratch=machine.scratch,
        outbound=SqsQueue(settings.outbound_queue_url),
        now=now,
    )


def _sites(settings: DownloaderSettings, now: Clock) -> Sites:
    if settings.yt_dlp_updates is Channel.OFF:
        return YtDlpSites(settings.allowed_sources)
    return FreshSites(
        partial(YtDlpSites, settings.allowed_sources),
        table=DynamoTable(settings.table_name, now),
        bundles=S3Bundles(settings.bucket_name),
        root=Path(gettempdir(), "clipferry-releases"),
        count=count,
        now=now,
    )


@cache
def _consumer() -> FifoConsumer[Download]:
    settings = DownloaderSettings.read()
    downloader = wire(settings, machine.now)
    return FifoConsumer(
        format=TypeAdapter(Download),
        step=partial(download, downloader),
        abandon=partial(abandon_download, downloader),
        queue=SqsQueue(settings.downloads_queue_url),
        dead_letters=SqsQueue(settings.dead_letters_url),
        lease_time=settings.lease_time,
    )


def handler(event: dict[str, Any], context: LambdaContext) -> PartialItemFailureResponse:
    return _consumer().consume(event, context)
