"""`clipferry local`: the whole bot on this machine, until a signal stops it."""

import os
import signal
import sys
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from clipferry_ops.commands.base import fail
from clipferry_ops.local.errors import CannotRun

_STOP_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)


def local(
    port: Annotated[
        int,
        typer.Option(
            min=0,
            max=65535,
            help="The chat page's port, or with BOT_TOKEN the webhook's. 0 picks a free one.",
        ),
    ] = 8080,
    data_dir: Annotated[
        Path | None,
        typer.Option(file_okay=False, help="For logs and scratch files. Default: a temporary one."),
    ] = None,
    telegram_api: Annotated[
        str | None,
        typer.Option(metavar="URL", help="The Bot API server for BOT_TOKEN. Default: Telegram."),
    ] = None,
    allow_source: Annotated[
        list[str] | None,
        typer.Option(metavar="HOST:PORT", help="A private address that the downloader may reach."),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="Parameter=Value", help="Overrides a template parameter."),
    ] = None,
) -> None:
    """Run the whole bot on this machine.

    With BOT_TOKEN in the environment it serves that bot. Without, it serves a chat page.
    """
    token = os.environ.get("BOT_TOKEN", "").strip()
    overrides = dict(map(_split_setting, settings or []))
    if telegram_api is not None:
        overrides["TelegramApiUrl"] = telegram_api.rstrip("/")
    if "TelegramApiUrl" in overrides and not token:
        fail("A Bot API server is of use only with BOT_TOKEN in the environment.")

    for stop_signal in _STOP_SIGNALS:
        signal.signal(stop_signal, _stop)
    sys.unraisablehook = _stop_again
    _forget_aws_settings()
    sys.dont_write_bytecode = False  # Without bytecode, importing moto takes twice as long.
    from clipferry_ops.template import Template, TemplateError

    try:
        template = Template.load(overrides=overrides)

        from clipferry_ops.local.run import run

        run(template, token=token, port=port, data_dir=data_dir, sources=allow_source or [])
    except (CannotRun, TemplateError) as error:
        fail(str(error))


def _split_setting(setting: str) -> tuple[str, str]:
    name, equals, value = setting.partition("=")
    if not equals:
        fail("--set takes Parameter=Value, such as Access=open.")
    return name, value


def _forget_aws_settings() -> None:
    """moto and boto3 read these, and the user's real account must have no say in a local stack."""
    for name in [name for name in os.environ if name.startswith(("AWS_", "MOTO_"))]:
        del os.environ[name]
    os.environ.update(AWS_CONFIG_FILE=os.devnull, AWS_SHARED_CREDENTIALS_FILE=os.devnull)


def _stop(*_: object) -> NoReturn:
    """Unwinds the main thread, which cleans up as it goes. A second signal must not cut that."""
    for stop_signal in _STOP_SIGNALS:
        signal.signal(stop_signal, signal.SIG_IGN)
    sys.exit(0)


def _stop_again(unraisable: "sys.UnraisableHookArgs") -> None:
    """Python drops the exit if the signal comes while a finaliser runs, as is common in imports."""
    if unraisable.exc_type is SystemExit:
        signal.signal(signal.SIGALRM, _stop)
        signal.setitimer(signal.ITIMER_REAL, 0.01)
    else:
        sys.__unraisablehook__(unraisable)
