"""When the totals call the delivered share bad, and what they know of who is served."""

from datetime import UTC, datetime, timedelta

import pytest

from clipferry.domain.jobs.tallies import Counts, Tally, Totals

NOW = datetime(2026, 3, 4, 20, tzinfo=UTC)
DELIVERED, FAULT, BAD_LINK = Counts(delivered=1), Counts(faults=1), Counts(failed=1)
BAD_DAY = [(minutes, FAULT) for minutes in range(900, 100, -20)]


def totals_of(ends):
    """Each end is so many minutes ago, with its counts and perhaps its user."""
    totals = Totals.empty()
    for minutes, counts, *user in ends:
        at = NOW - timedelta(minutes=minutes)
        times = dict.fromkeys(("expires_at", "created_at", "ended_at"), at)
        who = dict.fromkeys(("chat_id", "user_id"), user[0] if user else 7)
        tally = Tally(id="job", round=0, site="", counts=counts, **times, **who)
        totals = totals.counting(tally, None, at)
    return totals


@pytest.mark.parametrize(
    ("ends", "is_bad"),
    [
        ([], False),
        ([(1, FAULT)] * 2, False),
        ([(1, FAULT)] * 3, True),
        ([(2, DELIVERED), *[(1, FAULT)] * 4], False),
        ([(2, DELIVERED), *[(1, FAULT)] * 5], True),
        (BAD_DAY, True),
        ([*BAD_DAY, (1, BAD_LINK)], True),
        ([*BAD_DAY, (90, DELIVERED), (60, FAULT)], True),
        ([*BAD_DAY, (1, DELIVERED)], False),
        ([*BAD_DAY, (90, DELIVERED), (1, BAD_LINK)], False),
        ([*[(90, DELIVERED)] * 50, (60, FAULT)], False),
    ],
)
def test_a_bad_window_is_bad_and_so_is_a_bad_day_until_a_video_arrives(ends, is_bad):
    assert totals_of(ends).is_bad(NOW) is is_bad


@pytest.mark.parametrize(
    ("ends", "expected"),
    [
        ([(1, DELIVERED, 7)], False),
        ([(1, FAULT, 8)], False),
        ([(16, DELIVERED, 8)], False),
        ([(9, DELIVERED, 8), *[(1, DELIVERED, 7)] * 3], True),
    ],
)
def test_only_another_users_recent_video_shows_that_others_are_served(ends, expected):
    assert totals_of(ends).has_served_others(7, NOW) is expected
