"""The longer things that the bot shows: settings, a look-up, and the report of /verbose."""

from collections.abc import Sequence
from datetime import datetime

from clipferry.domain.chat.buttons import Button, Text, Verb, in_rows
from clipferry.domain.chat.chat_profiles import AccessStatus, ChatProfile
from clipferry.domain.chat.settings import CHOICES, FOR_GROUPS_ONLY, Settings
from clipferry.domain.failures import Reason
from clipferry.domain.links.sites import VIDEO_SITES
from clipferry.domain.media.files import Media
from clipferry.domain.media.posts import Post
from clipferry.domain.strings import utf16_slice
from clipferry.domain.views.statuses import megabytes
from clipferry.domain.views.wording import Words

MAX_REPORT_UNITS = 4000  # A message holds 4,096 UTF-16 units.
_MAX_LINE_LENGTH = 200
SITES_PAGE = "sites"
SITES_BY_KEY = {site.replace(".", "_"): site for site in sorted(VIDEO_SITES)}
"""The known video sites, by the name that a button's data has for each."""


def settings_menu(settings: Settings, words: Words, *, is_private: bool) -> Text:
    def button(name: str) -> Button:
        value = getattr(settings, name)
        shown = words.on if value else words.off
        if name == "quality":
            shown = f"{value}p"
        elif name == "confirm_minutes" and value:
            shown = words.minutes.format(minutes=value)
        label = f"{words.setting_names[name]}: {shown}"
        return Button.to(label, Verb.SET, name, int(settings.next_choice(name)))

    names = [name for name in CHOICES if name not in FOR_GROUPS_ONLY or not is_private]
    sites = [] if is_private else [Button.to(words.sites, Verb.MENU, SITES_PAGE)]
    return Text(words=words.settings, rows=in_rows([*map(button, names), *sites], 1))


def sites_menu(settings: Settings, words: Words) -> Text:
    def button(key: str, site: str) -> Button:
        is_off = site in settings.sites_off
        return Button.to(
            f"{site}: {words.off if is_off else words.on}", Verb.SITE, key, int(is_off)
        )

    buttons = [button(key, site) for key, site in SITES_BY_KEY.items()]
    back = Button.to(words.back, Verb.MENU, "main")
    return Text(words=words.site_settings, rows=(*in_rows(buttons, 2), (back,)))


def look_up(
    profile: ChatProfile, words: Words, *, quota: int | None, is_admin: bool, now: datetime
) -> str:
    summary = words.looked_up.format(
        id=profile.id,
        standing=words.standings[AccessStatus.ASKED if profile.is_waiting else profile.standing],
        links=len(profile.charged_on(now.date())),
        quota=words.off if quota is None else quota,
        muted=words.on if profile.conduct.is_muted(now) else words.off,
    )
    lines = [profile.name, summary] if profile.name else [summary]
    if profile.per_minute is not None:
        lines.append(words.own_pace.format(n=profile.per_minute or words.off))
    return "\n".join([*lines, words.is_admin] if is_admin else lines)


def report(log: Sequence[str], post: Post | None, outcome: Media | Reason) -> Text:
    """The untranslated /verbose report. If it is too long, the start of the log is dropped."""
    lines = [*log, ""]
    if post:
        lines.append(f"extractor: {post.extractor}")
        lines += [f"format: {item.failure or item.format}" for item in post.items[:10]]
    if isinstance(outcome, Reason):
        lines.append(f"failed: {outcome}")
    else:
        for file in outcome.files[:10]:
            shape, size = file.shape, megabytes(file.size_bytes)
            picture = f" {shape.width}x{shape.height}" if shape.width else ""
            lines.append(f"{file.kind}:{picture} {shape.duration_seconds:.1f} s, {size} MB")
    text = "\n".join(line[:_MAX_LINE_LENGTH] for line in lines)
    return Text(words=utf16_slice(text, -MAX_REPORT_UNITS).strip(), is_literal=True)
