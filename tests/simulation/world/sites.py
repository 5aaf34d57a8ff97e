"""The sites, and a session that asks the router for its way to them as the real child does."""

from collections import defaultdict
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from clipferry.domain.failures import ProgramError, Reason, VideoUnavailable
from clipferry.domain.links.sites import host_of, site_of
from clipferry.domain.media.files import Fetched
from clipferry.domain.media.posts import Item, Post
from clipferry.domain.routes.routes import DIRECT, HOME
from clipferry.domain.routes.visits import Purpose, RouteChoice, Visit
from clipferry.steps.ports.media import CHECK_INTERVAL_SECONDS
from tests.simulation.world.kernel import remote
from tests.simulation.world.media import Content, MemoryPath, Traits, work

_PAGE_BYTES = 1_000


@dataclass(eq=False)
class SiteRequest:
    """A request for a page or for media, as its site saw it."""

    seconds: float
    task: Any
    session: Any
    url: str
    route: str
    is_media: bool
    others: tuple["SiteRequest", ...]
    """The requests that the site was serving when this one came."""
    refusal: Reason | None = None
    """What turned it away, if that had nothing to do with its post."""

    @property
    def host(self):
        return host_of(self.url)


@dataclass
class Server:
    """How one host treats the bot, whatever the link."""

    refused_routes: set[str] = field(default_factory=set)
    refuses_only_media: bool = False
    most_at_once: int | None = None
    """It answers 429 to any request beyond these. With 0 it does so always."""
    busy_answers: int = 0
    """It answers 429 to this many requests first."""
    retry_after_seconds: float = 0
    hang_seconds: float = 0
    """If given, each request times out after that long."""
    serving: list[SiteRequest] = field(default_factory=list)

    def refusal_of(self, request):
        if self.hang_seconds:
            return Reason.NETWORK
        is_checked = request.is_media or not self.refuses_only_media
        if is_checked and request.route in self.refused_routes:
            return Reason.BLOCKED
        is_full = self.most_at_once is not None and len(self.serving) >= self.most_at_once
        if is_full or self.busy_answers:
            self.busy_answers = max(self.busy_answers - 1, 0)
            return Reason.SITE_BUSY
        return None


class SiteClient:
    """Also the SiteRules port."""

    def __init__(self, kernel):
        self.kernel, self.posts, self.rules = kernel, {}, []
        self.traits, self.failures = {}, {}
        """By a post's id, and by link."""
        self.servers = defaultdict(Server)
        """By host."""
        self.dead_proxies, self.requests, self.bytes_served = set(), [], 0
        self.on_refusal = lambda request: None
        self.is_broken = False
        """yt-dlp cannot start."""

    def video(self, title, *, items=1, host="videos.example", **traits):
        """Publishes a post, and returns its link. Several items make an album."""
        url = f"https://{host}/{len(self.posts)}"
        self.traits[url] = traits = Traits(**traits)
        self.posts[url] = Post(
            extractor="example",
            id=url,
            title=title,
            page_url=url,
            is_generic=False,
            items=(Item(format="mp4", duration_seconds=traits.duration_seconds),) * items,
        )
        return url

    def short_link(self, url, *, host):
        short = f"https://{host}/{len(self.posts)}/short"
        self.posts[short] = self.posts[url]
        return short

    def current(self):
        return self.rules

    fresh = current

    def check_programs(self):
        if self.is_broken:
            error = ProgramError(program="yt-dlp", exit_status=1)
            raise VideoUnavailable(Reason.PROGRAM_FAILED, program_error=error)

    warm_up = check_programs

    def session(self, url, *, rules, folder, deadline, router=None):
        self.check_programs()
        return nullcontext(SiteSession(self, url, rules, router))


class SiteSession:
    log = ()
    bytes_received = 0

    def __init__(self, sites, url, rules, router):
        self.kernel, self._sites, self._rules, self._router = sites.kernel, sites, rules, router
        self._url, self._post = url, sites.posts.get(url)
        self._page_url = self._post.page_url if self._post else url
        self._traits = self._post and sites.traits.get(self._post.id, Traits())

    def resolve(self, spec, *, max_download_bytes, check=None):
        if self._page_url != self._url:
            with self._request(self._url, check):
                self.kernel.sleep(self.kernel.draw("site"))
        with self._request(self._page_url, check) as request:
            self._receive(self.bytes_received + _PAGE_BYTES)
            slow_seconds = self._traits.resolve_seconds if self._traits else 0
            work(self.kernel, slow_seconds + self.kernel.draw("resolve"), check)
            return self.finish_resolve(request)

    @remote("instant")
    def finish_resolve(self, request):
        missing = None if self._post else Reason.NOT_VIDEO
        if failure := self._sites.failures.get(self._page_url, missing):
            raise VideoUnavailable(failure)
        return self._post

    def fetch(self, index, *, max_bytes, watcher):
        size_bytes = min(self._traits.size_bytes, max_bytes)
        kernel, earlier_bytes = self.kernel, self.bytes_received
        with self._request(self._page_url, lambda: watcher(0, None), is_media=True) as request:
            seconds, started = self._traits.fetch_seconds or kernel.draw("fetch"), kernel.seconds
            while (share := (kernel.seconds - started) / seconds) < 1:
                self._receive(earlier_bytes + int(share * size_bytes))
                watcher(int(share * size_bytes), size_bytes)
                kernel.sleep(CHECK_INTERVAL_SECONDS)
            self._receive(earlier_bytes + size_bytes)
            if size_bytes < self._traits.size_bytes:
                raise VideoUnavailable(Reason.TOO_LARGE)
            return self.finish_fetch(request, index)

    def fetch_other_sound(self, index, *, max_bytes, watcher):
        raise AssertionError("No simulated item has another sound.")

    @remote("invoke")
    def finish_fetch(self, request, index):
        content = Content(f"{self._post.id}#{index}", self._traits.size_bytes)
        return Fetched((MemoryPath("source", content, self._traits),))

    def _receive(self, total_bytes):
        self._sites.bytes_served += total_bytes - self.bytes_received
        self.bytes_received = total_bytes

    @contextmanager
    def _request(self, url, check, *, is_media=False):
        kernel, sites = self.kernel, self._sites
        route = self._route(Visit(url=url, purpose=Purpose.REQUEST if is_media else Purpose.PAGE))
        server = sites.servers[host_of(url)]
        others = tuple(server.serving)
        request = SiteRequest(kernel.seconds, kernel.task, self, url, route, is_media, others)
        sites.requests.append(request)
        is_lost = route in sites.dead_proxies
        request.refusal = refusal = Reason.PROXY_FAILED if is_lost else server.refusal_of(request)
        if refusal:
            sites.on_refusal(request)
            if server.hang_seconds:
                work(kernel, server.hang_seconds, check)
            else:
                kernel.sleep(kernel.draw("site"))
            seconds = server.retry_after_seconds if refusal is Reason.SITE_BUSY else 0
            raise VideoUnavailable(
                refusal, host=request.host, retry_after=timedelta(seconds=seconds)
            )
        server.serving.append(request)
        try:
            yield request
        finally:
            server.serving.remove(request)

    def _route(self, visit):
        if self._router:
            choice = self._router.choose(visit)
        else:
            choice = RouteChoice.first_of(site_of(visit.url, self._rules))
        if choice.refusal:
            raise VideoUnavailable(choice.refusal)
        return choice.proxy or (HOME if self.kernel.task.name == "home" else DIRECT).text
