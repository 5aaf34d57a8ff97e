"""What `setup` does once the bot is joined: the pages, the self-test and the admin link.

The operator needs the link even if the rest goes wrong, so none of these ends the command.
"""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field

from clipferry_ops.admins import make_admin_link
from clipferry_ops.checks import self_test
from clipferry_ops.connection import Connection, LocalConnection, aws_errors_explained
from clipferry_ops.errors import CommandFailed
from clipferry_ops.install.subscriptions import CONFIRM, TOPICS, read_subscribers, subscribe
from clipferry_ops.records import table_errors_explained
from clipferry_ops.terminal import moment, one_line, waiting


@dataclass(frozen=True)
class Section:
    """One part of the report."""

    data: object = None
    rows: Sequence[tuple[str, str]] = ()
    notes: list[str] = field(default_factory=list)
    is_trouble: bool = False


def finish(
    connection: Connection, bot_username: str, *, address: str | None, skip_self_test: bool
) -> dict[str, Section]:
    """The sections by their keys in the JSON report. The link is the last thing to be printed."""
    skipped = Section(rows=[("self-test", "skipped")])
    return {
        "subscriptions": _attempted("pages", lambda: _arrange_pages(connection, address)),
        "self_test": _attempted(
            "self-test", lambda: skipped if skip_self_test else _test(connection)
        ),
        "admin_link": _attempted("admin link", lambda: _invite_admin(connection, bot_username)),
    }


def _attempted(name: str, work: Callable[[], Section]) -> Section:
    try:
        with aws_errors_explained(), table_errors_explained():
            return work()
    except CommandFailed as error:
        return Section({"error": str(error)}, [(name, f"failed: {error}")], is_trouble=True)


def _arrange_pages(connection: Connection, address: str | None) -> Section:
    is_asked = subscribe(connection, address) if address else False
    found = {topic: read_subscribers(connection, topic) for topic in TOPICS}
    counts = {
        topic: {"confirmed": len(it.confirmed), "pending": len(it.pending)}
        for topic, it in found.items()
    }
    data = {"email": address, "needs_confirming": is_asked, **counts}
    if isinstance(connection, LocalConnection):
        return Section(data, [("pages", "none: a local stack has no alarms, and sends no e-mail")])
    if address:  # SNS's list may lag behind a new subscription, so go by what was just done.
        state = "once it is confirmed" if is_asked else "already confirmed"
        notes = [f"{address} gets nothing until you confirm it. {CONFIRM}"] if is_asked else []
        return Section(data, [(topic, f"{address}, {state}") for topic in TOPICS], notes)

    rows = [
        (topic, f"{len(it.confirmed)} confirmed, {len(it.pending)} not yet")
        for topic, it in found.items()
    ]
    notes = []
    if unheard := [topic for topic, it in found.items() if not (it.confirmed or it.pending)]:
        topics = " or the ".join(unheard)
        notes.append(f"Nobody gets the {topics}. Run `clipferry setup --email ADDRESS`.")
    if any(it.pending for it in found.values()):
        notes.append(f"A subscription gets nothing until you confirm it. {CONFIRM}")
    return Section(data, rows, notes)


def _test(connection: Connection) -> Section:
    if missing := [it for it in self_test.RESOURCES if it not in connection.resources]:
        return Section(rows=[("self-test", f"not run: the stack has no {missing[0]}")])
    with waiting("The self-test runs"):
        outcomes = list(self_test.run_self_test(connection))
    failure = next((it for it in outcomes if it.fix), None)
    rows = [("self-test", f"failed at {failure.stage}" if failure else "passed")]
    rows += [(f"  {it.stage}", one_line(it.text)) for it in outcomes]
    data = {"is_passed": failure is None, "stages": [asdict(it) for it in outcomes]}
    if failure is None:
        return Section(data, rows)
    note = (
        f"The self-test failed at the stage {failure.stage}. {failure.fix} "
        "`clipferry doctor --self-test` repeats it."
    )
    return Section(data, rows, [note], is_trouble=True)


def _invite_admin(connection: Connection, bot_username: str) -> Section:
    if "Table" not in connection.resources:
        return Section(rows=[("admin link", "none: the stack has no Table")])
    link = make_admin_link(connection, bot_username)
    note = (
        "Open this link to become an admin. It works once, for whoever opens it first, "
        f"until {moment(link.expires_at)}:"
    )
    data = {"url": link.url, "expires_at": link.expires_at.isoformat()}
    return Section(data, notes=[note, link.url])
