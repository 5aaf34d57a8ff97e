"""What the self-test needs beyond a download's own ports. Any call can raise VideoUnavailable."""

from contextlib import AbstractContextManager
from datetime import datetime
from pathlib import Path
from typing import Protocol

from clipferry.steps.ports.media import SiteSession


class SampleSite(Protocol):
    def generate(self, folder: Path, deadline: datetime) -> Path:
        """Makes a short clip with sound, in a format that Telegram's clients do not play."""

    def session(
        self, clip: Path, *, folder: Path, deadline: datetime
    ) -> AbstractContextManager[SiteSession]:
        """A session for a page that shows the clip. No other session can reach that page."""
