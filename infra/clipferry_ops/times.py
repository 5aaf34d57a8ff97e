"""Reads a past time or a month, as an operator types or pastes it."""

import re
from datetime import UTC, datetime, timedelta, timezone

from dateutil import parser  # type: ignore[import-untyped]
from dateutil.relativedelta import relativedelta  # type: ignore[import-untyped]

from clipferry.domain.jobs.tallies import midnight
from clipferry_ops.errors import CommandFailed
from clipferry_ops.terminal import moment

_UNITS = {
    "weeks": ("w", "wk", "wks", "week", "weeks"),
    "days": ("d", "day", "days"),
    "hours": ("h", "hr", "hrs", "hour", "hours"),
    "minutes": ("m", "min", "mins", "minute", "minutes"),
    "seconds": ("s", "sec", "secs", "second", "seconds"),
}
_UNIT_OF = {spelling: unit for unit, spellings in _UNITS.items() for spelling in spellings}
_AMOUNT = rf"(\d{{1,9}}(?:[.,]\d{{1,2}})?) ?({'|'.join(_UNIT_OF)})(?![a-z])"
_DURATION = re.compile(rf"-?(?:{_AMOUNT}(?:,? (?:and )?)?)+(?:ago)?")
_UNIX_TIME = re.compile(r"@?(\d{10})(?:\d{3}|\.\d+)?")
# After a year, and in the times that `failures` and `trace` print, the month comes first.
_MONTH_BEFORE_DAY = re.compile(r"\d{4}|\d\d-\d\d \d\d:\d\d:\d\d")
_DAYS_BACK = {"today": 0, "yesterday": 1}
_WEEKDAY = re.compile(r"(?:last )?([a-z]+),?( \d\d?(?::\d\d| ?[ap]m).*)?")
# dateutil would take a bare 2 for a day of this month, and 1h30 or 1,000s for a time of today.
_NO_TIME = re.compile(rf"\W*(?:\d{{1,7}}(?:[.,]\d+)?|[\d.,' ]+(?:{'|'.join(_UNIT_OF)})(?![a-z]).*)")
_HALF_YEAR = timedelta(days=183)
_MAX_CHARS = 100


def read_since(text: str, now: datetime) -> datetime:
    """A time without a zone is in UTC, as are all that the commands print."""
    typed = " ".join(text.lower().split()).strip("'\"")
    try:
        since = _read(typed, now).astimezone(UTC)
    except (ValueError, OverflowError):
        raise CommandFailed(
            f'Cannot read "{text[:_MAX_CHARS]}" as a time. '
            f'Pass a duration such as 90m, 2h or 3d, or a time such as "{now:%Y-%m-%d %H:%M}".'
        ) from None
    if since > now:
        raise CommandFailed(f"{moment(since)} is in the future. A time without a zone is in UTC.")
    return since


def read_month(text: str, now: datetime) -> tuple[datetime, datetime]:
    """The month's start, and the next one's. A month without a year is the latest of that name."""
    typed, start = text.strip().lower().removesuffix(" month"), midnight(now).replace(day=1)
    if typed in ("last", "previous"):
        start -= relativedelta(months=1)
    elif typed not in ("this", "current"):
        try:
            if not re.search(r"[a-z]{3}|\d{4}\W\d|\d\W\d{4}", typed[:_MAX_CHARS]):
                raise ValueError
            named: datetime = parser.parse(typed, default=start).replace(day=1)
        except (ValueError, OverflowError):
            raise CommandFailed(f"--month takes this, last, or one such as {now:%Y-%m}.") from None
        is_last_year = named > now and not re.search(r"\d{4}", typed)
        start = midnight(named) - relativedelta(years=int(is_last_year))
    return start, start + relativedelta(months=1)


def _read(text: str, now: datetime) -> datetime:
    if len(text) > _MAX_CHARS:
        raise ValueError
    if _DURATION.fullmatch(text):
        amounts = re.findall(_AMOUNT, text)
        spans = (timedelta(**{_UNIT_OF[unit]: float(n.replace(",", "."))}) for n, unit in amounts)
        return now - sum(spans, timedelta())
    if unix := _UNIX_TIME.fullmatch(text):
        return datetime.fromtimestamp(int(unix[1]), UTC)
    word, _, clock = text.partition(" ")
    if word in _DAYS_BACK:
        return _parse(clock or "0:00", midnight(now) - timedelta(days=_DAYS_BACK[word]))
    today, named = midnight(now), _WEEKDAY.fullmatch(text)
    if named and (weekday := parser.parserinfo().weekday(named[1])) is not None:
        return _parse(named[2] or "0:00", today - timedelta(days=(now.weekday() - weekday) % 7))
    if _NO_TIME.fullmatch(text):
        raise ValueError
    # What the text leaves out comes from the default. A time alone is today's, and a month alone
    # begins on its first day.
    since, first = _parse(text, today), today.replace(day=1)
    long_ago = datetime(2000, 3 if now.month == 1 else 1, 1, tzinfo=UTC)
    if since.date() == today.date() and _parse(text, long_ago).date() == long_ago.date():
        return since
    since = _parse(text, first)
    # A date with no year is the nearest one, so that a mistaken zone does not reach back a year.
    return _parse(text, first.replace(year=now.year - 1)) if since - now > _HALF_YEAR else since


def _parse(text: str, day: datetime) -> datetime:
    # dateutil follows POSIX, where UTC+2 lies west of Greenwich. People mean the opposite.
    text = re.sub(r"(?:UTC|GMT) ?(?=[+-]\d)", "", text.upper())
    readings: set[datetime] = {
        parser.parse(text, default=day, dayfirst=is_day_first, tzinfos=_zone)
        for is_day_first in ((False,) if _MONTH_BEFORE_DAY.match(text) else (False, True))
    }
    if len(readings) > 1:
        either = " or ".join(f"{it:%Y-%m-%d}" for it in sorted(readings))
        raise CommandFailed(f"That date could be {either}. Write it in that form.")
    return readings.pop()


def _zone(name: str | None, offset_seconds: int | None) -> timezone:
    if name and offset_seconds is None:
        raise CommandFailed(f"{name} is no zone that has one meaning. Use UTC, or such as +02:00.")
    return timezone(timedelta(seconds=offset_seconds or 0))
