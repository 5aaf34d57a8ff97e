"""What a download found out, and which later requests it also answers."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from itertools import accumulate

from clipferry.domain.failures import Alternative, Reason, VideoUnavailable
from clipferry.domain.media.files import Kind, Media
from clipferry.domain.media.specs import MAX_PARTS
from clipferry.domain.routes.home import Handover
from clipferry.domain.values import Stored, added_in, ignorable

BRIEF_LIFETIME = timedelta(minutes=5)
"""How long a refusal or incomplete media is cached, since a private video may be made public."""
MAX_RESULTS = 8  # In one cache entry. Each limit on parts and each spelling can have its own.
MAX_FILES = 400  # In an entry's several results. One takes up to 650 bytes of an item's 400 kB.
ANY_SPELLING = "*"
_FORMAT_1_PARTS = 10  # The fixed limit of private chats in the release that knew only format 1.


class CachedRefusal(Stored):
    reason: Reason
    at: datetime
    needed_parts: int = added_in(2, default=0)
    alternatives: tuple[Alternative, ...] = ignorable(default=())


class Label(Stored):
    """What one link says about its media. Another link to the same bytes may say otherwise."""

    title: str
    host: str
    is_adult: bool
    author: str = ignorable(default="")
    text: str = ignorable(default="")
    is_image_link: bool = ignorable(default=False)
    """It counts only if the media proves to be nothing but photos."""

    def on(self, media: Media) -> Media:
        # Telegram stores a sound's title with its file_id, which every link to the sound shares.
        is_sound = any(file.kind is Kind.AUDIO for file in media.files)
        title = media.title if is_sound else self.title
        return media.but(
            title=title,
            host=self.host,
            is_adult=self.is_adult,
            author=self.author,
            text=self.text,
            is_image_link=self.is_image_link and media.is_only_photos,
        )


class LinkAttempts(Stored):
    """The attempts at a link so far, which all who wait for it share."""

    since: datetime
    job_id: str
    """The job that made the first."""
    visits: int = 0
    failures: int = 0
    """The visits that count as attempts. A 429 may not."""
    retry_at: datetime
    is_shared: bool = False
    """Another job is known to wait for the link."""
    handover: Handover | None = None


class CachedResult(Stored):
    """Media, a refusal, the attempts so far, or the key of a blob that is still being fetched."""

    until: datetime
    media: Media | None = None
    refusal: CachedRefusal | None = None
    attempts: LinkAttempts | None = None
    blob_key: str | None = None
    label: Label | None = None
    """The link's title and rating, to apply to that blob's media once it is ready."""
    max_parts: int = _FORMAT_1_PARTS
    is_limit_stated: bool = added_in(2, default=False)
    """Use `holds_up_to` and `holding_up_to` for these two, which know what their defaults mean."""
    spelling: str = ""
    """A refusal or an attempt holds only for this spelling of the link, which may be at fault."""

    @classmethod
    def refusing(
        cls,
        reason: Reason,
        now: datetime,
        *,
        needed_parts: int = 0,
        alternatives: tuple[Alternative, ...] = (),
        spelling: str = ANY_SPELLING,
    ) -> "CachedResult":
        refusal = CachedRefusal(
            reason=reason, at=now, needed_parts=needed_parts, alternatives=alternatives
        )
        return cls(until=now + BRIEF_LIFETIME, refusal=refusal, spelling=spelling)

    @property
    def failure(self) -> VideoUnavailable:
        """What a refusal stands for."""
        if (refusal := self.refusal) is None:
            raise ValueError("The result is no refusal")
        return VideoUnavailable(
            refusal.reason, needed_parts=refusal.needed_parts, alternatives=refusal.alternatives
        )

    @property
    def holds_up_to(self) -> int:
        """A request that allows more parts than this could get a better answer.

        A result that states no limit holds for everybody, so that a known video stays known. But
        what it lacks may have been stopped by format 1's limit, and then it holds up to that.
        """
        is_stated = self.is_limit_stated or self.max_parts != _FORMAT_1_PARTS
        is_refused = self.refusal and self.refusal.reason.depends_on_parts
        is_partial = self.media and self.media.items_failed
        return self.max_parts if is_stated or is_refused or is_partial else MAX_PARTS

    def holding_up_to(self, max_parts: int) -> "CachedResult":
        """It states the limit only if it must, since format 1 cannot hold one."""
        unstated = self.but(max_parts=_FORMAT_1_PARTS, is_limit_stated=False)
        if unstated.holds_up_to == max_parts:
            return unstated
        return self.but(max_parts=max_parts, is_limit_stated=True)

    def suits(self, max_parts: int) -> bool:
        return (self.media.most_parts if self.media else 1) <= max_parts <= self.holds_up_to

    def for_link(self, label: Label, *, max_parts: int, until: datetime) -> "CachedResult":
        """A blob's result with one link's label, and within that link's part limit and expiry."""
        result = self.but(media=self.media and label.on(self.media), until=min(self.until, until))
        return result.holding_up_to(min(self.holds_up_to, max_parts))


def merged(old: Iterable[CachedResult], new: Sequence[CachedResult]) -> list[CachedResult]:
    """Best first. A new result replaces one of the same scope, and new media drops refusals."""
    is_success = any(result.media for result in new)
    replaced = {_scope(result) for result in new}
    kept = [it for it in old if _scope(it) not in replaced and (it.media or not is_success)]
    best = sorted([*new, *kept], key=_rank)[:MAX_RESULTS]
    files = accumulate(len(it.media.files) if it.media else 0 for it in best)
    return best[: max(sum(count <= MAX_FILES for count in files), 1)]


def _rank(result: CachedResult) -> int:
    """Complete media is best, then partial media, then unfinished work, and last a refusal."""
    if result.media:
        return int(result.media.items_failed > 0)
    return 2 if result.blob_key else 3 if result.attempts else 4


def _scope(result: CachedResult) -> tuple[int, int, str]:
    return _rank(result), result.holds_up_to, result.spelling
