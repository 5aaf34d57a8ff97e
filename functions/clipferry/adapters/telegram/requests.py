"""Reads what a message asks for: its command, its links wherever they stand, and their options."""

import re
from typing import NamedTuple

from clipferry.adapters.telegram import entities
from clipferry.adapters.telegram.rich_messages import as_plain
from clipferry.adapters.telegram.wire import WireMessage, WireText
from clipferry.domain.chat.link_options import LinkOptions, Reading, is_like_a_range, read_options
from clipferry.domain.chat.updates import Command, Replied, TimeMark
from clipferry.domain.links.sites import is_on_video_site
from clipferry.domain.links.urls import MAX_LINKS_PER_MESSAGE, typed_link, web_links
from clipferry.domain.values import UserId

PLAYABLE = ("video", "animation", "audio", "document")
MAX_OTHER_WORDS = 3
MAX_WORD_LENGTH = 30

_PROMPT = re.compile(r"/(\w{1,32})(?: ([^\n]{0,100}))?\n")


class Request(NamedTuple):
    command: Command | None = None
    links: tuple[str, ...] = ()
    options: tuple[LinkOptions, ...] = ()
    other_words: tuple[str, ...] = ()
    spoilers: tuple[str, ...] = ()
    replied: Replied | None = None
    is_bare_link: bool = False
    """A group's message holds one link and perhaps options, so its deletion would lose nothing."""


def request_in(message: WireMessage) -> Request:
    # A forwarded message was written for somebody else.
    is_forwarded = bool(message.forward_origin) and not message.is_automatic_forward
    is_addressed = message.chat.type == "private" and not is_forwarded
    answered = message.reply_to_message
    # Every message of a topic "replies" to the one that opened it.
    answered = as_plain(answered) if answered and not answered.has("forum_topic_created") else None
    layout = entities.layout_of(message)
    reading = read_options(layout.gaps, layout.links)
    command = None if is_forwarded else entities.command_in(message)
    command = command or _implied_command(message, reading, answered, has_link=bool(layout.links))

    source, links = _source_of_links(message, is_meant=is_addressed or command is not None)
    replied = _replied(answered) if answered and (command or links) else None
    is_answer, other_words = bool(replied and replied.prompt), reading.other_words
    # One word beside the link that the bot has asked for may be the language of /subs.
    if not command and len(other_words) > (1 if is_answer else 0):
        is_addressed |= is_answer
        reading = read_options(layout.gaps, layout.links, is_talk=True)
        is_mistyped = is_addressed and len(other_words) == 1 and is_like_a_range(other_words[0])
        reading = Reading(
            reading.options if is_addressed else (), other_words if is_mistyped else ()
        )
    is_alone = not (other_words or command or answered)
    return Request(
        command,
        tuple(links),
        reading.options,
        tuple(word[:MAX_WORD_LENGTH] for word in reading.other_words[:MAX_OTHER_WORDS]),
        tuple(entities.spoilers_in(source if links else answered or message)),
        replied if command or is_answer else None,
        is_bare_link=is_alone and len(layout.links) == 1 and _is_plain_text(message),
    )


def opens_with_hidden_link(message: WireMessage) -> bool:
    """Whether it is a file with a caption like ours. People often caption their photos so too."""
    opening = [it.url or "" for it in message.marks if it.type == "text_link" and it.offset == 0]
    if message.has("photo") and not writing_bot(message):
        return any(map(is_on_video_site, web_links(opening)))
    return bool(opening) and message.has(*PLAYABLE, "photo")


def writing_bot(message: WireMessage) -> int | None:
    forwarded_from = message.forward_origin.sender_user if message.forward_origin else None
    writer = message.via_bot or forwarded_from or message.author
    return writer.id if writer.is_bot else None


def _implied_command(
    message: WireMessage, reading: Reading, answered: WireMessage | None, *, has_link: bool
) -> Command | None:
    """A mention of the bot means /video, and in private so does a reply of nothing but options."""
    bot = entities.mentioned_bot(message.words)
    if message.guest_query_id:  # A mere comment on our video in that chat comes too.
        is_comment = answered and answered.author.is_bot and not (bot or has_link)
        return None if is_comment else Command(name="video")
    if has_link or reading.other_words or not (answered or message.external_reply):
        return None
    is_meant = bot or (reading.options and message.chat.type == "private")
    return Command(name="video", addressee=bot) if is_meant else None


def _source_of_links(message: WireMessage, *, is_meant: bool) -> tuple[WireText, list[str]]:
    """Looks beyond the text only if that has no link, since a preview names a short link's target.

    In a group's talk, a quote from the same chat is left alone: its link has had its answer.
    """
    if links := entities.links_in(message) or web_links([message.link_preview_options.url]):
        return message, links
    quote, external = message.quote, message.external_reply
    if quote and (external or is_meant) and (links := _quoted_links(quote)):
        return quote, links
    return message, web_links([external.link_preview_options.url] if external else [])


def _quoted_links(quote: WireText) -> list[str]:
    """Telegram marks no link in a quote, so one with no scheme counts only on a known site."""
    typed = filter(None, map(typed_link, quote.words.split()))
    return entities.links_in(quote) or web_links(filter(is_on_video_site, typed))


def _is_plain_text(message: WireMessage) -> bool:
    """Whether it is a member's own text in a group, with no link hidden behind words."""
    has_words = entities.mentioned_bot(message.words) or any(it.url for it in message.marks)
    has_more = message.external_reply or message.forward_origin or message.direct_messages_topic
    is_in_group = message.chat.type in ("group", "supergroup")
    return is_in_group and bool(message.text) and not (has_words or has_more)


def _replied(message: WireMessage) -> Replied:
    # A person can imitate our caption, so it counts only in a bot's file or in a channel's.
    bot_id, links = writing_bot(message), entities.links_in(message)
    is_by_channel = message.chat.type == "channel" or message.is_automatic_forward
    is_delivery = (bot_id or is_by_channel) and opens_with_hidden_link(message)
    seconds = entities.time_mark_in(message) if is_delivery else 0
    prompt = _PROMPT.match(message.text or "") if message.author.is_bot else None
    links = links or web_links([message.link_preview_options.url])
    return Replied(
        message_id=message.message_id,
        author_id=UserId(message.author.id),
        # Any further link in our caption is part of the post's text.
        links=tuple(links[: 1 if is_delivery else MAX_LINKS_PER_MESSAGE]),
        time_mark=TimeMark(seconds=seconds, bot_id=bot_id) if seconds else None,
        prompt=Command(name=prompt[1], arguments=prompt[2] or "") if prompt else None,
        via_bot_id=message.via_bot.id if message.via_bot else None,
        is_in_album=message.has("media_group_id"),
    )
