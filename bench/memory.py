"""The downloader's peak memory, for a file of a given size. It reads /proc, so Linux only."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from time import sleep

from clipferry_ops.simulator import TelegramSimulator
from tests.support.chats import videos
from tests.support.media import ffmpeg
from tests.support.site import Site
from tests.support.stack import LocalStack

_SELF_HOSTED_BYTES = 2_000_000_000
_SAMPLE_SECONDS = 0.01


def peak_megabytes(film: Path, *, megabytes: int, folder: Path) -> float:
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
            instances = (int(path.name) for path in (data_dir / "run/DownloaderFunction").iterdir())
            held = (sum(_family_kilobytes(pid)) for pid in instances)
            peak_kilobytes = max(peak_kilobytes, *held)
            sleep(_SAMPLE_SECONDS)
    return peak_kilobytes / 1000


def _family_kilobytes(pid: int) -> Iterator[int]:
    """Pages that forks share count once. Cached files do not count: the kernel can drop them."""
    with suppress(OSError):  # It has just ended.
        rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
        yield from map(int, re.findall(r"Pss_Anon: +(\d+)", rollup))
        for task in Path(f"/proc/{pid}/task").iterdir():
            for child in (task / "children").read_text().split():
                yield from _family_kilobytes(int(child))
