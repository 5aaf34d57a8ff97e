"""Runs the chat page and the sample site."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Self

from clipferry.domain.routes.home import Homes
from clipferry_ops.playground.cast import Cast
from clipferry_ops.playground.chat_page import chat_page
from clipferry_ops.playground.home_switch import HomeSwitch
from clipferry_ops.playground.sample_site import REFUSING_HOST, REFUSING_RULE, sample_site
from clipferry_ops.simulator import TelegramSimulator
from clipferry_ops.simulator.calls import Json
from clipferry_ops.simulator.serving import serve


class Playground:
    """Inside its `with` block the page is at `url`, and the sample site at `site_address`.

    The stack must allow that address and `refusing_address`, and start with the `site_rules`.
    """

    url: str
    site_address: str
    refusing_address: str
    site_rules = (REFUSING_RULE,)

    def __init__(self, simulator: TelegramSimulator, data_dir: Path, port: int) -> None:
        self.cast = Cast(simulator)
        self._samples_dir = data_dir.resolve() / "samples"
        self._home = HomeSwitch(data_dir.resolve())
        self._port = port
        # The stack starts later, since its parameters name our users and our site.
        self._read_depths: Callable[[], Json] = dict

    def show_queues(self, read_depths: Callable[[], Json]) -> None:
        self._read_depths = read_depths

    def offering_home(self, read_homes: Callable[[], Homes | None]) -> AbstractContextManager[None]:
        """Inside this block the page can start a home downloader, which needs `stack.json`."""
        return self._home.connected(self.refusing_address, read_homes)

    def _is_home_fetching(self) -> bool:
        """A job stays in flight for a while after a home downloader has died with it."""
        is_running = self._home.state() not in ("off", "failed")
        return is_running and self._read_depths()["HomeQueue"]["taken"] > 0

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            site = sample_site(self._samples_dir, is_home_fetching=self._is_home_fetching)
            # A port of its own: the downloader may reach the site, and must not reach the page.
            self.site_address = stack.enter_context(serve(site))
            site_port = int(self.site_address.rpartition(":")[2])
            self.refusing_address = f"{REFUSING_HOST}:{site_port}"
            page = chat_page(
                self.cast,
                self._home,
                site_port=site_port,
                queue_depths=lambda: self._read_depths(),
            )
            self.url = f"http://{stack.enter_context(serve(page, self._port))}"
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()
