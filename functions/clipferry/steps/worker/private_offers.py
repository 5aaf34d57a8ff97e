"""Fetches in private a video that needs more parts than its group allows.

The group's button is a link that starts the bot, since a bot cannot write first. Its parameter is
the refused job's id, which nobody can work out without knowing the job's link.
"""

from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.retries import MAX_ROUNDS
from clipferry.domain.values import JobId, digest
from clipferry.steps.worker.admission import accept_jobs, options_in
from clipferry.steps.worker.context import UpdateContext


def take_private_offer(context: UpdateContext, offer_id: str) -> None:
    worker, origin = context.worker, context.origin
    # Each press is a new message, so these ids derive from the user and the offer instead. A second
    # press then finds the first one's job, and takes the next id only if that job has failed.
    ids = [JobId(digest(origin.user_id, offer_id, it)[:32]) for it in range(MAX_ROUNDS)]
    found = worker.table.get_many([(Job, it) for it in (offer_id, *ids)])
    offer, taken = found.get(Job, offer_id), [job for it in ids if (job := found.get(Job, it))]
    same_press = next((it.id for it in taken if it.origin.post == origin.post), None)
    job_id = same_press or next((it for it in ids if not found.get(Job, it)), None)
    if not same_press and any(it.failure is None for it in taken):
        context.reply(context.words.offer_taken)
    elif offer and offer.is_offered_in_private and job_id:
        options = options_in(context, offer.wish.pressed_for())
        accept_jobs(context, [Job.new(origin, offer.url, options, worker.now()).but(id=job_id)])
    else:
        context.reply(context.words.offer_stale)
