"""`clipferry setup`: the one step after a deploy."""

import os
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from clipferry_ops.commands import inputs
from clipferry_ops.commands.base import EXIT_TROUBLE, Report, on_stack
from clipferry_ops.errors import CommandFailed

if TYPE_CHECKING:
    from clipferry_ops.connection import Connection


@on_stack
def setup(
    connection: "Connection",
    email: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Subscribe this address to the pages and notices."),
    ] = None,
    skip_self_test: Annotated[
        bool, typer.Option("--skip-self-test", help="Do not send a clip through the stack.")
    ] = False,
    rotate_secret: Annotated[
        bool, typer.Option("--rotate-secret", help="Replace the webhook secret.")
    ] = False,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Replace another webhook or bot without asking.")
    ] = False,
) -> Report:
    """Join the bot to the stack, test both, and print a link that makes an admin.

    It stores the token, and registers the webhook, menu and description. It is
    safe to repeat. The token comes from BOT_TOKEN, else from stdin or a prompt.
    With none, the stored one stays.

    A description that you wrote stays. If you write one later, run setup again:
    it removes its own translations, which would hide your text. To get the
    bot's own back, clear yours first.

    The self-test waits up to 60 s for each stage. Exits with 3 if a stage fails
    or does not answer, or if the subscription or the link cannot be made.
    """
    from clipferry_ops.connection import LocalConnection
    from clipferry_ops.install import stack
    from clipferry_ops.install.bot import GUEST_MODE_FIX, Bot, TokenRejected, http_client
    from clipferry_ops.install.descriptions import register_descriptions
    from clipferry_ops.install.menu import register_menu
    from clipferry_ops.install.sections import finish
    from clipferry_ops.install.subscriptions import email_address
    from clipferry_ops.install.webhook import Joined, join

    address = None if email is None else email_address(email)
    stored = stack.read_secret(connection, stack.TOKEN)
    token, source = _token(stored)
    is_local = isinstance(connection, LocalConnection)
    if is_local and (rotate_secret or token != stored):
        raise CommandFailed(
            "A local stack polls with the token and secret that it started with. "
            "To change them, start it again."
        )
    if inputs.is_terminal() and not (address or is_local or yes):
        address = _ask_for_email(connection)

    with http_client(stack.telegram_url(connection)) as http:
        bot, joined = Bot(http, token), Joined()
        try:
            me = bot.call("getMe")
            if not is_local:  # A webhook would end its polling.
                confirm = (lambda _: None) if yes else inputs.confirm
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
    data = {"bot": name, "kept_descriptions": kept, "has_guest_mode": has_guest_mode}

    rest = finish(connection, name, address=address, skip_self_test=skip_self_test)
    return Report(
        data | asdict(joined) | {key: it.data for key, it in rest.items()},
        rows + [row for it in rest.values() for row in it.rows],
        notes=notes + [note for it in rest.values() for note in it.notes],
        exit_code=EXIT_TROUBLE if any(it.is_trouble for it in rest.values()) else 0,
    )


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


def _ask_for_email(connection: "Connection") -> str | None:
    """Only if nobody is subscribed to the pages."""
    from clipferry_ops.connection import aws_errors_explained
    from clipferry_ops.install.subscriptions import email_address, read_subscribers

    try:
        with aws_errors_explained():
            found = read_subscribers(connection, "pages")
    except CommandFailed:
        return None  # The report shows this error, and the bot can be joined all the same.
    while not (found.confirmed or found.pending):
        prompt = "Nobody gets the pages. E-mail address for them (Enter skips)"
        if not (text := typer.prompt(prompt, "", show_default=False, err=True).strip()):
            break
        try:
            return email_address(text)
        except CommandFailed as error:
            typer.echo(error, err=True)
    return None
