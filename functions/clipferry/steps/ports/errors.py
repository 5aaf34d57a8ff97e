"""What the ports raise, named for what happened. None holds a user's text or a secret."""

from datetime import timedelta
from typing import TYPE_CHECKING

from clipferry.domain.jobs.retries import outage_delay
from clipferry.domain.records import Record

if TYPE_CHECKING:  # Ingress needs these errors, but not the models of every cache.
    from clipferry.domain.media.caches import SentFile


class Defer(Exception):
    """The message goes back to its queue and waits there, holding no function."""

    def __init__(self, reason: str, delay: timedelta | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.delay = delay
        """None if the right delay is unknown. The wait then grows with the message's age."""

    def wait(self, message_age: timedelta) -> timedelta:
        return outage_delay(message_age) if self.delay is None else self.delay


class Outage(Defer):
    """A service fails for everyone, or turns our credentials down."""


class SendFailed(Outage):
    """A call got a server error or no answer. Only a ping tells an outage from a bad file."""

    def __init__(self, reason: str, *, may_arrive: bool) -> None:
        super().__init__(reason)
        self.may_arrive = may_arrive
        """The platform has the whole call, and hanging up does not cancel it."""


class FloodWait(Defer):
    def __init__(self, delay: timedelta) -> None:
        super().__init__("flood_wait", delay)


class LeaseHeld(Defer):
    """Another function is making the result that this one needs."""


class Conflict(Exception):
    """The stored record is not the one that the write derived from."""

    def __init__(self, stored: Record | None) -> None:
        super().__init__()
        self.stored = stored


class JobStopped(Exception):
    """The download must stop: its job was cancelled or refused, or awaits the user's consent."""


class Interrupted(BaseException):
    """The process has been told to stop, and its work is to be given back.

    A signal handler raises it at any point, so it must pass the libraries' `except Exception`.
    """


class SoundMissing(Exception):
    """A download is mute, and another of its item's streams may have the sound."""


class BlobMissing(Exception):
    pass


class Refused(Exception):
    """The chat platform will never accept this call."""


class UnknownRefusal(Refused):
    """Its words are new to us, so the cause may be the chat, the message or the file."""


class ChatGone(Refused):
    """The bot was blocked or removed, or the chat is no more."""


class Blocked(ChatGone):
    """A user has blocked the bot or closed their account, or a group has removed the bot."""

    def __init__(self, reason: str, cause: str = "") -> None:
        super().__init__(reason)
        self.cause = cause or reason
        """Which of those it was, if the platform has said."""


class NoRights(Refused):
    pass


class MessageGone(Refused):
    pass


class MessageHasMedia(MessageGone):
    """The message has no text to edit, because it has become a video."""


class FileIdRejected(Refused):
    def __init__(self, sent: tuple["SentFile", ...]) -> None:
        super().__init__("file_id_rejected")
        self.sent = sent
