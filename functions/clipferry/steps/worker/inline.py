"""Inline mode. A query only looks; nothing is downloaded until a result is chosen."""

from clipferry.domain.chat.buttons import Button, Text, Verb
from clipferry.domain.chat.inline_links import QUERY_LIFETIME, Offer
from clipferry.domain.chat.updates import InlineQuery
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.stages import Stage
from clipferry.domain.media.caches import LinkEntry, UploadEntry, link_key, upload_key
from clipferry.steps.ports.chat import Caption, KnownResult, PlaceholderResult
from clipferry.steps.shared.records import add_if_absent
from clipferry.steps.worker.admission import accept_jobs, wish_in
from clipferry.steps.worker.context import Scene


def answer_query(scene: Scene, query: InlineQuery) -> None:
    worker, words, now = scene.worker, scene.words, scene.worker.now()
    if now - query.at > QUERY_LIFETIME:
        return
    offer = worker.responder.offer
    if not scene.is_served:
        offer(query.query_id, [], hint=words.private_bot)
    elif scene.user.conduct.is_muted(query.at):
        offer(query.query_id, [], hint=words.please_wait)
    elif query.link is None:
        offer(query.query_id, [], hint=words.inline_hint)
    elif worker.access.quota_of(scene.user) == 0:
        offer(query.query_id, [], hint=words.private_bot)
    elif (known := _known(scene, query.link)) and offer(query.query_id, known, hint=None):
        return  # If a file_id has stopped working, the placeholder's delivery heals it.
    elif worker.has_storage_chat:
        offer(query.query_id, [_placeholder(scene, query.link)], hint=None)
    else:
        offer(query.query_id, [], hint=words.inline_ask_first)


def start_offer(scene: Scene, offer_id: str) -> str | None:
    """Telegram's report of the choice and the placeholder's button both lead to the one job."""
    worker, origin, words = scene.worker, scene.origin, scene.words
    offer = worker.table.get(Offer, offer_id)
    if offer is None or origin.inline_id is None:
        return words.stale_button
    draft = Job.new(origin, offer.url, wish_in(scene), worker.now())
    if job := worker.table.get(Job, draft.id):
        worker.advance(job)
        return words.please_wait
    if offer.user_id != origin.user_id:
        return words.not_yours
    accept_jobs(scene, [draft])
    return None


def _known(scene: Scene, url: str) -> list[KnownResult]:
    """Each file of the link that Telegram already has."""
    worker, now = scene.worker, scene.worker.now()
    job = Job.new(scene.origin, url, wish_in(scene), now)
    link = worker.table.get(LinkEntry, link_key(url, job.order(worker.max_upload_bytes)))
    if (result := job.answer_in(link, now)) is None or result.media is None:
        return []
    if job.answered_by(result, worker.site_rules.current(), now).stage is not Stage.READY:
        return []
    media, words = result.media, scene.words
    keys = [upload_key(worker.responder.bot_id(), parcel.key) for parcel in media.parcels]
    found = worker.table.get_many([(UploadEntry, key) for key in keys])
    results = []
    for key, parcel in zip(keys, media.parcels, strict=True):
        upload, first = found.get(UploadEntry, key), parcel.files[0]
        notes = (words.part.format(part=first.part, of=first.parts),) if first.parts > 1 else ()
        caption = Caption(media.title, url, notes=notes, shows_title=job.wish.settings.captions)
        results += [KnownResult(file, caption) for file in (upload.sent if upload else ())]
    return results


def _placeholder(scene: Scene, url: str) -> PlaceholderResult:
    worker, words = scene.worker, scene.words
    offer = add_if_absent(worker.table, Offer.of(url, scene.origin.user_id, worker.now()))
    # Without a keyboard, Telegram would not say which message to edit.
    text = Text.of(words.getting, Button.to(words.inline_start, Verb.START, offer.id))
    return PlaceholderResult(offer.id, words.inline_new, url, text)
