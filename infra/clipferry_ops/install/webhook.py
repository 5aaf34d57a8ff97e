"""Points a bot at a deployed stack. It can be cut short after any call, and run again.

Ingress takes every secret in the parameter, so the one that Telegram may still hold stays there
until Telegram has confirmed the new one. A call that is under way just then gets a 401 at worst,
and Telegram repeats it with the new secret.
"""

from collections.abc import Callable
from dataclasses import dataclass
from secrets import token_urlsafe

from clipferry.adapters.telegram.updates import UPDATE_KINDS
from clipferry_ops.connection import Connection
from clipferry_ops.errors import CommandFailed
from clipferry_ops.install import stack
from clipferry_ops.install.bot import Bot, shown_url

DEFAULT_CONNECTIONS = 40  # What Telegram opens at once, unless setWebhook says otherwise.
# Under Scale=small the queues' functions may take 9 of a new account's 10 executions. Lambda would
# throttle every further call, and Telegram waits longer after each failure.
SMALL_CONNECTIONS = 1


@dataclass(frozen=True)
class Joined:
    webhook_url: str | None = None
    is_token_new: bool = False
    is_secret_new: bool = False
    warnings: tuple[str, ...] = ()
    max_connections: int | None = None


def max_connections(connection: Connection) -> int:
    is_small = connection.parameters.get("Scale") == "small"
    return SMALL_CONNECTIONS if is_small else DEFAULT_CONNECTIONS


def join(
    connection: Connection, bot: Bot, token: str, *, rotate: bool, confirm: Callable[[str], None]
) -> Joined:
    """`confirm` raises to refuse. Nothing has been changed by then."""
    url = stack.webhook_url(connection)
    old_token = stack.read_secret(connection, stack.TOKEN)
    old_id, new_id = (it.partition(":")[0] for it in (old_token, token))
    is_other_bot = old_id.isdecimal() and old_id != new_id

    warnings = []
    if is_other_bot:
        warnings.append(
            f"The token is another bot's: {new_id}, where the stack had {old_id}. The old bot is "
            "no longer served, and its users must start the new one."
        )
    if (current := bot.call("getWebhookInfo")["url"]) not in ("", url):
        warnings.append(f"The bot's webhook at {shown_url(current)} loses its updates to this one.")
    if warnings:
        confirm(" ".join(warnings))

    secrets = stack.read_secret(connection, stack.SECRETS).split()
    # The old bot's webhook still points here, and only a new secret shuts it out. That is stored
    # before the token, since a second run could no longer tell that the bot had changed.
    if rotate or is_other_bot or not secrets:
        secrets.insert(0, token_urlsafe(32))
        stack.write_secret(connection, stack.SECRETS, " ".join(secrets))
        is_secret_new = True
    else:
        is_secret_new = len(secrets) > 1
    if token != old_token:
        stack.write_secret(connection, stack.TOKEN, token)

    connections = max_connections(connection)
    limit = {} if connections == DEFAULT_CONNECTIONS else {"max_connections": connections}
    bot.call("setWebhook", url=url, secret_token=secrets[0], allowed_updates=UPDATE_KINDS, **limit)
    if stack.read_secret(connection, stack.SECRETS).split() != secrets:
        raise CommandFailed("Someone else changed the webhook secret meanwhile.")
    if len(secrets) > 1:
        stack.write_secret(connection, stack.SECRETS, secrets[0])
    return Joined(url, token != old_token, is_secret_new, tuple(warnings), connections)
