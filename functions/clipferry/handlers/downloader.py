"""The downloader, wired to the downloads queue."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from tempfile import gettempdir
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext
from pydantic import TypeAdapter

from clipferry.adapters import machine
from clipferry.adapters.aws.blobs import S3Blobs
from clipferry.adapters.aws.bundles import S3Bundles
from clipferry.adapters.aws.consumer import FifoConsumer, deadline_of
from clipferry.adapters.aws.queues import SqsQueue
from clipferry.adapters.aws.site_rules import SsmSiteRules
from clipferry.adapters.aws.table import DynamoTable
from clipferry.adapters.ffmpeg.transcoder import FfmpegTranscoder
from clipferry.adapters.releases.updating_client import UpdatingSiteClient
from clipferry.adapters.sample_site import LoopbackSampleSite
from clipferry.adapters.telemetry.logs import handling
from clipferry.adapters.ytdlp.site_client import YtDlpSiteClient
from clipferry.domain.jobs.queue_messages import ForDownloader
from clipferry.domain.media.limits import DownloadLimits
from clipferry.domain.releases import Channel
from clipferry.handlers.settings import DownloaderSettings
from clipferry.steps.downloader.dependencies import Downloader
from clipferry.steps.downloader.downloads import abandon_download, download
from clipferry.steps.downloader.dry_run import DryRun, try_link
from clipferry.steps.ports.platform import Clock


def wire(settings: DownloaderSettings, now: Clock) -> Downloader:
    # First, so that it warms up meanwhile.
    site_client = _site_client(settings, now, "releases", settings.allowed_sources)
    return Downloader(
        limits=DownloadLimits(
            settings.max_upload_bytes, settings.max_download_bytes, settings.max_duration_seconds
        ),
        part_limits=settings.part_limits,
        share=settings.share,
        table=DynamoTable(settings.table_name, now),
        site_rules=SsmSiteRules(settings.site_rules_path),
        blobs=S3Blobs(settings.bucket_name),
        site_client=site_client,
        transcoder=FfmpegTranscoder(),
        scratch=machine.download_scratch,
        sample_site=LoopbackSampleSite(partial(_site_client, settings, now, "self-test")),
        outbound=SqsQueue(settings.outbound_queue_url),
        home=SqsQueue(settings.home_queue_url),
        now=now,
    )


def _site_client(
    settings: DownloaderSettings, now: Clock, folder: str, allowed_sources: Sequence[str]
) -> YtDlpSiteClient | UpdatingSiteClient:
    if settings.yt_dlp_updates is Channel.OFF:
        return YtDlpSiteClient(allowed_sources)
    return UpdatingSiteClient(
        partial(YtDlpSiteClient, allowed_sources),
        table=DynamoTable(settings.table_name, now),
        bundles=S3Bundles(settings.bucket_name),
        root=Path(gettempdir(), f"clipferry-{folder}"),
        now=now,
    )


@cache
def _downloader() -> Downloader:
    return wire(DownloaderSettings.read(), machine.now)


@cache
def _consumer() -> FifoConsumer[ForDownloader]:
    settings, downloader = DownloaderSettings.read(), _downloader()
    return FifoConsumer(
        name="downloader",
        format=TypeAdapter(ForDownloader),
        step=partial(download, downloader),
        abandon=partial(abandon_download, downloader),
        queue=SqsQueue(settings.downloads_queue_url),
        dead_letters=SqsQueue(settings.dead_letters_url),
        lease_time=settings.lease_time,
        table=downloader.table,
        is_long_work=True,
    )


def handler(event: dict[str, Any], context: LambdaContext) -> Mapping[str, object]:
    if "Records" in event:
        return _consumer().consume(event, context)
    with handling(handler="trial"):  # The operator has invoked it.
        result = try_link(_downloader(), DryRun.model_validate(event), deadline_of(context))
    return result.model_dump(mode="json")
