"""What each button does. A handler returns the toast to show, or None if the press took effect."""

from collections.abc import Callable
from functools import partial

from clipferry.domain.chat.buttons import Action, Verb
from clipferry.domain.chat.updates import Press
from clipferry.domain.failures import Reason
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.stages import Stage
from clipferry.domain.views.statuses import explanation
from clipferry.steps.shared.chat_profiles import read_profile
from clipferry.steps.shared.events import log_event
from clipferry.steps.shared.records import update_record
from clipferry.steps.worker.admin import approve
from clipferry.steps.worker.admission import readmit
from clipferry.steps.worker.broadcasts import press_control, subscribe
from clipferry.steps.worker.context import UpdateContext
from clipferry.steps.worker.follow_ups import follow_up
from clipferry.steps.worker.inline import start_inline_link
from clipferry.steps.worker.settings import change_setting, switch_site, turn_page

_Handler = Callable[[UpdateContext, Action], str | None]
_JobHandler = Callable[[UpdateContext, Job, Action], tuple[Job, str | None]]


def handle_press(context: UpdateContext, press: Press) -> str | None:
    if press.action is None:
        return context.words.stale_button
    return _HANDLERS[press.action.verb](context, press.action)


def _on_job(handler: _JobHandler, context: UpdateContext, action: Action) -> str | None:
    worker, here = context.worker, context.origin
    job = worker.table.get(Job, action.subject)
    if job is None or job.origin.inline_id != here.inline_id:
        return context.words.stale_button
    if job.origin.chat_id != here.chat_id:
        if read_profile(worker.table, job.origin.chat_id, worker.now()).moved_to != here.chat_id:
            return context.words.not_yours if here.inline_id else context.words.stale_button
        job = update_record(
            worker.table, job, lambda it: it.moved_to_supergroup(here, worker.now())
        )
    log_event("button_pressed", job_id=job.id, verb=action.verb)
    job, toast = handler(context, job, action)
    # Queue the job even if nothing changed, in case an earlier run crashed before this line.
    context.worker.advance(job)
    return toast


def _cancel(context: UpdateContext, job: Job, action: Action) -> tuple[Job, str | None]:
    words = context.words
    if action.number != job.round:
        return job, words.stale_button
    if not context.is_by_requester_or_admin(job.origin.user_id):
        return job, words.not_yours
    had_failed, job = job.failure, update_record(context.worker.table, job, Job.cancelled)
    if job.failure is None:
        return job, words.too_late
    if job.failure is Reason.CANCELLED and not had_failed:
        return job, None
    return job, words.stale_button if job.is_done else words.please_wait


def _retry(context: UpdateContext, job: Job, action: Action) -> tuple[Job, str | None]:
    # Use the chat's current settings, which the user may have changed to make this link work.
    options = job.wish.but(settings=context.chat.settings)
    rule = partial(Job.retried, round_=action.number, options=options, now=context.worker.now())
    if rule(job) == job or not job.origin.is_private:
        is_running = action.number == job.round and not job.is_done
        return job, context.words.please_wait if is_running else context.words.stale_button
    if refusal := readmit(context, job):
        return job, explanation(refusal, context.words)
    log_event("job_begun", job_id=job.id)
    return update_record(context.worker.table, job, rule), None


def _answer_question(context: UpdateContext, job: Job, action: Action) -> tuple[Job, str | None]:
    words, user_id, is_wanted = context.words, context.origin.user_id, action.verb is Verb.ACCEPT
    if not is_wanted and not context.is_by_requester_or_admin(job.origin.user_id):
        return job, words.not_yours
    if is_wanted and not _serves_requester(context, job):
        is_wanted = False
    was_asking = job.stage is Stage.ASKING
    rule = partial(Job.answered, is_wanted=is_wanted, by=user_id, now=context.worker.now())
    job = update_record(context.worker.table, job, rule)

    if job.question is None or job.question.answered_by is None:
        return job, words.stale_button
    is_declined = job.failure is Reason.DECLINED
    if job.question.answered_by == user_id and is_declined != is_wanted:
        return job, None if was_asking else words.please_wait
    return job, words.already_declined if is_declined else words.too_late


def _serves_requester(context: UpdateContext, job: Job) -> bool:
    """Any member may accept a long video, but the one who asked may since have been removed."""
    worker = context.worker
    if job.origin.user_id == context.origin.user_id:
        return True
    requester = read_profile(worker.table, job.origin.user_id, worker.now())
    return context.is_by_admin or worker.access.serves(requester, context.chat)


_HANDLERS: dict[Verb, _Handler] = {
    Verb.CANCEL: partial(_on_job, _cancel),
    Verb.RETRY: partial(_on_job, _retry),
    Verb.ACCEPT: partial(_on_job, _answer_question),
    Verb.DECLINE: partial(_on_job, _answer_question),
    Verb.START: lambda context, action: start_inline_link(context, action.subject),
    **dict.fromkeys(
        (Verb.SOUND, Verb.QUALITY, Verb.SUBTITLES, Verb.PICK), partial(_on_job, follow_up)
    ),
    Verb.SET: change_setting,
    Verb.SITE: switch_site,
    Verb.MENU: turn_page,
    Verb.APPROVE: approve,
    Verb.BROADCAST: press_control,
    Verb.UNSUBSCRIBE: lambda context, _: subscribe(context, is_wanted=False),
}
