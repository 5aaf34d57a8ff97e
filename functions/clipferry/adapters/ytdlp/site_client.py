"""Resolves and fetches links, each in a process of its own that can be killed."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from clipferry.adapters.capacity import own_capacity
from clipferry.adapters.programs import CHECK_SECONDS
from clipferry.adapters.ytdlp.allowance import Allowance, SessionLimits
from clipferry.adapters.ytdlp.child_channel import ChildChannel
from clipferry.adapters.ytdlp.fork_server import ForkServer
from clipferry.adapters.ytdlp.messages import Ping
from clipferry.adapters.ytdlp.quickjs import check_quickjs
from clipferry.adapters.ytdlp.session import YtDlpSession
from clipferry.domain.links.addresses import parse_endpoint
from clipferry.domain.links.sites import SiteRule, site_of
from clipferry.domain.routes.visits import LoginOutcome, RouteChoice, Visit
from clipferry.steps.ports.media import Router


class YtDlpSiteClient:
    def __init__(self, allowed_sources: Sequence[str], release: Path | None = None) -> None:
        """Starts to warm up at once. Each allowed HOST:PORT is exempt from the address guard."""
        for source in allowed_sources:
            parse_endpoint(source)  # Fail here, where the operator sees why.
        self.capacity = own_capacity()
        self.limits = SessionLimits(memory_bytes=self.capacity.session_bytes)
        self._server = ForkServer(allowed_sources, release)

    def wait_until_ready(self) -> None:
        self._server.wait_until_ready()

    def warm_up(self) -> None:
        self._server.warm_up()

    def check_programs(self) -> None:
        self._server.wait_until_ready()
        deadline = datetime.now(UTC) + timedelta(seconds=CHECK_SECONDS)
        child = ChildChannel(
            self._server, _FirstRoutes(()), Allowance(self.limits), deadline=deadline
        )
        with closing(child):
            child.ask(Ping(), expect=Ping)
        check_quickjs()

    @contextmanager
    def session(
        self,
        url: str,
        *,
        rules: Sequence[SiteRule],
        folder: Path,
        deadline: datetime,
        router: Router | None = None,
    ) -> Iterator[YtDlpSession]:
        router, allowance = router or _FirstRoutes(rules), Allowance(self.limits)
        with closing(ChildChannel(self._server, router, allowance, deadline=deadline)) as child:
            yield YtDlpSession(
                child, url=url, rules=rules, folder=folder.absolute(), capacity=self.capacity
            )

    def close(self) -> None:
        self._server.close()


@dataclass(frozen=True)
class _FirstRoutes:
    """The router for a session that stands alone, such as a release's smoke test."""

    rules: Sequence[SiteRule]

    def choose(self, visit: Visit) -> RouteChoice:
        return RouteChoice.first_of(site_of(visit.url, self.rules))

    def note_login(self, outcome: LoginOutcome) -> None:
        """It has nobody to tell."""
