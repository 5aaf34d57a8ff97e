"""`clipferry local`: the stack, a Telegram to talk to, and the poller between them."""

import fcntl
import gc
import json
import os
import secrets
import shutil
import socket
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import NoReturn

from clipferry.adapters.aws.table import DynamoTable
from clipferry.adapters.formats import encode
from clipferry.domain.routes.home import HOMES_ID, Homes
from clipferry_ops.local.errors import CannotRun
from clipferry_ops.local.loopback import HOST
from clipferry_ops.local.poller import Poller
from clipferry_ops.local.queue_depths import depth_reader
from clipferry_ops.local.stack import Stack, running_stack
from clipferry_ops.playground import Playground
from clipferry_ops.programs import ProgramsUnavailable, ensure_programs, installed_programs
from clipferry_ops.simulator import TelegramSimulator
from clipferry_ops.template import Template


def run(
    template: Template, *, token: str, port: int, data_dir: Path | None, sources: Sequence[str]
) -> NoReturn:
    """Runs until an exception, such as one from a signal's handler, unwinds it."""
    template = _adding(template, "AllowedSources", *sources)
    template = template.with_defaults({"YtDlpUpdates": "off"})  # It contacts nothing unasked.
    _check_port(port)
    with ExitStack() as cleanup:
        data_dir = cleanup.enter_context(_claimed(data_dir))
        print(f"Starting. The logs are in {data_dir / 'logs'}", flush=True)

        program_dirs, playground = _program_dirs(), None
        if not token:
            # The sample site makes its videos in this process.
            os.environ["PATH"] = os.pathsep.join([*map(str, program_dirs), os.environ["PATH"]])
            simulator = cleanup.enter_context(TelegramSimulator())
            playground = cleanup.enter_context(Playground(simulator, data_dir, port))
            token, port = simulator.token, 0
            template = template.with_parameters({"TelegramApiUrl": simulator.url})
            template = _serving(template, playground)

        poller = cleanup.enter_context(Poller(template.parameters["TelegramApiUrl"], token))
        poller.check_bot()
        secret = secrets.token_urlsafe()
        rules = playground.site_rules if playground else ()
        stored_rules = {f"sites/{rule.domain}": encode(rule) for rule in rules}
        stack = cleanup.enter_context(
            running_stack(
                template,
                data_dir,
                port=port,
                secrets={"bot-token": token, "webhook-secret": secret, **stored_rules},
                program_dirs=program_dirs,
            )
        )
        if playground:
            playground.show_queues(depth_reader(template, stack))
        chat_url = playground.url if playground else None
        gc.freeze()  # A full collection of moto's models would stall every call for 0.3 s.
        webhook_url = f"{stack.api_url}/webhook"
        _describe(stack, data_dir / "stack.json", webhook_url=webhook_url, chat_url=chat_url)
        if playground:  # It ends before the stack does, so the home downloader can sign off.
            cleanup.enter_context(playground.offering_home(_homes_reader(stack)))
        next_step = f"Open {chat_url}" if chat_url else "Send your bot a link."
        print(f"clipferry is ready. {next_step}", flush=True)
        poller.forward_updates(webhook_url, secret)


def _serving(template: Template, playground: Playground) -> Template:
    """Open to all its users and ready for inline mode, unless the operator has set otherwise."""
    cast = playground.cast
    template = template.with_defaults({"Access": "open", "StorageChatId": str(cast.storage.id)})
    template = _adding(template, "AdminIds", str(cast.admin.id))
    return _adding(template, "AllowedSources", playground.site_address, playground.refusing_address)


def _homes_reader(stack: Stack) -> Callable[[], Homes | None]:
    client = stack.aws.client("dynamodb", access_key="Playground")
    table = DynamoTable(stack.resources["Table"], lambda: datetime.now(UTC), client)
    return lambda: table.get(Homes, HOMES_ID)


def _adding(template: Template, parameter: str, *items: str) -> Template:
    listed = filter(None, [template.parameters[parameter].strip(), *items])
    return template.with_parameters({parameter: ",".join(listed)})


def _check_port(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise CannotRun(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. "
            "Choose another with --port; 0 picks a free one."
        ) from None


@contextmanager
def _claimed(data_dir: Path | None) -> Iterator[Path]:
    """A data folder that no other stack is using. `stack.json` is in it only while ours is up."""
    with ExitStack() as cleanup:
        if data_dir is None:
            data_dir = Path(tempfile.mkdtemp(prefix="clipferry-"))
            cleanup.callback(shutil.rmtree, data_dir, ignore_errors=True)
        try:
            data_dir.mkdir(parents=True, exist_ok=True)
            lock = cleanup.enter_context((data_dir / "stack.lock").open("w"))
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)  # Freed even if we are killed.
        except BlockingIOError:
            raise CannotRun(f"Another stack is using {data_dir}.") from None
        except OSError as error:
            raise CannotRun(f"Cannot use {data_dir} for data: {error.strerror}.") from None
        (data_dir / "stack.json").unlink(missing_ok=True)
        cleanup.callback((data_dir / "stack.json").unlink, missing_ok=True)
        yield data_dir.resolve()


def _program_dirs() -> list[Path]:
    """The pinned ffmpeg is the one that is deployed, but the user's own saves a download."""
    if pinned := installed_programs():
        return [pinned]
    ffmpeg, ffprobe = shutil.which("ffmpeg"), shutil.which("ffprobe")
    if ffmpeg and ffprobe:
        return [Path(program).absolute().parent for program in (ffmpeg, ffprobe)]
    try:
        return [ensure_programs()]
    except ProgramsUnavailable as error:
        raise CannotRun(str(error)) from None


def _describe(stack: Stack, path: Path, *, webhook_url: str, chat_url: str | None) -> None:
    description = {
        "aws_url": stack.aws.url,
        "region": stack.aws.region,
        "webhook_url": webhook_url,
        "schedules_url": stack.schedules_url,
        "lambda_url": stack.api_url,
        "chat_url": chat_url,
        "resources": stack.resources,
        "parameters": dict(stack.parameters),
    }
    draft = path.with_suffix(".draft")  # Whoever waits for the file must never read half of it.
    draft.write_text(json.dumps(description, indent=2) + "\n")
    draft.replace(path)
