"""What can go wrong in the local stack."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager


class CannotRun(Exception):
    """The stack cannot start or go on. The message tells the operator why, and holds no secret."""


class InvocationFailed(Exception):
    """A handler raised an error, crashed or ran out of time."""


@contextmanager
def listening_on(port: int) -> Iterator[None]:
    """Explains a port that is busy or not ours to take."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.EADDRINUSE, errno.EACCES):
            raise
        raise CannotRun(
            f"Cannot listen on port {port}: {error.strerror}. "
            "Choose another with --port; 0 picks a free one."
        ) from None
