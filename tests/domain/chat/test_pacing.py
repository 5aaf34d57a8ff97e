from bisect import bisect_left

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clipferry.domain.chat.pacing import MAX_SKEW_SECONDS, Pace, RateLimits

RULES = RateLimits(overall_per_second=27, group_per_minute=19, chat_per_minute=57, chat_burst=4)
START = 1_800_000_000


def most_within(times, seconds):
    times = sorted(times)
    return max(bisect_left(times, time + seconds - 1e-5) - n for n, time in enumerate(times))


def slots(rule, calls):
    """The true time of each slot, when senders whose clocks differ ask one after another."""
    pace, now, granted = Pace.idle("key"), START, []
    for pause, cost, skew in calls:
        now += pause
        at = pace.earliest(rule, cost=cost, now=now + skew)
        pace = pace.granted(rule, cost=cost, at=at)
        granted += [at - skew] * cost
    return granted


CALLS = st.lists(
    st.tuples(
        st.sampled_from([0, 0, 0, 0.01, 0.5, 1, 30]),
        st.sampled_from([1, 1, 1, 2, 9, 10]),
        st.sampled_from([0, MAX_SKEW_SECONDS]) | st.floats(0, MAX_SKEW_SECONDS),
    ),
    min_size=20,
    max_size=120,
)


@given(CALLS)
@pytest.mark.parametrize(
    ("rule", "seconds", "limit"),
    [(RULES.overall, 1, 30), (RULES.for_chat(-1, None), 60, 19), (RULES.for_chat(1, 12), 60, 12)],
)
def test_no_window_holds_more_slots_than_its_limit(rule, seconds, limit, calls):
    assert most_within(slots(rule, calls), seconds) <= limit


def test_the_whole_budget_is_there_to_be_used():
    assert slots(RULES.overall, [(0, 1, 0)] * 2700)[-1] - START < 100
    assert slots(RULES.for_chat(-1, None), [(0, 1, 0)] * 57)[-1] - START < 140


def test_a_private_chat_gets_a_burst_and_then_about_one_a_second():
    times = [round(it - START) for it in slots(RULES.for_chat(1, None), [(0, 1, 0)] * 8)]
    assert times == [0, 0, 0, 0, 1, 2, 3, 4]


def test_a_chat_can_have_no_rule():
    assert set(slots(RULES.for_chat(-1, 0), [(0, 10, 0)] * 9)) == {START}


def test_429s_in_a_row_close_broadcasts_for_longer_up_to_a_minute_or_what_was_asked():
    pace, waits = Pace.idle("bulk"), []
    for asked_seconds in [3600] * 8 + [5]:
        now = pace.closed_until
        pace = pace.backed_off(asked_seconds, now)
        waits.append(pace.closed_until - now)

    assert waits == [1, 2, 4, 8, 16, 32, 60, 60, 5]
