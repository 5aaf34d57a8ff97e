"""The downloader's settings and ports."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from clipferry.domain.chat.shares import Share
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.part_limits import PartLimits
from clipferry.domain.jobs.queue_messages import Download, Outbound
from clipferry.domain.links.sites import SiteRule
from clipferry.domain.media.limits import DownloadLimits
from clipferry.domain.media.specs import DownloadSpec
from clipferry.steps.downloader.fetching import PostFetcher
from clipferry.steps.ports.media import Router, SiteClient, SiteRules, Transcoder
from clipferry.steps.ports.platform import Blobs, Clock, Queue, Scratch, Table
from clipferry.steps.ports.self_test import SampleSite


@dataclass(frozen=True)
class Downloader:
    limits: DownloadLimits
    part_limits: PartLimits
    share: Share
    table: Table
    site_rules: SiteRules
    blobs: Blobs
    site_client: SiteClient
    transcoder: Transcoder
    scratch: Scratch
    sample_site: SampleSite
    outbound: Queue[Outbound]
    home: Queue[Download]
    now: Clock
    is_home: bool = False
    """It is the home route, and takes only what has been handed over to it."""

    def spec_of(self, job: Job) -> DownloadSpec:
        return job.spec(self.limits.max_upload_bytes, self.part_limits)

    def check_programs(self) -> None:
        """Raises PROGRAM_FAILED for the first one that cannot start. It uses no network."""
        self.site_client.check_programs()
        self.transcoder.check_programs()

    @contextmanager
    def open_link(
        self,
        url: str,
        spec: DownloadSpec,
        rules: Sequence[SiteRule],
        deadline: datetime,
        router: Router | None = None,
    ) -> Iterator[PostFetcher]:
        """Opens a site session and a scratch folder, both of which end with the block."""
        with (
            self.scratch() as folder,
            self.site_client.session(
                url, rules=rules, folder=folder, deadline=deadline, router=router
            ) as session,
        ):
            yield PostFetcher(
                session, spec, self.limits, self.transcoder, folder, deadline, self.now
            )
