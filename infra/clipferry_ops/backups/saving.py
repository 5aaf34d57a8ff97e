"""Reads what a backup holds from a stack, and writes its file."""

from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

from clipferry.adapters.machine import now
from clipferry.domain.chat.chat_profiles import ChatProfile
from clipferry.domain.links.sites import SiteRule
from clipferry.steps.shared.admins import read_admins
from clipferry_ops.backups.file import MAX_FILE_MB, MAX_PEOPLE, Backup, SecretName, read_backup
from clipferry_ops.cache.bars import read_bars
from clipferry_ops.commands.inputs import file_text
from clipferry_ops.connection import Connection
from clipferry_ops.errors import CommandFailed
from clipferry_ops.install import stack
from clipferry_ops.records import open_table, scan
from clipferry_ops.sites.routes import without_proxies
from clipferry_ops.sites.store import RuleStore, holds_secret

# These describe the old stack's day and its open jobs, which stay behind.
PASSING_FIELDS = {"conduct", "charges", "job_ids", "groups_asked_at"}
_SECRET_PARAMETERS = {"AlarmUrl", "NoticeUrl"}  # Each holds an integration's key.


def gather(connection: Connection, *, with_secrets: bool) -> tuple[Backup, list[str]]:
    """Also says what was unreadable, and so is missing from the backup."""
    table, profiles = open_table(connection, now), list(scan(connection, ChatProfile))
    people = sorted((_lasting_part(it) for it in profiles if it), key=lambda it: it.chat_id)
    if len(people) > MAX_PEOPLE:
        raise CommandFailed(f"A backup holds at most {MAX_PEOPLE:,} users and groups.")
    stored = RuleStore(connection).all()
    rules = [it.rule for it in stored if not it.is_unreadable]
    missing = [f"the rule for {it.rule.domain}" for it in stored if it.is_unreadable]
    if unreadable := len(profiles) - len(people):
        missing.append(f"{unreadable:,} of the users and groups")
    lacking = [] if with_secrets else [it.domain for it in rules if holds_secret(it)]
    backup = Backup.model_construct(
        clipferry_backup=1,
        made_at=now(),
        table=connection.resource("Table"),
        parameters=open_parameters(connection),
        admin_ids=read_admins(table).user_ids,
        people=tuple(people),
        site_rules=tuple(_without_secrets(it) if it.domain in lacking else it for it in rules),
        sites_without_secrets=tuple(lacking),
        barred_videos=read_bars(table).videos,
        secrets=_secrets(connection) if with_secrets else None,
    )
    return backup, missing


def open_parameters(connection: Connection) -> dict[str, str]:
    return {k: v for k, v in sorted(connection.parameters.items()) if k not in _SECRET_PARAMETERS}


def write_backup(path: Path, backup: Backup) -> None:
    """Only its owner can read the file. Cut off at any point, it leaves the old one or the new."""
    text = f"{backup.model_dump_json(indent=1)}\n"
    read_backup(text)  # The day of the restore is too late to learn that a record does not pass.
    try:
        path = path.expanduser().resolve()
        if path.exists() and (obstacle := _why_not_replace(path, backup)):
            raise CommandFailed(f"{path} exists, and {obstacle}. Give another name.")
        with TemporaryDirectory(dir=path.parent) as folder:
            staged = Path(folder, "backup")
            staged.touch(mode=0o600)
            staged.write_bytes(text.encode())
            staged.replace(path)
    except (OSError, RuntimeError) as error:
        cause = getattr(error, "strerror", "No such home folder")
        raise CommandFailed(f"Cannot write {path}: {cause}.") from None


def _why_not_replace(path: Path, new: Backup) -> str | None:
    """Otherwise `backup`, typed for `restore` on a new stack, would destroy the only copy."""
    if path.is_file():
        if not path.stat().st_size:
            return None
        with suppress(CommandFailed):
            old = read_backup(file_text(str(path), what="backup", max_mb=MAX_FILE_MB))
            if old.table == new.table:
                loses_secrets = old.secrets is not None and new.secrets is None
                return "holds secrets that this backup would lack" if loses_secrets else None
    return "is no backup of this stack"


def _lasting_part(profile: ChatProfile) -> ChatProfile:
    blank = ChatProfile(id=profile.id, expires_at=profile.expires_at)
    return profile.but(**{name: getattr(blank, name) for name in PASSING_FIELDS})


def _without_secrets(rule: SiteRule) -> SiteRule:
    """An extractor's arguments can hold a token. A field of a later release may be a secret too."""
    kept = without_proxies(rule).model_dump(
        include={"domain", "is_barred", "max_parallel", "routes"}
    )
    return SiteRule(**kept)


def _secrets(connection: Connection) -> dict[SecretName, str]:
    """The webhook's secret is left out, because `setup` makes each stack its own."""
    found = {name: stack.read_secret(connection, name) for name in get_args(SecretName)}
    return {name: value for name, value in found.items() if value}
