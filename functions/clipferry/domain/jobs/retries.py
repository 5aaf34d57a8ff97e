"""The retry delays and the limits on attempts, for downloads, deliveries, bugs and outages."""

from datetime import timedelta

MAX_ATTEMPTS = 3  # A download that waits to retry blocks the jobs behind it, so give up early.
MAX_DELIVERY_ATTEMPTS = 6  # About a minute of tries, so as not to waste a finished download.
MAX_RECEIVES_WITH_BUG = 5
MAX_ROUNDS = 5  # A press of Retry uses no more quota that day, so the presses need a limit.

_SECOND = timedelta(seconds=1)  # SQS counts visibility in whole seconds.


def download_retry_delay(attempts: int) -> timedelta:
    return timedelta(seconds=3**attempts)


def delivery_retry_delay(attempts: int) -> timedelta:
    return timedelta(seconds=2**attempts)


def bug_retry_delay(receives: int) -> timedelta:
    return timedelta(seconds=2 ** (receives - 1))


def outage_delay(age: timedelta) -> timedelta:
    """Short after a brief outage, yet long enough that a message's 1,000 receives last a week."""
    return min(max(age / 10, _SECOND), timedelta(minutes=15))


def lease_delay(age: timedelta) -> timedelta:
    """A short wait, since the lease's holder may finish at any moment and a user is waiting."""
    return min(outage_delay(age), timedelta(seconds=10))


def update_outage_delay(receives: int) -> timedelta:
    """An update has only five receives. These waits spread them over a minute and a half."""
    return timedelta(seconds=4 ** (receives - 1))
