"""The one place where the steps get their ports."""

from dataclasses import fields
from typing import NamedTuple

from clipferry.domain.chat.access import AccessPolicy
from clipferry.domain.chat.pacing import RateLimits, bulk_rate
from clipferry.domain.chat.shares import Share
from clipferry.domain.jobs.lanes import lanes_for
from clipferry.domain.jobs.part_limits import PartLimits
from clipferry.domain.media.limits import DownloadLimits
from clipferry.steps.downloader.downloads import Downloader
from clipferry.steps.scheduler.tasks import Scheduler
from clipferry.steps.sender.dependencies import Sender
from clipferry.steps.sender.pacing import Pacing
from clipferry.steps.shared.broadcasts import Broadcaster
from clipferry.steps.worker.dependencies import Worker
from tests.simulation.world.media import Transcoder, scratch


class Steps(NamedTuple):
    worker: Worker
    downloader: Downloader
    sender: Sender
    scheduler: Scheduler


def wire(world):
    """Each dataclass takes the ports that its fields name, so a new port is one more line."""
    deployment, kernel, parameters = world.deployment, world.kernel, world.deployment.parameters
    storage_chat_id = int(parameters["StorageChatId"] or 0) or None
    rules = RateLimits(
        overall_per_second=deployment["PaceOverallPerSecond"],
        group_per_minute=deployment["PaceGroupPerMinute"],
        chat_per_minute=deployment["PaceChatPerMinute"],
        chat_burst=deployment["PaceChatBurst"],
    )
    bulk_senders = deployment.sources["broadcasts"].concurrency
    per_second = bulk_rate(rules.overall_per_second, senders=bulk_senders)
    ports = {
        "access": AccessPolicy(
            is_open=parameters["Access"] == "open",
            admin_ids=frozenset(map(int, parameters["AdminIds"].replace(",", " ").split())),
            daily_links=deployment["DailyLinks"],
            daily_bytes=deployment["DailyBytes"],
        ),
        "blobs": world.blobs,
        "broadcaster": Broadcaster(world.table, world.queues["broadcasts"], per_second, kernel.now),
        "downloads": world.queues["downloads"],
        "has_storage_chat": storage_chat_id is not None,
        "home": world.queues["home"],
        "is_home": False,
        "lanes": lanes_for(deployment.sources["downloads"].concurrency),
        "notices": world.notices,
        "limits": DownloadLimits(
            deployment["MaxUploadBytes"],
            deployment["MaxDownloadBytes"],
            deployment["MaxDurationSeconds"],
        ),
        "max_upload_bytes": deployment["MaxUploadBytes"],
        "messenger": world.telegram,
        "now": kernel.now,
        "outbound": world.queues["outbound"],
        "part_limits": PartLimits(deployment["MaxParts"], deployment["MaxPartsInGroup"]),
        "responder": world.telegram,
        "rules": rules,
        "sample_site": None,  # Only the self-test uses it.
        "scratch": scratch,
        "share": Share.of(
            daily_bytes=deployment["DailyBytes"],
            percent=deployment["UserSharePercent"],
            seconds=deployment["UserShareSeconds"],
        ),
        "site_rules": world.sites,
        "site_client": world.sites,
        "sleep": kernel.sleep,
        "storage_chat_id": storage_chat_id,
        "probe_chat_id": None,
        "transcoder": Transcoder(kernel),
        "table": world.table,
    }

    def build(kind):
        return kind(**{field.name: ports[field.name] for field in fields(kind)})

    ports["pacing"] = build(Pacing)
    return Steps(*map(build, (Worker, Downloader, Sender, Scheduler)))
