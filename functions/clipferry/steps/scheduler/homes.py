"""Tells the operator when a home downloader has gone offline."""

from datetime import datetime
from functools import partial

from clipferry.domain.routes.home import Homes
from clipferry.steps.ports.errors import Outage
from clipferry.steps.ports.platform import Notices, Table
from clipferry.steps.shared.events import log_warning
from clipferry.steps.shared.records import update_record


def report_offline_homes(table: Table, notices: Notices, homes: Homes, now: datetime) -> None:
    """The notice goes before its record, so a crash may repeat it but cannot lose it."""
    for home in homes.unreported(now):
        online = len(homes.online(now))
        try:
            notices.publish(
                f"home downloader {home.name} is offline",
                f"The home downloader {home.name} went offline at {home.until:%Y-%m-%d %H:%M} UTC. "
                f"Still online: {online}. With none, links that need one fail. Check its machine "
                "and its connection. Runbook: docs/runbook.md#a-home-downloader-is-offline",
            )
        except (
            Outage
        ) as outage:  # The next minute tries again, and broadcasts must not wait for it.
            log_warning("notice_failed", reason=outage.reason)
            return
        log_warning("home_offline", home=home.name, online=online)
        homes = update_record(table, homes, partial(Homes.reported, home=home))
