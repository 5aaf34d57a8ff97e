"""The jobs that have failed, as `failures` lists them and `retry` picks them."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from difflib import get_close_matches
from typing import Self

from pydantic import BaseModel

from clipferry.adapters.machine import now
from clipferry.domain.failures import Reason
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.queue_messages import RECORD_LIFETIME
from clipferry.domain.jobs.tallies import Counts, Tally, site_name
from clipferry.domain.links.sites import host_of, is_within
from clipferry_ops.errors import CommandFailed

BY_CHOICE = frozenset({Reason.CANCELLED, Reason.DECLINED, Reason.UNANSWERED})
"""The user did not want the video after all, so nothing went wrong."""

_LOGIN = re.compile(r"^(\w+://)[^/?#]*@")


@dataclass(frozen=True)
class Selection:
    since: datetime
    reasons: Collection[Reason]
    site: str | None = None
    chat_id: int | None = None

    @property
    def kept_since(self) -> datetime:
        """The start of the time that a report can speak for, since older jobs have expired."""
        return max(self.since, now() - RECORD_LIFETIME)

    def covers(self, job: Job) -> bool:
        """Whether the job is of this time, site and chat, however it ended."""
        is_in_chat = self.chat_id in (None, job.origin.chat_id)
        return job.changed_at >= self.since and is_in_chat and self._is_on_site(job.url)

    def takes(self, job: Job) -> bool:
        return job.failure in self.reasons and self.covers(job)

    def _is_on_site(self, url: str) -> bool:
        if self.site is None:
            return True
        name = site_name(url)
        return self.site in (name, name.partition(".")[0]) or is_within(host_of(url), self.site)


class Failure(BaseModel):
    at: datetime
    reference: str
    job_id: str
    site: str
    reason: Reason
    type: str
    is_fault: bool
    link: str
    chat_id: int
    user_id: int

    @classmethod
    def of(cls, job: Job) -> Self:
        assert job.failure is not None
        return cls(
            at=job.changed_at,
            reference=job.reference,
            job_id=job.id,
            site=site_name(job.url),
            reason=job.failure,
            type=job.failure.type,
            is_fault=job.failure.is_fault,
            link=shown_link(job.url),
            chat_id=job.origin.chat_id,
            user_id=job.origin.user_id,
        )


class SiteFailures(BaseModel):
    site: str
    failed: int
    reasons: dict[Reason, int]
    """The commonest first."""
    delivered: int
    delivered_share: float | None
    """Of all the site's good links in that time, whichever reasons were selected."""


class Failures(BaseModel):
    since: datetime
    total: int
    failures: list[Failure]
    """The latest first."""
    sites: list[SiteFailures]
    unreadable_jobs: int


def list_failures(jobs: Iterable[Job | None], selection: Selection, *, limit: int) -> Failures:
    failures, unreadable = [], 0
    counts: dict[str, Counts] = defaultdict(Counts)
    for job in jobs:
        if job is None:
            unreadable += 1
        elif selection.covers(job):
            tally = Tally.of(job)
            counts[tally.site] = counts[tally.site].plus(tally.counts)
            if selection.takes(job):
                failures.append(Failure.of(job))
    reasons: dict[str, Counter[Reason]] = defaultdict(Counter)
    for failure in failures:
        reasons[failure.site][failure.reason] += 1
    sites = (
        SiteFailures(
            site=site,
            failed=found.total(),
            reasons=dict(found.most_common()),
            delivered=counts[site].delivered,
            delivered_share=counts[site].share,
        )
        for site, found in reasons.items()
    )
    return Failures(
        since=selection.kept_since,
        total=len(failures),
        failures=sorted(failures, key=lambda it: it.at, reverse=True)[:limit],
        sites=sorted(sites, key=lambda it: (-it.failed, it.site)),
        unreadable_jobs=unreadable,
    )


def shown_link(url: str) -> str:
    """Hides the login, whose name can be a token, since on-call's terminal ends up in tickets."""
    return _LOGIN.sub(r"\1***@", url)


def read_site(text: str | None) -> str | None:
    """Takes a site's name, any of its domains, or a link to it."""
    if text is None:
        return None
    try:
        site = site_name(text.strip() if "://" in text else f"https://{text.strip()}")
    except ValueError:
        site = ""
    if not re.fullmatch(r"[\w.:-]+", site):
        raise CommandFailed("--site takes a domain such as youtube.com, or a link.")
    return site


def read_reasons(texts: Iterable[str]) -> set[Reason]:
    """Each text may hold several, with commas between them."""
    names = {re.sub(r"[ -]", "_", it.strip().lower()) for text in texts for it in text.split(",")}
    known = [it.value for it in Reason]
    if unknown := sorted(names.difference(known)):
        choices = ", ".join(get_close_matches(unknown[0], known) or known)
        raise CommandFailed(f'There is no reason "{unknown[0]}". Try one of: {choices}')
    return set(map(Reason, names))
