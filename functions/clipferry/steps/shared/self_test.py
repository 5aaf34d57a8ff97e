"""How a function reports its stages of the operator's self-test."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

from clipferry.domain.failures import VideoUnavailable
from clipferry.domain.operations import Probe
from clipferry.domain.self_tests import SelfTest, SelfTestStage, StageResult, StoredClip
from clipferry.steps.ports.errors import Defer
from clipferry.steps.ports.platform import Clock, Table
from clipferry.steps.shared.events import log_warning
from clipferry.steps.shared.records import update_record


class WrongResult(Exception):
    """A stage's work ended, but what it made is not what it should be."""


class StageFailed(Exception):
    """The failure has been recorded, and the self-test ends here."""


@dataclass
class SelfTestRun:
    table: Table
    now: Clock
    probe: Probe
    record: SelfTest

    @classmethod
    def reach(cls, stage: SelfTestStage, probe: Probe, table: Table, now: Clock) -> Self | None:
        """Records that the probe has reached a function. None if nobody waits for it to go on."""
        record = table.get(SelfTest, str(probe.id))
        if record is None or record.has_failed:
            return None
        run = cls(table, now, probe, record)
        run._report(stage)
        return run

    @contextmanager
    def stage(self, stage: SelfTestStage) -> Iterator[None]:
        """Records how the block ends. Raises StageFailed in place of any error, since a retry
        would only keep the operator waiting, and a dead letter would raise an alarm."""
        try:
            yield
        except Exception as error:
            log_warning("self_test_failed", stage=stage.value, reason=_reason(error))
            self._report(stage, _reason(error) + _program_output(error))
            raise StageFailed from error
        self._report(stage)

    def note_stored(self, clip: StoredClip) -> None:
        self.record = update_record(self.table, self.record, lambda it: it.but(clip=clip))

    def _report(self, stage: SelfTestStage, failure: str | None = None) -> None:
        result = StageResult(stage=stage, ended_at=self.now(), failure=failure)
        self.record = update_record(
            self.table, self.record, lambda it: it.with_result(result, started_at=self.probe.at)
        )


def arrive_at_worker(probe: Probe, table: Table, now: Clock) -> bool:
    """Whether the probe goes on to the downloader."""
    return not probe.is_self_test or bool(
        SelfTestRun.reach(SelfTestStage.WORKER, probe, table, now)
    )


def _reason(error: Exception) -> str:
    """Only our own errors' messages are known to hold no secret."""
    is_ours = isinstance(error, VideoUnavailable | Defer | WrongResult)
    return str(error) if is_ours else type(error).__name__


def _program_output(error: Exception) -> str:
    if not (isinstance(error, VideoUnavailable) and (failed := error.program_error)):
        return ""
    ending = "did not run" if failed.exit_status is None else f"exited with {failed.exit_status}"
    return f" ({failed.program} {ending}) {failed.message}".rstrip()
