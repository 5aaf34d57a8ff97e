"""The disk, the bucket and the transcoder. A file here has a size but no bytes."""

from contextlib import contextmanager, nullcontext
from io import StringIO
from types import SimpleNamespace
from typing import NamedTuple

from clipferry.domain.failures import ProgramError, Reason, VideoUnavailable
from clipferry.domain.media.files import Kind, Playable, Prepared, Shape
from clipferry.domain.media.specs import Form
from clipferry.domain.values import digest
from clipferry.steps.ports.errors import BlobMissing
from clipferry.steps.ports.media import CHECK_INTERVAL_SECONDS
from tests.simulation.world.kernel import remote

_SHAPE = Shape(width=1280, height=720, duration_seconds=10)
_KINDS = {Form.AUDIO: (Kind.AUDIO, "m4a"), Form.FILE: (Kind.DOCUMENT, "mp4")}


class Content(NamedTuple):
    """Stands for a file's bytes."""

    label: str
    size_bytes: int


class Traits(NamedTuple):
    """How a post behaves once it has been resolved."""

    duration_seconds: float = _SHAPE.duration_seconds
    parts: int = 1
    """How many parts it takes at its best quality."""
    reduced_parts: int | None = None
    """How few parts it takes at a lower quality, if that makes it take fewer."""
    size_bytes: int = 2_000_000
    """Of the source, and of each part. The site does not announce it."""
    fetch_seconds: float | None = None
    resolve_seconds: float = 0
    encode_seconds: float = 0
    """Like `resolve_seconds`, it comes on top of the usual short time."""


def work(kernel, seconds, check):
    """Takes that long, and calls the check as the real adapters do: at once, and then regularly."""
    while True:
        if check:
            check()
        if seconds <= 0:
            return
        kernel.sleep(min(seconds, CHECK_INTERVAL_SECONDS))
        seconds -= CHECK_INTERVAL_SECONDS


class MemoryPath:
    """As much of a Path as the steps use."""

    def __init__(self, name="", content=None, traits=None):
        self.name, self.content, self.traits = name, content, traits

    def __truediv__(self, name):
        return MemoryPath(name)

    def stat(self):
        return SimpleNamespace(st_size=self.content.size_bytes)

    @contextmanager
    def open(self, mode):
        yield (file := StringIO())
        self.content = Content(file.getvalue(), file.tell())


def scratch():
    return nullcontext(MemoryPath())


class Blobs:
    def __init__(self, kernel):
        self.kernel, self.contents = kernel, {}

    @remote("blobs")
    def put(self, prefix, path, thumbnail=None):
        key = f"{prefix}/{digest(*path.content)}"
        self.contents[key] = path.content
        return key

    @remote("blobs")
    def check(self, prefix):
        pass

    @remote("blobs")
    def get(self, key, path):
        if key not in self.contents:
            raise BlobMissing
        path.content = self.contents[key]


class Transcoder:
    def __init__(self, kernel):
        self.kernel = kernel
        self.is_broken = False
        """ffmpeg cannot start."""

    def check_programs(self):
        if self.is_broken:
            error = ProgramError(program="ffmpeg", exit_status=127)
            raise VideoUnavailable(Reason.PROGRAM_FAILED, program_error=error)

    @remote("transcoder")
    def prepare(self, fetched, spec, *, max_duration_seconds, folder, deadline, check=None):
        self.check_programs()
        kind, extension = _KINDS.get(spec.variant.form, (Kind.VIDEO, "mp4"))
        (source,) = fetched.sources
        (label, size_bytes), traits = source.content, source.traits
        work(self.kernel, traits.encode_seconds, check)
        fewest_parts = traits.reduced_parts or traits.parts
        if traits.duration_seconds > max_duration_seconds:
            raise VideoUnavailable(Reason.TOO_LONG)
        if fewest_parts > spec.max_parts:
            raise VideoUnavailable(Reason.TOO_MANY_PARTS, needed_parts=fewest_parts)
        is_limited = traits.parts > spec.max_parts
        parts = fewest_parts if is_limited else traits.parts
        labels = part_labels(label, parts, is_reduced=is_limited)
        paths = (MemoryPath("part", Content(it, size_bytes)) for it in labels)
        shape = _SHAPE.but(duration_seconds=traits.duration_seconds / parts)
        return Prepared(
            tuple(Playable(it, kind, extension, shape, None) for it in paths),
            is_reduced=is_limited,
            is_limited=is_limited,
            fewest_parts=fewest_parts,
        )


def part_labels(source_label, parts, *, is_reduced=False):
    label = f"{source_label}/reduced" if is_reduced else source_label
    return tuple(f"{label}/{n}" for n in range(parts)) if parts > 1 else (label,)
