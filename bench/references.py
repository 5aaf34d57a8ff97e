"""Other ways from a link to a video in the chat, on the same site and simulator."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from yt_dlp import YoutubeDL

from bench.rig import HTTP, Rig

BASELINE_WORKERS = 3
_YT_DLP = (sys.executable, "-m", "yt_dlp", "--ignore-config", "--quiet", "--proxy=")


def floor_seconds(rig: Rig, url: str) -> float:
    """A bare GET, and the upload of the same bytes."""
    started = time.perf_counter()
    _upload(*_destination(rig), HTTP.get(url).raise_for_status().content)
    return time.perf_counter() - started


def baseline_seconds(rig: Rig, url: str) -> float:
    """What the common bots do: a new yt-dlp to resolve, another to download, then the upload."""
    started = time.perf_counter()
    with TemporaryDirectory() as folder:
        path = Path(folder, "film.mp4")
        for options in (["--dump-single-json"], ["--output", str(path)]):
            subprocess.run([*_YT_DLP, *options, url], check=True, capture_output=True)
        _upload(*_destination(rig), path.read_bytes())
    return time.perf_counter() - started


@contextmanager
def running_peer(rig: Rig) -> Iterator[Callable[[str], float]]:
    """The best that a bot on yt-dlp alone does. Gives a function from a link to its seconds.

    It has a process of its own, so that it does not share an interpreter with the site.
    """
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        yield lambda url: process.submit(_peer_seconds, url, *_destination(rig)).result()


@cache
def _warm_yt_dlp() -> Any:
    options = {
        "quiet": True,
        "no_warnings": True,
        "noprogress": True,
        "proxy": "",
        "cachedir": False,
    }
    return YoutubeDL(options | {"concurrent_fragment_downloads": 4, "merge_output_format": "mp4"})


def _peer_seconds(url: str, method_url: str, chat_id: int) -> float:
    with TemporaryDirectory() as folder:
        yt_dlp, started = _warm_yt_dlp(), time.perf_counter()
        yt_dlp.params["paths"] = {"home": folder}
        (download,) = yt_dlp.extract_info(url)["requested_downloads"]
        _upload(method_url, chat_id, Path(download["filepath"]).read_bytes())
        return time.perf_counter() - started


def _destination(rig: Rig) -> tuple[str, int]:
    telegram = rig.telegram
    return f"{telegram.url}/bot{telegram.token}/sendVideo", telegram.private_chat().id


def _upload(method_url: str, chat_id: int, film: bytes) -> None:
    files = {"video": ("film.mp4", film, "video/mp4")}
    HTTP.post(method_url, data={"chat_id": chat_id}, files=files).raise_for_status()
