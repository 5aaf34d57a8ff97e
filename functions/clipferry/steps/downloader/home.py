"""What a home downloader does with a message, and how it shows that it is online."""

from datetime import datetime

from clipferry.domain.jobs.queue_messages import Download
from clipferry.domain.media.specs import Variant
from clipferry.domain.routes.home import HOMES_ID, Home, Homes
from clipferry.domain.trials import TRIAL_LIFETIME, HomeTrial, TrialResult
from clipferry.steps.downloader.dependencies import Downloader
from clipferry.steps.downloader.downloads import abandon_download, download
from clipferry.steps.downloader.dry_run import DryRun, try_link
from clipferry.steps.ports.platform import MessageContext, Table
from clipferry.steps.shared.records import add_if_absent, update_record


def work_at_home(
    downloader: Downloader, message: Download | HomeTrial, context: MessageContext
) -> None:
    if isinstance(message, Download):
        download(downloader, message, context)
    elif context.message_age < TRIAL_LIFETIME:
        dry_run = DryRun(
            url=message.url,
            variant=Variant(form=message.form, clip=message.clip, is_document=message.is_document),
            is_quick=message.is_quick,
            job_id=message.job_id,
        )
        result = try_link(downloader, dry_run, context.deadline).model_dump_json()
        expires_at = downloader.now() + TRIAL_LIFETIME
        add_if_absent(
            downloader.table, TrialResult(id=message.id, expires_at=expires_at, result=result)
        )


def abandon_at_home(downloader: Downloader, message: Download | HomeTrial) -> None:
    if isinstance(message, Download):
        abandon_download(downloader, message)


def announce(table: Table, home: Home, now: datetime, *, known: Homes | None = None) -> Homes:
    """Stores until when the home downloader is online. The last call's result saves a read."""
    homes = known or table.get(Homes, HOMES_ID) or Homes()
    return update_record(table, homes, lambda it: it.with_home(home, now))
