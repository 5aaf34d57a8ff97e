"""The supervisor's calls to AWS: it shows that it is online, and follows the stack's settings."""

from contextlib import suppress
from datetime import timedelta
from threading import Event, Thread
from time import monotonic
from typing import Any
from uuid import uuid4

from clipferry.adapters.aws.table import DynamoTable
from clipferry.adapters.machine import now
from clipferry.adapters.releases.build import layer_version
from clipferry.domain.routes.home import Home, Homes
from clipferry.steps.downloader.home import announce
from clipferry.steps.ports.errors import Outage
from clipferry_ops.errors import CommandFailed
from clipferry_ops.home.access import Access
from clipferry_ops.home.output import Output
from clipferry_ops.home.pool import Pool
from clipferry_ops.home.settings import HomeSettings, read_settings

_BEATS_PER_LEASE = 3
_LEASES_ONLINE = 1.5  # Three beats in a row can be lost.
_LEASES_PER_SETTINGS_READ = 2
_REFUSALS_TO_END = 3  # One refusal among many answers may be AWS's own mistake.
_RETRY_SECONDS = 1
_TICK_SECONDS = 0.1
_MAX_CLOCK_ERROR = timedelta(seconds=10)


class Heartbeat:
    """It has a thread of its own, so that a call that hangs delays neither the log nor a stop."""

    def __init__(
        self, access: Access, name: str, pool: Pool, output: Output, *, ssm: Any, dynamodb: Any
    ) -> None:
        self._access, self._pool, self._output = access, pool, output
        self._ssm, self._dynamodb = ssm, dynamodb
        self._home = Home(id=uuid4().hex, name=name, since=now(), until=now())
        self._homes: Homes | None = None
        self._has_announced = False
        self._warnings: set[str] = set()
        self._refusals = 0
        self._read_at = self._beat_at = 0.0
        self._stopped = Event()
        self._thread = Thread(target=self._run, daemon=True)
        self.settings: HomeSettings | None = None
        self.failure: Exception | None = None
        """Why the home downloader must end."""

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()

    def join(self, seconds: float) -> None:
        self._thread.join(seconds)

    def _run(self) -> None:
        try:
            while not self._stopped.wait(self._tick()):
                pass
        except Exception as error:  # noqa: BLE001 - The main thread raises it.
            self.failure = error
        if self._has_announced:
            with suppress(Outage):  # The last announcement then runs out by itself.
                self._announce(timedelta())

    def _tick(self) -> float:
        """Does what is due, and returns the seconds until it should be called again."""
        try:
            if self.settings is None or monotonic() >= self._read_at:
                self.settings = self._read_settings(otherwise=self.settings)
            self._beat(self.settings.downloader.lease_time)
        except Outage as outage:
            self._read_at = self._beat_at = 0  # Reading the settings tells if the key is revoked.
            reason = outage.reason.removeprefix("aws_")
            text = f"Cannot reach AWS ({reason}). Trying again until it answers."
            self._output.status("home_cut_off", text)
            return _RETRY_SECONDS
        return _TICK_SECONDS

    def _beat(self, lease_time: timedelta) -> None:
        if not self._pool.is_able:
            if reason := self._pool.cut_off_reason:
                raise Outage(reason)
            if self._has_announced and self._home.until <= now():
                self._output.status("home_offline", "Offline, since no worker is able to work.")
        elif monotonic() >= self._beat_at:
            self._beat_at = monotonic() + lease_time.total_seconds() / _BEATS_PER_LEASE
            self._announce(lease_time * _LEASES_ONLINE)
            text = f"{self._home.name} is online for the stack {self._access.stack}."
            self._output.status("home_online", text, level="INFO")

    def _announce(self, span: timedelta) -> None:
        assert self.settings
        if not self._has_announced:  # The clock may have been set since the start.
            self._home = self._home.but(since=now())
        self._has_announced = True  # Even a call that fails may have been carried out.
        self._home = self._home.but(until=now() + span)
        table = DynamoTable(self.settings.downloader.table_name, now, self._dynamodb)
        self._homes = announce(table, self._home, now(), known=self._homes)

    def _read_settings(self, *, otherwise: HomeSettings | None) -> HomeSettings:
        """An outage of Parameter Store alone does not take a working home downloader offline."""
        try:
            settings = read_settings(self._ssm, self._access)
        except (CommandFailed, Outage) as error:
            self._refusals += isinstance(error, CommandFailed)
            if otherwise is None or self._refusals >= _REFUSALS_TO_END:
                raise
            self._read_at = monotonic() + _RETRY_SECONDS
            return otherwise
        self._refusals = 0
        self._read_at = monotonic() + settings.downloader.lease_seconds * _LEASES_PER_SETTINGS_READ
        if otherwise and settings.variables != otherwise.variables:
            text = "The stack's settings have changed. Each worker restarts after its job."
            self._output.say("settings_changed", text)
        self._compare_with(settings)
        return settings

    def _compare_with(self, settings: HomeSettings) -> None:
        if (theirs := settings.yt_dlp_version) not in (None, ours := layer_version()):
            self._warn_once(
                "yt_dlp_differs",
                f"The stack was deployed with yt-dlp {theirs}, but {ours} is installed here. "
                "Install the release of clipferry that it was deployed from.",
            )
        if abs(settings.clock_error) > _MAX_CLOCK_ERROR:
            self._warn_once(
                "clock_wrong",
                "This machine's clock differs from AWS's, so the stack may misjudge whether it "
                "is online. Turn on network time.",
            )

    def _warn_once(self, event: str, text: str) -> None:
        if text not in self._warnings:
            self._warnings.add(text)
            self._output.warn(event, text)
