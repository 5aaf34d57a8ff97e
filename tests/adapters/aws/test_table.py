from datetime import timedelta

import pytest

from clipferry.adapters.aws.table import DynamoTable
from clipferry.domain.chat.chat_profiles import ChatProfile
from clipferry.steps.ports.errors import Conflict
from clipferry.steps.shared.records import update_record


@pytest.fixture
def table(bot, backend):
    return DynamoTable(backend.table, bot.now)


@pytest.fixture
def record(bot):
    return ChatProfile(id="1", expires_at=bot.now() + timedelta(hours=1))


def test_of_two_writes_from_one_revision_the_second_is_shown_the_first(table, record):
    stored = table.save(record)
    first = table.save(stored.but(job_ids=("a",)))

    with pytest.raises(Conflict) as conflict:
        table.save(stored.but(job_ids=("b",)))
    assert conflict.value.stored == first == table.get(ChatProfile, "1")


def test_a_change_from_a_stale_copy_loses_nothing(table, record):
    for job_id in "ab":
        update_record(table, record, lambda it, new=job_id: it.but(job_ids=(*it.job_ids, new)))

    assert table.get(ChatProfile, "1").job_ids == ("a", "b")


def test_an_expired_record_is_absent_although_dynamodb_still_has_it(bot, table, record):
    table.save(record)
    bot.skip(hours=2)

    assert (table.get(ChatProfile, "1"), table.get_many([(ChatProfile, "1")]).all(ChatProfile)) == (
        None,
        [],
    )
    fresh = table.save(record.but(expires_at=bot.now() + timedelta(hours=1)))
    assert table.get(ChatProfile, "1") == fresh


def test_a_write_that_botocore_repeats_is_no_conflict(table, record, monkeypatch):
    put_item = table._client.put_item
    monkeypatch.setattr(table._client, "put_item", lambda **it: put_item(**it) and put_item(**it))

    assert table.save(record) == table.get(ChatProfile, "1")
