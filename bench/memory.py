"""The downloader's peak memory, for a file of a given size. It reads /proc, so Linux only."""

import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from time import sleep

from bench.report import Options, Section
from bench.rig import five_megabyte_film
from clipferry_ops.simulator import TelegramSimulator
from tests.support.chats import videos
from tests.support.media import ffmpeg
from tests.support.site import Site
from tests.support.stack import LocalStack

_SELF_HOSTED_BYTES = 2_000_000_000
_SAMPLE_SECONDS = 0.01


def run(options: Options) -> Section:
    film = five_megabyte_film(options.folder)
    sizes = (50, 500) if sys.platform == "linux" else ()
    peaks = {size: _peak_megabytes(film, megabytes=size, folder=options.folder) for size in sizes}
    return Section(
        "The downloader's memory",
        ("file", "peak"),
        [(f"{size} MB", f"{peak:.0f} MB") for size, peak in peaks.items()],
        "" if sizes else "Measured on Linux only.",
    )


def _peak_megabytes(film: Path, *, megabytes: int, folder: Path) -> float:
    """On a stack of its own. The file has its index last, so ffmpeg must rewrite all of it."""
    looped = folder / "looped.mp4"
    loops = round(megabytes * 1e6 / film.stat().st_size) - 1
    ffmpeg("-stream_loop", loops, "-i", film, "-c", "copy", looped)
    data_dir = folder / f"stack-{megabytes}"
    with (
        TelegramSimulator(max_upload_bytes=_SELF_HOSTED_BYTES) as telegram,
        Site() as site,
        LocalStack(telegram, site, data_dir, Access="open", MaxUploadBytes=_SELF_HOSTED_BYTES),
    ):
        chat, peak_kilobytes = telegram.private_chat(), 0
        chat.send(site.file(looped, "film.mp4").url)
        while not videos(chat):
            if any("(ref " in message.text for message in chat.bot_messages()):
                raise RuntimeError(f"The video failed: {chat.bot_messages()}")
            peak_kilobytes = max(peak_kilobytes, function_kilobytes(data_dir, "DownloaderFunction"))
            sleep(_SAMPLE_SECONDS)
    return peak_kilobytes / 1000


def function_kilobytes(data_dir: Path, function: str) -> int:
    """What its largest instance holds now, with all its children."""
    instances = (int(path.name) for path in (data_dir / "run" / function).iterdir())
    return max(sum(_family_kilobytes(pid)) for pid in instances)


def _family_kilobytes(pid: int) -> Iterator[int]:
    """Pages that forks share count once. Cached files do not count: the kernel can drop them."""
    with suppress(OSError):  # It has just ended.
        rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
        yield from map(int, re.findall(r"Pss_Anon: +(\d+)", rollup))
        for task in Path(f"/proc/{pid}/task").iterdir():
            for child in (task / "children").read_text().split():
                yield from _family_kilobytes(int(child))
