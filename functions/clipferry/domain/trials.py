"""The operator's dry run of a link at home, where no function can be invoked."""

from datetime import timedelta
from typing import Annotated, Literal

from pydantic import Field

from clipferry.domain.jobs.queue_messages import Download
from clipferry.domain.media.specs import Clip, Form
from clipferry.domain.records import Record
from clipferry.domain.values import JobId, Queued, added_in

TRIAL_LIFETIME = timedelta(hours=1)


class HomeTrial(Queued):
    """Asks a home downloader for a dry run. It answers with a TrialResult of the same id."""

    kind: Literal["trial"] = "trial"
    id: str
    url: str
    form: Form = Form.VIDEO
    is_quick: bool = False
    job_id: JobId | None = added_in(2, default=None)
    """The job whose options are used in place of the form."""
    clip: Clip | None = added_in(2, default=None)
    is_document: bool = added_in(2, default=False)

    @property
    def group(self) -> str:
        return self.id


ForHome = Annotated[Download | HomeTrial, Field(discriminator="kind")]


class TrialResult(Record):
    KIND = "trial"
    IS_CACHE = True

    result: str
    """A DryRunResult, as JSON."""
