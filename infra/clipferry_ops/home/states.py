"""What a worker tells its supervisor that it is doing, and for how long it may do it."""

from enum import StrEnum

STATE_EVENT = "worker_state"
LONG_POLL_SECONDS = 20  # The most that SQS allows.
JOB_SECONDS = 900  # The Lambda downloader's timeout.
# For one connection or one read. A full uplink delays a packet by seconds. S3 gets longer.
AWS_TIMEOUT_SECONDS = 15


class State(StrEnum):
    STARTING = "starting"
    POLLING = "polling"
    WORKING = "working"
    CUT_OFF = "cut_off"
    """Its last poll failed."""

    @property
    def is_able(self) -> bool:
        return self in (State.POLLING, State.WORKING)

    @property
    def limit_seconds(self) -> int:
        """A worker that has said nothing new by then is stuck, and is killed."""
        return {
            State.STARTING: 300,  # A small board warms up several copies of yt-dlp at once.
            State.POLLING: LONG_POLL_SECONDS + 2 * AWS_TIMEOUT_SECONDS,
            State.WORKING: JOB_SECONDS,
            State.CUT_OFF: 300,  # A lookup in DNS has no timeout of ours.
        }[self]
