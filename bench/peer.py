"""Large downloads and clips from a site as slow as real ones, beside the best peer.

The peer takes fragments over four connections and merges with our ffmpeg. Its time starts with the
link in hand, and it checks and stores nothing.

On DASH we are only just ahead, and fall behind on a busy machine. Ten fragments need two rounds of
eight connections, and most of the rest goes on starting ffprobe and ffmpeg seven times.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any
from uuid import uuid4

from bench.references import running_peer
from bench.report import Options, Section, percentile, verdict
from bench.rig import FOUR_MEGABITS, Rig, running_rig
from tests.support.media import PLAYABLE, ffmpeg, make

DELAY_SECONDS = 0.04
BYTES_PER_SECOND = 4_000_000
MAX_ROUNDS = 9

_CLIP = "/clip 2:01-2:06 {url}"
_ENCODERS_ADDRESS = b"http://www.videolan.org/x264.html"

Files = dict[str, bytes]
"""By name. The link leads to the first."""


def run(options: Options) -> Section:
    folder, rounds = options.folder, min(options.rounds, MAX_ROUNDS)
    large = make(folder / "large.mp4", f"{FOUR_MEGABITS} -g 20", seconds=40, size="1280x720")
    long = make(folder / "long.mp4", f"{PLAYABLE} -g 20 -b:v 600k", seconds=240, size="640x360")
    races = {
        "a 20 MB MP4": ({large.name: large.read_bytes()}, 0.5),
        "20 MB of DASH": (_packaged(large, "film.mpd", "-seg_duration 4"), 1),
    }
    clips = {
        "5 s of a 4-minute MP4": {long.name: long.read_bytes()},
        "5 s of 4 minutes of HLS": _packaged(long, "film.m3u8", "-hls_time 4 -hls_list_size 0"),
    }
    rows, targets = [], []
    with (
        running_rig(folder, delay_seconds=DELAY_SECONDS, bytes_per_second=BYTES_PER_SECOND) as rig,
        running_peer(rig) as peer,
    ):
        for name, (files, target) in races.items():
            ours, theirs, requests = _race(rig, peer, files, rounds)
            ratio = ours / theirs
            rows.append((name, f"{ours:.2f} s", f"{theirs:.2f} s", f"{ratio:.2f}", f"{requests}"))
            targets.append(verdict(f"{name} within {target} of the peer's time", ratio <= target))
        for name, files in clips.items():
            links = [_new_link(rig, files) for _ in range(rounds)]
            ours = percentile([rig.ask_for_video(it, _CLIP).seconds for it in links], 50)
            share = max(it.sent_bytes for it in links) / sum(map(len, files.values()))
            rows.append((name, f"{ours:.2f} s", "", "", f"{len(links[-1].requests)}"))
            targets.append(verdict(f"{name} in a tenth of its bytes ({share:.1%})", share <= 0.1))
    return Section(
        "Beside a warm yt-dlp, on a site with 40 ms for each answer and 4 MB/s for each connection",
        ("work", "p50", "the peer's", "ratio", "site requests"),
        rows,
        "\n".join(targets),
    )


def _race(
    rig: Rig, peer: Callable[[str], float], files: Files, rounds: int
) -> tuple[float, float, int]:
    """The medians of our seconds and the peer's, and our requests. A first round warms both up."""
    ours, theirs = [], []
    for _ in range(1 + rounds):  # In turn, so that a slow spell meets them both.
        ours.append(rig.ask_for_video(_new_link(rig, files)))
        theirs.append(peer(_new_link(rig, files).url))
    seconds = [it.seconds for it in ours]
    return percentile(seconds[1:], 50), percentile(theirs[1:], 50), ours[-1].site_requests


def _new_link(rig: Rig, files: Files) -> Any:
    """The encoder's note in the first frame is changed, so that no upload is spared."""
    unique = uuid4().hex.encode().ljust(len(_ENCODERS_ADDRESS))
    return rig.site.files(
        {name: it.replace(_ENCODERS_ADDRESS, unique) for name, it in files.items()}
    )


def _packaged(film: Path, name: str, options: str) -> Files:
    folder = film.with_name(f"{film.stem}-packaged")
    folder.mkdir()
    ffmpeg("-i", film, "-c", "copy", *options.split(), folder / name)
    return {name: b""} | {path.name: path.read_bytes() for path in folder.iterdir()}
