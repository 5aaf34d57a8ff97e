"""Whatever a stranger sends is read or refused: it never raises anything else.

Links, time ranges, cookie files and id lists are fuzzed beside their own tests.
"""

import json
from contextlib import suppress
from datetime import UTC, datetime

from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from clipferry.adapters.formats import decode, encode
from clipferry.adapters.telegram.updates import UPDATE_KINDS, UnreadableUpdate, read_update
from clipferry.domain.broadcasts import MAX_LEAD, read_start
from clipferry.domain.chat.access import read_peer_id
from clipferry.domain.chat.buttons import Action, Verb
from clipferry.domain.chat.updates import Update

NOW = datetime(2026, 12, 1, tzinfo=UTC)
MAX_QUEUED_BYTES = 1_048_576  # SQS's limit.

NUMBERS = st.integers(-3, 40) | st.sampled_from([2**31, 2**63, -(2**63), 1_796_083_200])
WORDS = st.sampled_from(
    [
        *("/clip", "/start@a_bot", "/", "@", " ", " ", "\n", "😀", "\ud83d", "\x00", "#skip"),
        *("https://", "a.b/c", "http://[", "]", ":99999", "xn--", "\u2100", "1:05-1:30", "%"),
    ]
)
TEXTS = st.lists(WORDS | st.text(max_size=3), max_size=8).map("".join)
JUNK = st.none() | NUMBERS | TEXTS | st.just([]) | st.just({})


def shaped(required, **optional):
    return st.fixed_dictionaries(required, optional=optional)


PEERS = shaped(
    {"id": NUMBERS},
    type=st.sampled_from(["private", "supergroup", "channel"]),
    title=TEXTS,
    language_code=TEXTS,
    is_bot=st.booleans(),
)
ENTITIES = shaped(
    {
        "type": st.sampled_from(["bot_command", "url", "text_link", "spoiler", "pre"]),
        "offset": st.just(0) | st.integers(0, 20),
        "length": st.integers(0, 40),
    },
    url=TEXTS,
)
MESSAGES = st.deferred(
    lambda: shaped(
        {"message_id": NUMBERS, "chat": PEERS, "text": TEXTS, "entities": st.lists(ENTITIES)},
        date=NUMBERS,
        edit_date=NUMBERS,
        sender_chat=PEERS,
        video=JUNK,
        forward_origin=shaped({}, chat=PEERS, message_id=NUMBERS, sender_user=PEERS),
        is_automatic_forward=st.booleans(),
        reply_to_message=MESSAGES,
    )
)
QUERIES = shaped(
    {"from": PEERS, "id": TEXTS}, data=TEXTS, query=TEXTS, message=MESSAGES, inline_message_id=TEXTS
)
UPDATES = st.one_of(
    st.tuples(st.sampled_from([it for it in UPDATE_KINDS if "query" not in it]), MESSAGES),
    st.tuples(st.sampled_from([it for it in UPDATE_KINDS if "message" not in it]), QUERIES),
    st.tuples(st.sampled_from(UPDATE_KINDS), JUNK),
)


@settings(max_examples=400)
@given(UPDATES)
def test_an_update_is_refused_dropped_or_fit_for_its_queue(kind_and_body):
    kind, body = kind_and_body
    update = None
    with suppress(UnreadableUpdate):
        update = read_update(json.dumps({"update_id": 1, kind: body}).encode(), NOW)

    if update is not None:
        queued = encode(update)
        assert decode(TypeAdapter(Update), queued) == update
        assert len(queued) < MAX_QUEUED_BYTES
        assert 0 < len(update.group) <= 128


@given(st.lists(st.sampled_from([*Verb, ":", ":", "1", "-", "٣", "\n"]) | st.text(), max_size=6))
def test_button_data_is_refused_or_reads_back_within_64_bytes(parts):
    action = Action.read("".join(parts))

    assert action is None or (Action.read(str(action)) == action and len(str(action)) <= 64)


@given(st.text("0123456789+-:. dhmTZUC٣") | st.datetimes().map(str) | st.text())
def test_a_start_time_is_refused_or_soon(text):
    start = read_start(text, NOW)

    assert start is None or NOW < start <= NOW + MAX_LEAD


@given(st.text("0123456789-\u2212 ٣²") | st.text())
def test_an_id_is_refused_or_one_that_telegram_could_give(text):
    peer_id = read_peer_id(text)

    assert peer_id is None or 0 < abs(peer_id) < 10**16
