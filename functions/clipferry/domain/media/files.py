"""The kinds of media, and a file's models from its download to its delivery.

To add a kind, extend `Kind`, choose it in `plans.py`, write it in `adapters/ffmpeg/transcoder.py`,
and send it in `media.py` and `responder.py` of `adapters/telegram/`. If users ask for it by a
command, it also needs a `Form` in `specs.py`, on which `adapters/ytdlp/` chooses what to fetch.
"""

from collections.abc import Container
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from pathlib import Path

from clipferry.domain.values import Stored, added_in, digest, ignorable


class Kind(StrEnum):
    VIDEO = "video"
    ANIMATION = "animation"
    """A GIF, or what its site shows as one. It is left with no sound track, so that it loops."""
    AUDIO = "audio"
    DOCUMENT = "document"
    PHOTO = "photo"

    @property
    def added_in(self) -> int:
        return 2 if self is Kind.PHOTO else 1


class Shape(Stored):
    """As a player shows it: after rotation, in square pixels. Zero where it does not apply."""

    width: int = 0
    height: int = 0
    duration_seconds: float = 0


@dataclass(frozen=True)
class Piece:
    """A file that plays by itself, with one stretch of a stream on one unbroken clock."""

    path: Path
    section: int = 0
    """Which of the HLS discontinuities or DASH periods it is in. A section's picture and sound
    share a clock, and each stream has at most one piece in it."""
    start_seconds: float = 0
    """Where the viewer sees it begin, by the manifest or the index."""
    clock_seconds: float | None = None
    """What the file's own timestamps read at that moment, where that is known. HLS does not say."""
    least_seconds: float = 0
    """The length that was promised, less what rounding could have added. 0 if none was."""
    period_end_seconds: float | None = None
    """Where its DASH period ends. The fragments at a period's edges may reach beyond it."""


Timeline = tuple[Piece, ...]
"""One stream's pieces, in order. For a clip they may cover only that part."""


@dataclass(frozen=True)
class Fetched:
    """One item as its site gave it, in the downloader's scratch folder."""

    sources: tuple[Path, ...]
    """Every file: one, or the picture and the sound apart, or the pieces of those."""
    cover: Path | None = None
    """The site's cover image, in any format. Only audio has one."""
    is_fallback: bool = False
    """The site refused the chosen rendition and its mirrors, so this is a lesser one."""
    loops: bool = False
    """Its site shows it as a GIF, although it is a video file."""
    timelines: tuple[Timeline, ...] = ()
    """The picture's first. Without any, each source is a whole stream."""
    promises_sound: bool = False
    """The site says in so many words that there is sound."""
    has_other_sound: bool = False
    """If these files prove to be mute, another of the item's streams is worth a try."""
    is_photo: bool = False
    """Its one source is a still picture, in any format."""


@dataclass(frozen=True)
class Playable:
    """A finished file in the downloader's scratch folder."""

    path: Path
    kind: Kind
    extension: str
    """The extension that matches the file's real format, without a dot."""
    shape: Shape
    thumbnail: Path | None


@dataclass(frozen=True)
class Tags:
    """An audio file's own tags, cleaned for a caption. A missing tag is empty."""

    title: str = ""
    performer: str = ""
    album: str = ""


@dataclass(frozen=True)
class Prepared:
    parts: tuple[Playable, ...]
    is_reduced: bool = False
    """Quality was given up to make it fit."""
    tags: Tags = Tags()
    is_limited: bool = False
    """A DownloadSpec that allowed more parts would have got a different result."""
    fewest_parts: int = 1
    """A DownloadSpec that allows fewer parts than this cannot be served from this download."""
    lacks_sound: bool = False
    """The site promised sound, and none was found."""
    is_mute: bool = False
    """It is a video whose source has no sound."""
    source_side_pixels: int = 0
    """The shorter side of the video as it was fetched."""
    is_short_of_memory: bool = False
    """A downloader with more memory would have made something better."""


class MediaFile(Stored):
    """A file in the bucket."""

    key: str
    """The S3 key. It ends in the bytes' hash, so a cached file_id can never mean other bytes."""
    kind: Kind
    name: str
    size_bytes: int
    shape: Shape
    part: int = 1
    parts: int = 1
    is_photo: bool = ignorable(default=False)
    """It is a still picture, whether it is sent as a photo or as a file."""


class MediaGroup(Stored):
    """What one call to Telegram carries: a file, or an album."""

    files: tuple[MediaFile, ...]

    @property
    def key(self) -> str:
        return digest(*(file.key for file in self.files))


class Media(Stored):
    """All that the sender needs to deliver a link's result."""

    title: str
    performer: str = ""
    host: str
    """The host that the media came from, after any redirect."""
    parcels: tuple[MediaGroup, ...]
    stored_at: datetime
    is_adult: bool = False
    is_reduced: bool = False
    is_preview: bool = added_in(2, default=False)
    lacks_sound: bool = added_in(2, default=False)
    videos_past_limit: int = 0
    photos_left_out: int = 0
    items_failed: int = 0
    author: str = ignorable(default="")
    """Who wrote the post. Only the sites with photos have an author and a text."""
    text: str = ignorable(default="")
    """The post's words, with their line breaks. The caption shows them in place of the title."""
    is_image_link: bool = added_in(2, default=False)
    """The link is a picture's own address, and no post."""
    is_mute: bool = ignorable(default=False)
    """None of its videos has sound."""
    has_soundtrack: bool = ignorable(default=False)
    """It is a slideshow, whose sound /audio gives."""
    has_subtitles: bool = ignorable(default=False)
    sharper_side_pixels: int = ignorable(default=0)
    """The shorter side of the site's best picture, if the variant's quality has kept that out."""
    video_id: str = ignorable(default="")
    """All variants of one video share it, so that the operator can take them down together."""

    @property
    def files(self) -> list[MediaFile]:
        return [file for media_group in self.parcels for file in media_group.files]

    @property
    def duration_seconds(self) -> float:
        return sum(file.shape.duration_seconds for file in self.files)

    @property
    def is_only_photos(self) -> bool:
        return all(file.is_photo for file in self.files)

    @property
    def is_in_several_albums(self) -> bool:
        return len(self.parcels) > 1 and self.most_parts == 1

    def without_photos(
        self, kinds: Container[Kind] = frozenset(Kind), *, first_group: int = 0
    ) -> "Media":
        """Leaves out the pictures that would be sent as one of these kinds, from that group on."""
        groups = [*self.parcels[:first_group]]
        for group in self.parcels[first_group:]:
            if kept := tuple(it for it in group.files if not (it.is_photo and it.kind in kinds)):
                groups.append(group.but(files=kept))
        media = self.but(parcels=tuple(groups))
        return media.but(photos_left_out=self.photos_left_out + len(self.files) - len(media.files))

    def start_seconds(self, index: int) -> float:
        """Where the media group at this index begins in its item. A part is always sent alone."""
        earlier_parts = self.parcels[index - self.parcels[index].files[0].part + 1 : index]
        return sum(it.files[0].shape.duration_seconds for it in earlier_parts)

    @property
    def most_parts(self) -> int:
        return max(file.parts for file in self.files)
