"""The function's side of one link: it chooses what to fetch, and what to try in its place."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

from clipferry.adapters.full_disk import owning_full_disk
from clipferry.adapters.telemetry.traces import span
from clipferry.adapters.ytdlp import messages
from clipferry.adapters.ytdlp.child_channel import ChildChannel
from clipferry.adapters.ytdlp.download import Download
from clipferry.adapters.ytdlp.fallbacks import FirstChoices, is_lesser, other_sounds
from clipferry.adapters.ytdlp.forecasts import Rendition
from clipferry.adapters.ytdlp.quickjs import owning_quickjs
from clipferry.adapters.ytdlp.renditions import as_post
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.links.sites import SiteRule
from clipferry.domain.media.capacity import Capacity
from clipferry.domain.media.files import Fetched
from clipferry.domain.media.limits import MAX_PICTURE_BYTES
from clipferry.domain.media.posts import Item, Post, refusing_privately
from clipferry.domain.media.specs import DownloadSpec, Form
from clipferry.domain.media.subtitles import MAX_SUBTITLE_BYTES
from clipferry.steps.ports.media import Check, Watcher

MAX_TRIES_PER_ROUND = 6  # TikTok lists about three renditions, each under two mirrors.


@dataclass
class _Latest:
    """What an item's last fetch gave, and the streams in which its sound may yet be found."""

    download: Download
    picture: messages.OfferedStream
    fetched: Fetched
    other_sounds: list[messages.OfferedStream]


class YtDlpSession:
    _first: FirstChoices

    def __init__(
        self,
        child: ChildChannel,
        *,
        url: str,
        rules: Sequence[SiteRule],
        folder: Path,
        capacity: Capacity,
    ) -> None:
        self._child = child
        self._url = url
        self._rules = tuple(rules)
        self._folder = folder
        self._capacity = capacity
        self._held: messages.Resolved | None = None
        """The post that the child would fetch from. None once the link has led to other media."""
        self._has_resolved_afresh = False
        self._latest: dict[int, _Latest] = {}
        self._photos: dict[int, tuple[Download, messages.OfferedStream]] = {}
        """The copy that each photo's last fetch gave."""

    @property
    def log(self) -> Sequence[str]:
        """yt-dlp's latest lines, without secrets. They name links, so they must not be logged."""
        return tuple(self._child.log)

    @property
    def bytes_received(self) -> int:
        return self._child.allowance.bytes_received

    @span("resolve")
    def resolve(
        self, spec: DownloadSpec, *, max_download_bytes: int, check: Check | None = None
    ) -> Post:
        if len(self._url) > messages.MAX_URL_CHARS:
            raise VideoUnavailable(Reason.UNSUPPORTED)
        self._held = resolved = self._resolve(spec, check)
        with self._owning_quickjs(), refusing_privately(resolved.is_restricted):
            self._first = FirstChoices(
                resolved, spec, max_download_bytes=max_download_bytes, capacity=self._capacity
            )
        return as_post(resolved, self._first.choices)

    @span("fetch")
    def fetch(self, index: int, *, max_bytes: int, watcher: Watcher) -> Fetched:
        """The picture comes first. The files have no extension: only a probe tells their kind."""
        choice = self._first.choices[index]
        if choice.item.failure:
            raise VideoUnavailable(choice.item.failure)
        variant = self._first.spec.variant
        is_sound = variant.form is Form.AUDIO or not choice.rendition[0].has_picture
        download = Download(self._child, index, self._folder, variant.clip, watcher)
        download.copies = self._first.copies(index)
        download.allow(max_bytes, file_bytes=_max_file_bytes(choice.item))
        try:
            with self._owning_quickjs():
                for rendition in self._renditions(download):
                    if fetched := download.attempt(rendition, with_cover=is_sound):
                        return self._with_facts(fetched, download, rendition)
                raise VideoUnavailable(download.refusal)
        except VideoUnavailable as failure:
            download.keep_only(())  # The next item needs the room.
            is_own_limit = choice.item.is_photo and max_bytes >= MAX_PICTURE_BYTES
            if is_own_limit and failure.reason is Reason.TOO_LARGE:
                raise VideoUnavailable(Reason.PHOTO_TOO_LARGE) from None
            raise

    @span("fetch")
    def fetch_other_copy(self, index: int, *, max_bytes: int, watcher: Watcher) -> Fetched | None:
        download, unusable = self._photos[index]
        download.watcher = watcher
        download.failed.add(unusable.id)
        download.keep_only(())
        download.allow(max_bytes, file_bytes=MAX_PICTURE_BYTES)
        for rendition in self._round(download, allow_watermark=False):
            if fetched := download.attempt(rendition, with_cover=False):
                return self._with_facts(fetched, download, rendition)
        return None

    @span("fetch")
    def fetch_other_sound(self, index: int, *, max_bytes: int, watcher: Watcher) -> Fetched:
        latest = self._latest[index]
        download, picture = latest.download, latest.picture
        download.watcher = watcher
        download.keep_only((picture,))
        download.allow(max_bytes)
        rendition: Rendition = (picture,)
        may_come_later = False
        while latest.other_sounds and len(rendition) == 1:
            sound = latest.other_sounds.pop(0)
            if failures := download.fetch((picture, sound)):
                may_come_later |= not failures[sound.id].reason.is_lasting
            else:
                rendition = (picture, sound)
        files = download.files(rendition)
        return replace(
            latest.fetched,
            sources=files.sources,
            timelines=files.timelines,
            # A video that is mute only because its site failed must not be cached for long.
            is_fallback=latest.fetched.is_fallback or (may_come_later and len(rendition) == 1),
            has_other_sound=bool(latest.other_sounds),
        )

    def _owning_quickjs(self) -> AbstractContextManager[None]:
        return owning_quickjs(self._held.page_url if self._held else self._url, self._child.log)

    def _with_facts(self, fetched: Fetched, download: Download, rendition: Rendition) -> Fetched:
        index = download.index
        first = self._first.choices[index]
        if first.item.is_photo:
            copy = rendition[0]
            self._photos[index] = download, copy
            is_fallback = copy.id != first.rendition[0].id and not copy.is_mirror
            return replace(fetched, is_photo=True, is_fallback=is_fallback)
        if first.item.subtitle_language:
            return fetched
        is_heard = self._first.spec.variant.form is not Form.GIF
        streams = self._held.items[index].streams if self._held and is_heard else []
        others = other_sounds(streams, rendition, without=download.failed)
        fetched = replace(
            fetched,
            is_fallback=is_lesser(rendition, first.rendition),
            loops=self._first.loops(index),
            promises_sound=rendition[-1].promises_sound,
            has_other_sound=bool(others),
        )
        self._latest[index] = _Latest(download, rendition[0], fetched, others)
        return fetched

    def _renditions(self, download: Download) -> Iterator[Rendition]:
        """The ways to get an item, best first. Each is chosen once the one before it has failed."""
        yield from self._round(download, allow_watermark=False)
        if not self._has_resolved_afresh and self._resolve_afresh(download.watcher):
            download.start_over()
            yield from self._round(download, allow_watermark=False)
        yield from self._round(download, allow_watermark=True)

    def _round(self, download: Download, *, allow_watermark: bool) -> Iterator[Rendition]:
        for _ in range(MAX_TRIES_PER_ROUND):
            rendition = self._held and self._first.next_rendition(
                self._held, download.index, without=download.failed, allow_watermark=allow_watermark
            )
            if not rendition:
                return
            yield rendition

    def _resolve_afresh(self, watcher: Watcher) -> bool:
        """Whether the child has new addresses for the same media."""
        self._has_resolved_afresh = True
        try:
            fresh = self._resolve(self._first.spec, lambda: watcher(0, None))
        except VideoUnavailable as failure:
            if self._child.ending or failure.reason.type == "ours":
                raise
            return False
        self._held = fresh if self._first.is_for(fresh) else None
        return self._held is not None

    def _resolve(self, spec: DownloadSpec, check: Check | None) -> messages.Resolved:
        limits = self._child.allowance.limits
        command = messages.ResolveCommand(
            url=self._url,
            rules=self._rules,
            folder=self._folder,
            cpu_seconds=limits.cpu_seconds,
            memory_bytes=limits.memory_bytes,
            variant=spec.variant,
            may_list=spec.may_list,
        )
        watcher = (lambda *_: check()) if check else None
        with owning_full_disk(self._folder), self._owning_quickjs():
            return self._child.ask(command, expect=messages.Resolved, watcher=watcher)


def _max_file_bytes(item: Item) -> int | None:
    if item.is_photo:
        return MAX_PICTURE_BYTES
    return MAX_SUBTITLE_BYTES if item.subtitle_language else None
