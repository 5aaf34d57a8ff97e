"""A group asks for more videos than Telegram lets it have, while private chats go on."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count, cycle
from typing import Any

from bench.report import Options, Section, percentile, verdict
from clipferry_ops.simulator import TelegramSimulator
from clipferry_ops.simulator.chats import Chat
from tests.support.chats import videos
from tests.support.site import Site
from tests.support.stack import LocalStack

GROUP_VIDEOS = 60
GROUP_MEMBERS = 6  # So none comes near the 20 acts in 10 s that mute a user.
PRIVATE_CHATS = 50
REQUESTS_PER_SECOND = 5
QUIET_SECONDS = 60
MAX_FLOOD_SECONDS = 420  # Twice what 60 videos take at 19 a minute.
_WARM_UP_SECONDS = 10
_PATIENCE_SECONDS = 60


@dataclass(frozen=True)
class Result:
    quiet: Sequence[float]
    """The private chats' waits without the group."""
    flooded: Sequence[float]
    group_seconds: float
    refusals: int
    lost: int


def run(options: Options) -> Section:
    with (
        TelegramSimulator(flood_limits=True) as telegram,
        Site() as site,
        LocalStack(telegram, site, options.folder, Access="open", LeaseSeconds=30),
    ):
        telegram.set_clock(time.monotonic)
        return section("on the local stack", _measure(telegram, site))


def section(where: str, result: Result) -> Section:
    quiet, flooded = percentile(result.quiet, 95), percentile(result.flooded, 95)
    ratio = flooded / quiet
    return Section(
        f"{GROUP_VIDEOS} videos in one group, {PRIVATE_CHATS} private chats busy, {where}",
        ("figure", "target", "measured"),
        [
            ("429s", verdict("0", not result.refusals), str(result.refusals)),
            ("requests lost", verdict("0", not result.lost), str(result.lost)),
            ("the group's last video after", "", f"{result.group_seconds:.0f} s"),
            (f"private p95 without the group, of {len(result.quiet)}", "", f"{quiet:.3f} s"),
            (f"private p95 with the group, of {len(result.flooded)}", "", f"{flooded:.3f} s"),
            ("their ratio", verdict("1.2", ratio <= 1.2), f"{ratio:.2f}"),
        ],
        f"The private chats ask for a known link, {REQUESTS_PER_SECOND} a second in all. The "
        f"group's {GROUP_MEMBERS} members ask for all of its new links at once.",
    )


def _measure(telegram: TelegramSimulator, site: Any) -> Result:
    known, group = site.video("Known").url, telegram.group()
    members = [group.add_member(telegram.user()) for _ in range(GROUP_MEMBERS)]
    # Instances start on demand, so this also warms as many as the group will use.
    warm_up = [telegram.private_chat() for _ in range(GROUP_MEMBERS)]
    for chat, link in zip(
        warm_up, [known, *(site.video("Warm").url for _ in members)], strict=False
    ):
        chat.send(link)
    for chat in warm_up:
        chat.wait_for_message(kind="video", timeout=_PATIENCE_SECONDS)

    def keep_busy(seconds: float, is_over: Callable[[], bool]) -> tuple[list[float], int]:
        return _keep_busy(telegram, known, seconds, is_over)

    keep_busy(_WARM_UP_SECONDS, lambda: False)
    quiet, lost_when_quiet = keep_busy(QUIET_SECONDS, lambda: False)
    started = time.monotonic()
    for number in range(GROUP_VIDEOS):
        group.send(site.video(f"Video {number}").url, by=members[number % GROUP_MEMBERS])
    flooded, lost = keep_busy(MAX_FLOOD_SECONDS, lambda: len(videos(group)) >= GROUP_VIDEOS)
    return Result(
        quiet,
        flooded,
        group_seconds=max(_arrivals(group), default=started) - started,
        refusals=sum((it.answer or {}).get("error_code") == 429 for it in telegram.calls()),
        lost=lost_when_quiet + lost + GROUP_VIDEOS - len({it.reply_to_id for it in videos(group)}),
    )


def _keep_busy(
    telegram: TelegramSimulator, link: str, seconds: float, is_over: Callable[[], bool]
) -> tuple[list[float], int]:
    """Each request's wait, and how many got no video.

    Requests keep to a timetable. If each waited for the last, a slow spell would hide itself.
    """
    asked: dict[Chat, list[float]] = {telegram.private_chat(): [] for _ in range(PRIVATE_CHATS)}
    started = time.monotonic()
    for offset, chat in zip(count(0, 1 / REQUESTS_PER_SECOND), cycle(asked)):
        if offset >= seconds or is_over():
            break
        time.sleep(max(started + offset - time.monotonic(), 0))
        asked[chat].append(time.monotonic())
        chat.send(link)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline and any(len(videos(it)) < len(asked[it]) for it in asked):
        time.sleep(0.1)
    waits = [
        end - start
        for chat in asked
        for start, end in zip(asked[chat], _arrivals(chat), strict=False)
    ]
    return waits, sum(map(len, asked.values())) - len(waits)


def _arrivals(chat: Chat) -> list[float]:
    return [call.time for call in chat.calls("sendVideo") if call.ok]
