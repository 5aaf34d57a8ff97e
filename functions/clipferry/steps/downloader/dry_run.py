"""`clipferry try`: a link's whole way through the downloader, with nothing cached, kept or sent."""

from datetime import datetime

from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.files import Media
from clipferry.domain.media.posts import Post
from clipferry.domain.media.specs import DownloadSpec, Variant
from clipferry.domain.media.titles import label_of
from clipferry.domain.values import Value
from clipferry.steps.downloader.downloads import Downloader


class DryRun(Value):
    url: str
    variant: Variant = Variant()


class DryRunResult(Value):
    """It names the link, so it goes to the operator and not to the logs."""

    log: tuple[str, ...]
    post: Post | None = None
    media: Media | None = None
    failure: Reason | None = None


def try_link(downloader: Downloader, dry_run: DryRun, deadline: datetime) -> DryRunResult:
    rules, post = downloader.site_rules.current(), None
    spec = DownloadSpec(variant=dry_run.variant, max_file_bytes=downloader.limits.max_upload_bytes)
    with downloader.open_link(dry_run.url, spec, rules, deadline) as fetcher:
        try:
            post = fetcher.resolve()
            fetched = fetcher.run(post, store=lambda path, thumbnail: "", is_last_attempt=True)
        except VideoUnavailable as failure:
            return DryRunResult(log=tuple(fetcher.session.log), post=post, failure=failure.reason)
        media = label_of(post).on(fetched.media)
        return DryRunResult(log=tuple(fetcher.session.log), post=post, media=media)
