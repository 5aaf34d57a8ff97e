"""Instagram: whether a post that took a login to see is public."""

from typing import Any

from yt_dlp.utils import traverse_obj

from clipferry.adapters.ytdlp.child.client import Info
from clipferry.adapters.ytdlp.child.sites.extra import Extra


class Audience(Extra):
    METHOD = "_extract_product"

    _are_private: tuple[bool | None, ...] = ()  # One for each post or story item.

    def observe(self, arguments: tuple[Any, ...], returned: Any) -> None:
        post = arguments[0][0] if isinstance(arguments[0], list) else arguments[0]
        # A public account can post for its close friends or its subscribers alone.
        has_audience = post.get("audience") not in (None, "", "default")
        self._are_private += (has_audience or traverse_obj(post, ("user", "is_private", {bool})),)

    def changes(self, result: Info) -> Info:
        if any(self._are_private):
            return {"availability": "private"}
        return {} if None in self._are_private else {"availability": "public"}
