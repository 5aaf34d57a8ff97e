"""Runs ffmpeg and ffprobe on strangers' bytes: on a short leash, and until a deadline."""

import errno
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from threading import Timer
from typing import IO, Literal

from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.streams import MAX_SOURCE_PIXELS

Program = Literal["ffmpeg", "ffprobe"]

MAX_OUTPUT_BYTES = 1_000_000  # A probe of the most streams that we allow is a tenth of this.
MAX_STREAMS = 100
WARM_UP_SECONDS = 15  # Before this, seeking and the encoder's look-ahead hide the true pace.

# Each of these holds its own media. Playlists (hls, dash, concat) would have ffmpeg open whatever
# they name, and it knows them by their content, under any file name.
_DEMUXERS = "mov,matroska,mpegts,mpeg,flv,avi,asf,ogg,gif,aac,mp3,ac3,eac3,flac,wav"
_DISK_FULL_STATUS = 256 - errno.ENOSPC  # Since 6.1, ffmpeg exits with the negated errno.


class Lagging(Exception):
    """At its pace so far, ffmpeg would miss the deadline."""

    def __init__(self, needed_seconds: float) -> None:
        super().__init__(needed_seconds)
        self.needed_seconds = needed_seconds


def file_url(path: Path) -> str:
    """A name that cannot be taken for an option or for another protocol."""
    return f"file:{path.absolute()}"


def reading(path: Path, *, demuxer: str | None = None) -> list[str]:
    """The arguments that open this file and nothing else."""
    return [
        *("-protocol_whitelist", "file"),
        *(("-f", demuxer) if demuxer else ()),
        *("-format_whitelist", demuxer or _DEMUXERS),
        *("-max_streams", str(MAX_STREAMS)),
        *("-max_pixels", str(MAX_SOURCE_PIXELS)),
        *("-i", file_url(path)),
    ]


def run(program: Program, arguments: Sequence[str], *, deadline: datetime) -> bytes:
    """What the program printed. One that prints too much fails, on its closed pipe."""
    with running(program, arguments, deadline=deadline) as output:
        return output.read(MAX_OUTPUT_BYTES)


def run_paced(arguments: Sequence[str], *, media_seconds: float, deadline: datetime) -> None:
    """Runs ffmpeg, and raises Lagging while there is still time to try something quicker."""
    started = datetime.now(UTC)
    with running("ffmpeg", ["-progress", "pipe:1", *arguments], deadline=deadline) as lines:
        for line in lines:
            name, _, value = line.strip().partition(b"=")
            if name != b"out_time_us" or not value.isdigit() or int(value) == 0:
                continue
            spent_seconds = (datetime.now(UTC) - started).total_seconds()
            needed_seconds = spent_seconds * media_seconds / (int(value) / 1e6)
            allowed_seconds = (deadline - started).total_seconds()
            if spent_seconds >= WARM_UP_SECONDS and needed_seconds > allowed_seconds:
                raise Lagging(needed_seconds)


@contextmanager
def running(
    program: Program, arguments: Sequence[str], *, deadline: datetime
) -> Iterator[IO[bytes]]:
    """The program's output, as it comes. Leaving the block raises if the program failed."""
    executable = shutil.which(program)
    if executable is None:
        raise FileNotFoundError(f"{program} is not on PATH")
    seconds_left = (deadline - datetime.now(UTC)).total_seconds()
    if seconds_left <= 0:
        raise VideoUnavailable(Reason.TOO_SLOW)

    # Our environment holds credentials, and the program's messages quote the file.
    command = [executable, "-loglevel", "quiet", *arguments]
    with Popen(command, env={}, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL) as process:
        assert process.stdout is not None
        killer = Timer(seconds_left, process.kill)
        killer.start()
        try:
            yield process.stdout
            process.stdout.close()
            status = process.wait()
        finally:
            killer.cancel()
            process.kill()
    if status != 0:
        raise VideoUnavailable(_reason(status, deadline))


def _reason(status: int, deadline: datetime) -> Reason:
    if datetime.now(UTC) >= deadline:
        return Reason.TOO_SLOW
    if status < 0:  # A signal, such as the kernel's when memory runs out.
        return Reason.CRASHED
    return Reason.TOO_LARGE if status == _DISK_FULL_STATUS else Reason.UNPLAYABLE
