"""A job: one link of one message, from the request to its result.

A transition returns the job unchanged if it is in the wrong stage, so a repeated or late step does
no harm.
"""

from datetime import datetime, timedelta
from typing import Self

from clipferry.domain.chat.settings import Settings
from clipferry.domain.chat.updates import MAX_EDIT_AGE, Origin
from clipferry.domain.failures import Alternative, Reason
from clipferry.domain.jobs.job_state import JobState
from clipferry.domain.jobs.options import RequestOptions
from clipferry.domain.jobs.queue_messages import DELETABLE_TIME, RECORD_LIFETIME
from clipferry.domain.jobs.retries import (
    LONGEST_WAIT,
    MAX_DELIVERY_ATTEMPTS,
    MAX_UNANSWERED_SENDS,
)
from clipferry.domain.jobs.stages import Progress, Question, Stage, Status
from clipferry.domain.links.urls import normalise
from clipferry.domain.media.caches import SentFile
from clipferry.domain.media.files import Media
from clipferry.domain.values import JobId, MessageId, UserId, digest

# Editing the status into the video makes no notification, so a slower video is a new message.
MAX_AGE_FOR_EDIT = timedelta(minutes=1)
QUESTION_LIFETIME = timedelta(hours=6)
# A job that makes no progress for this long may have lost its message, and is queued again.
STALL_TIMEOUT = timedelta(hours=2)


class Job(JobState):
    KIND = "job"

    @classmethod
    def new(cls, origin: Origin, url: str, options: RequestOptions, now: datetime) -> Self:
        # The id leaves out the chat's settings, which may change before a redelivery.
        asked = options.model_dump_json(include={"form", "clip", "side_pixels", "language"})
        # An inline message has one id for any link, so a forged button cannot add a second job.
        what = () if origin.inline_id else (normalise(url), asked)
        return cls(
            id=JobId(digest(origin.post, *what)[:32]),
            origin=origin,
            url=url,
            wish=options,
            created_at=now,
            due_at=now + STALL_TIMEOUT,
            expires_at=now + RECORD_LIFETIME,
            status=Status(message_id=origin.message_id, at=now) if origin.inline_id else None,
        )

    # The downloader's transitions.

    def fetching(self, now: datetime) -> Self:
        if not self.needs_download:
            return self
        if self.is_on_last_attempt:  # The last attempt died without recording an outcome.
            return self.failed(Reason.CRASHED)
        job = self.but(stage=Stage.FETCHING, attempts=self.attempts + 1, due_at=now + STALL_TIMEOUT)
        return job.but(retry_at=None, progress=None, is_held=False, active_at=now)

    def held(self) -> Self:
        return self.but(is_held=True) if self.needs_download else self

    def progressed(self, progress: Progress) -> Self:
        return self.but(progress=progress) if self.stage is Stage.FETCHING else self

    def fetch_deferred(self) -> Self:
        """Gives back the attempt of a download that has to wait, as for another job's lease."""
        if self.stage is not Stage.FETCHING:
            return self
        return self.but(stage=Stage.QUEUED, attempts=self.attempts - 1)

    def fetch_failed(
        self,
        reason: Reason,
        *,
        retry_at: datetime | None = None,
        is_video: bool = False,
        fits_in_private: bool = False,
        alternatives: tuple[Alternative, ...] = (),
    ) -> Self:
        if not self.needs_download:
            return self
        is_offered = fits_in_private and not self.origin.is_private
        job = self.but(is_video=self.is_video or is_video, is_offered_in_private=is_offered)
        if retry_at:
            return job.but(stage=Stage.QUEUED, retry_at=retry_at)
        return job.but(alternatives=alternatives).failed(reason)

    def screened_photos(self, *, is_image_link: bool) -> Self:
        """Refuses a post of nothing but photos where its chat does not take them."""
        if not self.needs_download:
            return self
        if is_image_link and not self.origin.is_private:
            return self.failed(Reason.IMAGE_LINK)
        return self if self.wish.settings.photos else self.failed(Reason.PHOTOS_OFF)

    def screened(self, *, is_adult: bool, duration_seconds: float, now: datetime) -> Self:
        """Applies the chat's adult and length settings, before the download and again after it."""
        settings = self.wish.settings
        if not self.needs_download:
            return self
        if is_adult and not settings.adult:
            return self.failed(Reason.ADULT)
        if self.question or not 0 < settings.confirm_minutes * 60 < duration_seconds:
            return self
        question = Question(duration_seconds=duration_seconds, until=now + QUESTION_LIFETIME)
        job = self.but(stage=Stage.ASKING, question=question, due_at=question.until)
        return job.but(is_video=True, attempts=0)

    def ready(self, media: Media, now: datetime) -> Self:
        if not self.needs_download:
            return self
        job = self
        if self.stage is Stage.FETCHING and self.active_at:
            job = job.but(download_seconds=round((now - self.active_at).total_seconds(), 1))
        if media.is_only_photos:
            job = job.screened_photos(is_image_link=media.is_image_link)
        elif not self.wish.settings.photos:
            media = media.without_photos()
        job = job.but(media=media, is_video=True).screened(
            is_adult=media.is_adult, duration_seconds=media.duration_seconds, now=now
        )
        return job.but(stage=Stage.READY) if job.needs_download else job

    # The worker's transitions.

    def followed_by(self, job_id: JobId) -> Self:
        is_new = self.needs_download and job_id not in self.follower_ids
        return self.but(follower_ids=(*self.follower_ids, job_id)) if is_new else self

    def moved_to_supergroup(self, supergroup: Origin, now: datetime) -> Self:
        """Moves the job to the supergroup that its group became, where its button was pressed."""
        origin = self.origin.but(chat_id=supergroup.chat_id, message_id=0)
        return self.but(origin=origin, status=Status(message_id=supergroup.message_id, at=now))

    def cancelled(self) -> Self:
        can_stop = self.needs_download or self.stage is Stage.READY
        return self.failed(Reason.CANCELLED) if can_stop else self

    def withdrawn(self, edit_id: int) -> Self:
        """A video that has begun to arrive stays, and so does the message that it would replace."""
        if edit_id < self.edit_id:
            return self
        if self.stage is Stage.DELIVERING or self.parcels_sent:
            return self.keeping_message()
        return self.but(is_withdrawn=True, edit_id=edit_id).failed(Reason.CANCELLED)

    def reworded(self, wish: RequestOptions) -> Self:
        """Follows an edit that kept the link, and may have added a command, a spoiler or words."""
        if self.is_done:
            return self
        added = self.wish.but(
            is_commanded=self.wish.is_commanded or wish.is_commanded,
            is_spoiler=self.wish.is_spoiler or wish.is_spoiler,
            sharer_name=self.wish.sharer_name and wish.sharer_name,
        )
        return self.but(wish=added)

    def keeping_message(self) -> Self:
        return self if self.is_done else self.but(wish=self.wish.but(sharer_name=""))

    def succeeding(self, earlier: "Job", *, is_free: bool) -> Self:
        """Takes the place of a failed or withdrawn job with the same id, and its status message."""
        return self.but(
            revision=earlier.revision,
            round=earlier.round if is_free else earlier.round + 1,
            status=earlier.status,
            follower_ids=earlier.follower_ids,
        )

    def answered(self, *, is_wanted: bool, by: UserId, now: datetime) -> Self:
        job = self.lapsed(now)
        if job.stage is not Stage.ASKING or job.question is None:
            return job
        job = job.but(question=job.question.but(answered_by=by), due_at=now + STALL_TIMEOUT)
        if not is_wanted:
            return job.failed(Reason.DECLINED)
        return job.but(stage=Stage.READY if job.media else Stage.QUEUED)

    def lapsed(self, now: datetime) -> Self:
        is_over = self.stage is Stage.ASKING and self.question and self.question.until <= now
        return self.failed(Reason.UNANSWERED) if is_over else self

    def retried(self, round_: int, options: RequestOptions, now: datetime) -> Self:
        is_next = round_ == self.round + 1 and self.can_retry
        return self.but(wish=options).reopened(now) if is_next else self

    def reopened(self, now: datetime) -> Self:
        """Starts a failed job again, as a press of Retry does."""
        if self.failure is None:
            return self
        fresh = self.new(self.origin, self.url, self.wish, now).model_copy(update=self.model_extra)
        return fresh.but(
            id=self.id,  # A later release may derive another id from the same link.
            revision=self.revision,
            lane=self.lane,
            round=self.round + 1,
            status=self.status,
        )

    def forgotten(self) -> Self:
        return self.but(is_forgotten=True)

    # The operator's transitions.

    def requeued(self, now: datetime, settings: Settings) -> Self:
        """Starts a failed job again. Its message may have gained words since, so that stays."""
        if self.failure is None:
            return self
        wish = self.wish.but(settings=settings, sharer_name="")
        job = self.but(wish=wish).reopened(now)
        return job.but(first_asked_at=self.asked_at, is_forgotten=self.is_forgotten)

    # The sender's transitions.

    def delivering(self, now: datetime) -> Self:
        if not self.needs_delivery or self.media is None:
            return self
        # An edit is harmless to repeat, but a new message is not.
        has_sent_enough = self.unanswered_sends >= MAX_UNANSWERED_SENDS and not self.replaces_status
        if has_sent_enough or self.delivery_attempts >= MAX_DELIVERY_ATTEMPTS:
            return self.failed(
                Reason.UNCONFIRMED if self.unanswered_sends else Reason.UNDELIVERABLE
            )
        attempts = self.delivery_attempts + 1
        counted = self.but(stage=Stage.DELIVERING, delivery_attempts=attempts, active_at=now)
        if self.stage is Stage.DELIVERING:
            # Keep the first attempt's choice between an edit and a new message. That attempt may
            # have succeeded unrecorded, and the other way would then send the video twice.
            return counted
        # Nobody is watching a job that the operator has retried, so its video is a new message too,
        # unless the status has grown too old to delete.
        age = now - self.asked_at
        suits_edit = age >= DELETABLE_TIME if self.first_asked_at else age <= MAX_AGE_FOR_EDIT
        suits_edit = suits_edit and len(self.media.files) == 1
        is_edit = self.status is not None and (suits_edit or self.origin.inline_id is not None)
        # Words that were added to an older message would have gone unseen, so it is not deleted.
        job = counted if now - self.created_at < MAX_EDIT_AGE else counted.keeping_message()
        return job.but(replaces_status=is_edit)

    def delivery_deferred(self) -> Self:
        if self.stage is not Stage.DELIVERING:
            return self
        return self.but(delivery_attempts=max(self.delivery_attempts - 1, 0))

    def send_unanswered(self) -> Self:
        return self.but(unanswered_sends=self.unanswered_sends + 1) if self.needs_delivery else self

    def files_rejected(self, files: tuple[SentFile, ...]) -> Self:
        return self.but(rejected_files=files) if self.needs_delivery else self

    def photos_refused(self) -> Self:
        """Goes on without the pictures that the group forbids, if anything else is left to send."""
        if not self.needs_delivery or self.is_sent or self.media is None:
            return self
        kinds = {it.kind for it in self.media.parcels[self.parcels_sent].files if it.is_photo}
        media = self.media.without_photos(kinds, first_group=self.parcels_sent)
        return self.but(media=media) if len(media.parcels) > self.parcels_sent else self

    def edit_refused(self) -> Self:
        """The video goes as a new message. The status is then deleted, whatever it has become."""
        return self.but(replaces_status=False, unanswered_sends=0) if self.needs_delivery else self

    def edit_arrived(self) -> Self:
        """Takes back a failure, since an edit that seemed to fail has made the status the video."""
        if self.stage is not Stage.FAILED or not self.replaces_status:
            return self
        return self.but(stage=Stage.DELIVERING, failure=None).media_group_sent(0)

    def media_group_sent(self, index: int, message_ids: tuple[MessageId, ...] = ()) -> Self:
        """The last group ends the job, unless a message or a reaction must be removed."""
        if self.media is None:  # Another sender has since found the media lost and reset the job.
            return self
        job = self.but(parcels_sent=max(self.parcels_sent, index + 1), delivery_attempts=0)
        job = job.but(unanswered_sends=0, rejected_files=())
        if self.media.is_in_several_albums:
            job = job.but(message_ids=tuple(dict.fromkeys((*job.message_ids, *message_ids))))
        is_tidy = (job.status is None or job.replaces_status) and not job.has_reaction
        return job.done(self.round) if job.is_sent and is_tidy and not job.wish.sharer_name else job

    def media_lost(self, media: Media, index: int, now: datetime) -> Self:
        # Download again, unless another sender has meanwhile sent this group or had it refetched.
        if (self.media, self.parcels_sent) != (media, index) or not self.needs_delivery:
            return self
        return self.but(
            stage=Stage.QUEUED,
            due_at=now + STALL_TIMEOUT,
            attempts=0,
            media=None,
            lost_media_stored_at=media.stored_at,
            parcels_sent=0,  # The new parts may be cut elsewhere.
        )

    def showing(self, status: Status | None) -> Self:
        return self.but(status=status)

    # The scheduler's transitions.

    def overdue(self, now: datetime) -> Self:
        """Gives up on a download that has waited too long. A delivery keeps waiting."""
        is_stuck = self.needs_download and self.created_at + LONGEST_WAIT <= now
        return self.failed(Reason.STALLED) if is_stuck else self.lapsed(now)

    def rescheduled(self, now: datetime) -> Self:
        if self.is_done or self.due_at > now:
            return self
        age = now - self.created_at
        wait = min(age, LONGEST_WAIT - age) if self.needs_download else age
        return self.but(due_at=now + max(wait, STALL_TIMEOUT))

    def counted(self) -> Self:
        return self.but(counted_round=self.round) if self.is_done else self

    # Anyone's transitions.

    def failed(self, reason: Reason) -> Self:
        if self.is_sent or self.stage in (Stage.FAILED, Stage.DONE):
            return self
        return self.but(stage=Stage.FAILED, failure=reason)

    def done(self, round_: int, now: datetime | None = None) -> Self:
        """Ends only the given round, since Retry can be pressed before the sender gets here."""
        if self.is_done or round_ != self.round:
            return self
        return self.but(stage=Stage.DONE, active_at=now or self.active_at)
