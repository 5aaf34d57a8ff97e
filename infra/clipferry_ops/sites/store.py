"""Writes the rules that `clipferry.adapters.aws.site_rules` reads."""

from datetime import UTC, datetime, timedelta
from secrets import token_hex

from clipferry.adapters.aws.site_rules import (
    MAX_PARTS,
    RulePointer,
    StoredRule,
    parameters_in,
    read_rules,
    split,
)
from clipferry.adapters.formats import encode
from clipferry.domain.links.sites import ALL_VIDEO_SITES, SiteRule, rule_for_host
from clipferry.domain.routes.routes import routes_of
from clipferry.steps.ports.errors import Outage
from clipferry_ops.connection import Connection
from clipferry_ops.errors import CommandFailed

MAX_SITES = 50  # Every function instance lists them twice a minute, ten to a call.

_ABANDONED_AFTER = timedelta(minutes=10)  # Younger parts may be another operator's, still writing.
_DELETES_PER_CALL = 10


class RuleStore:
    """For one command: it reads the rules once."""

    def __init__(self, connection: Connection) -> None:
        self._ssm = connection.client("ssm")
        self._path = connection.parameter_name("sites")
        try:
            found = read_rules(self._ssm, self._path)
        except Outage:
            raise CommandFailed("A rule is being changed. Try again in a minute.") from None
        self._stored = {stored.rule.domain: stored for stored in found}

    def __contains__(self, domain: object) -> bool:
        return domain in self._stored

    def all(self) -> list[StoredRule]:
        return [self._stored[domain] for domain in sorted(self._stored)]

    def rules(self) -> list[SiteRule]:
        return [stored.rule for stored in self.all()]

    def find(self, domain: str) -> StoredRule | None:
        """The rule that the bot would follow there."""
        if domain in self._stored:
            return self._stored[domain]
        if (rule := rule_for_host(domain, self.rules())) is None:
            return None
        # The rule for all video sites comes back under the site's domain, where nothing is stored.
        return self._stored.get(rule.domain) or self._stored[ALL_VIDEO_SITES]

    def covering(self, domain: str) -> StoredRule:
        if (stored := self.find(domain)) is None:
            raise CommandFailed(f"{domain} has no rule. `clipferry site list` shows those that do.")
        return stored

    def editable(self, domain: str) -> list[SiteRule]:
        """Every rule, unless saving one for this domain would overwrite what we cannot read."""
        if domain in self._stored and self._stored[domain].is_unreadable:
            raise CommandFailed(
                f"The rule for {domain} is damaged, or from a later release. "
                f"Run `clipferry site remove {domain}`, then set it anew."
            )
        return self.rules()

    def save(self, rule: SiteRule) -> StoredRule:
        """Cut off at any point, it leaves the old rule or the new one."""
        old = self._stored.get(rule.domain)
        if old is None and len(self._stored) >= MAX_SITES:
            raise CommandFailed(f"At most {MAX_SITES} sites can have a rule. Remove one first.")
        name, pointer = old.name if old else f"{self._path}/{rule.domain}", None
        # Even a small secret goes in parts: a parameter that is overwritten keeps its history.
        if holds_secret(rule):
            parts = split(rule)
            if len(parts) > MAX_PARTS:
                raise CommandFailed("The rule is too large. Clear its cookies or its arguments.")
            pointer = RulePointer(edition=token_hex(8), parts=len(parts))
            for number, part in enumerate(parts):
                self._put(f"{name}/{pointer.edition}/{number}", part)
        self._put(name, encode(pointer or rule))

        now = datetime.now(UTC)
        replaced = old.pointer.edition if old and old.pointer else None
        self._delete(
            [
                part["Name"]
                for part in parameters_in(self._ssm, name, recursive=True)
                if (edition := part["Name"].split("/")[-2]) != (pointer and pointer.edition)
                and (edition == replaced or now - part["LastModifiedDate"] > _ABANDONED_AFTER)
            ]
        )
        return StoredRule(name, rule, now, pointer)

    def remove(self, domain: str) -> None:
        """Also takes the parts that an interrupted command left."""
        old = self._stored.get(domain)
        name = old.name if old else f"{self._path}/{domain}"
        parts = [part["Name"] for part in parameters_in(self._ssm, name, recursive=True)]
        if old:
            self._delete([name])
            del self._stored[domain]
        elif not parts:
            wider = self.covering(domain).rule.domain
            raise CommandFailed(f"{domain} has no rule of its own. It follows that of {wider}.")
        self._delete(parts)

    def _put(self, name: str, value: str) -> None:
        self._ssm.put_parameter(Name=name, Value=value, Type="SecureString", Overwrite=True)

    def _delete(self, names: list[str]) -> None:
        for start in range(0, len(names), _DELETES_PER_CALL):
            self._ssm.delete_parameters(Names=names[start : start + _DELETES_PER_CALL])


def holds_secret(rule: SiteRule) -> bool:
    has_proxy = rule.proxy or any(route.proxy for route in routes_of(rule))
    return bool(has_proxy or rule.cookies or rule.more_cookies or rule.extractor_args)
