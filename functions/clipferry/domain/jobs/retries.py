"""How long to wait, and when to stop."""

from datetime import timedelta

MAX_ATTEMPTS = 3  # A deferred message holds back its lane, so we give up early.
MAX_DELIVERY_ATTEMPTS = 6  # The video is paid for by now, so it gets about a minute of tries.
MAX_RECEIVES_WITH_BUG = 5
MAX_ROUNDS = 5  # Retry is charged to no quota, so it cannot go on for ever.

_SECOND = timedelta(seconds=1)  # SQS counts visibility in whole seconds.


def download_retry_delay(attempts: int) -> timedelta:
    return timedelta(seconds=3**attempts)


def delivery_retry_delay(attempts: int) -> timedelta:
    return timedelta(seconds=2**attempts)


def bug_retry_delay(receives: int) -> timedelta:
    return timedelta(seconds=2 ** (receives - 1))


def outage_delay(age: timedelta) -> timedelta:
    """Quick after a blip, yet a message's 1,000 receives last over a week."""
    return min(max(age / 10, _SECOND), timedelta(minutes=15))


def lease_delay(age: timedelta) -> timedelta:
    """The holder may finish at any moment, and a user is waiting."""
    return min(outage_delay(age), timedelta(seconds=10))


def update_outage_delay(receives: int) -> timedelta:
    """An update has only five receives. These waits spread them over a minute and a half."""
    return timedelta(seconds=4 ** (receives - 1))
