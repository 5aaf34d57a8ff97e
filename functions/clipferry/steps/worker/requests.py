"""From a message's links, its command and its options to jobs."""

import re
from collections.abc import Sequence
from datetime import timedelta

from clipferry.domain.chat.buttons import Text
from clipferry.domain.chat.link_options import LinkOptions, is_like_a_range, read_options
from clipferry.domain.chat.updates import Command, MessageUpdate, Origin
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.options import RequestOptions
from clipferry.domain.links.urls import MAX_LINKS_PER_MESSAGE
from clipferry.domain.media.languages import language_tag
from clipferry.domain.media.specs import END_SECONDS, Clip, Form
from clipferry.domain.media.time_ranges import read_clip
from clipferry.steps.worker.admission import accept_jobs, options_in
from clipferry.steps.worker.context import UpdateContext
from clipferry.steps.worker.withdrawals import withdraw_others

FORMS = {
    "video": Form.VIDEO,
    "audio": Form.AUDIO,
    "mp3": Form.AUDIO,
    "clip": Form.VIDEO,
    "gif": Form.GIF,
    "subs": Form.SUBTITLES,
    "file": Form.FILE,
    "verbose": Form.VIDEO,
}
"""The commands that download a link."""

Wish = tuple[str, RequestOptions]


def fetch_unasked(context: UpdateContext, message: MessageUpdate) -> None:
    """Handles a message with no command."""
    settings, words = context.chat.settings, context.words
    base = RequestOptions(sharer_name=message.sharer_name if settings.replaces_links else "")
    wishes = _wishes(message, message.links, base, LinkOptions())
    wishes = [(url, wish) for url, wish in wishes if settings.fetches_unasked(url)]
    _fetch(context, message, wishes)
    if wishes:
        _hint(context, message.other_words)
    elif context.origin.is_private and not message.is_edit:
        no_link = words.only_links if message.has_file else words.no_link
        context.reply(words.link_usage.format(command="video") if message.links else no_link)


def fetch_on_command(context: UpdateContext, message: MessageUpdate, command: Command) -> None:
    wishes, unread = commanded_wishes(context, message, command)
    lacks_range = command.name == "clip" and not all(wish.clip for _, wish in wishes)
    # The whole video in place of a mistyped range would only waste the user's time and quota.
    _fetch(context, message, [] if lacks_range or any(map(is_like_a_range, unread)) else wishes)
    if lacks_range:
        context.reply(context.words.clip_usage)
    elif wishes:
        _hint(context, unread)
    elif not message.is_edit:
        context.reply(_prompt(context, command))


def prompted_command(context: UpdateContext, message: MessageUpdate) -> Command | None:
    """The command for which the bot has asked this message's link."""
    replied = message.replied
    if replied and replied.prompt and replied.prompt.name in FORMS:
        return replied.prompt if replied.author_id == context.worker.responder.bot_id() else None
    return None


def commanded_wishes(
    context: UpdateContext, message: MessageUpdate, command: Command
) -> tuple[list[Wish], list[str]]:
    """Returns what the command asks of each link, and the words that were not understood."""
    base = RequestOptions(
        form=FORMS[command.name], is_commanded=True, is_verbose=command.name == "verbose"
    )
    unread = [*message.other_words]
    # An update of format 1 has the range of /clip only among the command's arguments.
    common = LinkOptions(clip=read_clip(command.arguments) if not message.options else None)
    if command is not message.command:
        prompted = read_options([command.arguments])
        common, unread = next(iter(prompted.options), common), [*prompted.other_words, *unread]
    if base.form is Form.SUBTITLES:
        named = next(filter(language_tag, reversed(unread)), "")
        unread = [word for word in unread if word != named]
        base = base.but(language=language_tag(named) or own_language(context.origin))

    urls, seen_from = (message.links, 0.0) if message.links else _replied_links(context, message)
    wishes = _wishes(message, urls, base, common)
    if seen_from:
        rest = Clip(start_seconds=0, end_seconds=END_SECONDS) if base.form is Form.GIF else None
        clips = ((url, wish, wish.clip or rest) for url, wish in wishes)
        wishes = [(url, wish.but(clip=it and it.later_by(seen_from))) for url, wish, it in clips]
    return wishes, unread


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


def _wishes(
    message: MessageUpdate, urls: Sequence[str], base: RequestOptions, common: LinkOptions
) -> list[Wish]:
    """A link that is written twice, with two ranges, is asked for twice."""
    first = next(iter(message.options), LinkOptions())
    wishes = []
    for written in message.options if first.url else [first.but(url=url) for url in urls]:
        asked = written.filled_from(common)
        wish = base.but(clip=asked.clip, side_pixels=asked.side_pixels)
        wishes.append((asked.url, wish.but(is_spoiler=asked.url in message.spoilers)))
    return wishes


def _replied_links(context: UpdateContext, message: MessageUpdate) -> tuple[Sequence[str], float]:
    """Also returns where the user's 0:00 lies, which is later in a reply to our part or clip."""
    if (replied := message.replied) is None:
        return (), 0
    bot_id, mark = context.worker.responder.bot_id(), replied.time_mark
    may_be_recorded = replied.author_id == bot_id or not replied.links
    posted = (
        context.requester_of(replied) if may_be_recorded and not message.guest_query_id else None
    )
    if posted and posted.url:
        return [posted.url], posted.start_seconds
    return replied.links, mark.seconds if mark and mark.bot_id in (None, bot_id) else 0


def _fetch(context: UpdateContext, message: MessageUpdate, wishes: Sequence[Wish]) -> None:
    """An edited message starts only its new links, because the old ones already have jobs."""
    drafts = drafts_of(context, wishes)
    if message.is_edit:
        withdraw_others(context, drafts)
    if not drafts:
        return
    accept_jobs(context, drafts, begins_again=lambda job: job.is_withdrawn and message.is_edit)
    if count := message.links_left_out:
        text = context.words.links_left_out.format(links=MAX_LINKS_PER_MESSAGE, count=count)
        context.reply(text, purpose="links_left_out")


def _prompt(context: UpdateContext, command: Command) -> Text:
    """Its first line repeats the command, so the answer brings it back and nothing is stored."""
    origin, words = context.origin, context.words
    if not origin.is_private and int(origin.user_id) == origin.chat_id:  # A channel cannot reply.
        usage = words.clip_usage if command.name == "clip" else words.link_usage
        return Text.of(usage.format(command=command.name))
    first_line = f"/{command.name} {_inert(command.arguments)}".strip()
    lacks_range = command.name == "clip" and not read_clip(command.arguments)
    lines = [first_line, words.which_link, *([words.clip_usage] if lacks_range else [])]
    return Text(words="\n".join(lines), wants_reply=True)


def _hint(context: UpdateContext, unread: Sequence[str]) -> None:
    if unread:
        word = _inert(next(filter(is_like_a_range, unread), unread[0])) or "…"
        context.reply(context.words.word_not_understood.format(word=word), purpose=f"hint:{word}")


def _inert(text: str) -> str:
    """The user's words without what would make a link, a mention or a command of them."""
    return re.sub(r"[/@#]|\.(?=[^\W\d])", "", text)
