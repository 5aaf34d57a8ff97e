"""What each kind of call costs. These are assumptions: none was measured on AWS or Telegram."""

from typing import NamedTuple

Span = tuple[float, float]


class Latencies(NamedTuple):
    """The least and the most seconds. A call draws evenly between them."""

    table: Span = (0.004, 0.010)
    index: Span = (0.01, 1)  # Until a write shows in the table's index.
    queue: Span = (0.008, 0.020)
    invoke: Span = (0.010, 0.030)  # From a visible message to its warm function.
    blobs: Span = (0.05, 0.15)
    telegram: Span = (0.06, 0.14)
    upload: Span = (0.3, 1)  # Before the call to Telegram that carries it.
    site: Span = (0.05, 0.2)  # A redirect or a refusal.
    resolve: Span = (0.5, 2)
    fetch: Span = (0.5, 3)
    instant: Span = (0, 0)  # The end of work whose time has passed already.
    transcoder: Span = (0.1, 0.5)
