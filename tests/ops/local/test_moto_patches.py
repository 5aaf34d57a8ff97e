"""Each test shows something that AWS does, and that moto does only once it is patched."""

import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from botocore.exceptions import ClientError
from moto.dynamodb.models.table import Table
from moto.s3.models import s3_backends

from clipferry_ops.local import moto_patches
from clipferry_ops.local.aws import CALLS_PATH, LocalAws


@pytest.fixture(scope="module")
def aws():
    with LocalAws() as aws:
        yield aws


class Fifo:
    def __init__(self, aws, name):
        self.sqs = aws.client("sqs")
        created = self.sqs.create_queue(QueueName=f"{name}.fifo", Attributes={"FifoQueue": "true"})
        self.url = created["QueueUrl"]

    def send(self, body, group="a"):
        self.sqs.send_message(
            QueueUrl=self.url, MessageBody=body, MessageGroupId=group, MessageDeduplicationId=body
        )

    def receive(self, wait=0, visibility=60):
        reply = self.sqs.receive_message(
            QueueUrl=self.url, WaitTimeSeconds=wait, VisibilityTimeout=visibility
        )
        return reply.get("Messages", [None])[0]

    def delete(self, message):
        self.sqs.delete_message(QueueUrl=self.url, ReceiptHandle=message["ReceiptHandle"])


@pytest.fixture
def fifo(aws):
    return Fifo(aws, f"queue-{time.monotonic_ns()}")


def test_a_conditional_write_has_one_winner(aws, monkeypatch):
    dynamodb = aws.client("dynamodb")
    dynamodb.create_table(
        TableName="races",
        BillingMode="PAY_PER_REQUEST",
        AttributeDefinitions=[{"AttributeName": "pk", "AttributeType": "S"}],
        KeySchema=[{"AttributeName": "pk", "KeyType": "HASH"}],
    )
    get_item = Table.get_item

    def get_item_and_linger(*args, **kwargs):  # Widens the gap between the check and the write.
        item = get_item(*args, **kwargs)
        time.sleep(0.02)
        return item

    def wins(_):
        try:
            dynamodb.put_item(
                TableName="races",
                Item={"pk": {"S": "prize"}},
                ConditionExpression="attribute_not_exists(pk)",
            )
        except dynamodb.exceptions.ConditionalCheckFailedException:
            return False
        return True

    monkeypatch.setattr(Table, "get_item", get_item_and_linger)
    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(wins, range(8))) == 1


def test_long_polls_never_hold_two_messages_of_one_group(fifo):
    with ThreadPoolExecutor(3) as pool:
        polls = [pool.submit(fifo.receive, wait=1) for _ in range(3)]
        fifo.send("first")
        fifo.send("second")

    assert [poll.result()["Body"] for poll in polls if poll.result()] == ["first"]


def test_a_long_poll_gets_a_groups_next_message_once_the_last_is_deleted(fifo):
    fifo.send("first")
    fifo.send("second")
    first = fifo.receive()

    with ThreadPoolExecutor(1) as pool:
        poll = pool.submit(fifo.receive, wait=20)
        assert fifo.receive() is None
        fifo.delete(first)

    assert poll.result()["Body"] == "second"


def test_a_long_poll_gets_a_message_whose_visibility_runs_out_before_its_successor(fifo):
    fifo.send("first")
    fifo.send("second")
    fifo.receive(visibility=1)

    assert fifo.receive(wait=20)["Body"] == "first"


def test_a_deduplication_id_outlives_its_message_by_five_minutes(fifo, monkeypatch):
    fifo.send("once")
    fifo.delete(fifo.receive())

    fifo.send("once")
    assert fifo.receive() is None

    monkeypatch.setattr(moto_patches, "_now_ms", lambda: (time.time() + 301) * 1000)
    fifo.send("once")
    assert fifo.receive()["Body"] == "once"


@pytest.mark.parametrize("character", ["\x00", "\x1b", "\ufffe", "\uffff"])
def test_a_body_with_a_character_that_xml_forbids_is_refused(fifo, character):
    with pytest.raises(ClientError, match="InvalidMessageContents"):
        fifo.send(f"a{character}")


def test_a_body_may_hold_emoji_and_line_breaks(fifo):
    fifo.send("🎬\n")

    assert fifo.receive()["Body"] == "🎬\n"


def test_a_large_object_is_kept_in_a_file_and_comes_back_whole(aws):
    s3, content = aws.client("s3"), b"\xff" * (moto_patches.SPILL_BYTES + 1)
    s3.create_bucket(Bucket="large")

    s3.put_object(Bucket="large", Key="blobs/a b", Body=content)

    stored = s3_backends[aws.account_id]["aws"].get_object("large", "blobs/a b")
    assert stored._value_buffer.name is not None
    assert s3.get_object(Bucket="large", Key="blobs/a b")["Body"].read() == content


def test_calls_are_counted_by_who_made_them(aws):
    for _ in range(2):
        aws.client("s3", access_key="Counted").list_buckets()

    calls = httpx.get(aws.url + CALLS_PATH, trust_env=False).json()

    [call] = [call for call in calls if call["access_key"] == "Counted"]
    assert (call["service"], call["operation"], call["count"]) == ("s3", "ListBuckets", 2)


def test_two_servers_share_no_queues(fifo):
    with LocalAws() as other:
        assert "QueueUrls" not in other.client("sqs").list_queues()
