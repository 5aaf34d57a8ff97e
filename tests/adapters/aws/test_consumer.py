"""The consumer carries out each message's disposition on SQS."""

from datetime import timedelta
from threading import Event
from time import time
from types import SimpleNamespace

import pytest
from pydantic import TypeAdapter

from clipferry.adapters.aws.consumer import FifoConsumer
from clipferry.adapters.aws.queues import SqsQueue
from clipferry.adapters.aws.table import DynamoTable
from clipferry.adapters.machine import now
from clipferry.domain.jobs.queue_messages import Download
from clipferry.steps.ports.errors import FloodWait, Outage

BODY = '{"v":1,"job_id":"a","chat_id":1,"lane":"1:0"}'


class Watched(SqsQueue):
    hidden_seconds, is_deleted = None, False

    def hide(self, receipt_handle, span):
        super().hide(receipt_handle, span)
        self.hidden_seconds = round(span.total_seconds())

    def delete(self, receipt_handle):
        super().delete(receipt_handle)
        self.is_deleted = True


@pytest.fixture
def deliver(backend, new_queue):
    """Each call in a test delivers a message with the same id."""
    sqs, url_of_test = backend.aws.client("sqs"), new_queue()

    def deliver(error=None, *, body=BODY, receives=1, age_seconds=0, hangs=False, handle=None):
        url, dead_url, abandoned, is_counted = new_queue(), new_queue(), [], Event()
        queue = Watched(url)
        queue.send_body(body, group="chat")
        (message,) = sqs.receive_message(QueueUrl=url)["Messages"]

        def step(message, context):
            if hangs:
                assert is_counted.wait(10)
            if error:
                raise error

        class Table(DynamoTable):
            def save(self, record):
                saved = super().save(record)
                is_counted.set()
                return saved

        consumer = FifoConsumer(
            "test",
            TypeAdapter(Download),
            step,
            abandoned.append,
            queue,
            SqsQueue(dead_url),
            timedelta(seconds=30),
            Table(backend.table, now),
        )
        record = {
            "messageId": url_of_test[-40:],
            "receiptHandle": handle or message["ReceiptHandle"],
            "body": body,
            "attributes": {
                "ApproximateReceiveCount": str(receives),
                "SentTimestamp": str(int((time() - age_seconds) * 1000)),
                "MessageGroupId": "chat",
            },
        }
        context = SimpleNamespace(get_remaining_time_in_millis=lambda: 3050 if hangs else 60_000)
        failures = consumer.consume({"Records": [record]}, context)["batchItemFailures"]
        dead = sqs.receive_message(QueueUrl=dead_url).get("Messages", [])
        return SimpleNamespace(
            back_in_seconds=queue.hidden_seconds if failures else None,
            dead=[message["Body"] for message in dead],
            abandoned=abandoned,
            is_deleted=queue.is_deleted,
        )

    return deliver


def test_a_handled_message_is_left_for_lambda_to_delete(deliver):
    result = deliver()
    assert (result.back_in_seconds, result.dead) == (None, [])


def test_a_deferred_message_comes_back_when_asked_and_never_dies_of_waiting(deliver):
    result = deliver(FloodWait(timedelta(seconds=40)), receives=400)
    assert (result.back_in_seconds, result.dead) == (40, [])


@pytest.mark.parametrize(("age_seconds", "wait_seconds"), [(0, 1), (600, 60), (86_400, 900)])
def test_in_an_outage_a_message_waits_a_tenth_of_its_age(deliver, age_seconds, wait_seconds):
    assert deliver(Outage("down"), age_seconds=age_seconds).back_in_seconds == wait_seconds


def test_a_message_of_a_newer_format_waits(deliver):
    result = deliver(body='{"v":2,"anything":[]}', receives=50)
    assert (result.back_in_seconds, result.dead) == (1, [])


def test_a_bug_is_retried_soon_and_logged_without_its_text(deliver, logged):
    result = deliver(KeyError("a user's words"), receives=3)

    assert (result.back_in_seconds, result.dead, result.abandoned) == (1, [], [])
    assert [line["error"] for line in logged() if "error" in line] == ["KeyError"]
    assert "words" not in str(logged())


def test_a_message_that_keeps_failing_is_dead_lettered_and_its_user_told(deliver):
    *earlier, result = [deliver(KeyError(), receives=50 + number) for number in range(5)]

    assert [(it.back_in_seconds, it.dead) for it in earlier] == [(1, []), (2, []), (4, []), (8, [])]
    assert (result.back_in_seconds, result.dead) == (None, [BODY])
    assert result.abandoned == [Download(job_id="a", chat_id=1, lane="1:0")]


def test_a_step_that_keeps_timing_out_is_dead_lettered_before_its_function_dies(deliver, logged):
    *earlier, result = [deliver(hangs=True) for _ in range(5)]

    assert not any(it.dead or it.is_deleted for it in earlier)
    assert (result.dead, result.is_deleted, len(result.abandoned)) == ([BODY], True, 1)
    assert [line["error"] for line in logged() if "error" in line] == ["TimeoutError"] * 5


def test_a_failed_change_of_visibility_is_logged(deliver, logged):
    deliver(Outage("down"), handle="stale")
    assert "visibility_change_failed" in [line["message"] for line in logged()]
