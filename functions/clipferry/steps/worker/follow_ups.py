"""Buttons that ask for more: a video's sound, quality or subtitles, or a menu's entry."""

from clipferry.domain.chat.buttons import Action, Verb
from clipferry.domain.chat.settings import CHOICES
from clipferry.domain.failures import Reason
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.options import RequestOptions
from clipferry.domain.media.specs import Form
from clipferry.domain.views.statuses import explanation
from clipferry.steps.worker.admission import accept_jobs
from clipferry.steps.worker.context import UpdateContext
from clipferry.steps.worker.requests import Wish, drafts_of, own_language


def follow_up(context: UpdateContext, job: Job, action: Action) -> tuple[Job, str | None]:
    """The press is admitted like a link that its user had sent in the pressed message.

    So a second press finds the first one's job, and begins it again only if that has failed.
    """
    origin = job.origin
    is_offered = not origin.inline_id and (origin.is_private or action.verb is Verb.PICK)
    if not (wishes := _wishes(context, job, action) if is_offered else []):
        return job, context.words.stale_button
    # Any subscriber can press a button in a channel, and must not be able to post there by it.
    if origin.is_by_chat and not context.is_by_chat_admin():
        return job, context.words.admins_only

    def has_failed_before(it: Job) -> bool:
        return it.is_done and it.failure is not None and it.created_at < context.update.at

    new = accept_jobs(context, drafts_of(context, wishes), begins_again=has_failed_before)
    if not new:
        return job, context.words.already_asked
    refusal = next((it.failure for it in new if it.is_done), None)
    return job, explanation(refusal, context.words) if refusal else None


def _wishes(context: UpdateContext, job: Job, action: Action) -> list[Wish]:
    wish = job.wish.pressed_for()
    if action.verb is Verb.PICK:
        return _picked(job, wish, action.number)
    if action.verb is Verb.QUALITY:
        is_offered = action.number in CHOICES["quality"]
        return [(job.url, wish.but(side_pixels=action.number))] if is_offered else []
    if action.verb is Verb.SOUND:
        return [(job.url, wish.but(form=Form.AUDIO))]
    return [(job.url, wish.but(form=Form.SUBTITLES, language=own_language(context.origin)))]


def _picked(job: Job, wish: RequestOptions, number: int) -> list[Wish]:
    picked = job.alternatives[number - 1 : number]
    if job.failure is Reason.PLAYLIST:
        entries = picked if number else job.alternatives
        return [(entry.value, wish.but(title=entry.title)) for entry in entries]
    return [(job.url, wish.but(language=language.value.lower())) for language in picked]
