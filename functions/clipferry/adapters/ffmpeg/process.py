"""Runs ffmpeg and ffprobe on strangers' bytes, with few rights and on a leash."""

import re
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from io import BufferedReader
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from tempfile import TemporaryDirectory, gettempdir
from typing import IO, Literal

from clipferry.adapters.ffmpeg.leash import Leash
from clipferry.adapters.ffmpeg.watching import WatchedProcess
from clipferry.adapters.full_disk import FULL_DISK_ERRNOS, owning_full_disk
from clipferry.adapters.programs import cannot_run, check_program, find_program
from clipferry.domain.failures import ProgramError, Reason, VideoUnavailable
from clipferry.domain.media.streams import MAX_SOURCE_PIXELS

Program = Literal["ffmpeg", "ffprobe"]

MAX_OUTPUT_BYTES = 1_000_000  # A probe of the most streams that we allow is a tenth of this.
MAX_STREAMS = 100
WARM_UP_SECONDS = 15  # Before this, seeking and the encoder's look-ahead hide the true pace.
# Each frame keeps its own time. A constant rate would repeat frames to fill the pauses.
KEEP_FRAME_TIMES = ("-fps_mode", "vfr", "-enc_time_base:v", "1:90000")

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
_KILLED_UNDER_A_SHELL = 128 + signal.SIGKILL
_NO_MEMORY = re.compile(r"Cannot allocate memory|malloc of size \d+ failed|pthread_create.* failed")
_SAMPLE = (
    *("-f", "lavfi", "-i", "color=s=16x16:r=10:d=0.1", "-f", "lavfi", "-i", "anullsrc=d=0.1"),
    *("-vf", "scale=32:32", *KEEP_FRAME_TIMES, "-c:v", "libx264", "-preset", "ultrafast"),
    *("-threads", "1", "-c:a", "aac", "-movflags", "+faststart", "-progress", "pipe:1"),
)
# How each program reads the sample back, and what it then prints.
_READ_BACK = {
    "ffmpeg": (("-threads", "1", "-f", "framecrc", "-"), b"32x32"),
    "ffprobe": (("-show_data_hash", "crc32", "-show_entries", "stream", "-of", "json"), b'"h264"'),
}


class Lagging(Exception):
    """At its pace so far, ffmpeg would miss the deadline."""

    def __init__(self, needed_seconds: float) -> None:
        super().__init__(needed_seconds)
        self.needed_seconds = needed_seconds


def check_works(*programs: Program) -> None:
    """Raises PROGRAM_FAILED unless ffmpeg can make a tiny MP4, and each program can read it as a
    job would. An old or a lean build starts well, and then fails on every file."""
    quiet = ("-loglevel", "error")
    with owning_full_disk(Path(gettempdir())), TemporaryDirectory() as folder:
        path = Path(folder, "sample.mp4")
        check_program("ffmpeg", [*quiet, *_SAMPLE, file_url(path)], prints=b"progress=end")
        for program in programs:
            arguments, expected = _READ_BACK[program]
            check_program(program, [*quiet, *reading(path), *arguments], prints=expected)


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
    command = [find_program(program), "-loglevel", "error"]
    if program == "ffmpeg":  # It would count the machine's cores, and not our share of them.
        threads = str(leash.capacity.threads)
        command += ["-filter_threads", threads, "-filter_complex_threads", threads]
    leash.pull()
    try:
        # Our environment holds credentials.
        process = Popen([*command, *arguments], env={}, stdin=DEVNULL, stdout=PIPE, stderr=PIPE)
    except OSError as error:
        raise cannot_run(program, error) from None
    with process:
        try:
            watched = WatchedProcess(process, program, leash)
            yield BufferedReader(watched)
            outcome = watched.wait()
        finally:
            process.kill()
    if outcome.exit_status or outcome.message:
        leash.last_error = outcome
    if outcome.exit_status or not watched.has_printed:
        check_works(program)  # The file is to blame only if the program works on another.
    if outcome.exit_status:
        raise VideoUnavailable(_reason(outcome), program_error=outcome)


@contextmanager
def unless_undecodable() -> Iterator[None]:
    """Ends the block quietly if a program could make nothing of its input."""
    try:
        yield
    except VideoUnavailable as failure:
        if failure.reason is not Reason.UNPLAYABLE:
            raise


@contextmanager
def unless_short_of_memory(leash: Leash) -> Iterator[None]:
    """Ends the block quietly if it does not fit the memory, and notes that on the leash."""
    try:
        yield
    except VideoUnavailable as failure:
        if failure.reason is not Reason.LOW_MEMORY:
            raise
        leash.is_short_of_memory = True


def _reason(error: ProgramError) -> Reason:
    status = error.exit_status or 0
    # A signal is not the file's doing. The kernel sends one when the machine's memory runs out.
    if status < 0 or status == _KILLED_UNDER_A_SHELL or status in _FULL_DISK_STATUSES:
        return Reason.CRASHED
    # ffprobe says the same of a damaged header that declares an absurd size.
    is_refused_memory = error.program == "ffmpeg" and _NO_MEMORY.search(error.message)
    return Reason.LOW_MEMORY if is_refused_memory else Reason.UNPLAYABLE
