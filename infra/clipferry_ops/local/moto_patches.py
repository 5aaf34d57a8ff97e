"""Where moto differs from AWS in ways that would break our promises, and the patch for each."""

import copy
import os
import re
import threading
import time
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

import moto.core.responses
from moto.core.serialize import BaseJSONSerializer
from moto.core.utils import method_names_from_class
from moto.sqs.exceptions import SQSException
from moto.sqs.models import Message, Queue, SQSBackend, _filter_message_attributes

DEDUPLICATION_MS = 300_000
SPILL_BYTES = 1_000_000  # A larger S3 object is kept in a file. Each one holds a descriptor.
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")

_locks = {service: threading.Condition() for service in ("dynamodb", "s3", "sns", "sqs", "ssm")}
_sent_at_ms: WeakKeyDictionary[Queue, OrderedDict[str, float]] = WeakKeyDictionary()
_moto_validate_message = SQSBackend._validate_message
_moto_serialize_structure = BaseJSONSerializer._serialize_type_structure


@cache
def install() -> None:
    """Patches moto for the rest of this process's life."""
    os.environ["MOTO_S3_DEFAULT_KEY_BUFFER_SIZE"] = str(SPILL_BYTES)
    for owner, name, patch in [
        (SQSBackend, "receive_message", _receive_message),
        (SQSBackend, "_validate_message", _validate_message),
        (Queue, "add_message", _add_message),
        # Only for speed: moto lists a class's methods anew for every call.
        (moto.core.responses, "method_names_from_class", cache(method_names_from_class)),
        (BaseJSONSerializer, "_serialize_type_structure", _serialize_structure),
    ]:
        setattr(owner, name, patch)


@contextmanager
def one_at_a_time(service: str, operation: str) -> Iterator[None]:
    """moto checks a condition and then writes, with no lock: a race would have two winners."""
    with _locks[service]:
        yield
        if operation != "ReceiveMessage":
            _locks[service].notify_all()  # A long poll may have something to take now.


def _receive_message(
    backend: SQSBackend,
    queue_name: str,
    count: int,
    wait_seconds: int,
    visibility_seconds: int,
    attribute_names: list[str] | None = None,
) -> list[Message]:
    """moto's own long poll hands out two messages of one group, and spins on a blocked group."""
    queue = backend.get_queue(queue_name)
    deadline_ms = _now_ms() + wait_seconds * 1000
    with _locks["sqs"]:
        while True:
            now_ms = _now_ms()
            taken = _take(queue, count, visibility_seconds, now_ms)
            if taken or now_ms >= deadline_ms:
                break
            due_ms = [due for message in queue._messages if (due := _due_ms(message)) > now_ms]
            _locks["sqs"].wait((min([deadline_ms, *due_ms]) - now_ms) / 1000)
    for message in taken:
        _filter_message_attributes(message, attribute_names or [])
    return taken


def _take(queue: Queue, count: int, visibility_seconds: int, now_ms: float) -> list[Message]:
    busy_groups = {message.group_id for message in queue._messages if _due_ms(message) > now_ms}
    taken: list[Message] = []
    for message in list(queue._messages):
        if _due_ms(message) > now_ms or (queue.fifo_queue and message.group_id in busy_groups):
            continue
        policy = queue.redrive_policy
        if policy and message.approximate_receive_count >= policy["maxReceiveCount"]:
            assert queue.dead_letter_queue is not None
            queue._messages.remove(message)
            queue.dead_letter_queue._messages.append(message)
            _locks["sqs"].notify_all()
            continue
        message.mark_received(visibility_seconds)
        taken.append(copy.copy(message))
        if len(taken) == count:
            break
    return taken


def _add_message(queue: Queue, message: Message) -> None:
    """moto forgets a deduplication id as soon as its message is deleted."""
    if queue.fifo_queue and message.deduplication_id:
        sent_at_ms = _sent_at_ms.setdefault(queue, OrderedDict())
        while sent_at_ms and next(iter(sent_at_ms.values())) <= _now_ms() - DEDUPLICATION_MS:
            sent_at_ms.popitem(last=False)
        if message.deduplication_id in sent_at_ms:
            return
        sent_at_ms[message.deduplication_id] = _now_ms()
    queue._messages.append(message)


def _validate_message(
    backend: SQSBackend, queue: Queue, message_body: str, *args: Any, **kwargs: Any
) -> None:
    """SQS takes only the characters that XML allows; moto takes any."""
    if _NOT_XML.search(message_body):
        raise SQSException("InvalidMessageContents", "The message holds an invalid character.")
    _moto_validate_message(backend, queue, message_body, *args, **kwargs)


def _serialize_structure(
    serializer: BaseJSONSerializer, serialized: Any, value: Any, shape: Any, key: str
) -> None:
    """Only for speed: moto looks for all ten types in each DynamoDB value, under several names."""
    if shape.name == "AttributeValue" and isinstance(value, dict):
        match list(value.items()):
            case [("S" | "N", str())]:
                serialized[key] = value
                return
    _moto_serialize_structure(serializer, serialized, value, shape, key)


def _due_ms(message: Message) -> float:
    return max(message.visible_at, message.delayed_until)


def _now_ms() -> float:
    return time.time() * 1000
