"""`clipferry try`: a link's whole way through the downloader, with nothing cached, kept or sent."""

from contextlib import suppress
from datetime import datetime

from pydantic import Field

from clipferry.domain.failures import ProgramError, Reason, VideoUnavailable
from clipferry.domain.jobs.job import Job
from clipferry.domain.media.files import Media
from clipferry.domain.media.posts import Post
from clipferry.domain.media.specs import DownloadSpec, Variant
from clipferry.domain.media.titles import label_of
from clipferry.domain.routes.home import Handover
from clipferry.domain.routes.routes import Route, RouteFailure
from clipferry.domain.values import JobId, Value
from clipferry.steps.downloader.dependencies import Downloader
from clipferry.steps.downloader.fetching import PostFetcher
from clipferry.steps.downloader.routing import GoHome, SiteRouter
from clipferry.steps.downloader.site_records import SiteRecords
from clipferry.steps.ports.errors import JobStopped


class DryRun(Value):
    url: str
    variant: Variant = Variant()
    job_id: JobId | None = None
    """The job whose options, and whose chat's limit on parts, are used while it is stored."""
    route: str | None = Field(default=None, repr=False)
    """`direct` or a proxy's URL, to use in place of the rule's routes."""
    failed_routes: tuple[RouteFailure, ...] = ()
    """What an earlier run and a home downloader have tried already."""
    is_quick: bool = False
    """It stops at the media's first bytes."""


class DryRunResult(Value):
    """It names the link, so it goes to the operator and not to the logs."""

    log: tuple[str, ...]
    post: Post | None = None
    media: Media | None = None
    failure: Reason | None = None
    program_error: ProgramError | None = None
    """What a program said of the link, or of one item that failed."""
    route: str | None = None
    """The name of the route that was taken last."""
    route_id: str | None = None
    """It tells two proxies at one address apart."""
    failed_routes: tuple[RouteFailure, ...] = ()
    handover: Handover | None = None
    """The run is unfinished: a job would go on at home."""


def try_link(downloader: Downloader, dry_run: DryRun, deadline: datetime) -> DryRunResult:
    """It takes the routes as a job would, but changes no route's health and waits for no slot."""
    rules, log = downloader.site_rules.fresh(), list[str]()
    router = SiteRouter(
        SiteRecords(downloader.table, downloader.now, is_read_only=True),
        rules,
        downloader.now,
        is_home=downloader.is_home,
        only_route=Route(dry_run.route) if dry_run.route else None,
        failures=list(dry_run.failed_routes),
    )
    spec, result = _spec_of(downloader, dry_run), DryRunResult(log=())

    def work() -> Media | None:
        nonlocal result
        with downloader.open_link(dry_run.url, spec, rules, deadline, router) as fetcher:
            try:
                result = result.but(post=(post := fetcher.resolve()))
                if dry_run.is_quick:
                    _fetch_first_bytes(fetcher, post)
                    return None
                fetched = fetcher.run(post, lambda *_: "", may_retry=router.has_other_route)
                return label_of(post).on(fetched.media)
            finally:
                log.extend(fetcher.session.log)
                result = result.but(program_error=fetcher.program_error)

    try:
        media = router.run(dry_run.url, work)
        result = result.but(media=media)
    except VideoUnavailable as failure:
        error = failure.program_error or result.program_error
        result = result.but(failure=failure.reason, program_error=error)
    except GoHome as going:
        result = result.but(handover=going.handover)
    if route := router.route:
        result = result.but(route=route.name, route_id=route.id)
    return result.but(log=tuple(log), failed_routes=tuple(router.failures))


def _spec_of(downloader: Downloader, dry_run: DryRun) -> DownloadSpec:
    if dry_run.job_id and (job := downloader.table.get(Job, dry_run.job_id)):
        return downloader.spec_of(job)
    return DownloadSpec(
        variant=dry_run.variant,
        max_file_bytes=downloader.limits.max_upload_bytes,
        max_parts=downloader.part_limits.in_private,
    )


def _fetch_first_bytes(fetcher: PostFetcher, post: Post) -> None:
    def stop_at_first_bytes(done_bytes: int, total_bytes: int | None) -> None:
        if done_bytes:
            raise JobStopped

    index = next((n for n, item in enumerate(post.items) if not item.failure), 0)
    with suppress(JobStopped):
        max_bytes = fetcher.limits.max_download_bytes
        fetcher.session.fetch(index, max_bytes=max_bytes, watcher=stop_at_first_bytes)
