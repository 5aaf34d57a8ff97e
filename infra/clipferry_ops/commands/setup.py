"""`clipferry setup`: the one step after a deploy."""

import os
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from clipferry_ops.commands import inputs
from clipferry_ops.commands.base import Report, on_stack
from clipferry_ops.errors import CommandFailed

if TYPE_CHECKING:
    from clipferry_ops.connection import Connection


@on_stack
def setup(
    connection: "Connection",
    rotate_secret: Annotated[
        bool, typer.Option("--rotate-secret", help="Replace the webhook secret.")
    ] = False,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Replace another webhook or bot without asking.")
    ] = False,
) -> Report:
    """Store the bot's token, and register its webhook, menu and description. Safe to repeat.

    The token comes from BOT_TOKEN, else from stdin or a prompt. With none, the stored one stays.
    """
    from clipferry_ops.connection import LocalConnection
    from clipferry_ops.install import stack
    from clipferry_ops.install.bot import GUEST_MODE_FIX, Bot, TokenRejected, http_client
    from clipferry_ops.install.descriptions import register_descriptions
    from clipferry_ops.install.menu import register_menu
    from clipferry_ops.install.webhook import Joined, join

    stored = stack.read_secret(connection, stack.TOKEN)
    token, source = _token(stored)
    is_local = isinstance(connection, LocalConnection)
    if is_local and (rotate_secret or token != stored):
        raise CommandFailed(
            "A local stack polls with the token and secret that it started with. "
            "To change them, start it again."
        )

    with http_client(stack.telegram_url(connection)) as http:
        bot, joined = Bot(http, token), Joined()
        try:
            me = bot.call("getMe")
            if not is_local:  # A webhook would end its polling.
                confirm = (lambda _: None) if yes else _confirm
                joined = join(connection, bot, token, rotate=rotate_secret, confirm=confirm)
            register_menu(bot)
            kept = register_descriptions(bot)
        except TokenRejected:
            raise CommandFailed(
                f"Telegram rejects the token in {source}. Get the current one from @BotFather."
            ) from None
        except CommandFailed as error:
            raise CommandFailed(f"{error} It is safe to run setup again.") from None

    name, has_guest_mode = me["username"], bool(me.get("supports_guest_queries"))
    own_texts = " and ".join(kept).replace("_", " ")
    rows = [
        ("bot", f"@{name}"),
        ("token", f"stored, from {source}" if joined.is_token_new else "unchanged"),
        ("secret", "new" if joined.is_secret_new else "unchanged"),
        ("webhook", joined.webhook_url or "none: a local stack polls"),
        ("menu", "registered"),
        ("description", f"kept your own {own_texts}" if kept else "registered"),
        ("guest mode", "on" if has_guest_mode else "off"),
    ]
    notes = [*joined.warnings]
    if not has_guest_mode:
        notes.append(f"Guest mode lets people call the bot in any chat. {GUEST_MODE_FIX}")
    notes.append(f"Send @{name} /start, then run `clipferry doctor`.")
    data = {"bot": name, "kept_descriptions": kept, "has_guest_mode": has_guest_mode}
    return Report(data | asdict(joined), rows, notes=notes)


def _token(stored: str) -> tuple[str, str]:
    """The token, and where it came from."""
    from clipferry_ops.install.bot import token_in

    text, source = os.environ.get("BOT_TOKEN", ""), "BOT_TOKEN"
    if not text.strip():
        source = "the input"
        if inputs.is_terminal():
            prompt = "Bot token (Enter keeps the stored one)" if stored else "Bot token"
            text = typer.prompt(prompt, "", hide_input=True, show_default=False, err=True)
        else:
            text = inputs.file_text(inputs.STDIN, what="input", max_mb=1)
    if not text.strip():
        text, source = stored, "Parameter Store"
    if not text:
        raise CommandFailed("No token was given. Get one from @BotFather, and type or pipe it in.")
    return token_in(text, source=source), source


def _confirm(warning: str) -> None:
    if not (inputs.is_terminal() and typer.confirm(f"{warning} Go on?", err=True)):
        raise CommandFailed(f"{warning} Nothing was changed: --yes agrees to it.")
