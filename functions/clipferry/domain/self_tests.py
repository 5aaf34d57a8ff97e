"""The operator's self-test: a probe that has a generated clip fetched, encoded and stored."""

from datetime import datetime, timedelta
from enum import StrEnum
from typing import Self

from clipferry.domain.records import Record
from clipferry.domain.values import Stored

SELF_TEST_LIFETIME = timedelta(hours=1)
STAGE_TIME = timedelta(seconds=60)
"""How long the operator waits for each stage. It covers a cold start with a third of a core."""
WORK_TIME = STAGE_TIME - timedelta(seconds=10)
"""How long a stage's programs may run, so that a slow one is reported before the wait ends."""


class SelfTestStage(StrEnum):
    """In their order. A function's own stage is the way through its queue."""

    WEBHOOK = "webhook"
    WORKER = "worker"
    DOWNLOADER = "downloader"
    CLIP = "clip"
    YT_DLP = "yt-dlp"
    FFMPEG = "ffmpeg"
    S3_WRITE = "S3 write"
    SENDER = "sender"
    S3_READ = "S3 read"
    TELEGRAM = "telegram"


class StageResult(Stored):
    stage: SelfTestStage
    ended_at: datetime
    failure: str | None = None


class StoredClip(Stored):
    key: str
    sha256: str


class SelfTest(Record):
    """The command line writes it first, and deletes it last. Without it no function does anything,
    so the webhook secret alone cannot start a self-test."""

    KIND = "selftest"
    IS_CACHE = True

    started_at: datetime | None = None
    """When ingress queued the probe. Like the results' times, it is by AWS's clock."""
    results: tuple[StageResult, ...] = ()
    clip: StoredClip | None = None

    @property
    def has_failed(self) -> bool:
        return any(result.failure for result in self.results)

    def with_result(self, result: StageResult, *, started_at: datetime) -> Self:
        """A stage's first result stands, however often its queue message is delivered."""
        if any(it.stage is result.stage for it in self.results):
            return self
        return self.but(started_at=started_at, results=(*self.results, result))
