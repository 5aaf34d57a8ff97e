"""Reads what a message asks for: its command, its links wherever they stand, and their options."""

import re
from datetime import UTC, datetime
from typing import NamedTuple

from clipferry.adapters.telegram import entities, time_marks
from clipferry.adapters.telegram.rich_messages import as_plain
from clipferry.adapters.telegram.wire import ExternalReply, WireMessage, WireText
from clipferry.domain.chat.link_options import LinkOptions, Reading, is_like_a_range, read_options
from clipferry.domain.chat.updates import Command, Replied, TimeMark
from clipferry.domain.links.sites import is_on_photo_site, is_on_video_site
from clipferry.domain.links.urls import MAX_LINKS_PER_MESSAGE, typed_link, web_links
from clipferry.domain.media.languages import language_tag, likeliest_language
from clipferry.domain.media.specs import FORMS
from clipferry.domain.strings import utf16_length
from clipferry.domain.values import UserId

PLAYABLE = ("video", "animation", "audio", "document")
MAX_WORD_LENGTH = 30

_PROMPT = re.compile(r"/(\w{1,32})(?: ([^\n]{0,100}))?\n")


class Request(NamedTuple):
    command: Command | None = None
    links: tuple[str, ...] = ()
    options: tuple[LinkOptions, ...] = ()
    subtitle_language: str = ""
    unread_word: str = ""
    spoilers: tuple[str, ...] = ()
    mentioned_bots: tuple[str, ...] = ()
    replied: Replied | None = None
    is_bare_link: bool = False
    """A group's message holds one link and perhaps options, so its deletion would lose nothing."""


def request_in(message: WireMessage) -> Request:
    answered = message.reply_to_message
    # Every message of a topic "replies" to the one that opened it.
    answered = as_plain(answered) if answered and not answered.has("forum_topic_created") else None
    # A forwarded message was written for somebody else.
    is_own = not message.forward_origin or message.is_automatic_forward
    written = entities.command_in(message) if is_own else None
    prompt = _prompt_in(answered) if answered and not written else None
    is_commanded = bool(written or prompt or message.guest_query_id)
    is_for_a_bot = is_commanded or (is_own and message.chat.type == "private")
    source, links = _source_of_links(message, is_for_a_bot=is_for_a_bot)
    bots = entities.mentioned_bots(message.words) if is_own else ()
    if not (links or is_for_a_bot or (bots and answered)):
        return Request()

    layout = entities.layout_of(message)
    reading = read_options(layout.gaps, layout.links, is_commanded=is_commanded)
    if reading.other_words and not is_for_a_bot:
        reading = Reading(other_words=reading.other_words)
    command = written or _implied_command(message, answered, prompt, reading, has_link=bool(links))
    is_call = bool(bots and answered and not links and _is_call(message, answered, reading))
    options, words = reading
    repeated = Reading()  # What the bot's question has kept of the request.
    if prompt and command:
        repeated = read_options([prompt.arguments], is_commanded=True)
        options = _with_defaults(options, repeated.options)
    language = ""
    if command and command.name == "subs":
        language = likeliest_language(words, is_among_talk=not written)
        language = language or likeliest_language(repeated.other_words)
    unread = [word for word in words if word != language]
    return Request(
        command,
        tuple(links),
        options,
        language_tag(language),
        _word_for_hint(unread, command, is_written=bool(written)) if is_for_a_bot else "",
        tuple(entities.spoilers_in(source if links else answered or message)),
        bots if links or is_call else (),
        _replied(answered) if answered and (command or is_call) else None,
        is_bare_link=not (words or command or bots or answered) and _is_one_link(message, layout),
    )


def opens_with_hidden_link(message: WireMessage) -> bool:
    """Whether it is a file with a caption like ours."""
    opening = [it for it in message.marks if it.type == "text_link" and it.offset == 0]
    if message.has("photo") and not writing_bot(message):
        # People often put a linked headline on a photo too, so ask for all that ours would have.
        first_line = utf16_length(message.words.partition("\n")[0])
        urls = web_links(it.url or "" for it in opening if it.length == first_line)
        return any(is_on_photo_site(it) or time_marks.unmarked(it) != it for it in urls)
    return bool(opening) and message.has(*PLAYABLE, "photo")


def writing_bot(message: WireMessage) -> int | None:
    forwarded_from = message.forward_origin.sender_user if message.forward_origin else None
    writer = message.via_bot or forwarded_from or message.author
    return writer.id if writer.is_bot else None


def _prompt_in(answered: WireMessage) -> Command | None:
    """The command on the first line of a bot's question for a link."""
    found = _PROMPT.match(answered.text or "") if answered.author.is_bot else None
    if not found or found[1] not in FORMS:
        return None
    addressee = answered.author.username.lower() or None
    return Command(name=found[1], addressee=addressee, arguments=found[2] or "")


def _with_defaults(
    options: tuple[LinkOptions, ...], defaults: tuple[LinkOptions, ...]
) -> tuple[LinkOptions, ...]:
    """The options of an answer win over those that its question has repeated."""
    if not (options and defaults):
        return options or defaults
    return tuple(it.filled_from(defaults[0]) for it in options)


def _implied_command(
    message: WireMessage,
    answered: WireMessage | None,
    prompt: Command | None,
    reading: Reading,
    *,
    has_link: bool,
) -> Command | None:
    """An answer to the bot's question, a guest's call, or in private a reply of only options."""
    is_only_options = bool(reading.options) and not (reading.other_words or has_link)
    if prompt and (has_link or is_only_options):
        return prompt
    # A guest's mere comment on our video comes too, and needs a mention to count.
    is_guest = message.guest_query_id and (has_link or not (answered and answered.author.is_bot))
    is_reply = answered and is_only_options and message.chat.type == "private"
    return Command(name="video") if is_guest or is_reply else None


def _is_call(message: WireMessage, answered: WireMessage, reading: Reading) -> bool:
    """Whether a reply that mentions a bot asks for a link, and does not just talk about the bot."""
    if answered.author.is_bot:
        return not reading.other_words
    return message.words.startswith("@") and bool(_replied(answered).links)


def _word_for_hint(unread: list[str], command: Command | None, *, is_written: bool) -> str:
    """Beside a written command any word gets a hint, and elsewhere only a mistyped range."""
    if command:
        words = [*filter(is_like_a_range, unread), *(unread if is_written else ())]
    else:  # Among talk, it may be a score or a time of day.
        words = unread if len(unread) == 1 and re.search(r"\d:\d\d\D+\d", unread[0]) else []
    return words[0][:MAX_WORD_LENGTH] if words else ""


def _source_of_links(message: WireMessage, *, is_for_a_bot: bool) -> tuple[WireText, list[str]]:
    """Looks beyond the text only if that has no link, since a preview names a short link's target.

    In a group's talk, a quote from the same chat is left alone: its link has had its answer.
    """
    if links := entities.links_in(message) or _previewed(message):
        return message, links
    quote, external = message.quote, message.external_reply
    if quote and (external or is_for_a_bot) and (links := _quoted_links(quote)):
        return quote, links
    return message, _previewed(external) if external else []


def _previewed(message: WireMessage | ExternalReply) -> list[str]:
    preview = message.link_preview_options
    return web_links([preview.url]) if preview else []


def _quoted_links(quote: WireText) -> list[str]:
    """Telegram marks no link in a quote, so one with no scheme counts only on a known site."""
    typed = filter(None, map(typed_link, quote.words.split()))
    return entities.links_in(quote) or web_links(filter(is_on_video_site, typed))


def _is_one_link(message: WireMessage, layout: entities.Layout) -> bool:
    """Whether it is a member's own plain text in a group, whose one link is written out."""
    has_more = message.external_reply or message.forward_origin or message.rich_message
    has_tone = re.search("[!?;)]", "".join(layout.gaps)) or any(it.url for it in message.marks)
    is_in_group = message.chat.type in ("group", "supergroup") and not message.direct_messages_topic
    return (
        is_in_group and bool(message.text) and len(layout.links) == 1 and not (has_more or has_tone)
    )


def _replied(message: WireMessage) -> Replied:
    # A person can imitate our caption, so it counts only in a bot's file or in a channel's.
    bot_id, links = writing_bot(message), entities.links_in(message)
    is_by_channel = message.chat.type == "channel" or message.is_automatic_forward
    is_delivery = (bot_id or is_by_channel) and opens_with_hidden_link(message)
    seconds = entities.time_mark_in(message) if is_delivery else 0
    links, changed_at = links or _previewed(message), message.edit_date or message.date
    return Replied(
        message_id=message.message_id,
        author_id=UserId(message.author.id),
        # Any further link in our caption is part of the post's text.
        links=tuple(links[: 1 if is_delivery else MAX_LINKS_PER_MESSAGE]),
        time_mark=TimeMark(seconds=seconds, bot_id=bot_id) if seconds else None,
        via_bot_id=message.via_bot.id if message.via_bot else None,
        is_in_album=message.has("media_group_id"),
        file_sent_at=None if message.text else datetime.fromtimestamp(changed_at, UTC),
    )
