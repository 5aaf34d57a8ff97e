"""What the function and a visit's child say to each other, as one line of JSON each.

The child runs on strangers' bytes, so everything that it can say has a bound.
"""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from clipferry.domain.failures import Reason
from clipferry.domain.posts import Item, Post
from clipferry.domain.values import Value

MAX_LINE_BYTES = 1024 * 1024
MAX_STREAMS = 1000  # A YouTube video dubbed into every language has a few hundred.
MAX_NAME_CHARS = 200
MAX_TITLE_CHARS = 1024  # A whole Telegram caption.
MAX_URL_CHARS = 8192  # Common web servers refuse a longer request line.

Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_CHARS)]


class Resolve(Value):
    kind: Literal["resolve"] = "resolve"
    url: str
    folder: Path


class Fetch(Value):
    kind: Literal["fetch"] = "fetch"
    files: dict[str, Path]
    """Where each wanted stream goes, by its id. The child never gets to name a path."""
    max_bytes: int


class Stream(Value):
    """One thing that can be downloaded: what yt-dlp calls a format."""

    id: Name
    has_picture: bool
    has_sound: bool
    """True also when the site does not say."""
    preference: float
    """The extractor lowers it for a copy that is watermarked or damaged."""
    shorter_side_pixels: int | None
    size_bytes: int | None
    """Often an estimate."""


class Resolved(Value):
    kind: Literal["resolved"] = "resolved"
    extractor: Name
    id: str = Field(min_length=1, max_length=2 * MAX_URL_CHARS)
    title: str = Field(max_length=MAX_TITLE_CHARS)
    page_url: str = Field(pattern=r"^(?i)https?://", max_length=MAX_URL_CHARS)
    is_generic: bool
    duration_seconds: float | None = Field(gt=0, allow_inf_nan=False)
    streams: list[Stream] = Field(max_length=MAX_STREAMS)
    """Best first."""

    def as_post(self, rendition: tuple[Stream, ...]) -> Post:
        name = "+".join(stream.id for stream in rendition)
        return Post(
            items=(Item(format=name, duration_seconds=self.duration_seconds),),
            **self.model_dump(exclude={"kind", "streams", "duration_seconds"}),
        )


class Fetched(Value):
    kind: Literal["fetched"] = "fetched"


class Failed(Value):
    kind: Literal["failed"] = "failed"
    reason: Reason


Command = Resolve | Fetch
Reply = Resolved | Fetched | Failed
COMMANDS: TypeAdapter[Command] = TypeAdapter(Annotated[Command, Field(discriminator="kind")])
REPLIES: TypeAdapter[Reply] = TypeAdapter(Annotated[Reply, Field(discriminator="kind")])


def as_line(message: Command | Reply) -> bytes:
    return message.model_dump_json().encode() + b"\n"
