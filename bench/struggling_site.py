"""Crowds at a site that answers 429, times out or is limited by a rule, in virtual time.

Every chat asks at the same moment. A visit is a request for a page. The calls are all those to
DynamoDB, SQS and S3, from the update to the last message.
"""

import logging
from collections.abc import Iterator
from typing import Any

from bench.report import Options, Section, verdict
from tests.simulation.struggles import many_links, one_link

_TOLD_WITHIN_SECONDS = 120
_MOST_VISITS = 3
_MOST_CALLS_PER_LINK = 150
_PARALLEL = 2

Row = tuple[str, ...]


def run(options: Options) -> Section:
    logging.disable(logging.WARNING)  # Each 429 and each failure would print a line.
    try:
        rows = [*_one_link(options.seed), *_busy_site(options.seed), *_limited_site(options.seed)]
    finally:
        logging.disable(logging.NOTSET)
    return Section(
        "A struggling site, in virtual time",
        ("work", "arrived, told", "last", "visits", "AWS calls a chat", "target"),
        rows,
        "The ideal is the time that the downloads took, spread evenly over the slots.",
    )


def _one_link(seed: int) -> Iterator[Row]:
    cases: dict[str, tuple[int, dict[str, int]]] = {
        "always 429": (500, {"most_at_once": 0}),
        "429, Retry-After 30 s": (500, {"most_at_once": 0, "retry_after_seconds": 30}),
        "429, Retry-After 120 s": (500, {"most_at_once": 0, "retry_after_seconds": 120}),
        "times out after 20 s": (250, {"hang_seconds": 20}),
        "outlasts the function": (250, {"fetch_seconds": 2000}),
    }
    for name, (chats, site) in cases.items():
        it = one_link(chats, seed=seed, **site)
        is_told = it.told == chats and it.last_seconds <= _TOLD_WITHIN_SECONDS
        is_met = is_told and it.visits <= _MOST_VISITS
        yield _row(f"{chats} chats, one link: {name}", it, "3 visits, 2 minutes", is_met)
    it = one_link(1, seed=seed, busy_answers=5)
    yield _row("one chat: five 429s", it, "It arrives", it.arrived == 1)


def _busy_site(seed: int) -> Iterator[Row]:
    for scale in ("standard", "small"):
        for seconds in (1, 5, 60):
            it = many_links(30, seed=seed, most_at_once=2, fetch_seconds=seconds, scale=scale)
            work = f"30 links of {seconds} s, 429 above two, {scale}"
            yield _row(work, it, "All arrive", it.arrived == it.chats)
    it = many_links(200, seed=seed, most_at_once=0)
    yield _row("200 links, always 429", it, "All are told", it.told == it.chats)


def _limited_site(seed: int) -> Iterator[Row]:
    for seconds in (2, 8, 30):
        alone, it = (
            many_links(links, seed=seed, max_parallel=_PARALLEL, fetch_seconds=seconds)
            for links in (1, 200)
        )
        ratio = it.last_seconds / (it.busy_seconds / _PARALLEL)
        work = f"200 links of {seconds} s, two slots: {ratio:.2f} of the ideal time"
        is_met = it.arrived == it.chats and it.aws_calls / it.chats < _MOST_CALLS_PER_LINK
        yield _row(work, it, f"Under 150 calls ({alone.aws_calls} alone)", is_met)


def _row(work: str, outcome: Any, target: str, is_met: bool) -> Row:
    dead = f", {outcome.dead_letters} dead letters" if outcome.dead_letters else ""
    return (
        work,
        f"{outcome.arrived}, {outcome.told}{dead}",
        f"{outcome.last_seconds:.0f} s",
        str(outcome.visits),
        f"{outcome.aws_calls / outcome.chats:.0f}",
        verdict(target, is_met and not dead),
    )
