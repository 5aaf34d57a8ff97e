"""The table, queues, blobs and message contexts in memory behave as the real ones do."""

from datetime import timedelta

import pytest

from clipferry.domain.jobs.queue_messages import Download
from clipferry.domain.records import Listing, Record
from clipferry.steps.ports.errors import BlobMissing, Conflict, Outage
from tests.support.ports import LEASE_TIME, side

__all__ = ["side"]


class Note(Record):
    KIND = "note"

    place: str | None = None

    @property
    def listing(self):
        return Listing("notes", self.place) if self.place else None


class Memo(Note):
    KIND = "memo"


def note(side, key="a", kind=Note, **fields):
    return kind(id=key, expires_at=side.now() + timedelta(minutes=1), **fields)


def conflict(side, record):
    with pytest.raises(Conflict) as raised:
        side.table.save(record)
    return raised.value.stored


def listed(side, **page):
    side.skip(seconds=5)  # The index may lag.
    return [it.id for it in side.table.listed("notes", **{"limit": 10} | page)]


def download(job_id, lane="one"):
    return Download(job_id=job_id, chat_id=1, lane=lane)


def drain(side):
    while (received := side.receive())[0]:
        side.finish(received[1])
        yield received[0]


def test_a_write_is_read_back_at_once_and_only_under_its_kind(side):
    saved, memo = side.table.save(note(side)), side.table.save(note(side, "b", Memo))
    found = side.table.get_many([(Note, "a"), (Note, "a"), (Note, "b"), (Memo, "b")])

    assert saved.revision
    assert (side.table.get(Note, "a"), side.table.get(Memo, "a")) == (saved, None)
    assert (found.get(Note, "a"), found.get(Note, "b")) == (saved, None)
    assert (found.all(Note), found.all(Memo)) == ([saved], [memo])
    assert side.table.get_many([]).all(Note) == []


def test_a_second_creation_and_a_stale_write_are_shown_what_is_stored(side):
    first = side.table.save(note(side))
    second = side.table.save(first)  # The same content is still a new revision.

    assert conflict(side, note(side)) == conflict(side, first) == second


def test_a_stale_write_does_not_bring_a_deleted_record_back(side):
    saved = side.table.save(note(side, place="1"))
    listed(side)
    entries = side.table.listed("notes", limit=1)
    side.table.delete(entries)
    side.table.delete(entries)

    assert (conflict(side, saved), side.table.get(Note, "a"), listed(side)) == (None, None, [])


def test_an_expired_record_is_absent_but_still_listed(side):
    old = side.table.save(note(side, place="1"))
    side.skip(minutes=2)

    assert side.table.get(Note, "a") is None
    assert side.table.get_many([(Note, "a")]).all(Note) == []
    assert listed(side) == ["a"]
    fresh = side.table.save(note(side))
    assert conflict(side, old) == fresh


def test_the_holder_of_an_expired_record_can_still_renew_it(side):
    old = side.table.save(note(side))
    side.skip(minutes=2)
    renewed = side.table.save(old.but(expires_at=side.now() + timedelta(minutes=1)))

    assert side.table.get(Note, "a") == renewed


def test_a_list_is_paged_in_order_and_follows_its_records(side):
    places = {"a": "9", "b": "10", "c": "2"}  # They sort as text.
    saved = {key: side.table.save(note(side, key, place=it)) for key, it in places.items()}

    assert (listed(side, limit=2), listed(side, after="2")) == (["b", "c"], ["a"])
    side.table.save(saved["a"].but(place="0"))
    side.table.save(saved["b"].but(place=None))
    assert listed(side) == ["a", "c"]
    assert (side.table.count("notes"), side.table.count("others")) == (2, 0)


def test_a_queue_keeps_order_and_swallows_no_repeat(side):
    messages = [download(str(number // 2)) for number in range(14)]
    side.queue.send(messages[0])
    side.queue.send(messages[1])
    side.queue.send_many(messages[2:])  # More than one batch.

    assert list(drain(side)) == messages


def test_a_deferred_message_holds_back_its_own_group_alone_and_still_counts(side):
    side.queue.send_many([download("a"), download("b")])
    _, receipt = side.receive()
    side.queue.hide(receipt, timedelta(days=1))  # Longer than SQS takes.
    side.queue.send(download("c", "two"))

    assert side.queue.depth() == 3
    assert list(drain(side)) == [download("c", "two")]


def test_a_message_that_comes_back_is_still_first(side):
    side.queue.send_many([download("a"), download("b")])
    _, receipt = side.receive()
    side.queue.hide(receipt, timedelta(seconds=-1))

    assert list(drain(side)) == [download("a"), download("b")]
    assert side.queue.depth() == 0


def test_a_blob_is_named_by_its_prefix_and_its_bytes(side):
    side.blobs.check("blobs")
    key, same, other = (side.blobs.put("blobs/x", side.file(it)) for it in ("one", "one", "two"))
    side.blobs.get(key, copy := side.folder / "copy")

    assert key == same != other
    assert key.startswith("blobs/x/")
    assert side.read(copy) == "one"
    with pytest.raises(BlobMissing):
        side.blobs.get("blobs/x/absent", copy)


def test_a_message_context_renews_within_the_block_alone_and_outlasts_an_outage(side):
    hidings, renewals = [], []

    def renew():
        renewals.append(len(hidings))
        raise Outage("down")

    def work():
        with side.message_context(hidings.append) as context:
            with context.keep_alive(renew):
                assert hidings == [LEASE_TIME]
                side.wait_until(lambda: len(renewals) >= 2)
            beats = len(hidings)
            side.wait_until(lambda: len(hidings) > beats)  # One may have been under way.
            renewed, beats = len(renewals), len(hidings)
            side.wait_until(lambda: len(hidings) > beats)
            assert len(renewals) == renewed

    side.run(work)
    assert set(hidings) == {LEASE_TIME}
    assert renewals[0] == 2, "A beat renews the visibility before any lease"


def test_each_message_context_is_another_holder_of_leases(side):
    assert side.message_context(print).id != side.message_context(print).id
