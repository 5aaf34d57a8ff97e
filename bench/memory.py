"""The downloader's peak memory with all its processes. It reads /proc, so Linux only."""

import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from time import sleep

from bench.report import Options, Section
from bench.rig import five_megabyte_film
from clipferry_ops.simulator import Chat, TelegramSimulator
from tests.support.media import H264, ffmpeg, make, streams
from tests.support.site import Site
from tests.support.stack import LocalStack

_SELF_HOSTED_BYTES = 2_000_000_000
_SAMPLE_SECONDS = 0.01
_MEMORY_SIZES_MB = (3008, 512)
_HEVC = "-c:v libx265 -preset ultrafast -x265-params log-level=none"
_HDR = "-pix_fmt yuv420p10le -vf setparams=color_trc=smpte2084:colorspace=bt2020nc"


def run(options: Options) -> Section:
    headings = ("source", *(f"peak and result with {it:,} MB" for it in _MEMORY_SIZES_MB))
    if sys.platform != "linux":
        return Section("The downloader's memory", headings, [], "Measured on Linux only.")
    sources = _sources(options.folder)
    columns = [list(_peaks(sources, it, options.folder)) for it in _MEMORY_SIZES_MB]
    return Section("The downloader's memory", headings, list(zip(sources, *columns, strict=True)))


def _sources(folder: Path) -> dict[str, list[Path]]:
    """Each one's files. Its link leads to the first."""

    def film(name: str, size: str, options: str, seconds: float = 1.5) -> Path:
        picture = f"testsrc2=size={size}:rate=30"
        return Path(make(folder / name, options, seconds=seconds, picture=picture))

    def looped(megabytes: int) -> Path:
        """It has its index last, so ffmpeg must rewrite all of it."""
        short, path = five_megabyte_film(folder), folder / f"{megabytes}.mp4"
        loops = round(megabytes * 1e6 / short.stat().st_size) - 1
        ffmpeg("-stream_loop", loops, "-i", short, "-c", "copy", path)
        return path

    def photo(name: str) -> Path:
        return Path(make(folder / name, "-frames:v 1", size="8000x6000", sound=None))

    (playlist := folder / "spliced.m3u8").write_text(
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:1.5,\nmain.ts\n"
        "#EXT-X-DISCONTINUITY\n#EXTINF:1.5,\nadvert.ts\n#EXT-X-ENDLIST\n"
    )
    sections = film("main.ts", "3840x2160", H264), film("advert.ts", "1280x720", H264)
    return {
        "50 MB, remuxed": [looped(50)],
        "500 MB, remuxed": [looped(500)],
        "1080p HEVC": [film("1080.mkv", "1920x1080", _HEVC)],
        "1080p HDR": [film("1080-hdr.mkv", "1920x1080", f"{_HEVC} {_HDR}")],
        "4K H.264, copied": [film("4k-h264.mkv", "3840x2160", H264)],
        "4K HEVC": [film("4k.mkv", "3840x2160", _HEVC)],
        "4K HDR": [film("4k-hdr.mkv", "3840x2160", f"{_HEVC} {_HDR}")],
        "4K with a 720p advert": [playlist, *sections],
        "8K H.264": [film("8k.mkv", "7680x4320", H264, seconds=0.5)],
        "48-megapixel JPEG": [photo("photo.jpg")],
        "48-megapixel PNG": [photo("photo.png")],
    }


def _peaks(sources: dict[str, list[Path]], memory_mb: int, folder: Path) -> Iterator[str]:
    """On a stack of its own."""
    data_dir = folder / f"stack-{memory_mb}"
    parameters = {"Access": "open", "MaxUploadBytes": _SELF_HOSTED_BYTES, "MaxMemoryMb": memory_mb}
    with (
        TelegramSimulator(max_upload_bytes=_SELF_HOSTED_BYTES) as telegram,
        Site() as site,
        LocalStack(telegram, site, data_dir, **parameters),
    ):
        for paths in sources.values():
            chat, peak_kilobytes = telegram.private_chat(), 0
            chat.send(site.files({it.name: it.read_bytes() for it in paths}).url)
            while not (outcome := _outcome(chat)):
                kilobytes = function_kilobytes(data_dir, "DownloaderFunction")
                peak_kilobytes = max(peak_kilobytes, kilobytes)
                sleep(_SAMPLE_SECONDS)
            yield f"{peak_kilobytes / 1024:.0f} MB, {outcome}"


def _outcome(chat: Chat) -> str | None:
    for message in chat.bot_messages():
        if message.kind != "text":
            return "{kind} {width}x{height}".format(kind=message.kind, **streams(message.path)[0])
        if "(ref " in message.text:
            return "refused"
    return None


def function_kilobytes(data_dir: Path, function: str) -> int:
    """What its largest instance holds now, with all its children."""
    instances = (int(path.name) for path in (data_dir / "run" / function).iterdir())
    return max(family_kilobytes(pid) for pid in instances)


def family_kilobytes(pid: int) -> int:
    return sum(_each_kilobytes(pid))


def _each_kilobytes(pid: int) -> Iterator[int]:
    """Pages that forks share count once. Cached files do not count: the kernel can drop them."""
    with suppress(OSError):  # It has just ended.
        rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
        yield from map(int, re.findall(r"Pss_Anon: +(\d+)", rollup))
        for task in Path(f"/proc/{pid}/task").iterdir():
            for child in (task / "children").read_text().split():
                yield from _each_kilobytes(int(child))
