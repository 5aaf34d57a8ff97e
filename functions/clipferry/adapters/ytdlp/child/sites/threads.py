"""Threads: a post's text, since every embed page has the title "Threads" or none."""

from typing import Any

from yt_dlp.utils import clean_html, get_element_by_class

from clipferry.adapters.ytdlp.child.client import Info
from clipferry.adapters.ytdlp.child.sites.extra import Extra


class PostText(Extra):
    METHOD = "_webpage_read_content"

    _text = ""

    def observe(self, arguments: tuple[Any, ...], returned: Any) -> None:
        text = clean_html(get_element_by_class("BodyTextContainer", returned))
        self._text = self._text or text

    def changes(self, result: Info) -> Info:
        return {"title": self._text} if self._text else {}
