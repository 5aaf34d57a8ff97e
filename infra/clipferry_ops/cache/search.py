"""Finds a video's cache entries, under all of its links and in all of its variants.

A cache key is a hash, so it does not tell which video it is for. The search therefore reads every
job and cache entry, and follows the fingerprints that they have in common.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product

from clipferry.adapters.machine import now
from clipferry.domain.chat.settings import CHOICES
from clipferry.domain.jobs.job import Job
from clipferry.domain.links.sites import host_of, video_site
from clipferry.domain.media.bars import link_fingerprints, media_fingerprints, post_fingerprints
from clipferry.domain.media.caches import BlobEntry, LinkEntry, MediaEntry, blob_key, link_key
from clipferry.domain.media.files import Media
from clipferry.domain.media.posts import Post
from clipferry.domain.media.specs import DownloadSpec, Form, Variant
from clipferry.domain.media.titles import title_of
from clipferry.domain.records import Record
from clipferry_ops.connection import Connection
from clipferry_ops.records import scan

# A job tells which variant it asked for. These are tried as well, since /forget deletes jobs.
_USUAL_VARIANTS = [
    Variant(form=form, max_side_pixels=side)
    for form, side in product((Form.VIDEO, Form.AUDIO, Form.FILE), CHOICES["quality"])
]


@dataclass(frozen=True)
class Video:
    """What the table knows of one video."""

    fingerprints: frozenset[str]
    """What a bar may name. They are this video's for certain."""
    links: tuple[str, ...]
    media: tuple[Media, ...]
    entries: tuple[MediaEntry, ...]

    @property
    def has_id(self) -> bool:
        return any(media.video_id for media in self.media)


@dataclass(frozen=True)
class _Mention:
    """A job or a cache entry, with all that tells which video it is about."""

    media: Sequence[Media]
    names: set[str]
    """The fingerprint of a job's link, and the key of the entry that it is or would read."""
    entry: MediaEntry | None = None
    url: str = ""

    @cached_property
    def ids(self) -> set[str]:
        """Media of format 1 has no video id, but its files lie in its blob's folder."""
        return {it for media in self.media for it in (media.video_id, *folders_of(media)) if it}

    @cached_property
    def fingerprints(self) -> set[str]:
        return {it for media in self.media for it in media_fingerprints(media)}

    @cached_property
    def signs(self) -> set[str]:
        """Between two links to one video, format 1 may have left nothing in common but a title."""
        titles = (_titles(it.host, it.title) for it in self.media if not it.video_id)
        return self.names.union(self.ids, self.fingerprints, *titles)


class Search:
    """For one command: it scans the table once."""

    def __init__(self, connection: Connection) -> None:
        self._max_file_bytes = int(connection.parameters["MaxUploadBytes"])
        kinds: tuple[type[Record], ...] = (Job, LinkEntry, BlobEntry)
        self._link_keys = cache(self._usual_link_keys)  # A viral link has thousands of jobs.
        self._mentions = [self._mention(it) for it in scan(connection, *kinds) if it]

    def find(self, url: str, post: Post | None = None) -> Video:
        """`post` is what the site says of the link today, if it has been asked."""
        fingerprints = link_fingerprints(url) | (post_fingerprints(post) if post else set())
        known = fingerprints | self._link_keys(url)
        if post:
            known |= self._link_keys(post.page_url)
            known.add(folder_of(blob_key(post, self._spec(Variant()))))
        titles = _titles(host_of(post.page_url), title_of(post)) if post else set()
        # A stranger's link can lead to this video today and to another tomorrow. A removal that
        # follows it only costs the other video its cache, but a bar must not spread that way.
        certain = self._following(known, lambda it: it.ids)
        related = self._following(known | titles, self._every_clue)
        media = {
            tuple(file.key for file in it.files): it for mention in related for it in mention.media
        }
        return Video(
            frozenset(fingerprints.union(*(it.fingerprints for it in certain))),
            tuple(sorted({it.url for it in related if it.url})),
            tuple(sorted(media.values(), key=lambda it: it.stored_at)),
            tuple(it.entry for it in related if it.entry),
        )

    def _following(self, start: set[str], clues: Callable[[_Mention], set[str]]) -> list[_Mention]:
        """Each mention that is found gives clues to more, until there are no new ones."""
        known = set(start)
        while True:
            found = [it for it in self._mentions if known & it.signs]
            if (learnt := known.union(*map(clues, found))) == known:
                return found
            known = learnt

    def _every_clue(self, mention: _Mention) -> set[str]:
        link_keys = self._link_keys(mention.url) if mention.url else set()
        titles = (_titles(it.host, it.title) for it in mention.media)
        return mention.signs.union(link_keys, *titles)

    def _mention(self, record: Record) -> _Mention:
        if isinstance(record, Job):
            key = link_key(record.url, self._spec(record.wish.variant))
            media = [record.media] if record.media else []
            return _Mention(media, {key, *link_fingerprints(record.url)}, url=record.url)
        assert isinstance(record, MediaEntry)
        name = folder_of(record.id) if isinstance(record, BlobEntry) else record.id
        media = [it.media for it in record.results(now()) if it.media]
        return _Mention(media, {name}, entry=record)

    def _usual_link_keys(self, url: str) -> set[str]:
        return {link_key(url, self._spec(it)) for it in _USUAL_VARIANTS}

    def _spec(self, variant: Variant) -> DownloadSpec:
        return DownloadSpec(variant=variant, max_file_bytes=self._max_file_bytes)


def _titles(host: str, title: str) -> set[str]:
    """Elsewhere than on a video site, a title is often just a file's name."""
    return {f"{site}: {title}"} if (site := video_site(host)) else set()


def folder_of(blob_id: str) -> str:
    return f"blobs/{blob_id}/"


def folders_of(media: Media) -> Iterator[str]:
    return (f"{file.key.rpartition('/')[0]}/" for file in media.files)
