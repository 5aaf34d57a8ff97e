"""`clipferry try`: a link's whole way through the downloader, with nothing cached, kept or sent."""

from datetime import datetime
from pathlib import Path

from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.files import Media
from clipferry.domain.media.posts import Post
from clipferry.domain.media.specs import DownloadSpec, Variant
from clipferry.domain.media.titles import label_of
from clipferry.domain.values import Value
from clipferry.steps.downloader.downloads import Downloader
from clipferry.steps.downloader.fetching import PostFetcher
from clipferry.steps.ports.errors import BlobMissing


class DryRun(Value):
    url: str
    variant: Variant = Variant()


class DryRunResult(Value):
    """It names the link, so it goes to the operator and not to the logs."""

    log: tuple[str, ...]
    post: Post | None = None
    media: Media | None = None
    failure: Reason | None = None


class _Nowhere:
    """Stands for the bucket and the chat."""

    def put(self, prefix: str, path: Path, thumbnail: Path | None = None) -> str:
        return ""

    def get(self, key: str, path: Path) -> None:
        raise BlobMissing

    def fetching(self, done_bytes: int, total_bytes: int | None) -> None:
        pass

    def converting(self) -> None:
        pass


def try_link(downloader: Downloader, dry_run: DryRun, deadline: datetime) -> DryRunResult:
    limits, rules, post = downloader.limits, downloader.site_rules.current(), None
    spec = DownloadSpec(variant=dry_run.variant, max_file_bytes=limits.max_upload_bytes)
    with (
        downloader.scratch() as folder,
        downloader.site_client.session(
            dry_run.url, rules=rules, folder=folder, deadline=deadline
        ) as session,
    ):
        try:
            post = session.resolve(spec, max_download_bytes=limits.max_download_bytes)
            result = PostFetcher(
                session=session,
                post=post,
                spec=spec,
                limits=limits,
                transcoder=downloader.transcoder,
                blobs=_Nowhere(),
                reporter=_Nowhere(),
                prefix="",
                folder=folder,
                deadline=deadline,
                now=downloader.now,
            ).run(is_last_attempt=True)
        except VideoUnavailable as failure:
            return DryRunResult(log=tuple(session.log), post=post, failure=failure.reason)
        return DryRunResult(
            log=tuple(session.log), post=post, media=label_of(post).on(result.media)
        )
