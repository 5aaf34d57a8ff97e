"""From a message's links, its command and its options to jobs."""

import re
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from clipferry.domain.chat.buttons import Text
from clipferry.domain.chat.link_options import LinkOptions, is_like_a_range
from clipferry.domain.chat.updates import Command, MessageUpdate, Origin
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.options import RequestOptions
from clipferry.domain.links.urls import MAX_LINKS_PER_MESSAGE
from clipferry.domain.media.languages import language_tag
from clipferry.domain.media.specs import END_SECONDS, FORMS, Clip, Form
from clipferry.domain.media.time_ranges import read_clip, write_clip
from clipferry.steps.worker.admission import accept_jobs, options_in
from clipferry.steps.worker.context import UpdateContext
from clipferry.steps.worker.withdrawals import give_hint, withdraw_hint

Wish = tuple[str, RequestOptions]


class Commanded(NamedTuple):
    wishes: Sequence[Wish] = ()
    hint: str = ""
    """What to tell the user about their words. With no wishes and no hint, the link is missing."""


def fetch_unasked(context: UpdateContext, message: MessageUpdate, *, hint: str = "") -> list[Job]:
    """Handles a message with no command of ours. Returns the jobs that it asks for."""
    settings, words = context.chat.settings, context.words
    wishes = _wishes(message, message.links, RequestOptions())
    wishes = [(url, wish) for url, wish in wishes if settings.fetches_unasked(url)]
    is_replaced = wishes and settings.replaces_links and message.sharer_name
    if is_replaced and context.worker.responder.may_delete(context.origin.chat_id):
        wishes = [(url, wish.but(sharer_name=message.sharer_name)) for url, wish in wishes]
    if wishes:
        hint = hint or _word_hint(context, message)
    elif context.origin.is_private and not (hint or message.is_edit):
        no_link = words.only_links if message.has_file else words.no_link
        hint = words.link_usage.format(command="video") if message.links else no_link
    return _fetch(context, message, wishes, hint)


def fetch_on_command(context: UpdateContext, message: MessageUpdate, command: Command) -> list[Job]:
    wishes, hint = read_command(context, message, command)
    if wishes or hint:
        return _fetch(context, message, wishes, hint)
    return _fetch(context, message, (), _prompt(context, message, command))


def read_command(context: UpdateContext, message: MessageUpdate, command: Command) -> Commanded:
    form, is_clip = FORMS[command.name], command.name == "clip"
    base = RequestOptions(
        form=form,
        # An update of format 1 has the range of /clip only among the command's arguments.
        clip=read_clip(command.arguments) if is_clip else None,
        is_commanded=True,
        is_verbose=command.name == "verbose",
    )
    if form is Form.SUBTITLES:
        base = base.but(language=message.subtitle_language or own_language(context.origin))
    wishes = (
        _wishes(message, message.links, base)
        if message.links
        else _wishes_in_reply(context, message, base)
    )
    # The whole video in place of a mistyped range would only waste the user's time and quota.
    is_mistyped = is_like_a_range(message.unread_word)
    if not wishes:
        return Commanded(hint=_word_hint(context, message) if is_mistyped else "")
    if is_clip and not all(wish.clip for _, wish in wishes):
        return Commanded(hint=context.words.clip_usage)
    return Commanded([] if is_mistyped else wishes, _word_hint(context, message))


def own_language(origin: Origin) -> str:
    return language_tag(origin.language or "") or "en"


def drafts_of(context: UpdateContext, wishes: Sequence[Wish]) -> list[Job]:
    now = context.worker.now()
    drafts = (  # Their times keep the links' order, for the sweep.
        Job.new(context.origin, url, options_in(context, wish), now + timedelta(microseconds=at))
        for at, (url, wish) in enumerate(wishes)
    )
    distinct: dict[str, Job] = {}
    for draft in drafts:
        distinct.setdefault(draft.id, draft)
    return [*distinct.values()]


def _wishes(message: MessageUpdate, urls: Sequence[str], base: RequestOptions) -> list[Wish]:
    """A link that is written twice, with two ranges, is asked for twice."""
    first = next(iter(message.options), LinkOptions())
    wishes = []
    for asked in message.options if first.url else [first.but(url=url) for url in urls]:
        wish = base.but(
            clip=asked.clip or base.clip,
            side_pixels=asked.side_pixels,
            is_spoiler=base.is_spoiler or asked.url in message.spoilers,
        )
        wishes.append((asked.url, wish))
    return wishes


def _wishes_in_reply(
    context: UpdateContext, message: MessageUpdate, base: RequestOptions
) -> list[Wish]:
    if (replied := message.replied) is None:
        return []
    bot_id, mark = context.worker.responder.bot_id(), replied.time_mark
    urls, start = replied.links, mark.seconds if mark and mark.bot_id in (None, bot_id) else 0
    may_be_recorded = (replied.author_id == bot_id or not urls) and not message.guest_query_id
    if may_be_recorded and (posted := context.requester_of(replied)) and posted.url:
        urls, start = (posted.url,), posted.start_seconds
        base = base.but(is_spoiler=posted.is_spoiler)
    return [(url, _counted_from(start, wish)) for url, wish in _wishes(message, urls, base)]


def _counted_from(start_seconds: float, wish: RequestOptions) -> RequestOptions:
    """In a reply to our part or clip, the user's 0:00 is where that begins. A GIF starts there."""
    if wish.clip:
        return wish.but(clip=wish.clip.later_by(start_seconds))
    rest = Clip(start_seconds=start_seconds, end_seconds=END_SECONDS)
    return wish.but(clip=rest) if start_seconds and wish.form is Form.GIF else wish


def _fetch(
    context: UpdateContext, message: MessageUpdate, wishes: Sequence[Wish], hint: Text | str
) -> list[Job]:
    """An edited message starts only its new links, because the old ones already have jobs."""
    edit_id = message.id if message.is_edit else 0
    drafts = [it.but(edit_id=edit_id) for it in drafts_of(context, wishes)]

    def begins_again(job: Job) -> bool:
        """Whether the edit restores a withdrawn link, or adds the command without which a group
        was not told of the link's failure."""
        is_newly_commanded = drafts[0].wish.is_commanded and not job.wish.is_commanded
        is_unheard = job.is_done and job.failure is not None and job.status is None
        return edit_id > job.edit_id and (job.is_withdrawn or (is_unheard and is_newly_commanded))

    if drafts:
        # Edits are read for only an hour after a message was sent. A job that an edit starts could
        # outlast that hour and miss added words, so it never deletes the message.
        new = [it.keeping_message() for it in drafts] if message.is_edit else drafts
        accept_jobs(context, new, begins_again=begins_again)
        if count := message.links_left_out:
            text = context.words.links_left_out.format(links=MAX_LINKS_PER_MESSAGE, count=count)
            context.reply(text, purpose="links_left_out")
    if hint:
        give_hint(context, hint)
    elif message.is_edit:
        withdraw_hint(context)
    return drafts


def _prompt(context: UpdateContext, message: MessageUpdate, command: Command) -> Text:
    """Its first line repeats the request, so the answer brings that back and nothing is stored."""
    origin, words = context.origin, context.words
    usage = words.clip_usage if command.name == "clip" else words.link_usage
    usage = usage.format(command=command.name)
    if origin.is_by_chat and not origin.is_private:  # Telegram cannot ask a channel for a reply.
        return Text.of(usage)
    asked = next(iter(message.options), LinkOptions())
    first_line = (
        f"/{command.name}",
        f"{asked.side_pixels}p" if asked.side_pixels else "",
        write_clip(asked.clip) if asked.clip else "",
        message.subtitle_language,
    )
    lines = (" ".join(filter(None, first_line)), words.which_link, "", usage)
    return Text(words="\n".join(lines), wants_reply=True)


def _word_hint(context: UpdateContext, message: MessageUpdate) -> str:
    """Repeats the word without what could make a link, a mention or a command of it."""
    word = re.sub(r"[./@#$]", "", message.unread_word) or "…"
    return context.words.word_not_understood.format(word=word) if message.unread_word else ""
