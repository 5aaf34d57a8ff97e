"""What a download found out, and which later requests it also answers."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from clipferry.domain.failures import Reason
from clipferry.domain.media.files import Kind, Media
from clipferry.domain.media.specs import MAX_PARTS
from clipferry.domain.routes.home import Handover
from clipferry.domain.values import Stored

BRIEF_LIFETIME = timedelta(minutes=5)
"""How long a refusal or incomplete media is cached, since a private video may be made public."""
MAX_RESULTS = 8  # In one cache entry. Each limit on parts and each spelling can have its own.
ANY_SPELLING = "*"


class CachedRefusal(Stored):
    reason: Reason
    at: datetime


class Label(Stored):
    """What one link says about its media. Another link to the same bytes may say otherwise."""

    title: str
    host: str
    is_adult: bool

    def on(self, media: Media) -> Media:
        # Telegram stores a sound's title with its file_id, which every link to the sound shares.
        is_sound = any(file.kind is Kind.AUDIO for file in media.files)
        title = media.title if is_sound else self.title
        return media.but(title=title, host=self.host, is_adult=self.is_adult)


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
    max_parts: int = MAX_PARTS
    """A request that allows more parts than this could get a better answer."""
    spelling: str = ""
    """A refusal or an attempt holds only for this spelling of the link, which may be at fault."""

    @classmethod
    def refusing(
        cls, reason: Reason, now: datetime, *, max_parts: int = MAX_PARTS, spelling: str = ""
    ) -> "CachedResult":
        refusal = CachedRefusal(reason=reason, at=now)
        until = now + BRIEF_LIFETIME
        return cls(until=until, refusal=refusal, max_parts=max_parts, spelling=spelling)

    @classmethod
    def too_large(cls, max_parts: int, now: datetime) -> "CachedResult":
        """Refuses every request that allows no more parts than this, however it is spelled."""
        return cls.refusing(Reason.TOO_LARGE, now, max_parts=max_parts, spelling=ANY_SPELLING)

    def suits(self, max_parts: int) -> bool:
        return (self.media.most_parts if self.media else 1) <= max_parts <= self.max_parts

    def for_link(self, label: Label, *, max_parts: int, until: datetime) -> "CachedResult":
        """A blob's result with one link's label, and within that link's part limit and expiry."""
        return self.but(
            media=self.media and label.on(self.media),
            max_parts=min(self.max_parts, max_parts),
            until=min(self.until, until),
        )


def merged(old: Iterable[CachedResult], new: Sequence[CachedResult]) -> list[CachedResult]:
    """Best first. A new result replaces one of the same scope, and new media drops refusals."""
    is_success = any(result.media for result in new)
    replaced = {_scope(result) for result in new}
    kept = [it for it in old if _scope(it) not in replaced and (it.media or not is_success)]
    return sorted([*new, *kept], key=_rank)[:MAX_RESULTS]


def _rank(result: CachedResult) -> int:
    """Complete media is best, then partial media, then unfinished work, and last a refusal."""
    if result.media:
        return int(result.media.items_failed > 0)
    return 2 if result.blob_key else 3 if result.attempts else 4


def _scope(result: CachedResult) -> tuple[int, int, str]:
    return _rank(result), result.max_parts, result.spelling
