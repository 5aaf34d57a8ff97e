"""One call to the Bot API, and what its failure means."""

import json
import logging
import re
from collections.abc import Mapping
from datetime import timedelta
from typing import IO, Any, Protocol

import httpx

from clipferry.adapters.telemetry.traces import span
from clipferry.steps.ports import errors
from clipferry.steps.shared.events import log_warning

Files = Mapping[str, tuple[str, IO[bytes], str]]

_CONNECT_SECONDS = 3
_CALL_SECONDS = 12  # The server may hold a call for 8 s before it answers.

_RETRY_AFTER = re.compile(r"too many requests: retry after (\d+)")
_LOGGED_OUT = "logged out"

logging.getLogger("httpx").setLevel("WARNING")  # At INFO it logs each URL, and so the token.


class Token(Protocol):
    def get(self) -> str: ...

    def get_fresh(self) -> str: ...


class NotModified(errors.Refused):
    pass


class BadFileId(errors.Refused):
    pass


class BadLink(errors.Refused):
    pass


class ChatMoved(errors.Refused):
    def __init__(self, chat_id: int) -> None:
        super().__init__("chat_moved")
        self.chat_id = chat_id


class TopicNotFound(errors.ChatGone):
    pass


# After these the server has the whole call, and may carry it out however late.
_AFTER_SENDING = (httpx.ReadTimeout, httpx.ReadError, httpx.RemoteProtocolError)


# Telegram tells most refusals apart by their wording alone.
_REFUSALS: tuple[tuple[type[errors.Refused], str, re.Pattern[str]], ...] = tuple(
    (kind, reason, re.compile(pattern))
    for kind, reason, pattern in (
        (NotModified, "not_modified", r"message is not modified"),
        (BadLink, "bad_link", r"entity url|wrong http url$|wrong url host"),
        (BadFileId, "bad_file_id", r"file identifier|file_id|file.reference|type of file mismatch"),
        (BadFileId, "bad_file_id", r"can't use file of type|media_empty"),
        (errors.MessageGone, "message_gone", r"message to \w+ not found|message_id_invalid"),
        (errors.MessageGone, "message_gone", r"message (not found|was deleted|can't be edited)"),
        (errors.MessageHasMedia, "message_gone", r"no text in the message"),
        # An album's refusal is always a 400, which quotes the error that stopped its first item.
        (errors.Blocked, "forbidden", r"user_is_blocked|user_deactivated"),
        (errors.NoRights, "no_rights", r"rights|_forbidden|chat_restricted|topic_closed"),
        (TopicNotFound, "topic_not_found", r"thread not found"),
        (errors.ChatGone, "chat_gone", r"chat not found|peer_id_invalid|topic_deleted"),
        (errors.ChatGone, "chat_gone", r"message to be replied not found"),
    )
)


_BLOCK_CAUSES = {
    "blocked by the user": "blocked_by_user",
    "deactivated": "account_deleted",
    "initiate conversation": "not_started",
    "kicked": "bot_removed",
    "not a member": "bot_removed",
}


class BotApi:
    def __init__(
        self,
        base_url: str,
        token: Token,
        *,
        call_seconds: float = _CALL_SECONDS,
        upload_seconds: float = _CALL_SECONDS,
    ) -> None:
        # An upload is answered only when the server has passed the file on.
        self._upload_timeout = httpx.Timeout(upload_seconds, connect=_CONNECT_SECONDS)
        timeout = httpx.Timeout(call_seconds, connect=_CONNECT_SECONDS)
        self._http = httpx.Client(base_url=base_url, timeout=timeout)
        self._token = token
        self._usernames: dict[int, str] = {}

    def bot_id(self) -> int:
        number = self._token.get().partition(":")[0]
        if not number.isdecimal():
            self._token.get_fresh()
            raise errors.Outage("token_rejected")
        return int(number)

    def bot_username(self) -> str:
        bot_id = self.bot_id()
        if bot_id not in self._usernames:
            self._usernames[bot_id] = self.call("getMe", {})["username"]
        return self._usernames[bot_id]

    def call(self, method: str, fields: Mapping[str, Any], files: Files | None = None) -> Any:
        try:
            with span(f"telegram {method}"):
                return self._call(method, fields, files)
        except errors.FloodWait:
            log_warning("telegram_flood_wait", method=method)
            raise
        except errors.Outage as outage:
            log_warning("telegram_retry", method=method, reason=outage.reason)
            raise

    def _call(self, method: str, fields: Mapping[str, Any], files: Files | None) -> Any:
        given = {name: value for name, value in fields.items() if value is not None}
        try:
            response = self._post(f"/bot{self._token.get()}/{method}", given, files)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            # Not chained: httpx's errors carry the URL.
            reason = f"telegram_{type(error).__name__}"
            raise errors.SendFailed(reason, may_arrive=isinstance(error, _AFTER_SENDING)) from None

        if response.status_code in (401, 404):  # 404 is the answer to a malformed token.
            self._token.get_fresh()
            raise errors.Outage("token_rejected")
        if response.status_code == 413:
            raise errors.Refused("too_large")
        try:
            answer = response.json()
            if answer["ok"]:
                return answer["result"]
        except (ValueError, KeyError, TypeError):  # Some proxy's error page.
            raise _server_error(response.status_code) from None
        raise _failure(response.status_code, answer)

    def _post(self, path: str, fields: Mapping[str, Any], files: Files | None) -> httpx.Response:
        if not files:
            return self._http.post(path, json=fields)
        form = {k: v if isinstance(v, str) else json.dumps(v) for k, v in fields.items()}
        return self._http.post(path, data=form, files=files, timeout=self._upload_timeout)


def _failure(status: int, answer: Mapping[str, Any]) -> Exception:
    """The description stays out of the error: it can quote the text that was sent."""
    description = str(answer.get("description", "")).lower()
    parameters = answer.get("parameters") or {}
    # During an upload a flood answer can be a 400, with the wait only in its wording.
    wording = _RETRY_AFTER.search(description)
    if seconds := parameters.get("retry_after") or (wording and int(wording[1])):
        return errors.FloodWait(timedelta(seconds=seconds))
    if status == 429:
        return errors.Outage("telegram_429")
    if status >= 500:
        return _server_error(status)
    if description == _LOGGED_OUT:  # Every call gets this for ten minutes after a `logOut`.
        return errors.Outage("logged_out")
    if chat_id := parameters.get("migrate_to_chat_id"):
        return ChatMoved(chat_id)
    if status == 403:
        causes = (cause for words, cause in _BLOCK_CAUSES.items() if words in description)
        return errors.Blocked("forbidden", next(causes, ""))
    for kind, reason, pattern in _REFUSALS:
        if pattern.search(description):
            return kind(reason)
    return errors.UnknownRefusal(f"telegram_{status}")


def _server_error(status: int) -> errors.SendFailed:
    """A 504 says only that a proxy has stopped waiting, and a garbled 200 may have been a yes."""
    return errors.SendFailed(f"telegram_{status}", may_arrive=status in (200, 504))
