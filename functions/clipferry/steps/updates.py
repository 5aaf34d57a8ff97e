"""The worker: decides what an update means."""

from dataclasses import dataclass

from clipferry.domain import wording
from clipferry.domain.access import Access
from clipferry.domain.caches import LinkEntry, link_key
from clipferry.domain.chats import MAX_OPEN_JOBS, ChatJobs, choose_lane
from clipferry.domain.failures import Reason
from clipferry.domain.jobs import Job, job_id
from clipferry.domain.links import is_telegram_link
from clipferry.domain.messages import RECORD_LIFETIME, Download, Outbound, Reply
from clipferry.domain.orders import Form, Variant
from clipferry.domain.time_ranges import read_clip
from clipferry.domain.updates import Command, Origin, Update
from clipferry.domain.values import JobId
from clipferry.steps.events import note
from clipferry.steps.media_ports import SiteRules
from clipferry.steps.ports import Clock, Messenger, Queue, Records
from clipferry.steps.records import add_if_absent, change

_ANSWERS = {"start": wording.START, "help": wording.HELP}
_USAGE = {"audio": wording.AUDIO_USAGE, "clip": wording.CLIP_USAGE, "file": wording.FILE_USAGE}


@dataclass(frozen=True)
class Worker:
    access: Access
    max_upload_bytes: int
    jobs: Records[Job]
    chats: Records[ChatJobs]
    links: Records[LinkEntry]
    site_rules: SiteRules
    downloads: Queue[Download]
    outbound: Queue[Outbound]
    messenger: Messenger
    now: Clock


def handle_update(worker: Worker, update: Update) -> None:
    origin, command = update.origin, update.command
    if command and _is_for_another_bot(worker, command):
        return
    if not worker.access.serves(origin.user_id):
        note("stranger_refused")
        if origin.is_private:
            _reply(worker, origin, wording.STRANGER.format(user_id=origin.user_id))
        return

    if command and command.name in _USAGE:
        variant, urls = _variant(command), update.links or update.replied_links
        if variant and urls:
            _accept_links(worker, update, urls, variant)
        else:
            _reply(worker, origin, _USAGE[command.name])
        return
    if command and command.name in _ANSWERS:
        _reply(worker, origin, _ANSWERS[command.name])
    elif not update.links and origin.is_private:
        _reply(worker, origin, wording.NO_LINK)
    if update.links:
        _accept_links(worker, update, update.links, Variant())


def apologise(worker: Worker, update: Update) -> None:
    """The last word on an update that is about to become a dead letter."""
    if update.origin.is_private or worker.access.serves(update.origin.user_id):
        _reply(worker, update.origin, wording.OUR_FAULT, purpose="apology")


def _is_for_another_bot(worker: Worker, command: Command) -> bool:
    addressee = command.addressee
    return addressee is not None and addressee != worker.messenger.bot_username().lower()


def _variant(command: Command) -> Variant | None:
    if command.name != "clip":
        return Variant(form=Form(command.name))
    clip = read_clip(command.arguments)
    return Variant(clip=clip) if clip else None


def _accept_links(worker: Worker, update: Update, urls: tuple[str, ...], variant: Variant) -> None:
    origin = update.origin
    jobs = _admit(worker, origin, urls, variant)
    for job in jobs:
        # Sent even for a job that was already there: the last try may have died just here.
        if not job.is_done and (origin.is_private or not job.needs_download):
            worker.outbound.send(job.show, group=str(origin.chat_id))
        if job.needs_download:
            worker.downloads.send(job.download, group=job.lane)

    if any(job.failure is Reason.TOO_MANY_JOBS for job in jobs):
        _reply(worker, origin, wording.FAILURES[Reason.TOO_MANY_JOBS], purpose="too_many_jobs")
    if update.links_left_out:
        text = wording.LINKS_LEFT_OUT.format(count=update.links_left_out)
        _reply(worker, origin, text, purpose="links_left_out")


def _admit(worker: Worker, origin: Origin, urls: tuple[str, ...], variant: Variant) -> list[Job]:
    """The stored job of each link. A refused link gets one too, so a repeat is refused as well."""
    key, expires_at = str(origin.chat_id), worker.now() + RECORD_LIFETIME
    chat = worker.chats.get(key) or ChatJobs(id=key, expires_at=expires_at)
    ids = {*chat.job_ids, *(job_id(origin, url, variant) for url in urls)}
    stored = {job.id: job for job in worker.jobs.get_many(ids)}
    open_jobs = {job.id: job for job in stored.values() if not job.is_done}

    wanted = []
    for url in urls:
        job = stored.get(job_id(origin, url, variant)) or _new_job(
            worker, origin, url, variant, open_jobs
        )
        wanted.append(job)
        if not job.is_done:
            open_jobs[job.id] = job

    # The chat first: an id without a job is dropped next time, but an unlisted job is not counted.
    if not open_jobs.keys() <= set(chat.job_ids):
        listed = tuple(open_jobs)
        change(worker.chats, chat, lambda it: it.but(job_ids=listed, expires_at=expires_at))
    return [job if job.revision else add_if_absent(worker.jobs, job) for job in wanted]


def _new_job(
    worker: Worker, origin: Origin, url: str, variant: Variant, open_jobs: dict[JobId, Job]
) -> Job:
    lane = choose_lane(origin, open_jobs.values())
    job = Job.new(origin, url, variant, lane=lane, now=worker.now())
    job = job.but(is_by_admin=origin.user_id in worker.access.admin_ids)
    if len(open_jobs) >= MAX_OPEN_JOBS:
        return job.failed(Reason.TOO_MANY_JOBS).done()
    if is_telegram_link(url):
        return job.failed(Reason.TELEGRAM_LINK)
    # In a group even a known link goes through its lane, or it would overtake the user's last one.
    if origin.is_private:
        link = worker.links.get(link_key(url, job.order(worker.max_upload_bytes)))
        if link and job.is_answered_by(link):
            return job.answered_by(link, worker.site_rules.current())
    return job


def _reply(worker: Worker, origin: Origin, text: str, *, purpose: str = "answer") -> None:
    worker.outbound.send(Reply.to(origin, text, purpose=purpose), group=str(origin.chat_id))
