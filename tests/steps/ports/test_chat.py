"""The messenger and the responder in memory behave as the real ones do."""

from datetime import timedelta

import pytest

from clipferry.domain.chat.buttons import Text
from clipferry.domain.media.caches import SentFile
from clipferry.domain.media.files import Kind, MediaFile, Shape
from clipferry.steps.ports.chat import Caption, FileUpload
from clipferry.steps.ports.errors import Blocked, ChatGone, FileIdRejected, FloodWait, MessageGone
from tests.support.ports import side

__all__ = ["side"]

ONE, TWO = Text.of("One"), Text.of("Two")


def upload(side):
    path, shape = side.film(), Shape(width=160, height=90, duration_seconds=3)
    size_bytes = path.stat().st_size
    file = MediaFile(key="k", kind=Kind.VIDEO, name="a.mp4", size_bytes=size_bytes, shape=shape)
    return FileUpload(file, path, None)


def send(side, origin, *contents, replacing=None):
    return side.messenger.send_media(origin, contents, Caption("Film", ""), replacing=replacing)


def test_a_repeated_send_is_a_second_message_and_a_repeated_edit_is_nothing(side):
    origin = side.asked()
    first, second = (side.messenger.send_text(origin, ONE) for _ in range(2))
    for _ in range(2):
        side.messenger.edit_text(origin, first, TWO)

    assert origin.message_id < first < second
    assert side.shown() == {first: "Two", second: "One"}


def test_a_deleted_message_is_gone_for_every_call(side):
    origin = side.asked()
    gone = side.messenger.send_text(origin, ONE)
    side.messenger.delete(origin, gone)

    with pytest.raises(MessageGone):
        side.messenger.delete(origin, gone)
    with pytest.raises(MessageGone):
        side.messenger.edit_text(origin, gone, TWO)
    with pytest.raises(MessageGone):
        send(side, origin, upload(side), replacing=gone)
    assert side.shown() == {}


def test_a_status_becomes_the_video_whose_file_id_can_be_sent_again(side):
    origin = side.asked()
    status = side.messenger.send_text(origin, ONE)
    sent = send(side, origin, upload(side), replacing=status)
    again = send(side, origin, *sent.files)

    assert (sent.chat_id, sent.message_ids) == (origin.chat_id, (status,))
    assert [it.kind for it in (*sent.files, *again.files)] == [Kind.VIDEO] * 2
    assert side.shown() == {status: "Film", again.message_ids[0]: "Film"}


def test_an_album_is_a_message_and_a_file_for_each_item(side):
    sent = send(side, side.asked(), upload(side), upload(side))

    assert list(sent.message_ids) == list(side.shown())
    assert len(sent.message_ids) == len(set(sent.files)) == 2


def test_an_unknown_file_id_is_named_and_sends_nothing(side):
    unknown = SentFile(file_id="unknown", kind=Kind.VIDEO)

    with pytest.raises(FileIdRejected) as raised:
        send(side, side.asked(), unknown)
    assert (raised.value.sent, side.shown()) == ((unknown,), {})


def test_a_chat_that_blocked_the_bot_takes_no_send_edit_or_copy(side):
    origin = side.asked()
    status = side.messenger.send_text(origin, ONE)
    side.messenger.copy(origin, origin, Text.of(""))
    side.block()

    with pytest.raises(Blocked):
        side.messenger.send_text(origin, ONE)
    with pytest.raises(Blocked):
        side.messenger.edit_text(origin, status, TWO)
    with pytest.raises(Blocked):
        side.messenger.copy(origin, origin, Text.of(""))
    assert len(side.shown()) == 2


def test_a_flood_sends_nothing_and_its_wait_is_enough(side):
    origin = side.asked()
    side.limit_floods()
    for _ in range(5):
        side.messenger.send_text(origin, ONE)

    with pytest.raises(FloodWait) as raised:
        side.messenger.send_text(origin, TWO)
    assert (raised.value.delay, len(side.shown())) == (timedelta(seconds=1), 5)
    side.skip(seconds=1)
    sent = side.messenger.send_text(origin, TWO)
    assert side.shown()[sent] == "Two"


def test_the_responder_knows_admins_and_itself(side):
    origin, responder = side.asked(in_group=True), side.responder

    assert responder.is_admin(origin.chat_id, origin.user_id)
    assert not responder.is_admin(origin.chat_id, origin.user_id + 1000)
    assert responder.bot_id() == side.messenger.bot_id()
    assert responder.bot_username() in responder.invitation()


def test_responses_that_come_too_late_raise_nothing_and_leave_no_message(side):
    origin = side.asked()
    side.responder.toast("404", "Done")
    side.responder.react(origin.but(message_id=404))

    assert side.responder.answer_inline(side.inline_query(), [], hint="Hint")
    assert side.shown() == {}


def test_a_ping_leaves_no_message(side):
    side.asked()
    side.messenger.ping()

    assert side.shown() == {}


def test_an_offer_for_an_unknown_query_is_not_accepted(side):
    assert not side.responder.answer_inline("404", [], hint=None)


def test_a_repeated_media_edit_reports_no_file(side):
    origin = side.asked()
    status = side.messenger.send_text(origin, ONE)
    files = send(side, origin, upload(side), replacing=status).files

    assert send(side, origin, *files, replacing=status).files == ()


def test_a_video_cannot_be_edited_back_into_text(side):
    origin = side.asked()
    (video,) = send(side, origin, upload(side)).message_ids

    with pytest.raises(MessageGone):
        side.messenger.edit_text(origin, video, ONE)


def test_a_deleted_message_cannot_be_copied(side):
    origin = side.asked()
    source = side.messenger.send_text(origin, ONE)
    side.messenger.delete(origin, source)

    with pytest.raises(MessageGone):
        side.messenger.copy(origin, origin.but(message_id=source), Text.of(""))


def test_no_new_message_can_follow_an_inline_one(side):
    with pytest.raises(ChatGone):
        side.messenger.send_text(side.asked().but(inline_id="inline"), ONE)
