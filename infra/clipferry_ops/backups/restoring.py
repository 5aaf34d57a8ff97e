"""Writes a backup into a stack. It adds and overwrites, but deletes nothing."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from functools import partial

from clipferry.adapters.machine import now
from clipferry.domain.chat.admins import MAX_ADMINS
from clipferry.domain.chat.chat_profiles import AccessStatus, ChatProfile
from clipferry.domain.links.sites import SiteRule
from clipferry.steps.shared.admins import read_admins
from clipferry.steps.shared.records import update_record
from clipferry_ops.backups.file import Backup
from clipferry_ops.backups.saving import PASSING_FIELDS, open_parameters
from clipferry_ops.cache.bars import add_bars, read_bars, with_bars
from clipferry_ops.connection import Connection
from clipferry_ops.errors import CommandFailed
from clipferry_ops.install import stack
from clipferry_ops.records import open_table, scan
from clipferry_ops.sites.routes import without_proxies
from clipferry_ops.sites.store import MAX_SITES, RuleStore, holds_secret

_WRITERS = 8  # Within botocore's pool of ten connections.
_BATCH = 100  # Ctrl-C waits for at most this many writes.


class Restore:
    """What a backup would change. Making one checks every limit, and writes nothing."""

    def __init__(self, connection: Connection, backup: Backup) -> None:
        self._connection, self._backup = connection, backup
        self._table, self._store = open_table(connection, now), RuleStore(connection)

        self._profiles = {it.id: it for it in scan(connection, ChatProfile) if it}
        self.people = [it for it in backup.people if self._changes_profile(it)]

        self.readmitted = [it.id for it in self.people if self._readmits(it)]

        self._rules = {it.rule.domain: it.rule for it in self._store.all() if not it.is_unreadable}
        wanted = map(self._rule_from, backup.site_rules)
        self.site_rules = [it for it in wanted if it != self._rules.get(it.domain)]
        if len({it.domain for it in (*self._store.rules(), *self.site_rules)}) > MAX_SITES:
            raise CommandFailed(f"At most {MAX_SITES} sites can have a rule. Remove some first.")

        admins = read_admins(self._table)
        self.admin_ids = sorted({*backup.admin_ids} - {*admins.user_ids})
        if len(admins.user_ids) + len(self.admin_ids) > MAX_ADMINS:
            raise CommandFailed(f"A bot has at most {MAX_ADMINS} admins. Take some away first.")

        bars = read_bars(self._table)
        with_bars(bars, backup.barred_videos)
        self.barred_videos = [it for it in backup.barred_videos if bars.adding(it) != bars]

        # Only `setup` replaces a token, since it must shut the old bot out as it does so.
        self._stored = {it: stack.read_secret(connection, it) for it in backup.secrets or ()}
        self.secrets = {k: v for k, v in (backup.secrets or {}).items() if not self._stored[k]}

    @property
    def changes(self) -> dict[str, int]:
        names = ("people", "admin_ids", "site_rules", "barred_videos", "secrets")
        return {name: len(getattr(self, name)) for name in names}

    def run(self, advance: Callable[[int], None]) -> None:
        """What refuses comes first, so that nobody is served what the old stack would not send."""
        add_bars(self._table, *self.barred_videos)
        for rule in self.site_rules:
            self._store.save(rule)
        for name, value in self.secrets.items():
            stack.write_secret(self._connection, name, value)
        update_record(
            self._table, read_admins(self._table), lambda it: it.including(self.admin_ids)
        )
        with ThreadPoolExecutor(_WRITERS) as writers:
            for start in range(0, len(self.people), _BATCH):
                advance(len([*writers.map(self._write, self.people[start : start + _BATCH])]))

    def advice(self) -> Iterator[str]:
        """What is left for the operator to do."""
        people, lacking = self._backup.people, self._backup.sites_without_secrets
        if expired := sum(it.expires_at <= now() for it in people):
            yield f"{expired:,} of its users and groups have expired since, and are left out."
        records = (*people, *self._backup.site_rules)
        if unknown := sorted({name for it in records for name in it.model_extra or ()}):
            yield f"These fields mean nothing to this release: {', '.join(unknown[:10])}."
        if sites := [
            it for it in lacking if it not in self._rules or not holds_secret(self._rules[it])
        ]:
            yield (
                f"The backup lacks the secrets of {', '.join(sites)}, so they are now asked with "
                "no proxy or login. Use `clipferry site set`, or back up --with-secrets."
            )
        for name, value in (self._backup.secrets or {}).items():
            if self._stored[name] not in ("", value):
                yield f"This stack has another {name}, and keeps it."
        if stack.TOKEN in self.secrets:
            yield "Run `clipferry setup` and press Enter, which moves the bot to this stack."
        here = open_parameters(self._connection)
        if others := [
            f"{k}={v}" for k, v in self._backup.parameters.items() if here.get(k, v) != v
        ]:
            yield f"Only a deploy sets parameters. The backup's stack had: {' '.join(others)}"

    def _changes_profile(self, saved: ChatProfile) -> bool:
        current = self._profiles.get(saved.id)
        return saved.expires_at > now() and (not current or _restored(saved, current) != current)

    def _readmits(self, saved: ChatProfile) -> bool:
        current = self._profiles.get(saved.id)
        is_removed = current is not None and current.standing is AccessStatus.REMOVED
        return is_removed and saved.standing is AccessStatus.ALLOWED

    def _write(self, saved: ChatProfile) -> None:
        # A blank that is about to expire is no profile's equal, so the rule is sure to change it.
        current = self._profiles.get(saved.id) or ChatProfile(id=saved.id, expires_at=now())
        update_record(self._table, current, partial(_restored, saved))

    def _rule_from(self, saved: SiteRule) -> SiteRule:
        """A backup without secrets does not take away those that the stack has."""
        current = self._rules.get(saved.domain)
        if self._backup.secrets is not None or current is None:
            return saved
        has_proxy = without_proxies(current) != current
        return current.but(
            is_barred=saved.is_barred,
            max_parallel=saved.max_parallel,
            routes=current.routes if has_proxy else saved.routes,
        )


def _restored(saved: ChatProfile, current: ChatProfile) -> ChatProfile:
    """The backup wins where it holds a decision or a choice. The stack keeps all else."""
    fields = saved.model_dump(exclude_defaults=True, exclude=PASSING_FIELDS)
    wanted = current.model_copy(update={name: getattr(saved, name) for name in fields})
    is_decided = current.standing in (AccessStatus.ALLOWED, AccessStatus.REMOVED)
    if is_decided and saved.standing is AccessStatus.ASKED:
        wanted = wanted.but(standing=current.standing, asked_at=current.asked_at)
    if (current.active_on or date.min) > (saved.active_on or date.min):
        wanted = wanted.but(active_on=current.active_on, is_gone=current.is_gone)
    return wanted.but(
        expires_at=max(saved.expires_at, current.expires_at),
        choices_made=max(saved.choices_made, current.choices_made),
    )
