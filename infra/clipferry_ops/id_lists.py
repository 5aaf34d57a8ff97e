"""Reads a list of Telegram ids as people keep one: typed, saved from a spreadsheet, or as JSON.

A misread id is a stranger's, so whatever can be read two ways is refused.
"""

import csv
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from io import StringIO
from itertools import islice

from clipferry.domain.chat.access import read_peer_id
from clipferry_ops.errors import CommandFailed
from clipferry_ops.headerless_tables import Columns

MAX_HEADER_LINE = 50  # A report has a title and a few notes above its header.
_MAX_QUOTED_LENGTH = 40

_ID_NAMES = {"id", "ids", "chatid", "chatids", "userid", "userids", "telegramid"}
_DELIMITERS = ",;\t"
_INVISIBLE = re.compile("[\ufeff\u200b-\u200f\u202a-\u202e\u2060\u2066-\u2069]")
# Spreadsheets mark text as ="1" or '1, and add decimals. Three zeros could be thousands.
_WRAPPED = re.compile(r"""(?:=?["'“”\u2018\u2019])?(.*?)(?:[.,]00?)?["'“”\u2018\u2019]?""", re.S)
_EXPONENT = re.compile(r"(?<![\w.])\d(?:[.,]\d+)?E\+?\d+\b", re.IGNORECASE)
_GROUPED = re.compile(r"(?<![\w.])\d{1,3}(?:[,.'\u2019 \xa0\u202f]\d{3})+(?!\w)")
_USERNAME = re.compile(r"@\w|(?:https?://)?t\.me/")

_Entry = tuple[int, str]
"""The number of a line or item, and what stands there for an id."""


@dataclass(frozen=True)
class IdList:
    ids: tuple[int, ...]
    """In the list's order, each once."""
    duplicates: int


def read_id_list(text: str, *, max_ids: int) -> IdList:
    """Gives every id, or raises CommandFailed with the place and cause of the first fault."""
    if "\0" in text:
        raise CommandFailed("The list is not text. Save it as CSV or plain text, in UTF-8.")
    text = _INVISIBLE.sub("", text)
    is_json = re.match(r"\s*(\{|\[(?![^\W\d]+ ))", text) is not None
    ids: dict[int, None] = {}
    count = 0
    for number, value in _in_json(text) if is_json else _in_lines(text):
        peer_id = _id_in(value)
        if peer_id is None:
            raise CommandFailed(f"{'Item' if is_json else 'Line'} {number}: {why_no_id(value)}")
        ids[peer_id] = None
        count += 1
        if len(ids) > max_ids:
            raise CommandFailed(f"The list has over {max_ids:,} ids. Split it.")
    if not ids:
        raise CommandFailed("The list has no ids.")
    return IdList(tuple(ids), duplicates=count - len(ids))


def why_no_id(value: str) -> str:
    value = value.strip()
    shown = repr(value[:_MAX_QUOTED_LENGTH])  # repr keeps control characters off the terminal.
    if not value:
        return "the id is missing."
    if _EXPONENT.search(value):
        return (
            f"{shown} is an id that a spreadsheet such as Excel has rounded. "
            "Format the column as a number with no decimals, and export it again."
        )
    if _USERNAME.match(value.strip("\"'")):
        return (
            f"{shown} is a username, and Telegram does not let a bot look a user up by name. "
            "Give the numeric id."
        )
    if _GROUPED.search(value):
        return (
            f"{shown} looks like a number with thousands separators. "
            "Remove them, or put each id on a line of its own."
        )
    return (
        f"{shown} is not an id, such as 123456789 or -1001234567890. "
        "A table needs a column headed id, chat_id or user_id."
    )


def _id_in(value: str) -> int | None:
    if peer_id := read_peer_id(value):
        return peer_id
    wrapped = _WRAPPED.fullmatch(value.strip())
    return read_peer_id(wrapped[1]) if wrapped else None


def _is_id_name(name: str) -> bool:
    return re.sub(r"""[\s_"'-]""", "", name).lower() in _ID_NAMES


def _id_column(names: list[str], place: str) -> int | None:
    columns = [column for column, name in enumerate(names) if _is_id_name(name)]
    if len(columns) > 1:
        first, second = (names[column].strip() for column in columns[:2])
        raise CommandFailed(f"{place}: both {first!r} and {second!r} could be the id. Rename one.")
    return columns[0] if columns else None


def _in_json(text: str) -> Iterator[_Entry]:
    try:
        items = json.loads(text, parse_int=str, parse_float=str, parse_constant=str)
    except json.JSONDecodeError as error:
        raise CommandFailed(f"Line {error.lineno}: the JSON is broken ({error.msg}).") from None
    except RecursionError:
        items = None
    if isinstance(items, dict) and len(items) == 1:  # Such as {"users": [...]}.
        (items,) = items.values()
    if not isinstance(items, list):
        raise CommandFailed("The JSON must be a list of ids, or of objects that have one.")
    for number, item in enumerate(items, start=1):
        value = item
        if isinstance(item, dict):
            column = _id_column(list(item), f"Item {number}")
            value = "" if column is None else list(item.values())[column]
        yield number, value if isinstance(value, str) else "" if value is None else "[…]"


def _in_lines(text: str) -> Iterator[_Entry]:
    lines = StringIO(text, newline=None)
    for number, line in enumerate(islice(lines, MAX_HEADER_LINE), start=1):
        if re.match(rf"\s*#(?![{_DELIMITERS}])", line):  # A lone # heads the rows' numbers.
            continue
        if any(_id_in(value) for value in _values(line)[:1]):  # No title: it must not be skipped.
            break
        tables = [(it, _cells(line, it)) for it in _DELIMITERS]
        for delimiter, names in sorted(tables, key=lambda it: -len(it[1])):
            if (column := _id_column(names, f"Line {number}")) is not None:
                return _in_table(lines, number, delimiter, names, column)
    lines.seek(0)
    return _in_plain_list(lines)


def _in_plain_list(lines: Iterator[str]) -> Iterator[_Entry]:
    """Refuses a table that has no header, since nothing says which of its columns holds the ids."""
    columns = Columns()
    for number, line in enumerate(lines, start=1):
        values = _values(line)
        yield from ((number, it) for it in values)
        if len(values) > 1:
            columns.add(number, [peer_id for it in values if (peer_id := _id_in(it))])
    columns.check()


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:  # Too long for a header.
        return []


def _values(line: str) -> list[str]:
    """Of a line with no header above it."""
    line = line.partition("#")[0].strip()
    if line.isdigit():
        return [line]
    if re.fullmatch('"?sep=.?"?', line):  # Excel's hint.
        return []
    # A comma can also be inside a number, which must stay whole to be refused.
    if whole := _EXPONENT.search(line) or _GROUPED.search(line):
        return [whole[0]]
    return [it for it in re.split(f"[{_DELIMITERS}]", line) if it.strip() not in ("", '""')]


def _in_table(
    lines: Iterator[str], header_line: int, delimiter: str, names: list[str], column: int
) -> Iterator[_Entry]:
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    following = header_line + 1
    try:
        for row in rows:
            number, following = following, header_line + rows.line_num + 1
            if row == names or not "".join(row).strip():
                continue
            value = row[column].partition("#")[0] if column < len(row) else ""
            if row[0].lstrip().startswith("#"):
                if _id_in(value):
                    raise CommandFailed(
                        f"Line {number}: it could be a comment or a row. Delete it, or its #."
                    )
            elif any(cell.strip() for cell in row[len(names) :]):
                line = delimiter.join(row)
                cause = "it has more cells than the header. Is a quote missing?"
                is_number = len(names) == 1 and (_EXPONENT.search(line) or _GROUPED.search(line))
                raise CommandFailed(f"Line {number}: {why_no_id(line) if is_number else cause}")
            else:
                yield number, value
    except csv.Error as error:
        raise CommandFailed(f"Line {following}: a quote is out of place ({error}).") from None
