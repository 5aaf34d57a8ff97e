"""What can go wrong in the local stack."""


class CannotRun(Exception):
    """The stack cannot start or go on. The message tells the operator why, and holds no secret."""


class InvocationFailed(Exception):
    """A handler raised an error, crashed or ran out of time."""
