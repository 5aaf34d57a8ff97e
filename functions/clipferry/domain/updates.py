"""What happened in a chat, in our own words. It holds the links of a message but not its text."""

from clipferry.domain.values import ChatId, MessageId, UserId, Value


class Origin(Value):
    """The message that asked for something, and so the place where the answer belongs."""

    chat_id: ChatId
    is_private: bool
    message_id: MessageId
    topic_id: int | None = None
    user_id: UserId
    """For an anonymous admin or a channel, the id of the chat that they speak as."""


class Command(Value):
    name: str
    addressee: str | None = None
    """The bot named after the @, in lower case."""
    arguments: str = ""
    """The start of what follows it, without the links."""


class Update(Value):
    id: int
    origin: Origin
    command: Command | None = None
    links: tuple[str, ...] = ()
    links_left_out: int = 0
    replied_links: tuple[str, ...] = ()
    """For a command: the links of the message that it answers."""

    @property
    def group(self) -> str:
        """Updates of one group are handled in order."""
        return str(self.origin.chat_id)
