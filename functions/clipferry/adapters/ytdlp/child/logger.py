"""yt-dlp's logger. Every line can hold a link or a secret, so none goes to standard output."""

import re
from collections.abc import Callable, Iterable

from clipferry.adapters.ytdlp.messages import MAX_LOG_LINE_CHARS

MIN_SECRET_CHARS = 4  # Hiding every "1" and "en" would leave nothing to read.
MAX_SHOWN_URL_CHARS = 100  # Some sites sign a link in its path.

_LOGIN = re.compile(r"(?<=://)[^\s/]*@")
# yt-dlp shortens a long link in the middle, which can leave a query's end without its start.
_URL = re.compile(r"(\b\w+://\S*?)(?:([?#]|\.\.\.)\S+)?(?!\S)")
_QUERY = re.compile(r"\?\S+")  # urllib3 quotes a path without its host.
_COOKIE_HEADER = re.compile(r"(cookie['\"]?: ).*", re.IGNORECASE)
_COOKIES_REJECTED = re.compile(r"cookies (are no longer valid|have been invalidated)")


class RedactingLogger:
    def __init__(self) -> None:
        self.listener: Callable[[str], None] = lambda line: None
        self.secrets: Callable[[], Iterable[str]] = tuple
        self.are_cookies_rejected = False
        """yt-dlp only warns of it, and carries on logged out."""

    def debug(self, message: str) -> None:
        self.are_cookies_rejected |= bool(_COOKIES_REJECTED.search(message))
        self.listener(redact(message, self.secrets()))

    def warning(self, message: str) -> None:
        self.debug(f"WARNING: {message}")

    error = debug  # It comes with its label.


def redact(message: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= MIN_SECRET_CHARS:
            message = message.replace(secret, "***")
    line = " ".join(_LOGIN.sub("", message)[: 10 * MAX_LOG_LINE_CHARS].split())
    line = _URL.sub(lambda url: url[1][:MAX_SHOWN_URL_CHARS], line)
    line = _COOKIE_HEADER.sub(r"\1***", _QUERY.sub("", line))
    return line[:MAX_LOG_LINE_CHARS].encode(errors="replace").decode()
