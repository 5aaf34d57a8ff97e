"""The downloader's settings and ports."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from clipferry.domain.chat.shares import Share
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.part_limits import PartLimits
from clipferry.domain.jobs.queue_messages import Download, Outbound
from clipferry.domain.links.sites import SiteRule
from clipferry.domain.media.limits import DownloadLimits
from clipferry.domain.media.specs import DownloadSpec, Form
from clipferry.steps.downloader.fetching import PostFetcher
from clipferry.steps.ports.media import Router, SiteClient, SiteRules, Transcoder
from clipferry.steps.ports.platform import Blobs, Clock, Queue, Scratch, Table
from clipferry.steps.ports.self_test import SampleSite


@dataclass
class _Programs:
    """What one instance remembers between jobs."""

    have_failed: bool = False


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

    @cached_property
    def _programs(self) -> _Programs:
        return _Programs()

    def spec_of(self, job: Job) -> DownloadSpec:
        return job.spec(self.limits.max_upload_bytes, self.part_limits)

    def check_programs(self) -> None:
        """Raises PROGRAM_FAILED for the first one that cannot start. It uses no network."""
        self.site_client.check_programs()
        self.transcoder.check_programs()

    @contextmanager
    def needing_programs(self, spec: DownloadSpec) -> Iterator[None]:
        """Once a program has failed here, ffmpeg must pass its check before more media is fetched.
        That failure is not cached, so each job of a crowd would fetch the same bytes in vain."""
        if self._programs.have_failed and spec.variant.form is not Form.SUBTITLES:
            self.transcoder.check_programs()
            self._programs.have_failed = False
        try:
            yield
        except VideoUnavailable as failure:
            self._programs.have_failed |= failure.reason is Reason.PROGRAM_FAILED
            raise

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
