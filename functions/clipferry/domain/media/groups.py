"""Packs a post's files into media groups, each of which is sent in one call to Telegram."""

from collections.abc import Iterable

from clipferry.domain.media.files import Kind, MediaFile, MediaGroup

MAX_ALBUM_FILES = 10  # Telegram's limit.


def pack(files: Iterable[MediaFile], *, max_bytes: int) -> tuple[MediaGroup, ...]:
    """Albums where possible, in order. The upload limit is on a whole request, not on each file."""
    groups: list[list[MediaFile]] = []
    for file in files:
        if groups and _can_join(groups[-1], file, max_bytes):
            groups[-1].append(file)
        else:
            groups.append([file])
    return tuple(MediaGroup(files=tuple(files)) for files in groups)


def _can_join(album: list[MediaFile], file: MediaFile, max_bytes: int) -> bool:
    kinds = {file.kind, album[0].kind}
    return (
        (kinds <= {Kind.PHOTO, Kind.VIDEO} or kinds in ({Kind.AUDIO}, {Kind.DOCUMENT}))
        # An album shows one caption, and each part needs its number.
        and file.parts == album[0].parts == 1
        and len(album) < MAX_ALBUM_FILES
        and file.size_bytes + sum(other.size_bytes for other in album) <= max_bytes
    )
