"""Runs the chat page and the sample site."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from clipferry_ops.playground.cast import Cast
from clipferry_ops.playground.chat_page import chat_page
from clipferry_ops.playground.sample_site import sample_site
from clipferry_ops.simulator import TelegramSimulator
from clipferry_ops.simulator.calls import Json
from clipferry_ops.simulator.serving import serve


class Playground:
    """Inside its `with` block the page is at `url`, and the sample site at `site_address`."""

    url: str
    site_address: str

    def __init__(self, simulator: TelegramSimulator, data_dir: Path, port: int) -> None:
        self.cast = Cast(simulator)
        self._samples_dir = data_dir.resolve() / "samples"
        self._port = port
        # The stack starts later, since its parameters name our users and our site.
        self._read_depths: Callable[[], Json] = dict

    def show_queues(self, read_depths: Callable[[], Json]) -> None:
        self._read_depths = read_depths

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            # A port of its own: the downloader may reach the site, and must not reach the page.
            self.site_address = stack.enter_context(serve(sample_site(self._samples_dir)))
            page = chat_page(
                self.cast,
                site_url=f"http://{self.site_address}",
                queue_depths=lambda: self._read_depths(),
            )
            self.url = f"http://{stack.enter_context(serve(page, self._port))}"
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()
