"""When the totals call the delivered share bad, and what they know of job is served."""

from datetime import UTC, datetime, timedelta

import pytest

from clipferry.domain.jobs.tallies import Counts, Tally, Totals

NOW = datetime(2026, 3, 4, 20, tzinfo=UTC)
DELIVERED, FAULT, BAD_LINK = Counts(delivered=1), Counts(faults=1), Counts(failed=1)
BAD_DAY = [(minutes, FAULT) for minutes in range(900, 100, -20)]


def totals_of(ends):
    """Each end is so many minutes ago, with its counts and perhaps its download attempts."""
    totals = Totals.empty()
    for minutes, counts, *attempts in ends:
        at = NOW - timedelta(minutes=minutes)
        times = dict.fromkeys(("expires_at", "created_at", "ended_at"), at)
        job = {"chat_id": 7, "user_id": 7, "download_attempts": attempts[0] if attempts else 1}
        tally = Tally(id="job", round=0, site="", counts=counts, **times, **job)
        totals = totals.counting(tally, None, at)
    return totals


@pytest.mark.parametrize(
    ("ends", "is_bad"),
    [
        ([], False),
        ([(1, FAULT)] * 2, False),
        ([(1, FAULT)] * 3, True),
        ([*[(2, DELIVERED)] * 6, *[(1, FAULT)] * 3], True),
        ([*[(2, DELIVERED)] * 9, *[(1, FAULT)] * 4], False),
        ([*[(2, DELIVERED)] * 9, *[(1, FAULT)] * 5], True),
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
        ([(1, DELIVERED, 0)], False),
        ([(1, FAULT)], False),
        ([(6, DELIVERED)], False),
        ([(4, DELIVERED), (9, DELIVERED), (1, FAULT)], True),
    ],
)
def test_only_a_recent_new_video_shows_that_sites_work(ends, expected):
    assert totals_of(ends).is_fetching_well(NOW) is expected
