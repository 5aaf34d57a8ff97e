"""The files that Telegram keeps, and what it makes of an upload."""

import mimetypes
import secrets
from dataclasses import dataclass
from pathlib import Path

from clipferry_ops.simulator.calls import Json, Refusal, Upload, optional, without_empty
from clipferry_ops.simulator.file_names import cleaned_name
from clipferry_ops.simulator.photos import photo_sizes
from clipferry_ops.simulator.probing import Movie, jpeg_size, probe_mp4

MAX_PROBED_BYTES = 10_000_000
MAX_THUMBNAIL_BYTES = 200_000
MAX_THUMBNAIL_SIDE = 320
_UNPROBED = Movie(width=320, height=320, duration_seconds=0, has_sound=True)


@dataclass(frozen=True)
class File:
    kind: str  # The field of a message that it appears in, such as video or photo.
    details: Json  # For a photo, those of its largest size.
    path: Path
    thumbnail_path: Path | None
    smaller_sizes: tuple[Json, ...] = ()

    def message_fields(self) -> Json:
        if self.kind == "photo":
            return {"photo": [*self.smaller_sizes, self.details]}
        fields = {self.kind: self.details}
        if self.kind == "animation":  # Telegram also shows it as a document, for older bots.
            shared = self.details.keys() - {"width", "height", "duration"}
            fields["document"] = {name: self.details[name] for name in shared}
        return fields


class Files:
    def __init__(self) -> None:
        self._by_id: dict[str, File] = {}

    def add(self, kind: str, upload: Upload, thumbnail: Upload | None, stated: Json) -> File:
        """Keep an upload, which may turn out to be of another kind than it was sent as."""
        size_bytes = upload.path.stat().st_size
        if not size_bytes:
            raise Refusal(400, "file must be non-empty")
        if kind == "photo":
            return self._add_photo(upload.path, size_bytes)
        name = cleaned_name(upload.file_name)
        details = new_file_ids() | without_empty(
            file_name=name,
            file_size=size_bytes,
            mime_type=mimetypes.guess_type(name)[0],
            thumbnail=thumbnail and _thumbnail(thumbnail.path),
        )
        if kind in {"video", "animation"}:
            movie = probe_mp4(upload.path) if size_bytes <= MAX_PROBED_BYTES else _UNPROBED
            if movie is None:
                kind = "document"
            else:
                kind = kind if movie.has_sound else "animation"
                details["width"] = optional(stated, "width", int) or movie.width
                details["height"] = optional(stated, "height", int) or movie.height
                details["duration"] = optional(stated, "duration", int) or movie.duration_seconds
        elif kind == "audio":
            details["duration"] = optional(stated, "duration", int) or 0
            details |= without_empty(title=stated.get("title"), performer=stated.get("performer"))
        file = File(kind, details, upload.path, thumbnail.path if thumbnail else None)
        self._by_id[details["file_id"]] = file
        return file

    def get(self, file_id: str, kind: str) -> File:
        file = self._by_id.get(file_id)
        if file is None:
            raise Refusal(400, "wrong file identifier/HTTP URL specified")
        if file.kind != kind:
            raise Refusal(400, f"can't use file of type {file.kind.title()} as {kind.title()}")
        return file

    def revoke(self, file_id: str) -> None:
        del self._by_id[file_id]

    def _add_photo(self, path: Path, size_bytes: int) -> File:
        sizes: list[Json] = [
            new_file_ids() | {"width": width, "height": height}
            for width, height in photo_sizes(path)
        ]
        file = File("photo", sizes[-1] | {"file_size": size_bytes}, path, None, tuple(sizes[:-1]))
        # The id of any size stands for the whole photo.
        self._by_id |= {size["file_id"]: file for size in sizes}
        return file


def new_file_ids() -> Json:
    return {"file_id": secrets.token_urlsafe(24), "file_unique_id": secrets.token_urlsafe(9)}


def _thumbnail(path: Path) -> Json:
    # Telegram may drop a bad thumbnail without a word. A refusal lets no test miss it.
    size = jpeg_size(path.read_bytes()) if path.stat().st_size < MAX_THUMBNAIL_BYTES else None
    if size is None or max(size) > MAX_THUMBNAIL_SIDE:
        raise Refusal(400, "thumbnail must be a JPEG under 200 kB, at most 320 px a side")
    return new_file_ids() | {"width": size[0], "height": size[1]}
