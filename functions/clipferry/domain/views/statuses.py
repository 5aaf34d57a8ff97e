"""A job's status message: its progress, its question, or why it failed."""

from clipferry.domain.chat.buttons import Button, Text, Verb, in_rows
from clipferry.domain.failures import Reason
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.lanes import MAX_OPEN_JOBS, MAX_OPEN_JOBS_IN_ALL
from clipferry.domain.jobs.queue_messages import Reply
from clipferry.domain.jobs.retries import MAX_ATTEMPTS
from clipferry.domain.jobs.stages import Progress, Stage
from clipferry.domain.links.urls import looks_like_video
from clipferry.domain.values import digest
from clipferry.domain.views.wording import Words, words_for

_LANGUAGES_PER_ROW = 4
_LANGUAGE_BUTTONS = 12
_NO_VIDEO = {
    *(Reason.UNSUPPORTED, Reason.NOT_VIDEO, Reason.PLAYLIST, Reason.TELEGRAM_LINK),
    *(Reason.PHOTOS_OFF, Reason.IMAGE_LINK),
}
_SAID_ONLY_OF_VIDEOS = {
    *(Reason.PRIVATE, Reason.REGION, Reason.AGE, Reason.DRM, Reason.LIVE),
    *(Reason.TOO_LONG, Reason.TOO_MANY_PARTS, Reason.ADULT, Reason.OPERATOR_ONLY),
    Reason.TAKEN_DOWN,
}
_BY_CHOICE = {Reason.CANCELLED, Reason.DECLINED, Reason.UNANSWERED}


def status_of(job: Job) -> Text | None:
    """The status of a job that has no video to show yet, or None if the bot should say nothing."""
    words = words_for(job.origin.language)
    if job.failure:
        return _failure(job, job.failure, words)
    if job.stage is Stage.ASKING and job.question:
        return Text.of(
            words.long_video.format(minutes=round(job.question.duration_seconds / 60)),
            Button.to(words.accept, Verb.ACCEPT, job.id),
            Button.to(words.decline, Verb.DECLINE, job.id),
        )
    if not job.origin.is_private and job.status is None:
        return None
    lines = [_progress(job.progress, words)] if job.stage is Stage.FETCHING and job.progress else []
    if job.current_attempt > 1:
        lines.insert(0, words.retrying.format(attempt=job.current_attempt, of=MAX_ATTEMPTS))
    cancel = Button.to(words.cancel, Verb.CANCEL, job.id, job.round)
    return Text.of("\n".join(lines) or (words.paused if job.is_held else words.getting), cancel)


def with_private_offer(status: Text, job: Job, start_link: str) -> Text:
    return Text.of(
        status.words, Button(label=words_for(job.origin.language).in_private, url=start_link)
    )


def explanation(reason: Reason, words: Words) -> str:
    return words.failures[reason].format(open_jobs=MAX_OPEN_JOBS, in_all=MAX_OPEN_JOBS_IN_ALL)


def limit_notice(job: Job, reason: Reason, *, is_for_chat: bool = False) -> Reply | None:
    """The reply about a limit that the job has hit. Replies with one id are sent only once."""
    origin, at = job.origin, job.created_at
    reply = Reply.to(origin, explanation(reason, words_for(origin.language)), purpose=reason)
    if origin.is_private or job.wish.is_commanded:
        return reply
    if not job.wish.settings.error_lines:
        return None
    whose = (origin.chat_id, None if is_for_chat else origin.user_id)
    if reason is Reason.TOO_MANY_JOBS:  # This limit lifts in minutes, and may be hit again.
        return reply.but(id=digest(*whose, f"{at:%F %H}", reason))
    # Send a group one notice for each user, day and limit. Count video links apart, so that a link
    # to an article does not use up the notice.
    return reply.but(id=digest(*whose, f"{at:%F}", reason, looks_like_video(job.url)))


def megabytes(size_bytes: int) -> str:
    return f"{size_bytes / 1e6:.1f}"


def _failure(job: Job, reason: Reason, words: Words) -> Text | None:
    if job.is_withdrawn or (not job.origin.is_private and not _concerns_group(job, reason)):
        return None
    if reason is Reason.PLAYLIST and job.alternatives and job.may_list:
        return _playlist_menu(job, words)
    if reason is Reason.NO_SUBTITLES and job.alternatives:
        return _language_menu(job, words)
    line = explanation(reason, words)
    if reason is Reason.NO_RIGHTS and job.media and not job.is_sent:
        line = words.no_rights.get(job.media.parcels[job.parcels_sent].files[0].kind, line)
    if reason is Reason.TOO_LARGE and job.wish.variant.clip:
        line = words.clip_too_large
    if reason not in _BY_CHOICE:
        line += f" (ref {job.reference})"
    if job.origin.is_private and job.can_retry and reason.is_worth_retrying:
        return Text.of(line, Button.to(words.retry, Verb.RETRY, job.id, job.round + 1))
    return Text.of(line)


def _playlist_menu(job: Job, words: Words) -> Text:
    """The site's titles stand only on buttons, where nothing becomes a link or a command."""
    entries = (
        Button.to(f"{number}. {entry.title}".strip(), Verb.PICK, job.id, number)
        for number, entry in enumerate(job.alternatives, start=1)
    )
    buttons = (*entries, Button.to(words.all_entries, Verb.PICK, job.id))
    return Text(words=words.playlist, rows=in_rows(buttons, 1))


def _language_menu(job: Job, words: Words) -> Text:
    tags = [it.value for it in job.alternatives]
    line = words.other_subtitles.format(language=job.wish.language, languages=", ".join(tags))
    offered = tags[:_LANGUAGE_BUTTONS] if job.may_list else []
    buttons = [Button.to(tag, Verb.PICK, job.id, number) for number, tag in enumerate(offered, 1)]
    return Text(words=line, rows=in_rows(buttons, _LANGUAGES_PER_ROW))


def _concerns_group(job: Job, reason: Reason) -> bool:
    """Whether to tell a group of a failure. Most links there were never meant for the bot."""
    if reason in (Reason.DECLINED, Reason.CANCELLED):
        return False
    if job.wish.is_commanded or job.status:
        return True
    # A spent share ends all of a user's links at once, so one notice stands for them.
    if not job.wish.settings.error_lines or reason in (*_NO_VIDEO, Reason.SHARE_SPENT):
        return False
    return job.is_video or looks_like_video(job.url) or reason in _SAID_ONLY_OF_VIDEOS


def _progress(progress: Progress, words: Words) -> str:
    done, total = progress.done_bytes, progress.total_bytes
    if progress.is_converting:
        return words.converting
    if not done:
        return words.getting
    if not total:
        return words.downloaded.format(done=megabytes(done))
    total = max(total, done)  # For a fragmented stream the total is only an estimate.
    return words.downloading.format(percent=100 * done // total, total=megabytes(total))
