"""`clipferry admin`: who is served, and how much."""

from dataclasses import replace
from datetime import datetime
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from clipferry_ops.commands import inputs
from clipferry_ops.commands.base import Report, on_stack
from clipferry_ops.errors import CommandFailed
from clipferry_ops.terminal import moment, progress_bar, waiting

if TYPE_CHECKING:
    from clipferry.domain.chat.chat_profiles import ChatProfile
    from clipferry_ops.chat_profiles import ChatProfileStore
    from clipferry_ops.connection import Connection

MAX_IMPORTED_IDS = 10_000  # Each is a conditional write from the operator's machine.
_IDS_SHOWN = 20  # Enough to see that a dry run has read the right column.

app = typer.Typer(
    no_args_is_help=True, help="List, allow, remove or limit users and groups, and make admins."
)

# A group's id is negative, and would be taken for an option. This holds while none is short.
_TAKES_NEGATIVES = {"ignore_unknown_options": True}


def peer_id(text: str) -> int:
    from clipferry.domain.chat.access import read_peer_id

    if (found := read_peer_id(text)) is not None:
        return found
    if text.startswith("--"):
        raise typer.BadParameter(f"there is no option {text!r}.")
    if text.startswith("@"):
        from clipferry_ops.id_lists import why_no_id

        raise typer.BadParameter(why_no_id(text))
    raise typer.BadParameter(f"{text!r} is not an id, such as 123456789 or -1001234567890.")


Id = Annotated[
    int, typer.Argument(parser=peer_id, metavar="ID", help="A user's id, or a group's negative id.")
]


class Only(StrEnum):
    ADMIN = "admin"
    ALLOWED = "allowed"
    WAITING = "waiting"
    REMOVED = "removed"


@app.command("list")
@on_stack
def list_(
    connection: "Connection",
    only: Annotated[Only | None, typer.Option(help="Show only those with this access.")] = None,
) -> Report:
    """Show the admins, and who is allowed, waits for approval or was removed.

    It reads the whole table, so it also finds those of whom the admins were not told.
    """
    from clipferry_ops.commands.admin_list import access_report

    with waiting("Scanning the table"):
        return access_report(connection, only)


@app.command()
@on_stack
def link(connection: "Connection") -> Report:
    """Make a one-time link that makes an admin of whoever opens it. It voids any earlier link."""
    from clipferry_ops.admins import bot_username, make_admin_link

    issued = make_admin_link(connection, bot_username(connection))
    return Report(
        {"url": issued.url, "expires_at": issued.expires_at.isoformat()},
        notes=[
            issued.url,
            f"Whoever opens it first becomes an admin. It expires at {moment(issued.expires_at)}.",
        ],
    )


@app.command(context_settings=_TAKES_NEGATIVES)
@on_stack
def revoke(connection: "Connection", who: Id) -> Report:
    """Take away the rights that a link gave an admin. Their access as a user stays as it is."""
    from clipferry_ops.admins import configured_admin_ids

    notes = _revoke(connection, who)
    if who in configured_admin_ids(connection):
        raise CommandFailed(" ".join(notes))
    return Report({"id": who, "was_admin": bool(notes)}, notes=notes or [f"{who} is not an admin."])


@app.command(context_settings=_TAKES_NEGATIVES)
@on_stack
def allow(connection: "Connection", who: Id) -> Report:
    """Serve a user in private, or every member of a group there."""
    store = _store(connection)
    return _report(store.decide(who, lambda it: it.allowed(store.now)), store.now)


@app.command(context_settings=_TAKES_NEGATIVES)
@on_stack
def remove(connection: "Connection", who: Id) -> Report:
    """Stop serving a user or a group, and cancel its jobs.

    An admin whom a link made loses their rights too. AdminIds are served regardless.
    """
    store = _store(connection)
    return replace(_report(store.remove(who), store.now), notes=_revoke(connection, who))


@app.command(context_settings=_TAKES_NEGATIVES)
@on_stack
def limit(
    connection: "Connection",
    who: Id,
    links: Annotated[int, typer.Argument(help="How many a day. 0 allows none.")],
) -> Report:
    """Give a user or a group a daily quota of its own."""
    from clipferry.domain.chat.chat_profiles import MAX_DAILY_LINKS

    if not 0 <= links <= MAX_DAILY_LINKS:
        raise CommandFailed(f"A quota is from 0 to {MAX_DAILY_LINKS:,} links, and follows the id.")
    store = _store(connection)
    return _report(store.decide(who, lambda it: it.limited(links, store.now)), store.now)


@app.command(context_settings=_TAKES_NEGATIVES)
@on_stack
def pace(
    connection: "Connection",
    who: Id,
    rate: Annotated[
        str, typer.Argument(metavar="N|none|default", help="Messages a minute, or no limit.")
    ],
) -> Report:
    """Give a chat a pace of its own. The overall limit holds regardless."""
    from clipferry.domain.chat.pacing import MAX_PER_MINUTE

    rates: dict[str, int | None] = {str(it): it for it in range(1, MAX_PER_MINUTE + 1)}
    rates |= {"none": 0, "default": None}
    if rate.lower() not in rates:
        raise CommandFailed(f"A pace is from 1 to {MAX_PER_MINUTE} a minute, none or default.")
    store, per_minute = _store(connection), rates[rate.lower()]
    return _report(store.decide(who, lambda it: it.paced(per_minute, store.now)), store.now)


@app.command(context_settings=_TAKES_NEGATIVES)
@on_stack
def release(connection: "Connection", who: Id) -> Report:
    """Lift its own quota and its mute, and reset today's count and share."""
    store = _store(connection)
    return _report(store.release(who), store.now)


@app.command(context_settings=_TAKES_NEGATIVES)
@on_stack
def lookup(connection: "Connection", who: Id) -> Report:
    """Show its standing, quota, pace, count and mute."""
    store = _store(connection)
    return _report(store.get(who), store.now)


@app.command(
    "import",
    help=(
        f"Allow a list of up to {MAX_IMPORTED_IDS:,} ids. Those who were removed stay removed.\n\n"
        "Plain ids stand on lines of their own, or between commas, semicolons or tabs, on any "
        "number of lines. A # starts a comment. JSON is a list of ids, or of objects with an id, "
        "chat_id or user_id.\n\n"
        "A table needs a header with one column of such a name. Lines with no header are refused "
        "if they look like a table: a number under 100,000 stands beside an id, or one column "
        "holds only times, counts or groups. One id on each line is always taken.\n\n"
        "A fault is named by its line, and nothing is written. If an import is cut short, run it "
        "again."
    ),
)
@on_stack
def import_(
    connection: "Connection",
    file: Annotated[str, typer.Argument(help="Plain ids, CSV or JSON. - is stdin.")],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what it would do, and write nothing.")
    ] = False,
) -> Report:
    from clipferry_ops.id_lists import read_id_list
    from clipferry_ops.records import on_failure

    with on_failure("Nothing was imported."):
        listed = read_id_list(inputs.file_text(file, what="list"), max_ids=MAX_IMPORTED_IDS)

    store = _store(connection)
    result = "Nothing was imported." if dry_run else "Some may be imported. Repeating it is safe."
    with progress_bar() as bar, on_failure(result):
        task = bar.add_task("Checking" if dry_run else "Allowing", total=len(listed.ids))
        outcomes = store.allow_all(listed.ids, partial(bar.advance, task), is_dry_run=dry_run)

    counts = {name: outcomes[name] for name in ("allowed", "already_allowed", "still_removed")}
    counts["duplicates"] = listed.duplicates
    rows = [(name.replace("_", " "), f"{count:,}") for name, count in counts.items()]
    advice = "`clipferry admin allow` lets a removed id back in."
    notes = [advice] if counts["still_removed"] else []
    if not dry_run:
        return Report(counts, rows, notes=notes)
    more = ", …" if len(listed.ids) > _IDS_SHOWN else ""
    notes.append(f"The ids that it read: {', '.join(map(str, listed.ids[:_IDS_SHOWN]))}{more}")
    notes.append("This was a dry run, so nothing was imported.")
    return Report({**counts, "dry_run": True, "ids": listed.ids}, rows, notes=notes)


def _revoke(connection: "Connection", who: int) -> list[str]:
    """Returns what the operator should know, which is nothing if the user was no admin."""
    from clipferry_ops.admins import admin_ids, configured_admin_ids, revoke_admin

    was_linked = revoke_admin(connection, who)
    if who in configured_admin_ids(connection):
        return [f"{who} is in AdminIds, and stays an admin until you deploy without that id."]
    notes = [f"{who} is no longer an admin."] if was_linked else []
    if was_linked and not admin_ids(connection):
        notes.append("The bot now has no admin. `clipferry admin link` makes one.")
    return notes


def _store(connection: "Connection") -> "ChatProfileStore":
    from clipferry_ops.chat_profiles import ChatProfileStore

    return ChatProfileStore(connection)


def _report(profile: "ChatProfile", now: datetime) -> Report:
    is_user, is_muted = profile.chat_id > 0, profile.conduct.is_muted(now)
    named_paces = {None: "default", 0: "none"}
    links_today = len(profile.charged_on(now.date()))
    return Report(
        {
            "id": profile.chat_id,
            "standing": profile.standing.value,
            "daily_links": profile.daily_links,
            "per_minute": profile.per_minute,
            "links_today": links_today,
            "is_muted": is_muted,
        },
        rows=[
            ("user" if is_user else "group", profile.id),
            ("standing", profile.standing.value),
            (
                "own quota",
                "none" if profile.daily_links is None else f"{profile.daily_links} a day",
            ),
            ("pace", named_paces.get(profile.per_minute, f"{profile.per_minute} a minute")),
            ("links today", str(links_today)),
            ("muted", "yes" if is_muted else "no"),
        ],
    )
