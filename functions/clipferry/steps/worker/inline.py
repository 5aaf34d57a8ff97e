"""Inline mode. A query only reads the caches, and a download starts once a result is chosen."""

from clipferry.domain.chat.buttons import Button, Text, Verb
from clipferry.domain.chat.inline_links import QUERY_LIFETIME, InlineLink
from clipferry.domain.chat.updates import InlineQueryUpdate
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.reuse import cached_result_in, served_from
from clipferry.domain.jobs.stages import Stage
from clipferry.domain.media.caches import LinkEntry, UploadEntry, upload_key
from clipferry.domain.views.captions import excerpt_start, part_notes
from clipferry.steps.ports.chat import Caption, KnownResult, PlaceholderResult
from clipferry.steps.shared.records import add_if_absent
from clipferry.steps.worker.admission import accept_jobs, options_in
from clipferry.steps.worker.context import UpdateContext


def answer_query(context: UpdateContext, query: InlineQueryUpdate) -> None:
    worker, words, now = context.worker, context.words, context.worker.now()
    if now - query.at > QUERY_LIFETIME:
        return
    answer = worker.responder.answer_inline
    if not context.is_served:
        answer(query.query_id, [], hint=words.private_bot)
    elif context.user.conduct.is_muted(query.at):
        answer(query.query_id, [], hint=words.please_wait)
    elif query.link is None:
        answer(query.query_id, [], hint=words.inline_hint)
    elif worker.access.quota_of(context.user) == 0:
        answer(query.query_id, [], hint=words.private_bot)
    elif (known := _uploaded_results(context, query.link)) and answer(
        query.query_id, known, hint=None
    ):
        return  # If Telegram rejects a stale file_id, the placeholder below leads to a new upload.
    elif worker.has_storage_chat:
        answer(query.query_id, [_placeholder(context, query.link)], hint=None)
    else:
        answer(query.query_id, [], hint=words.inline_ask_first)


def start_inline_link(context: UpdateContext, offer_id: str) -> str | None:
    """Starts one job, whether Telegram reports the choice or the user presses the button."""
    worker, origin, words = context.worker, context.origin, context.words
    link = worker.table.get(InlineLink, offer_id)
    if link is None or origin.inline_id is None:
        return words.stale_button
    draft = Job.new(origin, link.url, options_in(context), worker.now())
    if job := worker.table.get(Job, draft.id):
        worker.advance(job)
        return words.please_wait
    if link.user_id != origin.user_id:
        return words.not_yours
    accept_jobs(context, [draft])
    return None


def _uploaded_results(context: UpdateContext, url: str) -> list[KnownResult]:
    """Returns a result for each of the link's files that already has a file_id."""
    worker, now = context.worker, context.worker.now()
    job = Job.new(context.origin, url, options_in(context), now)
    link, limits = worker.table.get(LinkEntry, worker.link_key_of(job)), worker.part_limits
    if (result := cached_result_in(link, job, limits, now)) is None or result.media is None:
        return []
    if served_from(result, job, limits, worker.site_rules.current(), now).stage is not Stage.READY:
        return []
    media = result.media
    keys = [upload_key(worker.responder.bot_id(), media_group.key) for media_group in media.parcels]
    found = worker.table.get_many([(UploadEntry, key) for key in keys])
    results = []
    for index, key in enumerate(keys):
        upload = found.get(UploadEntry, key)
        caption = Caption(
            media.title,
            url,
            notes=part_notes(job, media, index),
            shows_title=job.wish.settings.captions,
            start_seconds=excerpt_start(job, media, index),
        )
        results += [KnownResult(file, caption) for file in (upload.sent if upload else ())]
    return results


def _placeholder(context: UpdateContext, url: str) -> PlaceholderResult:
    worker, words = context.worker, context.words
    link = add_if_absent(worker.table, InlineLink.of(url, context.origin.user_id, worker.now()))
    # Without a keyboard, Telegram would not say which message to edit.
    text = Text.of(words.getting, Button.to(words.inline_start, Verb.START, link.id))
    return PlaceholderResult(link.id, words.inline_new, url, text)
