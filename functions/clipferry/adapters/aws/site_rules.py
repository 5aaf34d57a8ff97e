"""The operator's rules for sites, as SecureStrings in Parameter Store.

    <path>/<domain>                    the rule itself, or a Pointer
    <path>/<domain>/<edition>/<n>      the parts that a Pointer names

A parameter holds 4 kB, and cookies can need more. Parts never change and are written before their
pointer, so one write switches a site from one whole rule to the next.
"""

import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from time import monotonic
from typing import TYPE_CHECKING

from pydantic import Field, TypeAdapter

from clipferry.adapters.aws.clients import QUICK, new_client, outages
from clipferry.adapters.formats import Corrupt, NewerFormat, decode, encode
from clipferry.domain.links.sites import SiteRule
from clipferry.domain.values import Stored
from clipferry.steps.ports.errors import Outage
from clipferry.steps.shared.events import log_warning

if TYPE_CHECKING:
    from types_boto3_ssm import SSMClient
    from types_boto3_ssm.type_defs import ParameterTypeDef

PART_BYTES = 4096  # The most that a parameter of the free tier holds.
MAX_PARTS = 30

_MAX_AGE_SECONDS = 30
_TIME_TO_SETTLE = timedelta(minutes=1)  # A listing may lag behind a write.


class RulePointer(Stored):
    edition: str = Field(pattern=r"^[0-9a-f]{16}$")
    parts: int = Field(ge=1, le=MAX_PARTS)


_RULE = TypeAdapter(SiteRule)
_RULE_OR_POINTER: TypeAdapter[SiteRule | RulePointer] = TypeAdapter(SiteRule | RulePointer)


@dataclass(frozen=True)
class StoredRule:
    name: str
    """Its parameter's."""
    rule: SiteRule
    changed_at: datetime
    pointer: RulePointer | None = None
    is_unreadable: bool = False
    """Then `rule` bars the site: the lost one may have barred it, or hidden us behind a proxy."""


def split(rule: SiteRule) -> list[str]:
    # Base64 also hides any "{{" in a cookie, which Parameter Store takes for a reference.
    packed = b64encode(zlib.compress(encode(rule).encode())).decode()
    return [packed[start : start + PART_BYTES] for start in range(0, len(packed), PART_BYTES)]


def join(parts: Sequence[str]) -> SiteRule:
    try:
        return decode(_RULE, zlib.decompress(b64decode("".join(parts))).decode())
    except (ValueError, zlib.error):
        raise Corrupt from None


def parameters_in(
    client: "SSMClient", path: str, *, recursive: bool = False
) -> Iterator["ParameterTypeDef"]:
    pages = client.get_paginator("get_parameters_by_path")
    for page in pages.paginate(Path=path, Recursive=recursive, WithDecryption=True):
        yield from page["Parameters"]


def read_rules(
    client: "SSMClient", path: str, *, known: Sequence[StoredRule] = ()
) -> list[StoredRule]:
    """Parts that are among the `known` rules are not fetched again."""
    editions = {old.pointer: old.rule for old in known if old.pointer and not old.is_unreadable}
    for _ in range(2):  # An update may delete the old parts just after we saw their pointer.
        rules = [_read(client, parameter, editions) for parameter in parameters_in(client, path)]
        broken = [stored for stored in rules if stored.pointer and stored.is_unreadable]
        if not broken:
            break
    if any(datetime.now(UTC) - stored.changed_at < _TIME_TO_SETTLE for stored in broken):
        raise Outage("site_rules_changing")
    return rules


def _read(
    client: "SSMClient", parameter: "ParameterTypeDef", editions: dict[RulePointer, SiteRule]
) -> StoredRule:
    name, changed_at, pointer = parameter["Name"], parameter["LastModifiedDate"], None
    with suppress(Corrupt, NewerFormat):
        found = decode(_RULE_OR_POINTER, parameter["Value"])
        if isinstance(found, SiteRule):
            return StoredRule(name, found, changed_at)
        pointer = found
        if pointer not in editions:
            folder = f"{name}/{pointer.edition}"
            parts = {part["Name"]: part["Value"] for part in parameters_in(client, folder)}
            editions[pointer] = join([parts.get(f"{folder}/{n}", "") for n in range(pointer.parts)])
        return StoredRule(name, editions[pointer], changed_at, pointer)
    barred = SiteRule(domain=name.rpartition("/")[2], is_barred=True)
    return StoredRule(name, barred, changed_at, pointer, is_unreadable=True)


class SsmSiteRules:
    def __init__(self, path: str) -> None:
        self._path = path
        self._client: SSMClient = new_client("ssm", QUICK)
        self._stored: list[StoredRule] | None = None
        self._read_at = float("-inf")

    def current(self) -> Sequence[SiteRule]:
        """In an outage, the last rules read. With none yet the work waits: it must not go bare."""
        if monotonic() - self._read_at > _MAX_AGE_SECONDS:
            try:
                self._stored = self._read_anew()
            except Outage as outage:
                if self._stored is None:
                    raise
                log_warning("site_rules_stale", reason=str(outage))
            self._read_at = monotonic()  # In an outage too, or each job would sit out the timeouts.
        return [stored.rule for stored in self._stored or ()]

    def fresh(self) -> Sequence[SiteRule]:
        self._read_at = float("-inf")
        return self.current()

    def _read_anew(self) -> list[StoredRule]:
        with outages():
            rules = read_rules(self._client, self._path, known=self._stored or ())
        for stored in rules:
            if stored.is_unreadable:
                log_warning("site_rule_unreadable", site=stored.rule.domain)
        return rules
