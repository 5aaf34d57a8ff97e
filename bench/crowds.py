"""Many chats at once: each with a slow link of its own, and all with the same link.

A slow link's download stops at the middle of its file. The first round of slow links also starts
the downloaders, and the second finds them warm.

Each chat that waits for another's download asks again about once a second, with five calls to moto.
That takes the processor from a neighbour's link, so `viral_virtual.py` repeats the comparison.
"""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from bench.references import BASELINE_WORKERS, baseline_seconds
from bench.report import Options, Section, percentile, spread, verdict
from bench.rig import Rig, running_rig
from tests.support.chats import uploads

SLOW_CHATS = 30
SITE_SECONDS = 5
VIRAL_CHATS = 50
_PATIENCE_SECONDS = 300
_NEIGHBOURS = 8
_MAX_HOLD_SECONDS = 8  # The downloader gives up on a site that is silent for 20.


def run(options: Options) -> Section:
    with running_rig(options.folder) as rig:
        cold = _ask_together(rig, [_slow_link(rig) for _ in range(SLOW_CHATS)])
        warm = _ask_together(rig, [_slow_link(rig) for _ in range(SLOW_CHATS)])
        baseline = _baseline(rig)
        alone = [_ask_together(rig, [rig.new_video()])[0] for _ in range(_NEIGHBOURS)]
        work, beside = _viral(rig)

    share, slowdown = max(warm) / max(baseline), percentile(beside, 50) / percentile(alone, 50)
    cold_share = max(cold) / max(baseline)
    rows = {
        f"{SLOW_CHATS} slow links, while instances start": cold,
        f"{SLOW_CHATS} slow links, warm": warm,
        f"{SLOW_CHATS} slow links, the baseline": baseline,
        "a new link, alone": alone,
        f"a new link, while {VIRAL_CHATS} chats wait for another": beside,
    }
    targets = (
        verdict(f"All slow links in a quarter of the baseline's time ({share:.2f})", share <= 0.25),
        verdict(f"The same while instances start ({cold_share:.2f})", cold_share <= 0.25),
        verdict(f"One request and one upload for one link {work}", work == (1, 1)),
        verdict(f"Another chat's link no slower ({slowdown:.2f})", slowdown <= 1),
    )
    return Section(
        f"Crowds, on the local stack. A slow link takes {SITE_SECONDS} s at its site",
        ("work", "p50", "p95", "p99", "last"),
        [(name, *spread(waits), f"{max(waits):.3f} s") for name, waits in rows.items()],
        "\n".join(targets),
    )


def _slow_link(rig: Rig) -> Any:
    link = rig.new_video()
    link.pause_seconds = SITE_SECONDS
    return link


def _ask_together(rig: Rig, links: Sequence[Any]) -> list[float]:
    chats, started = [rig.telegram.private_chat() for _ in links], time.monotonic()
    for chat, link in zip(chats, links, strict=True):
        chat.send(link.url)
    for chat in chats:
        chat.wait_for_message(kind="video", timeout=_PATIENCE_SECONDS)
    return [uploads(chat)[0].time - started for chat in chats]


def _baseline(rig: Rig) -> list[float]:
    links, started = [_slow_link(rig) for _ in range(SLOW_CHATS)], time.monotonic()

    def finish(link: Any) -> float:
        if baseline_seconds(rig, link.url) < SITE_SECONDS:
            raise RuntimeError("The site was not slow for the baseline")
        return time.monotonic() - started

    with ThreadPoolExecutor(BASELINE_WORKERS) as pool:
        return list(pool.map(finish, links))


def _viral(rig: Rig) -> tuple[tuple[int, int], list[float]]:
    """The work that one link took, and the waits of other chats' links meanwhile."""
    link, chats = (
        rig.new_video(held=True),
        [rig.telegram.private_chat() for _ in range(VIRAL_CHATS)],
    )
    for chat in chats:
        chat.send(link.url)
    for chat in chats:
        chat.wait_for_message(timeout=_PATIENCE_SECONDS)
    beside: list[float] = []
    started = time.monotonic()
    while len(beside) < 2 or time.monotonic() - started < _MAX_HOLD_SECONDS:
        beside += _ask_together(rig, [rig.new_video()])
    link.release()
    for chat in chats:
        chat.wait_for_message(kind="video", timeout=_PATIENCE_SECONDS)
    return (len(link.requests), len(uploads(*chats))), beside
