"""Keeps an outage of the bucket from costing each link a download on every try."""

from pathlib import Path

from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.operations import BucketOutage
from clipferry.steps.downloader.dependencies import Downloader
from clipferry.steps.ports.errors import Outage
from clipferry.steps.shared.events import log_warning
from clipferry.steps.shared.records import update_record


def store(downloader: Downloader, prefix: str, path: Path, thumbnail: Path | None) -> str:
    """A failure costs the link an attempt, which bounds its fetches whatever the bucket does."""
    try:
        return downloader.blobs.put(prefix, path, thumbnail)
    except Outage as outage:
        log_warning("store_failed", reason=outage.reason)
        update_record(downloader.table, BucketOutage(), lambda it: it.but(is_on=True))
        raise VideoUnavailable(Reason.CRASHED) from outage


def wait_for_bucket(downloader: Downloader, outage: BucketOutage | None) -> None:
    """Raises Outage, unless the bucket takes files again."""
    if outage and outage.is_on:
        downloader.blobs.check("blobs")
        update_record(downloader.table, outage, lambda it: it.but(is_on=False))
