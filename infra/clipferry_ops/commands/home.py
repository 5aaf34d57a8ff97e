"""`clipferry home`: runs a home downloader, and makes and revokes its credentials."""

import re
import shlex
import socket
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from clipferry_ops.commands.base import (
    DEFAULT_STACK_NAME,
    DataDirOption,
    LocalOption,
    ProfileOption,
    RegionOption,
    Report,
    StackOption,
    fail,
    on_stack,
)
from clipferry_ops.errors import CommandFailed

if TYPE_CHECKING:
    from clipferry_ops.connection import Connection

MAX_PARALLEL = 16
_MAX_NAME_CHARS = 40
_NONE_NEEDED = "A local stack needs no credentials. Run `clipferry home run --local`."

app = typer.Typer(
    no_args_is_help=True,
    help="Fetch from your own connection what sites refuse to AWS.",
    epilog="`credentials` and `revoke` need cloudformation:DescribeStacks, "
    "cloudformation:ListStackResources and iam:ListUsers. On user/clipferry/REGION/STACK/* they "
    "need iam:ListAccessKeys, iam:DeleteAccessKey, iam:ListAttachedUserPolicies, "
    "iam:DetachUserPolicy and iam:DeleteUser. `credentials` also needs iam:CreateUser, "
    "iam:AttachUserPolicy and iam:CreateAccessKey.",
)


@app.command()
def run(
    credentials: Annotated[
        str | None, typer.Option(metavar="FILE", help="From `clipferry home credentials`.")
    ] = None,
    name: Annotated[
        str | None,
        typer.Option(help="Shown in `status`. Default: the credentials' name, or the host's."),
    ] = None,
    parallel: Annotated[
        int, typer.Option(min=1, max=MAX_PARALLEL, metavar="N", help="Downloads at a time.")
    ] = 3,
    allow_source: Annotated[
        list[str] | None,
        typer.Option(metavar="HOST:PORT", help="A private address that the downloader may reach."),
    ] = None,
    stack: StackOption = None,
    region: RegionOption = None,
    profile: ProfileOption = None,
    local: LocalOption = False,
    data_dir: DataDirOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Log one JSON object a line.")] = False,
) -> None:
    """Run a home downloader on this machine, until it is stopped.

    Without --credentials it uses your own AWS credentials, and warns of that.
    The stack's AllowedSources do not apply here; pass --allow-source instead.

    Each of the --parallel downloads takes about 180 MB of memory while idle,
    and room in TMPDIR for a video and its conversion. Unless ffmpeg, ffprobe
    and qjs are all on PATH, the first run installs them in ~/.cache/clipferry.

    It follows the stack's limits and yt-dlp updates, and waits out any outage.
    It exits with 1 if AWS refuses its key or does not know the stack. The clock
    must be right, since the stack compares its heartbeat with AWS's time.
    """
    from clipferry.steps.ports.errors import Interrupted
    from clipferry_ops.home.output import Output
    from clipferry_ops.home.stopping import interrupt_on_signals

    output = Output(as_json=as_json)
    try:
        sources, name = _sources(allow_source or []), name if name is None else _checked(name)
        is_local = local or data_dir is not None
        if is_local and (stack or region or profile or credentials):
            raise CommandFailed(
                "A local stack takes no --stack, --region, --profile or --credentials."
            )
        from clipferry_ops.home import access
        from clipferry_ops.home.credentials_file import read_credentials

        if is_local:
            way = access.to_local(data_dir)
        elif credentials is not None:
            key = read_credentials(credentials)
            if profile or stack not in (None, key.stack) or region not in (None, key.region):
                raise CommandFailed(
                    f"These credentials are for the stack {key.stack} in {key.region}. "
                    "Leave out --stack, --region and --profile."
                )
            way, name = access.with_file(key), name or key.name
        else:
            stack = DEFAULT_STACK_NAME if stack is None else stack
            way = access.with_profile(stack, region=region, profile=profile)
            output.warn(
                "own_credentials",
                "Strangers' links will run beside your own AWS credentials. "
                "`clipferry home credentials` makes narrower ones.",
            )
        interrupt_on_signals()
        from clipferry_ops.home.supervisor import supervise

        supervise(way, output, name=name or _host_name(), parallel=parallel, sources=sources)
    except Interrupted:
        output.say("home_stopped", "Stopped.")
    except CommandFailed as error:
        fail(" ".join(str(error).split()))


@app.command("credentials")
@on_stack
def make_credentials(
    connection: "Connection",
    name: Annotated[
        str | None, typer.Option(help="Of the machine that will use them. Default: this host's.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: clipferry-home-NAME.json.")
    ] = None,
) -> Report:
    """Make a key for one machine, which allows no more than the Lambda downloader's role.

    The key belongs to a new IAM user under /clipferry/REGION/STACK/, and does
    not expire. The file that holds it can be read only by you.
    """
    from clipferry_ops.connection import LocalConnection
    from clipferry_ops.home.credentials_file import new_private_file, write_credentials
    from clipferry_ops.home.users import HomeUsers

    name = _host_name() if name is None else _checked(name)
    if isinstance(connection, LocalConnection):
        return Report({"name": name, "file": None}, notes=[_NONE_NEEDED])
    path = output or Path(f"clipferry-home-{name}.json")
    with new_private_file(path) as file, HomeUsers(connection).creating(name) as credentials:
        write_credentials(file, credentials)
    notes = [
        f"Wrote the key of {name} to {path}. Keep it secret.",
        f"On that machine, run: clipferry home run --credentials {shlex.quote(str(path))}",
        f"Before you delete the stack, run: clipferry home revoke {name}",
    ]
    return Report({"name": name, "file": str(path)}, notes=notes)


@app.command()
@on_stack
def revoke(
    connection: "Connection",
    name: Annotated[str | None, typer.Argument(help="As given to `home credentials`.")] = None,
    everyone: Annotated[bool, typer.Option("--all", help="Those of every machine.")] = False,
) -> Report:
    """Delete a machine's key, and the IAM user that holds it.

    Revoke all before you delete the stack, because IAM does not delete a policy
    that a user still holds.
    """
    from clipferry_ops.connection import LocalConnection
    from clipferry_ops.home.users import HomeUsers

    if isinstance(connection, LocalConnection):
        return Report({"revoked": [], "remaining": []}, notes=[_NONE_NEEDED])
    users = HomeUsers(connection)
    known = users.names()
    if everyone == (name is not None):
        raise CommandFailed(f"Give either a name or --all. {_holders(known)}")
    revoked = [it for it in known if name is None or it.lower() == name.lower()]
    for each in revoked:
        users.delete(each)
    remaining = [it for it in known if it not in revoked]
    outcome = f"Revoked {', '.join(revoked)}." if revoked else "Nothing was revoked."
    return Report(
        {"revoked": revoked, "remaining": remaining}, notes=[f"{outcome} {_holders(remaining)}"]
    )


def _holders(names: Sequence[str]) -> str:
    return (
        f"These have credentials: {', '.join(names)}." if names else "No machine has credentials."
    )


def _checked(name: str) -> str:
    from clipferry.domain.routes.home import NAME_PATTERN

    if not re.fullmatch(NAME_PATTERN, name):
        raise CommandFailed(
            f"A name has up to {_MAX_NAME_CHARS} letters, digits, dots, hyphens and underscores, "
            "and begins with a letter or a digit."
        )
    return name


def _host_name() -> str:
    name = re.sub(r"[^A-Za-z0-9_-]+", "-", socket.gethostname().partition(".")[0])
    return name.strip("_-")[:_MAX_NAME_CHARS] or "home"


def _sources(given: Sequence[str]) -> list[str]:
    from clipferry.domain.links.addresses import parse_endpoint

    sources = [source for listed in given for source in listed.split(",")]
    try:
        for source in sources:
            parse_endpoint(source)
            if source.split() != [source]:
                raise ValueError(f"{source!r} is not HOST:PORT")
    except ValueError as error:
        raise CommandFailed(f"--allow-source: {error}.") from None
    return sources
