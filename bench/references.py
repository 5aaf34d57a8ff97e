"""Two other ways from a link to a video in the chat, on the same site and simulator."""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.rig import HTTP, Rig

BASELINE_WORKERS = 3
_YT_DLP = (sys.executable, "-m", "yt_dlp", "--ignore-config", "--quiet", "--proxy=")


def floor_seconds(rig: Rig, url: str) -> float:
    """A bare GET, and the upload of the same bytes."""
    started = time.perf_counter()
    _upload(rig, HTTP.get(url).raise_for_status().content)
    return time.perf_counter() - started


def baseline_seconds(rig: Rig, url: str) -> float:
    """What the common bots do: a new yt-dlp to resolve, another to download, then the upload."""
    started = time.perf_counter()
    with TemporaryDirectory() as folder:
        path = Path(folder, "film.mp4")
        # The site tells a download from a look by this header, and is slow only for a download.
        download = ["--output", str(path), "--add-headers", "Accept:*/*"]
        for options in (["--dump-single-json"], download):
            subprocess.run([*_YT_DLP, *options, url], check=True, capture_output=True)
        _upload(rig, path.read_bytes())
    return time.perf_counter() - started


def _upload(rig: Rig, film: bytes) -> None:
    telegram = rig.telegram
    HTTP.post(
        f"{telegram.url}/bot{telegram.token}/sendVideo",
        data={"chat_id": telegram.private_chat().id},
        files={"video": ("film.mp4", film, "video/mp4")},
    ).raise_for_status()
