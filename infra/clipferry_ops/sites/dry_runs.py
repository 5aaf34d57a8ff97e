"""Runs a link in the stack's downloader or at home, and keeps nothing."""

from datetime import timedelta
from time import sleep
from uuid import uuid4

from pydantic import ValidationError

from clipferry.adapters.aws.queues import SqsQueue
from clipferry.adapters.machine import now
from clipferry.domain.routes.home import HOMES_ID, Homes, goes_back
from clipferry.domain.routes.routes import HOME, Route
from clipferry.domain.trials import HomeTrial, TrialResult
from clipferry.steps.downloader.dry_run import DryRun, DryRunResult
from clipferry.steps.ports.platform import Listed
from clipferry_ops.connection import Connection
from clipferry_ops.errors import CommandFailed
from clipferry_ops.records import open_table

HOME_WAIT = timedelta(minutes=16)  # A download may take 15 minutes, at home as on Lambda.
QUICK_HOME_WAIT = timedelta(minutes=2)
POLL_SECONDS = 0.5


class HomeOffline(CommandFailed):
    pass


class DryRunner:
    """For one command, whose threads may share it."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._table, self._sqs = open_table(connection, now), connection.client("sqs")
        # A boto3 session sets itself up with its first client, which is not safe in threads.
        connection.client("lambda")
        self._silence: CommandFailed | None = None

    def is_home_online(self) -> bool:
        homes = self._table.get(Homes, HOMES_ID)
        return bool(homes and homes.online(now()))

    def over(self, route: Route, dry_run: DryRun) -> DryRunResult:
        if route == HOME:
            return self._at_home(dry_run)
        return self._in_stack(dry_run.but(route=route.text))

    def as_a_job(self, dry_run: DryRun) -> DryRunResult:
        """Takes the rule's routes in turn, to a home downloader and back if they lead there."""
        result = self._in_stack(dry_run)
        while handover := result.handover:  # Each site's home route fails only once.
            log = result.log
            result = self._at_home(dry_run.but(url=handover.url))
            if result.failure and goes_back(result.failure):
                at_home = result
                log, failures = (*log, *result.log), handover.back(result.failure).failures
                result = self._in_stack(dry_run.but(failed_routes=failures))
                result = result.but(route=result.route or HOME.name)
                if result.failure is at_home.failure:
                    result = result.but(program_error=result.program_error or at_home.program_error)
            else:
                result = result.but(failed_routes=(*handover.failures, *result.failed_routes))
            result = result.but(log=(*log, *result.log))
        return result

    def _in_stack(self, dry_run: DryRun) -> DryRunResult:
        return _read(self._connection.invoke("DownloaderFunction", dry_run.model_dump_json()))

    def _at_home(self, dry_run: DryRun) -> DryRunResult:
        if not self.is_home_online():
            raise HomeOffline("No home downloader is online. Start one with `clipferry home run`.")
        if self._silence:  # Otherwise `site check` would wait as long again for each site.
            raise self._silence
        trial = HomeTrial(
            id=uuid4().hex,
            url=dry_run.url,
            form=dry_run.variant.form,
            is_quick=dry_run.is_quick,
            job_id=dry_run.job_id,
            clip=dry_run.variant.clip,
            is_document=dry_run.variant.is_document,
        )
        SqsQueue(self._connection.resource("HomeQueue"), self._sqs).send(trial)
        answer = self._wait_for(trial, QUICK_HOME_WAIT if trial.is_quick else HOME_WAIT)
        self._table.delete([Listed(TrialResult.KIND, trial.id, position="")])
        return _read(answer.result)

    def _wait_for(self, trial: HomeTrial, wait: timedelta) -> TrialResult:
        deadline = now() + wait
        while True:
            is_online = self.is_home_online()  # First, since it may answer and then stop.
            if answer := self._table.get(TrialResult, trial.id):
                return answer
            if not is_online:
                raise HomeOffline("The home downloader went offline before it answered.")
            if now() >= deadline:
                self._silence = CommandFailed(
                    f"No home downloader answered within {wait.total_seconds() / 60:g} minutes. "
                    "It may be busy, and its own output says with what."
                )
                raise self._silence
            sleep(POLL_SECONDS)


def _read(answer: str | bytes) -> DryRunResult:
    try:
        return DryRunResult.model_validate_json(answer)
    except ValidationError:
        raise CommandFailed("This release cannot read the answer. Upgrade clipferry.") from None
