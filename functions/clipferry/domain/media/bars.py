"""The videos that the operator has taken down for good, and how one is recognised.

A video has several fingerprints: its link, its id at its site, and its bytes. Any one of them bars
it, so neither a short link nor another variant gets round a bar. All bars are in one record, which
joins a read that the downloader and the sender make anyway.
"""

from collections.abc import Set
from datetime import datetime
from typing import Self

from clipferry.domain.links.spellings import whole_post
from clipferry.domain.links.urls import normalise, web_links
from clipferry.domain.media.files import Media
from clipferry.domain.media.posts import Post
from clipferry.domain.records import NEVER, Record
from clipferry.domain.values import Stored, digest

BARS_ID = "all"
# Together these three keep the record within an item's 400 kB.
MAX_BARS = 1000
MAX_FINGERPRINTS = 8000
MAX_SHOWN_LINK_CHARS = 120


class Bar(Stored):
    link: str
    """The start of the link, in ASCII. It is only shown to the operator."""
    at: datetime
    fingerprints: tuple[str, ...]

    def covers(self, fingerprints: Set[str]) -> bool:
        return not fingerprints.isdisjoint(self.fingerprints)


class Bars(Record):
    KIND = "bars"

    id: str = BARS_ID
    expires_at: datetime = NEVER
    videos: tuple[Bar, ...] = ()

    def covers(self, fingerprints: Set[str]) -> bool:
        return any(bar.covers(fingerprints) for bar in self.videos)

    def covers_result(self, url: str, media: Media) -> bool:
        return self.covers(link_fingerprints(url) | media_fingerprints(media))

    @property
    def is_over_limit(self) -> bool:
        fingerprints = sum(len(bar.fingerprints) for bar in self.videos)
        return len(self.videos) > MAX_BARS or fingerprints > MAX_FINGERPRINTS

    def adding(self, bar: Bar) -> Self:
        """A video that is barred already keeps its one bar, which learns the new fingerprints."""
        for index, old in enumerate(self.videos):
            if old.covers({*bar.fingerprints}):
                known = tuple(dict.fromkeys((*old.fingerprints, *bar.fingerprints)))
                earlier, later = self.videos[:index], self.videos[index + 1 :]
                return self.but(videos=(*earlier, old.but(fingerprints=known), *later))
        return self.but(videos=(*self.videos, bar))

    def lifting(self, fingerprints: Set[str]) -> Self:
        return self.but(videos=tuple(bar for bar in self.videos if not bar.covers(fingerprints)))


def video_id(post: Post) -> str:
    """It is the same for every link to the video, and for each of its variants."""
    return _fingerprint("video", post.extractor, post.id)


def link_fingerprints(*urls: str) -> set[str]:
    """A link to one item stands for its post, whose own link would deliver that item too."""
    return {_fingerprint("link", normalise(whole_post(url))) for url in web_links(urls)}


def post_fingerprints(post: Post) -> set[str]:
    return {video_id(post), *link_fingerprints(post.page_url)}


def media_fingerprints(media: Media) -> set[str]:
    """Unrelated posts share a soundtrack or one slide, so only a video's bytes count alone."""
    pictured = [it for it in media.files if it.shape.width and it.part == 1]
    groups = [[it] for it in pictured if not it.is_photo] + [[it for it in pictured if it.is_photo]]
    hashes = ([file.key.rpartition("/")[2] for file in group] for group in groups if group)
    return {media.video_id, *(_fingerprint("bytes", *it) for it in hashes)} - {""}


def _fingerprint(*parts: str) -> str:
    return digest(*parts)[:16]
