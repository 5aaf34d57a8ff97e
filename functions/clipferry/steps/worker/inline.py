"""Inline mode, and guest mode, whose answer is an inline message too.

An inline query only reads the caches, and a download starts once a result is chosen.
"""

from functools import partial

from clipferry.domain.chat.buttons import Button, Text, Verb
from clipferry.domain.chat.link_options import LinkOptions
from clipferry.domain.chat.updates import InlineQueryUpdate, MessageUpdate
from clipferry.domain.jobs.inline_links import QUERY_LIFETIME, InlineLink
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.options import RequestOptions
from clipferry.domain.jobs.reuse import cached_result_in, served_from
from clipferry.domain.jobs.stages import Stage
from clipferry.domain.media.bars import BARS_ID, Bars
from clipferry.domain.media.caches import LinkEntry, UploadEntry, upload_key
from clipferry.domain.media.specs import FORMS
from clipferry.domain.views.captions import caption_of, part_notes
from clipferry.steps.ports.chat import KnownResult, PlaceholderResult
from clipferry.steps.shared.records import add_if_absent
from clipferry.steps.worker.admission import accept_jobs, options_in
from clipferry.steps.worker.context import UpdateContext
from clipferry.steps.worker.requests import Commanded, read_command


def answer_query(context: UpdateContext, query: InlineQueryUpdate) -> None:
    worker, words, now = context.worker, context.words, context.worker.now()
    if now - query.at > QUERY_LIFETIME:
        return
    answer = worker.responder.answer_inline
    asked = query.options or LinkOptions()
    wish = RequestOptions(clip=asked.clip, side_pixels=asked.side_pixels)
    if not context.is_served:
        answer(query.query_id, [], hint=words.private_bot)
    elif context.user.conduct.is_muted(query.at):
        answer(query.query_id, [], hint=words.please_wait)
    elif query.link is None:
        answer(query.query_id, [], hint=words.inline_hint)
    elif worker.access.quota_of(context.user) == 0:
        answer(query.query_id, [], hint=words.private_bot)
    elif (known := _uploaded_results(context, query.link, wish)) and answer(
        query.query_id, known, hint=None
    ):
        return  # If Telegram rejects a stale file_id, the placeholder below leads to a new upload.
    elif worker.has_storage_chat:
        answer(query.query_id, [_placeholder(context, query.link, wish)], hint=None)
    else:
        answer(query.query_id, [], hint=words.inline_ask_first)


def answer_guest(context: UpdateContext, message: MessageUpdate) -> None:
    """Answers a mention in a chat that the bot is not in, by the user's own access and settings."""
    worker, words = context.worker, context.words
    if (command := context.command_of(message)) is None:
        return
    answer = partial(worker.responder.answer_guest, message.guest_query_id)
    wishes, hint = read_command(context, message, command) if command.name in FORMS else Commanded()
    if not context.is_served:
        answer(Text.of(words.private_bot))
    elif not wishes:
        answer(Text.of(hint or words.guest_usage))
    elif not (worker.has_storage_chat or _uploaded_results(context, *wishes[0])):
        answer(Text.of(words.inline_ask_first))
    else:
        # If the worker dies after this answer, the placeholder's button starts the job.
        url, wish = wishes[0]
        placeholder = _placeholder(context, url, wish.but(is_verbose=False))
        if inline_id := answer(placeholder.text):
            context.update = message.but(origin=message.origin.but(inline_id=inline_id))
            start_inline_link(context, placeholder.offer_id)


def start_inline_link(context: UpdateContext, offer_id: str) -> str | None:
    """Starts one job, whether Telegram reports the choice or the user presses the button."""
    worker, origin, words = context.worker, context.origin, context.words
    link = worker.table.get(InlineLink, offer_id)
    if link is None or origin.inline_id is None:
        return words.stale_button
    draft = Job.new(origin, link.url, options_in(context, link.wish), worker.now())
    if job := worker.table.get(Job, draft.id):
        worker.advance(job)
        return words.please_wait
    if link.user_id != origin.user_id:
        return words.not_yours
    accept_jobs(context, [draft])
    return None


def _uploaded_results(context: UpdateContext, url: str, wish: RequestOptions) -> list[KnownResult]:
    """Returns a result for each of the link's files that already has a file_id."""
    worker, now = context.worker, context.worker.now()
    job = Job.new(context.origin, url, options_in(context, wish), now)
    link, limits = worker.table.get(LinkEntry, worker.link_key_of(job)), worker.part_limits
    if (result := cached_result_in(link, job, limits, now)) is None or result.media is None:
        return []
    if served_from(result, job, limits, worker.site_rules.current(), now).stage is not Stage.READY:
        return []
    media = result.media
    keys = [upload_key(worker.responder.bot_id(), media_group.key) for media_group in media.parcels]
    found = worker.table.get_many([(UploadEntry, key) for key in keys] + [(Bars, BARS_ID)])
    if (bars := found.get(Bars, BARS_ID)) and bars.covers_result(url, media):
        return []
    results = []
    for index, key in enumerate(keys):
        upload = found.get(UploadEntry, key)
        caption = caption_of(job, media, index, part_notes(job, media, index))
        results += [KnownResult(file, caption) for file in (upload.sent if upload else ())]
    return results


def _placeholder(context: UpdateContext, url: str, wish: RequestOptions) -> PlaceholderResult:
    worker, words, user_id = context.worker, context.words, context.origin.user_id
    link = add_if_absent(worker.table, InlineLink.of(url, user_id, worker.now(), wish))
    # Without a keyboard, Telegram would not say which message to edit.
    text = Text.of(words.getting, Button.to(words.inline_start, Verb.START, link.id))
    return PlaceholderResult(link.id, words.inline_new, url, text)
