"""What each button does. Each handler returns its toast, and None says that it has acted."""

from collections.abc import Callable
from functools import partial

from clipferry.domain.chat.buttons import Action, Verb
from clipferry.domain.chat.updates import Press
from clipferry.domain.failures import Reason
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.stages import Stage
from clipferry.domain.views.menus import settings_menu
from clipferry.domain.views.statuses import explanation
from clipferry.steps.shared.events import note
from clipferry.steps.shared.records import change
from clipferry.steps.worker.admin import approve
from clipferry.steps.worker.admission import readmit
from clipferry.steps.worker.broadcasts import press_control, subscribe
from clipferry.steps.worker.context import Scene
from clipferry.steps.worker.inline import start_offer

_Handler = Callable[[Scene, Action], str | None]
_JobHandler = Callable[[Scene, Job, Action], tuple[Job, str | None]]


def handle_press(scene: Scene, press: Press) -> str | None:
    if press.action is None:
        return scene.words.stale_button
    return _HANDLERS[press.action.verb](scene, press.action)


def _on_job(handler: _JobHandler, scene: Scene, action: Action) -> str | None:
    job, here = scene.worker.table.get(Job, action.subject), scene.origin
    if job is None or job.origin.inline_id != here.inline_id:
        return scene.words.stale_button
    if job.origin.chat_id != here.chat_id:
        if scene.worker.peer(job.origin.chat_id).moved_to != here.chat_id:
            return scene.words.not_yours if here.inline_id else scene.words.stale_button
        job = change(scene.worker.table, job, lambda it: it.found_in(here, scene.worker.now()))
    note("button_pressed", job_id=job.id, verb=action.verb)
    job, toast = handler(scene, job, action)
    # Even after a press that changed nothing: the last try may have died just here.
    scene.worker.advance(job)
    return toast


def _cancel(scene: Scene, job: Job, action: Action) -> tuple[Job, str | None]:
    words = scene.words
    if action.number != job.round:
        return job, words.stale_button
    if not scene.is_by_or_above(job.origin.user_id):
        return job, words.not_yours
    if job.failure:
        return job, words.stale_button if job.is_done else words.please_wait
    job = change(scene.worker.table, job, Job.cancelled)
    return job, None if job.failure else words.too_late


def _retry(scene: Scene, job: Job, action: Action) -> tuple[Job, str | None]:
    wish = job.wish.but(settings=scene.chat.settings)  # They may just have changed them for this.
    rule = partial(Job.retried, round_=action.number, wish=wish, now=scene.worker.now())
    if rule(job) == job or not job.origin.is_private:
        is_running = action.number == job.round and not job.is_done
        return job, scene.words.please_wait if is_running else scene.words.stale_button
    if refusal := readmit(scene, job):
        return job, explanation(refusal, scene.words)
    note("job_begun", job_id=job.id)
    return change(scene.worker.table, job, rule), None


def _answer(scene: Scene, job: Job, action: Action) -> tuple[Job, str | None]:
    words, user_id, is_wanted = scene.words, scene.origin.user_id, action.verb is Verb.ACCEPT
    if not is_wanted and not scene.is_by_or_above(job.origin.user_id):
        return job, words.not_yours
    was_asking = job.stage is Stage.ASKING
    rule = partial(Job.answered, is_wanted=is_wanted, by=user_id, now=scene.worker.now())
    job = change(scene.worker.table, job, rule)

    if job.question is None or job.question.answered_by is None:
        return job, words.stale_button
    is_declined = job.failure is Reason.DECLINED
    if job.question.answered_by == user_id and is_declined != is_wanted:
        return job, None if was_asking else words.please_wait
    return job, words.already_declined if is_declined else words.too_late


def _choose(scene: Scene, action: Action) -> str | None:
    words, before = scene.words, scene.chat.settings
    if before.choosing(action.subject, action.number) is None or scene.origin.inline_id:
        return words.stale_button
    if not scene.is_by_chat_admin():
        return words.admins_only
    scene.record(chat=lambda it: it.choosing(action.subject, action.number))
    menu = settings_menu(scene.chat.settings, words, is_private=scene.origin.is_private)
    scene.revise(menu, purpose=f"settings:{scene.chat.choices_made}")
    return words.please_wait if scene.chat.settings == before else None


_HANDLERS: dict[Verb, _Handler] = {
    Verb.CANCEL: partial(_on_job, _cancel),
    Verb.RETRY: partial(_on_job, _retry),
    Verb.ACCEPT: partial(_on_job, _answer),
    Verb.DECLINE: partial(_on_job, _answer),
    Verb.START: lambda scene, action: start_offer(scene, action.subject),
    Verb.SET: _choose,
    Verb.APPROVE: approve,
    Verb.BROADCAST: press_control,
    Verb.UNSUBSCRIBE: lambda scene, _: subscribe(scene, is_wanted=False),
}
