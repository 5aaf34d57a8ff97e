"""The worker's settings and ports."""

from dataclasses import dataclass

from clipferry.domain.chat.access import AccessPolicy
from clipferry.domain.chat.shares import Share
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.part_limits import PartLimits
from clipferry.domain.jobs.queue_messages import ForDownloader, Outbound
from clipferry.domain.media.caches import link_key
from clipferry.steps.ports.chat import Responder
from clipferry.steps.ports.media import SiteRules
from clipferry.steps.ports.platform import Clock, Queue, Table
from clipferry.steps.shared.broadcasts import Broadcaster
from clipferry.steps.shared.followers import waits_for_leader


@dataclass(frozen=True)
class Worker:
    access: AccessPolicy
    share: Share
    lanes: int
    """How many downloads one user may have running."""
    max_upload_bytes: int
    part_limits: PartLimits
    has_storage_chat: bool
    table: Table
    site_rules: SiteRules
    downloads: Queue[ForDownloader]
    outbound: Queue[Outbound]
    responder: Responder
    broadcaster: Broadcaster
    now: Clock

    def link_key_of(self, job: Job) -> str:
        return link_key(job.url, job.spec(self.max_upload_bytes, self.part_limits))

    def advance(self, job: Job) -> None:
        """Queues the job's next steps. The status goes first, to keep the replies in order."""
        if waits_for_leader(self.table, self.outbound, job):
            return
        is_quiet = job.needs_download and not job.origin.is_private and job.status is None
        if not job.is_done and not is_quiet:
            self.outbound.send(job.show)
        if job.needs_download:
            self.downloads.send(job.download)
