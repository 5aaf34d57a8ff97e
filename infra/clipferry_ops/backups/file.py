"""The backup file: JSON, which holds each record in the format that the stack stores it in.

No error quotes a value, since the file may hold secrets.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable
from functools import partial
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    TypeAdapter,
    ValidationError,
    model_validator,
)
from pydantic_core import from_json

from clipferry.adapters.aws.site_rules import MAX_PARTS, PART_BYTES, split
from clipferry.adapters.formats import Corrupt, NewerFormat, decode, encode
from clipferry.domain.chat.access import read_peer_id
from clipferry.domain.chat.admins import MAX_ADMINS
from clipferry.domain.chat.chat_profiles import MAX_DAILY_LINKS, ChatProfile
from clipferry.domain.chat.pacing import MAX_PER_MINUTE
from clipferry.domain.links.sites import MAX_JARS, MAX_ROUTES, SiteRule
from clipferry.domain.media.bars import MAX_SHOWN_LINK_CHARS, Bar
from clipferry.domain.routes.routes import DIRECT, HOME, Route
from clipferry.domain.values import Stored, UserId
from clipferry_ops.errors import CommandFailed

VERSION = 1
MAX_FILE_MB = 128
MAX_PEOPLE = 200_000  # A profile takes about 300 bytes of the file.

_PROFILE, _RULE = TypeAdapter(ChatProfile), TypeAdapter(SiteRule)
_SHOWN_LINK = re.compile(f"[!-~]{{1,{MAX_SHOWN_LINK_CHARS}}}")
_MAX_RECORD_BYTES = 100_000  # Far above any real profile, and within an item's 400 kB.


def _decoded(kind: TypeAdapter[Any], value: object) -> object:
    try:
        return value if isinstance(value, Stored) else decode(kind, json.dumps(value))
    except Corrupt:
        raise ValueError("a field is missing, or has the wrong type") from None
    except NewerFormat:
        raise ValueError("it has an unknown value, perhaps from a newer release") from None


def _checked_bar(bar: Bar) -> Bar:
    is_sound = all(re.fullmatch("[0-9a-f]{16}", it) for it in bar.fingerprints)
    if bar.model_extra or not (bar.fingerprints and is_sound and _SHOWN_LINK.fullmatch(bar.link)):
        raise ValueError("its link or its fingerprints have been changed")
    return bar


def _checked_profile(profile: ChatProfile) -> ChatProfile:
    if str(read_peer_id(profile.id)) != profile.id:
        raise ValueError("its id is no Telegram id")
    if profile.expires_at.tzinfo is None:
        raise ValueError("its expiry has no time zone")
    if not 0 <= (profile.daily_links or 0) <= MAX_DAILY_LINKS:
        raise ValueError(f"daily_links is from 0 to {MAX_DAILY_LINKS}")
    if not 0 <= (profile.per_minute or 0) <= MAX_PER_MINUTE:
        raise ValueError(f"per_minute is from 0 to {MAX_PER_MINUTE}")
    if len(encode(profile)) > _MAX_RECORD_BYTES:
        raise ValueError("it is too large")
    return profile


def _checked_rule(rule: SiteRule) -> SiteRule:
    routes = [Route(it) for it in (*rule.routes, rule.proxy) if it is not None]
    if not re.fullmatch(r"[a-z0-9_.-]{1,253}", rule.domain):
        raise ValueError("its domain is no host name in lower case")
    if not all(route.proxy or route in (DIRECT, HOME) for route in routes):
        raise ValueError("a route is neither direct, home nor a proxy's URL")
    if len(rule.routes) > MAX_ROUTES or len(rule.jars) > MAX_JARS or len(split(rule)) > MAX_PARTS:
        raise ValueError("it is too large")
    return rule


_AS_STORED = PlainSerializer(lambda record: json.loads(encode(record)))
_Profile = Annotated[
    ChatProfile,
    BeforeValidator(partial(_decoded, _PROFILE)),
    AfterValidator(_checked_profile),
    _AS_STORED,
]
_Rule = Annotated[
    SiteRule, BeforeValidator(partial(_decoded, _RULE)), AfterValidator(_checked_rule), _AS_STORED
]
SecretName = Literal["bot-token", "otlp-headers"]
_Secret = Annotated[str, Field(min_length=1, max_length=PART_BYTES)]


class Backup(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    clipferry_backup: Literal[1]
    made_at: AwareDatetime
    table: str
    """Its name tells a stack from another, and from a later one with the same name."""
    parameters: dict[str, str]
    """The template's. Only a deploy can set them, so a restore only compares them."""
    admin_ids: tuple[Annotated[UserId, Field(gt=0)], ...] = Field(max_length=MAX_ADMINS)
    people: tuple[_Profile, ...] = Field(max_length=MAX_PEOPLE)
    site_rules: tuple[_Rule, ...]
    sites_without_secrets: tuple[str, ...]
    """The sites whose proxies, cookies or extractor arguments were left out."""
    barred_videos: tuple[Annotated[Bar, AfterValidator(_checked_bar)], ...]
    secrets: dict[SecretName, _Secret] | None = Field(repr=False)
    """None unless secrets were asked for."""

    @model_validator(mode="after")
    def _has_each_once(self) -> Self:
        _refuse_repeats(it.id for it in self.people)
        _refuse_repeats(it.domain for it in self.site_rules)
        return self


def _refuse_repeats(names: Iterable[str]) -> None:
    for name, count in Counter(names).most_common(1):
        if count > 1:
            raise ValueError(f"{name} is in it {count} times")


def read_backup(text: str) -> Backup:
    """Checks all of it."""
    try:
        fields = from_json(text)  # Unlike json's, it refuses half a character, and deep nesting.
    except ValueError as error:
        raise CommandFailed(
            f"The file is not valid JSON ({error}). It was cut short, or is no backup."
        ) from None
    version = fields.get("clipferry_backup") if isinstance(fields, dict) else None
    if not isinstance(version, int):
        raise CommandFailed("That is not a file from `clipferry backup`.")
    if version > VERSION:
        raise CommandFailed("A newer release made this backup. Upgrade clipferry.")
    try:
        return Backup.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        place = " ".join(f"entry {it + 1}" if isinstance(it, int) else it for it in problem["loc"])
        cause = problem["msg"].removeprefix("Value error, ")
        raise CommandFailed(f"The backup is damaged ({place or 'as a whole'}): {cause}.") from None
