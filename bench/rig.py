"""The stack, the simulator and the site, with a stopwatch on one request at a time."""

import struct
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from uuid import uuid4

import httpx

from clipferry_ops.simulator import TelegramSimulator
from tests.support.chats import methods
from tests.support.media import PLAYABLE, make
from tests.support.site import Site
from tests.support.stack import LocalStack, wait_until

HTTP = httpx.Client(trust_env=False, timeout=120)
FOUR_MEGABITS = f"{PLAYABLE} -b:v 3900k -minrate 3900k -maxrate 3900k -bufsize 1M -nal-hrd cbr"


@dataclass(frozen=True)
class Sample:
    seconds: float
    """From the user's send to the answer standing in the chat."""
    moto_seconds: float
    aws_calls: Counter[tuple[str, str]]
    """By function and operation. Lambda's own receives and deletes are not among them."""
    telegram_calls: int
    site_requests: int = 0


@dataclass(frozen=True)
class Rig:
    telegram: TelegramSimulator
    site: Any
    stack: Any
    film: bytes

    def new_video(self, *, held: bool = False) -> Any:
        unique_box = struct.pack(">I4s", 24, b"free") + uuid4().bytes
        return self.site.file(self.film + unique_box, "film.mp4", held=held)

    def ask_for_help(self) -> Sample:
        return self._ask("/help", answer_kind="text")

    def ask_for_video(self, link: Any, text: str = "{url}") -> Sample:
        before = len(link.requests)
        sample = self._ask(text.format(url=link.url), answer_kind="video")
        return replace(sample, site_requests=len(link.requests) - before)

    def warm_up(self) -> None:
        """Also lets the spare instances finish starting."""
        for _ in range(8):
            self.ask_for_video(self.new_video())
            self.ask_for_help()

    def _ask(self, text: str, *, answer_kind: str) -> Sample:
        chat = self.telegram.private_chat()
        calls_before, moto_before = self.settled_usage()
        started = time.perf_counter()
        chat.send(text)
        chat.wait_for_message(kind=answer_kind)
        seconds = time.perf_counter() - started
        calls, moto = self.settled_usage()
        ours = Counter({it: n for it, n in calls.items() if it[0] != "SchedulerFunction"})
        return Sample(seconds, moto - moto_before, ours - calls_before, len(methods(chat)))

    def settled_usage(self) -> tuple[Counter[tuple[str, str]], float]:
        """The functions' calls so far, and moto's time, once every sent message is deleted."""

        def settled() -> list[dict[str, Any]] | None:
            rows: list[dict[str, Any]] = HTTP.get(
                f"{self.stack.description['aws_url']}/_calls"
            ).json()
            sent, deleted = (
                sum(row["count"] for row in rows if row["operation"].startswith(operation))
                for operation in ("SendMessage", "DeleteMessage")
            )
            return rows if sent == deleted else None

        rows = wait_until(settled)
        ours = (row for row in rows if row["access_key"].endswith("Function"))
        calls = Counter({(row["access_key"], row["operation"]): row["count"] for row in ours})
        return calls, sum(row["seconds"] for row in rows)


@contextmanager
def running_rig(folder: Path, **site_options: float) -> Iterator[Rig]:
    """Without the synthetic command, whose calls would be counted as a request's."""
    film = five_megabyte_film(folder).read_bytes()
    settings = {"Access": "open", "LeaseSeconds": 30, "ProbeMinutes": 0}
    with (
        TelegramSimulator() as telegram,
        Site(**site_options) as site,
        LocalStack(telegram, site, folder / "stack", **settings) as stack,
    ):
        rig = Rig(telegram, site, stack, film)
        rig.warm_up()
        yield rig


def five_megabyte_film(folder: Path) -> Path:
    film: Path = make(folder / "film.mp4", FOUR_MEGABITS, seconds=10, size="1280x720")
    return film
