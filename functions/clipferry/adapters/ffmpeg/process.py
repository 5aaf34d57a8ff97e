"""Runs ffmpeg and ffprobe on strangers' bytes, with few rights and on a leash."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from io import BufferedReader, RawIOBase
from pathlib import Path
from selectors import EVENT_READ, PollSelector
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired
from typing import IO, Any, Literal

from clipferry.adapters.ffmpeg.leash import Leash
from clipferry.adapters.full_disk import FULL_DISK_ERRNOS
from clipferry.adapters.programs import check_program
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.streams import MAX_SOURCE_PIXELS

Program = Literal["ffmpeg", "ffprobe"]

MAX_OUTPUT_BYTES = 1_000_000  # A probe of the most streams that we allow is a tenth of this.
MAX_STREAMS = 100
WARM_UP_SECONDS = 15  # Before this, seeking and the encoder's look-ahead hide the true pace.

# Each of these holds its own media. Playlists (hls, dash, concat) would have ffmpeg open whatever
# they name, and it knows them by their content, under any file name.
_DEMUXERS = (
    "mov,matroska,mpegts,mpeg,flv,avi,asf,ogg,gif,apng,webp_anim,"
    "aac,loas,mp3,ac3,eac3,dts,truehd,amr,qcp,mpc,mpc8,"
    "flac,ape,wv,tta,tak,wav,w64,aiff,caf,au,voc,dsf"
)
_A_DAY_IN_MICROSECONDS = 86_400_000_000
# Since 6.1, ffmpeg exits with the negated errno.
_FULL_DISK_STATUSES = [256 - number for number in FULL_DISK_ERRNOS]
_CHECKS = {
    "ffmpeg": (("-c:v", "libx264", "-threads", "1", "-f", "framecrc", "-"), b"16x16"),
    "ffprobe": (("-show_entries", "stream=width,height", "-of", "csv"), b"16,16"),
}


class Lagging(Exception):
    """At its pace so far, ffmpeg would miss the deadline."""

    def __init__(self, needed_seconds: float) -> None:
        super().__init__(needed_seconds)
        self.needed_seconds = needed_seconds


def check_starts(program: Program) -> None:
    """Raises PROGRAM_FAILED unless the program can handle one frame that it draws itself."""
    arguments, expected = _CHECKS[program]
    frame = ("-loglevel", "error", "-f", "lavfi", "-i", "color=s=16x16:r=1:d=1")
    check_program(program, [*frame, *arguments], prints=expected)


def file_url(path: Path) -> str:
    """A name that cannot be taken for an option or for another protocol."""
    return f"file:{path.absolute()}"


def reading(
    path: Path,
    *,
    demuxer: str | None = None,
    probe_bytes: int | None = None,
    max_pixels: int = MAX_SOURCE_PIXELS,
    max_streams: int = MAX_STREAMS,
) -> list[str]:
    """The arguments that open this file and nothing else."""
    look_far = ("-probesize", str(probe_bytes), "-analyzeduration", str(_A_DAY_IN_MICROSECONDS))
    return [
        *(look_far if probe_bytes else ()),
        *("-protocol_whitelist", "file"),
        *(("-f", demuxer) if demuxer else ()),
        *("-format_whitelist", demuxer or _DEMUXERS),
        *("-max_streams", str(max_streams)),
        *("-max_pixels", str(max_pixels)),
        *("-i", file_url(path)),
    ]


def run(program: Program, arguments: Sequence[str], *, leash: Leash) -> bytes:
    """What the program printed. One that prints too much fails, on its closed pipe."""
    with running(program, arguments, leash=leash) as output:
        return output.read(MAX_OUTPUT_BYTES)


def run_paced(arguments: Sequence[str], *, media_seconds: float, leash: Leash) -> None:
    """Runs ffmpeg, and raises Lagging while there is still time to try something quicker."""
    started = datetime.now(UTC)
    with running("ffmpeg", ["-progress", "pipe:1", *arguments], leash=leash) as lines:
        for line in lines:
            name, _, value = line.strip().partition(b"=")
            if name != b"out_time_us" or not value.isdigit() or int(value) == 0:
                continue
            spent_seconds = (datetime.now(UTC) - started).total_seconds()
            needed_seconds = spent_seconds * media_seconds / (int(value) / 1e6)
            allowed_seconds = (leash.deadline - started).total_seconds()
            if spent_seconds >= WARM_UP_SECONDS and needed_seconds > allowed_seconds:
                raise Lagging(needed_seconds)


@contextmanager
def running(program: Program, arguments: Sequence[str], *, leash: Leash) -> Iterator[IO[bytes]]:
    """The program's output, as it comes. Leaving the block raises if the program failed."""
    executable = shutil.which(program)
    if executable is None:
        raise FileNotFoundError(f"{program} is not on PATH")
    leash.pull()

    # Our environment holds credentials, and the program's messages quote the file.
    command = [executable, "-loglevel", "quiet", *arguments]
    with Popen(command, env={}, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL) as process:
        assert process.stdout is not None
        try:
            yield BufferedReader(_LeashedPipe(process.stdout.fileno(), leash))
            process.stdout.close()
            while process.returncode is None:
                timeout_seconds = leash.pull()
                with suppress(TimeoutExpired):
                    process.wait(timeout_seconds)
        finally:
            process.kill()
    if process.returncode != 0:
        raise VideoUnavailable(_reason(process.returncode))


@contextmanager
def unless_undecodable() -> Iterator[None]:
    """Ends the block quietly if a program could make nothing of its input."""
    try:
        yield
    except VideoUnavailable as failure:
        if failure.reason is not Reason.UNPLAYABLE:
            raise


class _LeashedPipe(RawIOBase):
    """Pulls the leash for as long as it is read, whether or not the program prints anything."""

    def __init__(self, descriptor: int, leash: Leash) -> None:
        self._descriptor, self._leash = descriptor, leash
        self._selector = PollSelector()
        self._selector.register(descriptor, EVENT_READ)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._selector.select(self._leash.pull()):
            pass
        return os.readv(self._descriptor, [buffer])


def _reason(status: int) -> Reason:
    is_killed = status < 0  # By a signal, such as the kernel's when memory runs out.
    return Reason.CRASHED if is_killed or status in _FULL_DISK_STATUSES else Reason.UNPLAYABLE
