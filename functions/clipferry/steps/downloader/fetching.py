"""From a resolved post to stored media: fetch each item, make it playable, put it in the bucket."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TypeVar

from clipferry.domain.failures import ProgramError, Reason, VideoUnavailable
from clipferry.domain.links.sites import host_of
from clipferry.domain.media.bars import video_id
from clipferry.domain.media.caches import blob_lifetime
from clipferry.domain.media.files import Fetched, Kind, Media, MediaFile, Prepared
from clipferry.domain.media.groups import pack
from clipferry.domain.media.limits import DownloadLimits
from clipferry.domain.media.posts import Item, Post, takes_photos, time_shares
from clipferry.domain.media.results import BRIEF_LIFETIME, CachedResult
from clipferry.domain.media.specs import BEST_SIDE_PIXELS, MAX_PARTS, DownloadSpec, Form, Variant
from clipferry.domain.media.titles import clean_title, file_name, title_of
from clipferry.steps.downloader.progress import ProgressReporter
from clipferry.steps.ports.errors import SoundMissing
from clipferry.steps.ports.media import SiteSession, Transcoder
from clipferry.steps.ports.platform import Clock
from clipferry.steps.shared.events import log_event

StoreFile = Callable[[Path, Path | None], str]
"""Stores a file with its thumbnail, and returns their key."""

_Found = TypeVar("_Found", bound=Fetched | None)


@dataclass(frozen=True)
class FetchResult:
    media: Media
    results: tuple[CachedResult, ...]
    """What to cache for the blob. It is empty if another try might bring the missing items."""


@dataclass
class PostFetcher:
    session: SiteSession
    spec: DownloadSpec
    limits: DownloadLimits
    transcoder: Transcoder
    folder: Path
    deadline: datetime
    now: Clock
    reporter: ProgressReporter | None = None
    bytes_stored: int = 0
    """The files' sizes. Each is added before its store begins, which may get far and then fail."""
    has_fallen_back: bool = False
    program_error: ProgramError | None = None
    """Of the latest item that a program failed on."""
    _item_bytes: int = 0
    """What the items have used of the link's limit. The resolve has a small limit of its own, so
    that a page's bytes cannot push a file that fits over this one."""
    _logged_bytes: int = 0

    @property
    def bytes_fetched(self) -> int:
        """All that the link has taken from the network so far, with its pages and its failures."""
        return self.session.bytes_received

    def resolve(self) -> Post:
        return self.session.resolve(
            self.spec, max_download_bytes=self.limits.max_download_bytes, check=self._check
        )

    def run(
        self, post: Post, store: StoreFile, *, may_retry: Callable[[Reason], bool]
    ) -> FetchResult:
        """Skips a failed item, unless another route or attempt may bring the whole post. Raises
        VideoUnavailable if all fail."""
        title, performer = title_of(post), clean_title(post.performer)
        refusals = [self.limits.refusal(item, self.spec.variant) for item in post.items]
        wanted = [index for index, refusal in enumerate(refusals) if refusal is None]
        failures = [refusal for refusal in refusals if refusal]
        for reason in failures:  # Another route may get an item that this one was refused.
            if not reason.is_transient and may_retry(reason):
                raise VideoUnavailable(reason)
        files: list[MediaFile] = []
        done: list[tuple[Item, Prepared]] = []
        needed_parts: list[int] = []
        is_reduced = False
        for position, index in enumerate(wanted):
            left = [post.items[it].is_photo for it in wanted[position:]]
            shares = len(left) if post.items[index].is_photo else time_shares(left)
            try:
                item, prepared = self._prepare(post, index, shares)
            except VideoUnavailable as failure:
                self.program_error = failure.program_error or self.program_error
                # A program that cannot start would fail the other items too, after their fetch.
                is_hopeless = failure.reason is Reason.PROGRAM_FAILED
                if is_hopeless or may_retry(failure.reason) or len(post.items) == 1:
                    raise
                failures.append(failure.reason)
                needed_parts.append(failure.needed_parts)
                continue
            # A plain file's title is often just its name, so prefer the tags inside it.
            if post.is_generic and len(post.items) == 1:
                title = prepared.tags.title or title
                performer = prepared.tags.performer or performer
            is_reduced |= prepared.is_reduced or item.is_reduced
            done.append((item, prepared))
            number = position + 1 if len(wanted) > 1 else None
            files += self._stored_files(item, prepared, store, title, number)

        photos = failures.count(Reason.NOT_VIDEO)
        if not files:
            # A lasting reason is cached, so it must not speak for an item that may yet arrive.
            reason = min(failures, key=lambda it: (it is Reason.NOT_VIDEO, it.is_lasting))
            fewest = min(filter(None, needed_parts), default=0)
            raise VideoUnavailable(
                reason, needed_parts=fewest if reason is Reason.TOO_MANY_PARTS else 0
            )
        made = [prepared for _, prepared in done]
        videos = [prepared for item, prepared in done if not item.is_photo]
        media = Media(
            title=title,
            performer=performer,
            host=host_of(post.page_url),
            parcels=pack(files, max_bytes=self.spec.max_file_bytes),
            stored_at=self.now(),
            is_adult=post.is_adult,
            is_reduced=is_reduced or self.has_fallen_back,
            is_preview=post.is_preview,
            lacks_sound=any(it.lacks_sound for it in made),
            videos_past_limit=post.videos_past_limit,
            photos_left_out=photos,
            items_failed=len(failures) - photos,
            is_mute=bool(videos) and all(it.is_mute for it in videos),
            has_soundtrack=post.has_soundtrack,
            has_subtitles=any(item.has_subtitles for item, _ in done),
            sharper_side_pixels=max(_sharper_side_pixels(*it, self.spec.variant) for it in done),
            video_id=video_id(post),
        )
        return FetchResult(media, tuple(self._results(post, media, made, failures)))

    def _results(
        self, post: Post, media: Media, done: Sequence[Prepared], failures: Sequence[Reason]
    ) -> Iterator[CachedResult]:
        if not all(reason.is_lasting for reason in failures):
            return
        is_lacking = media.items_failed or self.has_fallen_back
        # The operator may add memory, and a home downloader may have more.
        is_lacking = is_lacking or any(it.is_short_of_memory for it in done)
        until = media.stored_at + (BRIEF_LIFETIME if is_lacking else blob_lifetime(post))
        is_limited = any(it.is_limited for it in done)
        is_limited |= any(reason.depends_on_parts for reason in failures)
        max_parts = self.spec.max_parts if is_limited else MAX_PARTS
        yield CachedResult(until=until, media=media).holding_up_to(max_parts)
        if (fewest_parts := min(it.fewest_parts for it in done)) > 1:
            parts = min(len(it.parts) for it in done)
            refusal = CachedResult.refusing(
                Reason.TOO_MANY_PARTS, media.stored_at, needed_parts=parts
            )
            yield refusal.but(until=until).holding_up_to(fewest_parts - 1)

    def _prepare(self, post: Post, index: int, shares: int) -> tuple[Item, Prepared]:
        """Also returns the item, which may have proved to be a photo."""
        item, fetched = post.items[index], self._fetch(partial(self.session.fetch, index))
        while True:
            self.has_fallen_back |= fetched.is_fallback
            try:
                return item, self._make_playable(fetched, shares)
            except SoundMissing:
                fetched = self._fetch(partial(self.session.fetch_other_sound, index), fetched)
            except VideoUnavailable as failure:
                # Only a probe tells that a GIF has one frame, or that a "video" is a picture.
                may_be_photo = post.may_be_photo and takes_photos(self.spec.variant)
                if may_be_photo and not item.is_photo and failure.reason is Reason.NOT_VIDEO:
                    item, fetched = item.but(is_photo=True), replace(fetched, is_photo=True)
                elif copy := self._other_copy(post, index, failure.reason):
                    fetched = copy
                else:
                    raise

    def _other_copy(self, post: Post, index: int, reason: Reason) -> Fetched | None:
        """A photo's original may be too large, cut off, or an error message under status 200."""
        # A smaller copy may fit the memory, but no copy mends our other faults.
        is_ours = reason.type == "ours" and reason is not Reason.LOW_MEMORY
        if not post.items[index].is_photo or is_ours or reason is Reason.TOO_SLOW:
            return None
        return self._fetch(partial(self.session.fetch_other_copy, index))

    def _make_playable(self, fetched: Fetched, shares: int) -> Prepared:
        if self.reporter:
            self.reporter.converting()
        return self.transcoder.prepare(
            fetched,
            self.spec,
            max_duration_seconds=self.limits.max_duration_seconds,
            folder=self.folder,
            # Give each item only its share of the time left, or the first could use it all.
            deadline=self.now() + (self.deadline - self.now()) / shares,
            check=self._check,
        )

    def _fetch(self, fetch: Callable[..., _Found], earlier: Fetched | None = None) -> _Found:
        bytes_left = self.limits.max_download_bytes - self._item_bytes
        if bytes_left <= 0:
            raise VideoUnavailable(Reason.TOO_LARGE)
        watcher = self.reporter.fetching if self.reporter else lambda done, total: None
        earlier_bytes, file_bytes = self.bytes_fetched, 0
        try:
            fetched = fetch(max_bytes=bytes_left, watcher=watcher)
            file_bytes = sum(it.stat().st_size for it in _sources(fetched) - _sources(earlier))
            return fetched
        finally:
            # A compressed answer takes more of the disk than of the network.
            self._item_bytes += max(self.bytes_fetched - earlier_bytes, file_bytes)
            log_event("fetched", size_bytes=self.bytes_fetched - self._logged_bytes)
            self._logged_bytes = self.bytes_fetched

    def _stored_files(
        self, item: Item, prepared: Prepared, store: StoreFile, title: str, number: int | None
    ) -> Iterator[MediaFile]:
        parts = len(prepared.parts)
        for part, playable in enumerate(prepared.parts, start=1):
            numbers = "-".join(str(it) for it in (number, part if parts > 1 else None) if it)
            suffix = f" {numbers}".rstrip() + f".{item.subtitle_language}".rstrip(".")
            default = _default_stem(item, playable.kind)
            yield MediaFile(
                key=self._store(store, playable.path, playable.thumbnail),
                kind=Kind.DOCUMENT if self.spec.variant.is_document else playable.kind,
                name=file_name(title, playable.extension, suffix=suffix, default=default),
                size_bytes=playable.path.stat().st_size,
                shape=playable.shape,
                part=part,
                parts=parts,
                is_photo=item.is_photo,
            )

    def _store(self, store: StoreFile, path: Path, thumbnail: Path | None) -> str:
        self._check()
        self.bytes_stored += path.stat().st_size
        return store(path, thumbnail)

    def _check(self) -> None:
        if self.reporter:
            self.reporter.check()


def _sources(fetched: Fetched | None) -> set[Path]:
    return set(fetched.sources if fetched else ())


def _default_stem(item: Item, kind: Kind) -> str:
    if item.is_photo:
        return "photo"
    if item.subtitle_language:
        return "subtitles"
    return "audio" if kind is Kind.AUDIO else "video"


def _sharper_side_pixels(item: Item, prepared: Prepared, variant: Variant) -> int:
    """The shorter side that the best quality would give, or 0 if the variant has cost nothing."""
    if item.is_photo or variant.form is not Form.VIDEO:
        return 0
    best = min(max(item.best_side_pixels, prepared.source_side_pixels), BEST_SIDE_PIXELS)
    shape = prepared.parts[0].shape
    return best if best > max(variant.max_side_pixels, min(shape.width, shape.height)) else 0
