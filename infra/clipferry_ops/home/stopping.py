"""Turns a signal to stop into an exception on the main thread, which cleans up as it unwinds."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from clipferry.steps.ports.errors import Interrupted

GRACE_SECONDS = 4  # A worker that has not given its job back by then is killed.
_STOP_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)


def interrupt_on_signals() -> None:
    for number in _STOP_SIGNALS:
        is_under_nohup = number == signal.SIGHUP and signal.getsignal(number) == signal.SIG_IGN
        if not is_under_nohup:
            signal.signal(number, _interrupt)
    sys.unraisablehook = _interrupt_again


def ignore_signals() -> None:
    """A signal must not cut a clean-up short. A child would inherit SIG_IGN, but not a handler."""
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: None)


@contextmanager
def signals_held() -> Iterator[None]:
    """Puts off a stop until the block ends, so that what the block starts can be ended."""
    held: list[int] = []
    handlers = {
        it: signal.signal(it, lambda number, _: held.append(number)) for it in _STOP_SIGNALS
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if held:
            signal.raise_signal(held[0])


def _interrupt(*_: object) -> NoReturn:
    ignore_signals()
    raise Interrupted


def _interrupt_again(unraisable: "sys.UnraisableHookArgs") -> None:
    """Python drops the exception if the signal comes while a finaliser runs."""
    if unraisable.exc_type is Interrupted:
        signal.signal(signal.SIGALRM, _interrupt)
        signal.setitimer(signal.ITIMER_REAL, 0.01)
    else:
        sys.__unraisablehook__(unraisable)
