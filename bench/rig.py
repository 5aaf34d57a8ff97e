"""The stack, the simulator and the site, with a stopwatch on one request at a time."""

import struct
import time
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

_FIVE_MEGABYTES = f"{PLAYABLE} -b:v 3900k -minrate 3900k -maxrate 3900k -bufsize 1M -nal-hrd cbr"


@dataclass(frozen=True)
class Sample:
    seconds: float
    """From the user's send to the answer standing in the chat."""
    moto_seconds: float
    aws_calls: int
    """Made by the functions. Lambda's own receives and deletes are not among them."""
    telegram_calls: int
    site_requests: int = 0


class Rig:
    def __init__(self, telegram: TelegramSimulator, site: Any, stack: Any, film: bytes) -> None:
        self._telegram, self._site, self._stack, self._film = telegram, site, stack, film
        self._aws = httpx.Client(base_url=stack.description["aws_url"], trust_env=False)

    def new_video(self) -> Any:
        unique_box = struct.pack(">I4s", 24, b"free") + uuid4().bytes
        return self._site.file(self._film + unique_box, "film.mp4")

    def ask_for_help(self) -> Sample:
        return self._ask("/help", answer_kind="text")

    def ask_for_video(self, link: Any) -> Sample:
        before = len(link.requests)
        sample = self._ask(link.url, answer_kind="video")
        return replace(sample, site_requests=len(link.requests) - before)

    def _ask(self, text: str, *, answer_kind: str) -> Sample:
        chat = self._telegram.private_chat()
        calls_before, moto_before = self._settled_usage()
        started = time.perf_counter()
        chat.send(text)
        chat.wait_for_message(kind=answer_kind)
        seconds = time.perf_counter() - started
        calls, moto = self._settled_usage()
        return Sample(seconds, moto - moto_before, calls - calls_before, len(methods(chat)))

    def _settled_usage(self) -> tuple[int, float]:
        """The functions' calls so far, and moto's time, once every sent message is deleted."""

        def settled() -> list[dict[str, Any]] | None:
            rows: list[dict[str, Any]] = self._aws.get("/_calls").json()
            sent, deleted = (
                sum(row["count"] for row in rows if row["operation"].startswith(operation))
                for operation in ("SendMessage", "DeleteMessage")
            )
            return rows if sent == deleted else None

        rows = wait_until(settled)
        ours = [row for row in rows if row["access_key"].endswith("Function")]
        return sum(row["count"] for row in ours), sum(row["seconds"] for row in rows)


@contextmanager
def running_rig(folder: Path) -> Iterator[Rig]:
    film = five_megabyte_film(folder).read_bytes()
    with (
        TelegramSimulator() as telegram,
        Site() as site,
        LocalStack(telegram, site, folder / "stack", Access="open", LeaseSeconds=30) as stack,
    ):
        yield Rig(telegram, site, stack, film)


def five_megabyte_film(folder: Path) -> Path:
    film: Path = make(folder / "film.mp4", _FIVE_MEGABYTES, seconds=10, size="1280x720")
    return film
