"""`clipferry admin`: who is served, and how much."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from clipferry_ops.commands import inputs
from clipferry_ops.commands.base import Report, on_stack
from clipferry_ops.errors import CommandFailed
from clipferry_ops.terminal import progress_bar

if TYPE_CHECKING:
    from clipferry.domain.chat.chat_profiles import ChatProfile
    from clipferry_ops.chat_profiles import ChatProfileStore
    from clipferry_ops.connection import Connection

MAX_IMPORTED_IDS = 10_000  # Each is a conditional write from the operator's machine.

app = typer.Typer(
    no_args_is_help=True, help="Allow, remove, limit, pace or look up users and groups."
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


@app.command(context_settings=_TAKES_NEGATIVES)
@on_stack
def allow(connection: "Connection", who: Id) -> Report:
    """Serve a user in private, or every member of a group there."""
    store = _store(connection)
    return _report(store.decide(who, lambda it: it.allowed(store.now)), store.now)


@app.command(context_settings=_TAKES_NEGATIVES)
@on_stack
def remove(connection: "Connection", who: Id) -> Report:
    """Stop serving a user or a group, and cancel its jobs. AdminIds are served regardless."""
    store = _store(connection)
    return _report(store.remove(who), store.now)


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
    help=f"Allow a list of up to {MAX_IMPORTED_IDS:,} ids. Those who were removed stay removed.",
)
@on_stack
def import_(
    connection: "Connection",
    file: Annotated[str, typer.Argument(help="Plain ids, CSV or JSON. - is stdin.")],
) -> Report:
    from clipferry_ops.id_lists import read_id_list
    from clipferry_ops.records import on_failure

    with on_failure("Nothing was imported."):
        listed = read_id_list(inputs.file_text(file, what="list"), max_ids=MAX_IMPORTED_IDS)

    store = _store(connection)
    with progress_bar() as bar, on_failure("Some may be imported. Repeating it is safe."):
        task = bar.add_task("Allowing", total=len(listed.ids))
        outcomes = store.allow_all(listed.ids, lambda done: bar.advance(task, done))

    counts = {name: outcomes[name] for name in ("allowed", "already_allowed", "still_removed")}
    counts["duplicates"] = listed.duplicates
    rows = [(name.replace("_", " "), f"{count:,}") for name, count in counts.items()]
    advice = "`clipferry admin allow` lets a removed id back in."
    return Report(counts, rows, notes=[advice] if counts["still_removed"] else [])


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
