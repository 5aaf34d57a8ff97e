from datetime import timedelta

import pytest

from clipferry.adapters.aws.table import DynamoRecords
from clipferry.domain.chats import ChatJobs
from clipferry.steps.errors import Conflict
from clipferry.steps.records import change


@pytest.fixture
def records(bot, backend):
    return DynamoRecords(backend.table, ChatJobs, bot.now)


@pytest.fixture
def record(bot):
    return ChatJobs(id="1", expires_at=bot.now() + timedelta(hours=1))


def test_of_two_writes_from_one_revision_the_second_is_shown_the_first(records, record):
    stored = records.save(record)
    first = records.save(stored.but(job_ids=("a",)))

    with pytest.raises(Conflict) as conflict:
        records.save(stored.but(job_ids=("b",)))
    assert conflict.value.stored == first == records.get("1")


def test_a_change_from_a_stale_copy_loses_nothing(records, record):
    for job_id in "ab":
        change(records, record, lambda it, new=job_id: it.but(job_ids=(*it.job_ids, new)))

    assert records.get("1").job_ids == ("a", "b")


def test_an_expired_record_is_absent_although_dynamodb_still_has_it(bot, records, record):
    records.save(record)
    bot.skip(hours=2)

    assert (records.get("1"), records.get_many(["1"])) == (None, [])
    fresh = records.save(record.but(expires_at=bot.now() + timedelta(hours=1)))
    assert records.get("1") == fresh


def test_a_write_that_botocore_repeats_is_no_conflict(records, record, monkeypatch):
    put_item = records._client.put_item
    monkeypatch.setattr(records._client, "put_item", lambda **it: put_item(**it) and put_item(**it))

    assert records.save(record) == records.get("1")
