"""How an operator's command fails."""


class CommandFailed(Exception):
    """The message is one line, says what to do, and holds no secret."""
