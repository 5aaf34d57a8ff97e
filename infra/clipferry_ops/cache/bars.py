"""Changes the list of barred videos."""

from collections.abc import Iterable
from urllib.parse import quote

from clipferry.adapters.machine import now
from clipferry.domain.links.urls import without_login
from clipferry.domain.media.bars import (
    BARS_ID,
    MAX_BARS,
    MAX_FINGERPRINTS,
    MAX_SHOWN_LINK_CHARS,
    Bar,
    Bars,
)
from clipferry.steps.ports.platform import Table
from clipferry.steps.shared.records import update_record
from clipferry_ops.errors import CommandFailed


def read_bars(table: Table) -> Bars:
    return table.get(Bars, BARS_ID) or Bars()


def new_bar(url: str, fingerprints: Iterable[str]) -> Bar:
    link = quote(without_login(url), safe="%/:?#[]@!$&'()*+,;=")[:MAX_SHOWN_LINK_CHARS]
    return Bar(link=link, at=now(), fingerprints=tuple(sorted(fingerprints)))


def with_bars(bars: Bars, new: Iterable[Bar]) -> Bars:
    for bar in new:
        bars = bars.adding(bar)
    if bars.is_over_limit:
        raise CommandFailed(
            f"At most {MAX_BARS:,} videos can be barred, by {MAX_FINGERPRINTS:,} fingerprints. "
            "Lift a bar with `clipferry cache unbar`. Nothing was changed."
        )
    return bars


def add_bars(table: Table, *new: Bar) -> None:
    update_record(table, read_bars(table), lambda it: with_bars(it, new))
