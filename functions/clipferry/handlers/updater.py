"""The updater, wired to its schedule."""

from functools import cache
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from clipferry.adapters import machine
from clipferry.adapters.aws.bundles import S3Bundles
from clipferry.adapters.aws.table import DynamoTable
from clipferry.adapters.releases.build import this_build
from clipferry.adapters.releases.index import SimpleIndex
from clipferry.adapters.releases.smoke import smoke_test
from clipferry.adapters.telemetry.logs import handling
from clipferry.handlers.settings import UpdaterSettings
from clipferry.steps.ports.platform import Clock
from clipferry.steps.updater import Updater, update


def wire(settings: UpdaterSettings, now: Clock) -> Updater:
    return Updater(
        channel=settings.yt_dlp_updates,
        build=this_build(),
        table=DynamoTable(settings.table_name, now),
        index=SimpleIndex(settings.package_index_url),
        bundles=S3Bundles(settings.bucket_name),
        smoke_test=smoke_test,
        scratch=machine.scratch,
        now=now,
    )


@cache
def _updater() -> Updater:
    return wire(UpdaterSettings.read(), machine.now)


def handler(event: dict[str, Any], context: LambdaContext) -> None:
    with handling(handler="updater"):
        update(_updater())
