"""Runs the chat page and the sample site."""

from contextlib import ExitStack
from pathlib import Path
from typing import Self

from clipferry_ops.playground.chat_page import chat_page
from clipferry_ops.playground.sample_site import sample_site
from clipferry_ops.simulator import TelegramSimulator
from clipferry_ops.simulator.serving import serve


class Playground:
    """Inside its `with` block the page is at `url`, and the sample site at `site_address`."""

    url: str
    site_address: str

    def __init__(self, simulator: TelegramSimulator, data_dir: Path, port: int) -> None:
        self._chat = simulator.private_chat(simulator.user("You"))
        self._samples_dir = data_dir.resolve() / "samples"
        self._port = port
        self.user_id = self._chat.user.id

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            # A port of its own: the downloader may reach the site, and must not reach the page.
            self.site_address = stack.enter_context(serve(sample_site(self._samples_dir)))
            page = chat_page(self._chat, site_url=f"http://{self.site_address}")
            self.url = f"http://{stack.enter_context(serve(page, self._port))}"
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()
