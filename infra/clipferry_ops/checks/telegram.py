"""The bot's side: its token, its settings, and whether its updates get here."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

import httpx

from clipferry.adapters.telegram.updates import UPDATE_KINDS
from clipferry_ops.admins import admin_ids
from clipferry_ops.checks.findings import Finding, Level, fail, ok, warn
from clipferry_ops.connection import Connection
from clipferry_ops.errors import CommandFailed
from clipferry_ops.install import stack
from clipferry_ops.install.bot import (
    GUEST_MODE_FIX,
    Bot,
    BotRefused,
    TokenRejected,
    http_client,
    shown_url,
)
from clipferry_ops.install.webhook import DEFAULT_CONNECTIONS, max_connections

RECENT = timedelta(minutes=10)  # Telegram keeps its last error after a recovery.
MAX_BACKLOG = 20  # A busy bot always has a few updates on their way.

_SETUP = "Run `clipferry setup`."
_INGRESS_LOG = "Look in the ingress function's log, and at its throttles."


def check_bot(connection: Connection, webhook_url: str | None) -> Iterator[Finding]:
    """A stack with no `webhook_url` polls."""
    if not (token := stack.read_secret(connection, stack.TOKEN)):
        yield fail("token", "No token is stored.", _SETUP)
        return
    with http_client(stack.telegram_url(connection)) as http:
        bot = Bot(http, token)
        try:
            me = bot.call("getMe")
        except TokenRejected as error:
            yield fail("token", str(error), f"Get the current one from @BotFather. {_SETUP}")
            return
        except BotRefused as error:
            fix = "If it is logged out, wait ten minutes, and stop whatever else uses the token."
            yield fail("telegram", str(error), fix)
            return
        yield ok("token", f"It is @{me['username']}'s.")
        yield (reach := _reach(bot))
        info = bot.call("getWebhookInfo")
        yield _address(info["url"], webhook_url)
        if webhook_url and info["url"] == webhook_url:
            yield _kinds(info.get("allowed_updates"))
            yield _connections(info, max_connections(connection))
            yield _last_error(info)
        yield _backlog(info["pending_update_count"])
        yield _privacy(me)
        if reach.level is Level.OK:
            storage_chat_id = connection.parameters.get("StorageChatId", "")
            yield _inline(bot, me, storage_chat_id)
            yield _guest(bot, me, storage_chat_id)


def check_secret(connection: Connection) -> Iterator[Finding]:
    match stack.read_secret(connection, stack.SECRETS).split():
        case []:
            yield fail("secret", "No webhook secret is stored.", _SETUP)
        case [_]:
            yield ok("secret", "One is stored.")
        case _:
            yield warn("secret", "A rotation was cut short, so the old one still works.", _SETUP)


def check_ready(webhook_url: str) -> Iterator[Finding]:
    try:
        with http_client(webhook_url.removesuffix("/webhook")) as http:
            status = http.get("/readyz").status_code
    except httpx.HTTPError as error:
        text = f"/readyz does not answer ({type(error).__name__})."
        yield fail("ready", text, "Check this machine's network, then the stack's HTTP API.")
        return
    text = f"/readyz answers {status}."
    fix = f"It needs the secret, the updates queue and the table. {_INGRESS_LOG}"
    yield ok("ready", text) if status == 200 else fail("ready", text, fix)


def check_admins(connection: Connection) -> Iterator[Finding]:
    if ids := admin_ids(connection):
        yield ok("admins", ", ".join(map(str, ids)))
        return
    is_open = connection.parameters.get("Access") == "open"
    text = "There is none." if is_open else "There is none, so nobody approves users in Telegram."
    yield warn("admins", text, "Run `clipferry admin link`, and open the link.")


def _reach(bot: Bot) -> Finding:
    """The server answers getMe and getWebhookInfo from memory, even while Telegram is down."""
    try:
        bot.call("getMyCommands")
    except CommandFailed as error:
        fix = "Wait, since nothing is lost. If you host the Bot API server, check its network."
        return fail("telegram", f"Calls do not reach Telegram. {error}", fix)
    return ok("telegram", "Calls reach it.")


def _address(actual: str, wanted: str | None) -> Finding:
    if actual == (wanted or ""):
        return ok("webhook", wanted or "None: a local stack polls.")
    if not actual:
        return fail("webhook", "The bot has none, so no update arrives.", _SETUP)
    fix = _SETUP if wanted else "Use another bot, or call Telegram's deleteWebhook."
    return fail("webhook", f"Updates go elsewhere, to {shown_url(actual)}.", fix)


def _kinds(allowed: list[str] | None) -> Finding:
    # Without a list Telegram sends all but three kinds, none of which we use.
    if allowed and (missing := sorted(set(UPDATE_KINDS) - set(allowed))):
        return fail("update kinds", f"Telegram withholds {', '.join(missing)}.", _SETUP)
    return ok("update kinds", "All that the bot needs.")


def _connections(info: Any, wanted: int) -> Finding:
    """A deploy that changes Scale does not tell Telegram."""
    actual = info.get("max_connections", DEFAULT_CONNECTIONS)
    text = f"The webhook's max_connections is {actual}"
    # A self-hosted Bot API server's default is higher than Telegram's.
    if actual == wanted or actual > wanted == DEFAULT_CONNECTIONS:
        return ok("connections", f"{text}.")
    harm = "ingress may be throttled" if actual > wanted else "updates may wait needlessly"
    return warn("connections", f"{text}, where this Scale takes {wanted}, so {harm}.", _SETUP)


def _last_error(info: Any) -> Finding:
    if "last_error_date" not in info:
        return ok("last error", "None.")
    at = datetime.fromtimestamp(info["last_error_date"], UTC)
    message = info.get("last_error_message", "")
    text = f"{at:%Y-%m-%d %H:%M} UTC: {message}."
    if datetime.now(UTC) - at > RECENT:
        return ok("last error", f"None lately. The last was at {text}")
    fix = f"Telegram has another secret. {_SETUP}" if "401" in message else _INGRESS_LOG
    if info["pending_update_count"]:
        return fail("last error", text, fix)
    return warn("last error", f"{text} No update is waiting now.", f"If it comes back: {fix}")


def _backlog(pending: int) -> Finding:
    text = f"Updates waiting at Telegram: {pending}."
    if pending > MAX_BACKLOG:
        return fail("backlog", text, f"Mend the webhook within 24 hours. {_INGRESS_LOG}")
    return ok("backlog", text)


def _privacy(me: Any) -> Finding:
    if me.get("can_read_all_group_messages"):
        return ok("privacy mode", "Off: the bot sees links in groups.")
    return warn(
        "privacy mode",
        "On: in a group where it is no admin, the bot sees no plain links.",
        "Disable it with /setprivacy in @BotFather, then add the bot to its groups again.",
    )


def _inline(bot: Bot, me: Any, storage_chat_id: str) -> Finding:
    check = "inline mode"
    if not me.get("supports_inline_queries"):
        return warn(check, "Off.", "In @BotFather: /setinline, and /setinlinefeedback at 100%.")
    return _storage(check, bot, me, storage_chat_id)


def _guest(bot: Bot, me: Any, storage_chat_id: str) -> Finding:
    check = "guest mode"
    if not me.get("supports_guest_queries"):
        return warn(check, "Off: the bot answers only in chats that it is in.", GUEST_MODE_FIX)
    if me.get("supports_inline_queries"):  # That mode's finding already covers the storage chat.
        return ok(check, "On. It shares inline mode's storage chat.")
    return _storage(check, bot, me, storage_chat_id)


def _storage(check: str, bot: Bot, me: Any, storage_chat_id: str) -> Finding:
    """An inline or a guest message takes no upload, so a new video first goes to this chat."""
    fix = "Make the bot an admin of a private channel, and deploy with its id as StorageChatId."
    if not storage_chat_id:
        return warn(check, "On, but with no StorageChatId it offers only known videos.", fix)
    try:
        member = bot.call("getChatMember", chat_id=int(storage_chat_id), user_id=me["id"])
    except BotRefused as error:
        return fail(check, f"The storage chat is out of reach. {error}", fix)
    rights = [member.get(right, True) for right in ("can_post_messages", "can_send_videos")]
    if member["status"] in {"left", "kicked"} or not all(rights):
        return fail(check, "The bot may not post in the storage chat.", fix)
    return ok(check, "On, with a storage chat.")
