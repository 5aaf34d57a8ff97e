"""Trouble that a test orders for calls yet to come."""

import threading
from dataclasses import dataclass
from typing import Self, TypeVar

from clipferry_ops.simulator.calls import Call, Refusal


@dataclass(kw_only=True)
class Fault:
    method: str | None
    chat_id: int | None
    times: int = 1

    def applies_to(self, call: Call) -> bool:
        return self.method in {None, call.method} and self.chat_id in {None, call.chat_id}


@dataclass(kw_only=True)
class Failure(Fault):
    refusal: Refusal


class LostReply(Fault):
    """The call takes effect, and then the connection breaks."""


class Hold(Fault):
    """Stops one call, once read, before it takes effect. Leaving its `with` block releases it."""

    def __init__(self, *, method: str | None, chat_id: int | None) -> None:
        super().__init__(method=method, chat_id=chat_id)
        self.begun = threading.Event()
        self._released = threading.Event()

    def wait_until_begun(self, timeout: float = 30) -> None:
        if not self.begun.wait(timeout):
            raise TimeoutError(f"No {self.method or 'call'} came to be held within {timeout} s")

    def release(self) -> None:
        self.times = 0
        self._released.set()

    def block(self) -> None:
        self.begun.set()
        self._released.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()


class UploadHold(Hold):
    """Stops reading a call where its first file begins."""


F = TypeVar("F", bound=Fault)


class Faults:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._faults: list[Fault] = []

    def add(self, fault: F) -> F:
        with self._lock:
            self._faults.append(fault)
        return fault

    def take(self, kind: type[F], call: Call) -> F | None:
        """Spend one use of the oldest fault of exactly this kind that applies."""
        with self._lock:
            for fault in self._faults:
                if type(fault) is kind and fault.times > 0 and fault.applies_to(call):
                    fault.times -= 1
                    return fault
        return None

    def clear(self, chat_id: int | None = None) -> None:
        with self._lock:
            for fault in self._faults:
                if chat_id in {None, fault.chat_id}:
                    fault.times = 0
                    if isinstance(fault, Hold):
                        fault.release()
