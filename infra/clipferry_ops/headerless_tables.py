"""Tells a table of numbers that has no header from a list with several ids on each line.

The shape cannot tell them apart, since a wrapped list is as regular as a table, and a table can be
ragged. What does is that each of a table's columns holds one kind of number.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from clipferry_ops.errors import CommandFailed

_SMALL_NUMBER = 100_000  # Beside real ids, a lower number is a row's number, a count or a year.
_MAX_COLUMNS = 12  # A longer line of numbers that could all be ids is a list.
_USUAL_IDS = range(10**8, 10**10)  # Nearly every user's id has nine or ten digits.
_EARLIEST_TIME = 1_500_000_000  # 2017. A wider range would take more real ids for times.
_DATE = re.compile(r"20[12]\d(?:0[1-9]|1[0-2])[0-3]\d(?:\d{6})?")
_USERS, _TIMES = "users' ids", "dates or times"
_WAY_ON = (
    "If it is a table, put a header above it that names one column id, chat_id or user_id. "
    "If all are ids, put each on a line of its own."
)


class Columns:
    """Is shown each line that has several numbers. Its methods raise CommandFailed at a table."""

    def __init__(self) -> None:
        self._kinds: dict[int, Counter[str]] = defaultdict(Counter)
        self._rows = self._width = self._last_line = 0
        self._are_rows_numbered = True
        self._times = range(_EARLIEST_TIME, int((datetime.now(UTC) + timedelta(365)).timestamp()))

    def add(self, line: int, numbers: Sequence[int]) -> None:
        sizes = [abs(it) for it in numbers]
        if min(sizes) < _SMALL_NUMBER <= max(sizes):
            raise _refusal(line, f"{min(sizes)} is too small for an id")
        self._rows, self._last_line = self._rows + 1, line
        self._width = max(self._width, len(numbers))
        self._are_rows_numbered &= numbers[0] == self._rows
        for column, number in enumerate(numbers[:_MAX_COLUMNS]):
            self._kinds[column][self._kind_of(number)] += 1

    def check(self) -> None:
        if self._rows > 1 and self._are_rows_numbered:
            raise _refusal(self._last_line, "column 1 counts the rows")
        if self._width > _MAX_COLUMNS:
            return
        has_times = any(it.keys() == {_TIMES} for it in self._kinds.values())
        odd = [
            f"column {column + 1} seems to hold {kind}"
            for column, kinds in self._kinds.items()
            for kind, count in kinds.items()
            # One group or one old account among users is no pattern, unless beside a time.
            if len(kinds) == 1 and kind != _USERS and (count > 1 or has_times)
            if any(kind not in other for other in self._kinds.values())
        ]
        # In a wide list of few lines, one column can be of a kind by chance.
        if odd and len(odd) >= self._width / (3 if self._rows > 1 else 2):
            raise _refusal(self._last_line, odd[0])

    def _kind_of(self, number: int) -> str:
        if number < 0:
            return "groups' ids, unlike the others"
        if number in self._times or number // 1000 in self._times or _DATE.fullmatch(str(number)):
            return _TIMES
        if number in _USUAL_IDS:
            return _USERS
        return "counts or sizes" if number < _USUAL_IDS.start else "sizes or phone numbers"


def _refusal(line: int, cause: str) -> CommandFailed:
    return CommandFailed(
        f"Line {line}: this looks like a table with no header, because {cause}. {_WAY_ON}"
    )
