"""What a job stores, and what follows from that. Its transitions are in job.py."""

from datetime import datetime
from math import ceil

from clipferry.domain.chat.updates import Origin
from clipferry.domain.failures import Alternative, Reason
from clipferry.domain.jobs.options import RequestOptions
from clipferry.domain.jobs.part_limits import PartLimits
from clipferry.domain.jobs.queue_messages import Download, ShowJob
from clipferry.domain.jobs.retries import (
    MAX_ATTEMPTS,
    MAX_ROUNDS,
)
from clipferry.domain.jobs.stages import Progress, Question, Stage, Status
from clipferry.domain.media.caches import SentFile
from clipferry.domain.media.files import Media
from clipferry.domain.media.specs import DownloadSpec
from clipferry.domain.records import Listing, Record, history_of
from clipferry.domain.values import JobId, MessageId, added_in, ignorable

DUE = "due"
"""The name of the index list of unfinished jobs, ordered by when the scheduler checks them."""
ENDED = "ended"
"""The name of the index list of finished jobs that the scheduler has yet to count, by user."""


def due_position(at: datetime) -> str:
    return f"{ceil(at.timestamp()):012}"


class JobState(Record):
    id: JobId
    origin: Origin
    url: str
    wish: RequestOptions
    lane: str = ""
    leader_id: JobId | None = added_in(2, default=None)
    """The user's earlier job in this group. A cached answer waits for that, and takes no lane."""
    follower_ids: tuple[JobId, ...] = added_in(2, default=())
    """The jobs that are shown once this one's download has ended."""
    created_at: datetime
    due_at: datetime
    first_asked_at: datetime | None = ignorable(default=None)
    """It is set if the operator began this round, and `created_at` is then when they did."""
    active_at: datetime | None = ignorable(default=None)
    """When it last began a download or a send, or ended."""
    counted_round: int = ignorable(default=0)
    """The round that the scheduler has put in the totals."""
    round: int = 1
    """Each press of Retry starts the job again in a new round."""
    stage: Stage = Stage.QUEUED
    failure: Reason | None = None
    alternatives: tuple[Alternative, ...] = ignorable(default=())
    """What the failure's message offers instead."""
    edit_id: int = ignorable(default=0)
    """The update of the last edit that began or withdrew it. An older edit changes nothing."""
    is_withdrawn: bool = added_in(2, default=False)
    """Its link was edited out of the message, so it leaves no status behind."""
    is_forgotten: bool = ignorable(default=False)
    """Its user sent /forget while it was unfinished. It is counted for nobody, and not retried."""
    is_offered_in_private: bool = added_in(2, default=False)
    """Its group allows too few parts, and the members may have it in private instead."""

    attempts: int = 0
    """Download attempts. Each is counted before it starts, so that a crash counts too."""
    download_seconds: float = ignorable(default=0)
    """How long the attempt that got the media took, for the estimate of the bill."""
    retry_at: datetime | None = None
    is_held: bool = False
    """The download is waiting because the operator has paused the bot."""
    progress: Progress | None = None
    is_video: bool = False
    """The site has confirmed that the link holds a video, so a group is told of a failure."""
    question: Question | None = None
    media: Media | None = None
    lost_media_stored_at: datetime | None = None
    """When the media that S3 turned out to have lost was stored. Only newer media may be used."""

    status: Status | None = None
    has_reaction: bool = False
    delivery_attempts: int = 0
    unanswered_sends: int = added_in(2, default=0)
    """The sends of the next media group that got no answer, and so may have arrived."""
    rejected_files: tuple[SentFile, ...] = added_in(2, default=())
    """The file_ids of the next media group that this chat has refused."""
    replaces_status: bool = False  # The status message is edited into the video.
    parcels_sent: int = 0  # How many of its media groups have reached the chat.
    message_ids: tuple[MessageId, ...] = ignorable(default=())
    """The messages of a post that came in several albums, which /delete removes together."""

    @property
    def listing(self) -> Listing:
        if self.is_uncounted:
            return Listing(ENDED, f"{self.origin.user_id}:{self.id}")
        if self.is_done:
            return Listing(history_of(self.origin.user_id), self.id)
        return Listing(DUE, f"{due_position(self.due_at)}:{self.id}")

    @property
    def download(self) -> Download:
        return Download(job_id=self.id, chat_id=self.origin.chat_id, lane=self.lane)

    @property
    def home_download(self) -> Download:
        """A user has one lane at home, where only a few downloads run at once."""
        return self.download.but(lane=str(self.origin.user_id))

    @property
    def show(self) -> ShowJob:
        return ShowJob(
            job_id=self.id,
            chat_id=self.origin.chat_id,
            is_inline=self.origin.inline_id is not None,
            parcel_key=self.media.parcels[0].key if self.media else None,
        )

    @property
    def shows(self) -> list[ShowJob]:
        """Its own message, and then its followers' if their turn has come."""
        due = () if self.needs_download else self.follower_ids
        return [self.show, *(self.show.but(job_id=it, parcel_key=None) for it in due)]

    @property
    def needs_download(self) -> bool:
        return self.stage in (Stage.QUEUED, Stage.FETCHING)

    @property
    def needs_delivery(self) -> bool:
        return self.stage in (Stage.READY, Stage.DELIVERING)

    @property
    def is_done(self) -> bool:
        return self.stage is Stage.DONE

    @property
    def is_uncounted(self) -> bool:
        return self.is_done and self.counted_round != self.round

    @property
    def asked_at(self) -> datetime:
        return self.first_asked_at or self.created_at

    @property
    def changed_at(self) -> datetime:
        """When it ended, if it has. In a job of format 1, only its status message tells that."""
        return max(
            self.created_at, self.active_at or (self.status and self.status.at) or self.created_at
        )

    @property
    def is_open(self) -> bool:
        """Whether it counts toward the limits. Ignored questions must not use those up."""
        return self.stage not in (Stage.DONE, Stage.ASKING)

    @property
    def current_attempt(self) -> int:
        """The attempt that is running, or else the next one."""
        return self.attempts if self.stage is Stage.FETCHING else self.attempts + 1

    @property
    def is_on_last_attempt(self) -> bool:
        return self.attempts >= MAX_ATTEMPTS

    @property
    def is_sent(self) -> bool:
        groups = 1 if self.origin.inline_id or not self.media else len(self.media.parcels)
        return self.parcels_sent >= groups

    @property
    def can_retry(self) -> bool:
        return self.failure not in (None, Reason.TELEGRAM_LINK) and self.round < MAX_ROUNDS

    @property
    def may_list(self) -> bool:
        """Whether a playlist gets a menu. An inline message cannot be followed by others."""
        return (self.origin.is_private or self.wish.is_commanded) and not self.origin.inline_id

    @property
    def reference(self) -> str:
        """The start of the id, which failure messages show so that the job's logs can be found."""
        return self.id[:8]

    def spec(self, max_upload_bytes: int, part_limits: PartLimits) -> DownloadSpec:
        return DownloadSpec(
            variant=self.wish.variant,
            max_file_bytes=max_upload_bytes,
            max_parts=part_limits.at(self.origin),
            may_list=self.may_list,
        )
