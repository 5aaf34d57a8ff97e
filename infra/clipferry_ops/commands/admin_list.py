"""`clipferry admin list`: the admins, and each chat that they have decided about or that waits."""

from collections import Counter
from dataclasses import asdict, dataclass

from clipferry.adapters.machine import now
from clipferry.domain.chat.chat_profiles import AccessStatus, ChatProfile
from clipferry_ops.admins import admin_ids, configured_admin_ids
from clipferry_ops.commands.base import Report
from clipferry_ops.connection import Connection
from clipferry_ops.records import scan
from clipferry_ops.terminal import one_line

_ORDER = ("admin", "allowed", "removed", "waiting")  # What needs a decision ends up in view.
_NOT_REACHED = {
    "not_started": "has not written to the bot",
    "unsubscribed": "has unsubscribed",
    "blocked": "has blocked or removed the bot",
    "removed": "was removed",
}


@dataclass(frozen=True)
class _Entry:
    id: int
    kind: str
    access: str
    standing: str
    """As `admin lookup` gives it."""
    name: str | None
    admin_by: str | None
    asked_at: str | None
    last_wrote_on: str | None
    unreachable: str | None
    """Why a broadcast would not reach an admin or an allowed chat."""


def access_report(connection: Connection, only: str | None) -> Report:
    configured = configured_admin_ids(connection)
    admins = {it: "AdminIds" if it in configured else "link" for it in admin_ids(connection)}
    # An admin who has not written, or whose profile has expired, is listed all the same.
    profiles = {it: ChatProfile.new(it, now()) for it in admins}
    unreadable = 0
    for profile in scan(connection, ChatProfile):
        if profile is None:
            unreadable += 1
        elif profile.chat_id in admins or _access(profile):
            profiles[profile.chat_id] = profile
    everyone = [_entry(profile, admins.get(peer_id)) for peer_id, profile in profiles.items()]
    entries = sorted(
        (it for it in everyone if only in (None, it.access)),
        key=lambda it: (_ORDER.index(it.access), it.kind != "user", it.id),
    )
    return Report(
        [asdict(it) for it in entries],
        headings=("id", "kind", "access", "name", "note"),
        rows=[
            (str(it.id), it.kind, it.access, one_line(it.name or ""), _note(it)) for it in entries
        ],
        notes=_summary(connection, Counter(it.access for it in everyone), unreadable),
    )


def _access(profile: ChatProfile) -> str:
    """Empty for a chat that is not listed. An upgraded group is listed as its supergroup."""
    if profile.moved_to:
        return ""
    if profile.is_waiting:
        return "waiting"
    return "" if profile.standing is AccessStatus.STRANGER else profile.standing.value


def _entry(profile: ChatProfile, admin_by: str | None) -> _Entry:
    access = "admin" if admin_by else _access(profile)
    is_missed = access in ("admin", "allowed") and not profile.is_in_audience
    return _Entry(
        id=profile.chat_id,
        kind="user" if profile.chat_id > 0 else "group",
        access=access,
        standing=profile.standing.value,
        name=profile.name or None,
        admin_by=admin_by,
        asked_at=profile.asked_at.isoformat() if profile.asked_at else None,
        last_wrote_on=profile.active_on.isoformat() if profile.active_on else None,
        unreachable=(profile.exclusion or "not_started") if is_missed else None,
    )


def _note(entry: _Entry) -> str:
    notes = [f"by {entry.admin_by}"] if entry.admin_by else []
    if entry.access == "waiting":
        if since := entry.asked_at or entry.last_wrote_on:
            notes.append(f"asked {since.partition('T')[0]}")
        if entry.standing == AccessStatus.STRANGER:
            notes.append("admins not told")
    if entry.unreachable:
        notes.append(_NOT_REACHED[entry.unreachable])
    return "; ".join(notes)


def _summary(connection: Connection, counts: Counter[str], unreadable: int) -> list[str]:
    notes = [
        f"Admins: {counts['admin']:,}. Allowed: {counts['allowed']:,}. "
        f"Removed: {counts['removed']:,}. Waiting: {counts['waiting']:,}."
    ]
    if connection.parameters.get("Access") == "open":
        notes.append("Access is open, so everyone who is not removed is served.")
    elif connection.parameters.get("GroupMembers") == "on":
        notes.append("The members of the allowed groups are served in private too.")
    if counts["waiting"]:
        notes.append("`clipferry admin allow ID` approves one who waits.")
    if not counts["admin"]:
        notes.append("The bot has no admin. `clipferry admin link` makes one.")
    if unreadable:
        notes.append(f"Profiles that this release cannot read, which are left out: {unreadable:,}.")
    return notes
