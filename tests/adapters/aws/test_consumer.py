"""The consumer carries out each message's disposition on SQS."""

from datetime import timedelta
from time import time
from types import SimpleNamespace

import pytest
from pydantic import TypeAdapter

from clipferry.adapters.aws.consumer import FifoConsumer
from clipferry.adapters.aws.queues import SqsQueue
from clipferry.domain.jobs.queue_messages import Download
from clipferry.steps.ports.errors import FloodWait, Outage

BODY = '{"v":1,"job_id":"a","chat_id":1,"lane":"1:0"}'


class Watched(SqsQueue):
    def hide(self, receipt_handle, span):
        super().hide(receipt_handle, span)
        self.hidden_seconds = round(span.total_seconds())


@pytest.fixture
def deliver(backend, new_queue):
    sqs = backend.aws.client("sqs")

    def deliver(error=None, *, body=BODY, receives=1, age_seconds=0):
        url, dead_url, abandoned = new_queue(), new_queue(), []
        queue = Watched(url)
        queue.send_body(body, group="chat")
        (message,) = sqs.receive_message(QueueUrl=url)["Messages"]

        def step(message, context):
            if error:
                raise error

        consumer = FifoConsumer(
            "test",
            TypeAdapter(Download),
            step,
            abandoned.append,
            queue,
            SqsQueue(dead_url),
            timedelta(seconds=30),
        )
        record = {
            "messageId": message["MessageId"],
            "receiptHandle": message["ReceiptHandle"],
            "body": body,
            "attributes": {
                "ApproximateReceiveCount": str(receives),
                "SentTimestamp": str(int((time() - age_seconds) * 1000)),
                "MessageGroupId": "chat",
            },
        }
        context = SimpleNamespace(get_remaining_time_in_millis=lambda: 60_000)
        failures = consumer.consume({"Records": [record]}, context)["batchItemFailures"]
        dead = sqs.receive_message(QueueUrl=dead_url).get("Messages", [])
        return SimpleNamespace(
            back_in_seconds=queue.hidden_seconds if failures else None,
            dead=[message["Body"] for message in dead],
            abandoned=abandoned,
        )

    return deliver


def test_a_handled_message_is_left_for_lambda_to_delete(deliver):
    result = deliver()
    assert (result.back_in_seconds, result.dead) == (None, [])


def test_a_deferred_message_comes_back_when_asked_and_never_dies_of_waiting(deliver):
    result = deliver(FloodWait(timedelta(seconds=40)), receives=900)
    assert (result.back_in_seconds, result.dead) == (40, [])


@pytest.mark.parametrize(("age_seconds", "wait_seconds"), [(0, 1), (600, 60), (86_400, 900)])
def test_in_an_outage_a_message_waits_a_tenth_of_its_age(deliver, age_seconds, wait_seconds):
    assert deliver(Outage("down"), age_seconds=age_seconds).back_in_seconds == wait_seconds


def test_a_message_of_a_newer_format_waits(deliver):
    result = deliver(body='{"v":2,"anything":[]}', receives=50)
    assert (result.back_in_seconds, result.dead) == (1, [])


def test_a_bug_is_retried_soon_and_logged_without_its_text(deliver, logged):
    result = deliver(KeyError("a user's words"), receives=3)

    assert (result.back_in_seconds, result.dead, result.abandoned) == (4, [], [])
    assert [line["error"] for line in logged() if "error" in line] == ["KeyError"]
    assert "words" not in str(logged())


def test_a_message_that_keeps_failing_is_dead_lettered_and_its_user_told(deliver):
    result = deliver(KeyError(), receives=5)

    assert (result.back_in_seconds, result.dead) == (None, [BODY])
    assert result.abandoned == [Download(job_id="a", chat_id=1, lane="1:0")]
