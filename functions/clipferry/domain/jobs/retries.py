"""The retry delays and the limits on attempts, for downloads, deliveries, bugs and outages."""

from datetime import timedelta

MAX_ATTEMPTS = 3  # A download that waits to retry blocks the jobs behind it, so give up early.
MAX_DELIVERY_ATTEMPTS = 6  # About a minute of tries, so as not to waste a finished download.
MAX_UNANSWERED_SENDS = 2  # Each may still arrive, and so be one more copy in the chat.
MAX_RECEIVES_WITH_BUG = 5  # Receives that ended in a wait are not among them.
MAX_ROUNDS = 5  # A press of Retry counts as no further link that day, so the presses need a limit.
LONGEST_WAIT = timedelta(days=7)
"""How long a message is sure to survive in its queue, and a job to wait for its download."""

_SECOND = timedelta(seconds=1)  # SQS counts visibility in whole seconds.
_FREE_RECEIVES = 500  # Half of what SQS allows a message.


def download_retry_delay(attempts: int) -> timedelta:
    return timedelta(seconds=3**attempts)


def delivery_retry_delay(attempts: int) -> timedelta:
    return timedelta(seconds=2**attempts)


def bug_retry_delay(bugs: int) -> timedelta:
    return timedelta(seconds=2 ** (bugs - 1))


def outage_delay(age: timedelta) -> timedelta:
    """The wait is short after a brief outage, and grows so that a long one costs little."""
    return min(max(age / 10, _SECOND), timedelta(minutes=15))


def lease_delay(age: timedelta) -> timedelta:
    """A short wait, since the lease's holder may finish at any moment and a user is waiting."""
    return min(outage_delay(age), timedelta(seconds=10))


def least_delay(receives: int) -> timedelta:
    """Spreads a message's last receives over LONGEST_WAIT, however often it has asked to poll."""
    return timedelta(seconds=5 * max(receives - _FREE_RECEIVES, 0))
