import json
from cProfile import Profile
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clipferry.adapters.telegram.updates import read_update
from clipferry.domain.links.urls import normalise, web_links

NOW = datetime(2026, 12, 1, tzinfo=UTC)
PRIVATE, GROUP = {"id": 5, "type": "private"}, {"id": -5, "type": "supergroup"}


def read(chat=PRIVATE, **fields):
    message = {"message_id": 1, "chat": chat, "from": {"id": 5}, **fields}
    return read_update(json.dumps({"update_id": 1, "message": message}).encode(), NOW)


def units(text):
    return len(text.encode("utf-16-le")) // 2


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters=":")))
def test_a_link_is_found_after_any_text(before):
    entity = {"type": "url", "offset": units(before), "length": 13}
    assert read(text=f"{before}example.com/a!", entities=[entity]).links == (
        "https://example.com/a",
    )


def test_a_link_that_telegram_did_not_mark_is_found_without_its_punctuation():
    text = "see (http://intranet/a), then https://example.com/b."
    assert read(text=text).links == ("http://intranet/a", "https://example.com/b")


def test_a_hidden_link_wins_over_the_link_that_its_text_shows():
    entity = {"type": "text_link", "offset": 0, "length": 19, "url": "https://real.example/"}
    assert read(text="https://example.com", entities=[entity]).links == ("https://real.example/",)


@pytest.mark.parametrize(
    ("written", "link"),
    [
        ("example.com/a?u=http://b", "https://example.com/a?u=http://b"),
        ("example.com:8080/a", "http://example.com:8080/a"),
        ("192.0.2.1/a", "http://192.0.2.1/a"),
        ("HTTPS://example.com/A", "https://example.com/A"),
        ("https://example.com/a#__youtubedl_smuggle=%7B%7D", "https://example.com/a"),
        ("file:///etc/passwd", None),
        ("tg://user?id=1", None),
        ("mailto:someone@example.com", None),
        ("http://example.com:99999/", None),
        ("http://[", None),
        ("https://example.com/" + "a" * 5000, None),
    ],
    ids=lambda value: str(value)[:40],
)
def test_only_web_links_count_and_each_gets_a_scheme(written, link):
    assert web_links([written]) == ([link] if link else [])


def test_a_link_written_twice_counts_once():
    assert web_links(["https://Example.com:443", "example.com/"]) == ["https://Example.com:443"]


@given(st.text(), st.sampled_from(["", "http://", "https://a.b"]))
def test_whatever_passes_for_a_link_can_be_made_a_key(text, start):
    assert all(normalise(link) for link in web_links([start + text]))


def test_group_chatter_and_service_messages_are_dropped():
    assert read(GROUP, text="hello") is None
    assert read(pinned_message={}) is None
    assert read_update(b'{"update_id": 1, "poll": {}}', NOW) is None


def test_a_private_sticker_is_passed_on_so_that_it_gets_a_hint():
    assert read(sticker={}).links == ()


def test_an_anonymous_admin_counts_as_the_chat_that_they_speak_for():
    assert read(GROUP, text="http://a.b", sender_chat=GROUP).origin.user_id == GROUP["id"]


def test_a_reply_thread_is_not_a_topic():
    assert read(GROUP, text="http://a.b", message_thread_id=3).origin.topic_id is None


def test_links_are_cut_from_a_commands_arguments_and_matched_to_spoilers():
    text = "/clip 😀 a.example/1 http://b/2 1:05-1:30 a.example/3"
    spans = [("bot_command", 0, 5), ("spoiler", 21, 31), ("url", 9, 11), ("url", 42, 11)]
    entities = [{"type": kind, "offset": at, "length": length} for kind, at, length in spans]
    update = read(text=text, entities=entities)

    assert update.command.arguments == "😀 1:05-1:30"
    assert update.spoilers == ("http://b/2", "https://a.example/3")


def test_the_work_grows_no_faster_than_the_message():
    def calls_to_read(links):
        text = "/video " + "".join(f"http://a.b/{number:04} " for number in range(links))
        entities = [{"type": "bot_command", "offset": 0, "length": 6}]
        for offset in range(7, len(text), 32):
            entities += [{"type": it, "offset": offset, "length": 15} for it in ("url", "spoiler")]
        with Profile() as profile:
            read(text=text, entities=entities)
        return sum(it.callcount for it in profile.getstats())

    calls_to_read(1)  # The models are built on first use.
    assert calls_to_read(400) < 4.2 * calls_to_read(100)


def url_block(url, text=None):
    return {"type": "paragraph", "text": ["see ", {"type": "url", "text": text or url, "url": url}]}


def test_links_are_found_at_any_depth_of_a_rich_message_and_in_blocks_to_come():
    hidden = {"type": "spoiler", "text": {"type": "url", "text": "this", "url": "http://a.b/3"}}
    blocks = [
        {"type": "list", "items": [{"label": "1.", "blocks": [url_block("http://a.b/1")]}]},
        {"type": "table", "cells": [[{"text": "http://a.b/2"}, {"text": hidden}]]},
        {"type": "hologram", "layers": [url_block("http://a.b/4", "😀")]},
    ]
    update = read(GROUP, rich_message={"blocks": blocks})

    assert update.links == tuple(f"http://a.b/{it}" for it in (1, 2, 3, 4))
    assert update.spoilers == ("http://a.b/3",)
    assert read(rich_message={"blocks": [{"type": "divider"}]}).links == ()


def test_each_line_of_a_pasted_list_has_its_own_options():
    lines = [{"type": "paragraph", "text": f"http://a.b/{it} {it}p"} for it in (360, 720)]
    items = [{"label": f"{number}.", "blocks": [it]} for number, it in enumerate(lines, 1)]
    update = read(GROUP, rich_message={"blocks": [{"type": "list", "items": items}]})

    assert [it.side_pixels for it in update.options] == [360, 720]


PREVIEW = {"link_preview_options": {"url": "http://a.b/preview"}}
QUOTE = {"quote": {"text": "see http://a.b/quote"}}
REPLY = {"reply_to_message": {"message_id": 0, "chat": GROUP, "text": "http://a.b/replied"}}


@pytest.mark.parametrize(
    ("chat", "fields", "link"),
    [
        (GROUP, PREVIEW, "http://a.b/preview"),
        (GROUP, PREVIEW | {"text": "http://a.b/written"}, "http://a.b/written"),
        (GROUP, {"external_reply": PREVIEW}, "http://a.b/preview"),
        (GROUP, {"external_reply": PREVIEW} | QUOTE, "http://a.b/quote"),
        (GROUP, {"external_reply": {}, "quote": {"text": "youtu.be/a"}}, "https://youtu.be/a"),
        (PRIVATE, REPLY | QUOTE, "http://a.b/quote"),
        (GROUP, REPLY | QUOTE, None),
    ],
)
def test_a_link_that_is_not_written_is_found_beside_the_text(chat, fields, link):
    update = read(chat, **{"text": "wow"} | fields)
    assert (update and update.links) == (link and (link,))


def test_a_groups_talk_never_reaches_the_queue():
    assert "secret" not in read(GROUP, text="secret 1:30-1:05 http://a.b").model_dump_json()


def test_a_forwarded_text_states_no_options():
    forwarded = read(text="Trailer 1080p http://a.b", forward_origin={"type": "hidden_user"})
    assert forwarded.options == ()


@pytest.mark.parametrize(
    ("url", "is_ours"),
    [
        ("https://x.com/a/status/1", True),
        ("https://youtu.be/a", False),
        ("https://t.co/a#t=0.000", True),
    ],
)
def test_a_photo_with_a_caption_like_ours_is_not_fetched_again(url, is_ours):
    entity = {"type": "text_link", "offset": 0, "length": 4, "url": url}
    assert (read(GROUP, photo=[], caption="Name", caption_entities=[entity]) is None) == is_ours


@pytest.mark.parametrize(
    ("fields", "is_bare"),
    [
        ({"text": "http://a.b 360p"}, True),
        ({"text": "http://a.b ???"}, False),
        ({"text": "http://a.b"} | REPLY, False),
        ({"caption": "http://a.b", "photo": []}, False),
        ({"rich_message": {"blocks": [{"type": "photo"}, {"text": "http://a.b"}]}}, False),
    ],
)
def test_only_a_message_whose_deletion_loses_nothing_is_a_bare_link(fields, is_bare):
    assert bool(read(GROUP, **fields).sharer_name) == is_bare


@pytest.mark.parametrize(
    ("text", "language", "word"),
    [
        ("/subs http://a.b in es please", "es", "in"),
        ("/subs http://a.b Klingon", "klingon", ""),
        ("/file http://a.b please cut it from 1:30-1:05", "", "1:30-1:05"),
    ],
)
def test_the_other_words_give_a_language_and_the_word_for_a_hint(text, language, word):
    update = read(text=text, entities=[{"type": "bot_command", "offset": 0, "length": 5}])
    assert (update.subtitle_language, update.unread_word) == (language, word)


def test_a_tables_row_keeps_its_options_with_its_link():
    rows = [[{"text": f"{it}p"}, {"text": f"http://a.b/{it}"}] for it in (360, 720)]
    update = read(GROUP, rich_message={"blocks": [{"type": "table", "cells": rows}]})

    assert [it.side_pixels for it in update.options] == [360, 720]


BOT = {"id": 9, "is_bot": True, "username": "our_bot"}


@pytest.mark.parametrize(
    ("text", "replied"),
    [
        ("thanks @our_bot", {"from": BOT, "video": {}}),
        ("that is for @our_bot", {"text": "http://a.b"}),
        ("@our_bot hello", {"text": "no link"}),
    ],
)
def test_talk_about_a_bot_is_dropped(text, replied):
    assert (
        read(GROUP, text=text, reply_to_message={"message_id": 0, "chat": GROUP} | replied) is None
    )


def test_a_mention_makes_no_options_of_a_groups_talk():
    assert read(GROUP, text="at 19:00-21:00, ask @ticket_bot http://a.b").options == ()


@pytest.mark.parametrize(
    ("question", "answer", "language", "word"),
    [
        ("/subs", "here http://a.b", "", ""),
        ("/subs en", "http://a.b es", "es", ""),
        ("/subs swedish", "here http://a.b", "swedish", ""),
        ("/subs swe", "http://a.b", "swe", ""),
        ("/audio", "http://a.b 2 - 1", "", "2-1"),
    ],
)
def test_the_answer_to_a_question_may_hold_talk(question, answer, language, word):
    asked = {"message_id": 0, "chat": PRIVATE, "from": BOT, "text": f"{question}\nWhich link?"}
    update = read(text=answer, reply_to_message=asked)
    assert (update.subtitle_language, update.unread_word) == (language, word)
