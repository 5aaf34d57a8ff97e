"""Promises 3 and 4: order holds, and no chat waits for another."""

from clipferry_ops.simulator import Refusal
from tests.support.chats import titles


def test_a_slow_video_keeps_its_place_and_holds_up_nothing(stack, site):
    chat, other = stack.telegram.private_chat(), stack.telegram.private_chat()
    slow = site.video("Slow", held=True)

    asked = [chat.send(text) for text in (slow.url, site.video("Quick").url, "/help")]
    other.send(site.video("Other").url)
    chat.wait_for_message("Quick", kind="video")
    chat.wait_for_message("up to 10 links")
    other.wait_for_message("Other", kind="video")
    slow.release()
    chat.wait_for_message("Slow", kind="video")

    assert titles(chat) == ["Slow", "Quick"]
    assert [reply.reply_to_id for reply in chat.bot_messages()] == [it.id for it in asked]


def test_in_a_group_each_users_videos_keep_their_order_and_block_nobody_else(stack, site):
    group, neighbour = stack.telegram.group(), stack.telegram.user()
    slow, known = site.video("Slow", held=True), site.video("Known")
    group.send(known.url, by=neighbour)
    group.wait_for_message("Known")

    group.send(slow.url)
    group.send(known.url)
    group.send(site.video("Neighbour").url, by=neighbour)
    group.wait_for_message("Neighbour")
    slow.release()

    group.wait_for(lambda: len(titles(group)) == 4)
    assert titles(group) == ["Known", "Neighbour", "Slow", "Known"]


def test_a_flooded_chat_waits_as_long_as_asked_while_others_go_on(stack):
    flooded, other = stack.telegram.private_chat(), stack.telegram.private_chat()
    stack.telegram.fail(Refusal.flood(3), chat=flooded)
    asked = [flooded.send("/start"), flooded.send("/help")]
    flooded.wait_for(flooded.calls)
    other.send("/start")

    other.wait_for_message()
    flooded.wait_for_message("up to 10 links")
    refused, accepted, _ = flooded.calls()
    assert accepted.time - refused.time >= 3
    assert [reply.reply_to_id for reply in flooded.bot_messages()] == [it.id for it in asked]
