"""Brings the index lists of profiles up to date, where no write of a profile has done so.

A record joins a list only when it is written. Older releases listed no allowed chat until the bot
had served it, so a broadcast would pass over a user who has not written since their approval.
"""

from contextlib import suppress
from datetime import datetime
from functools import partial

from clipferry.domain.chat.access import AccessPolicy
from clipferry.domain.chat.chat_profiles import AUDIENCE, MEMBERS, ChatProfile, Relisting
from clipferry.steps.ports.errors import Conflict
from clipferry.steps.ports.platform import Clock, Table
from clipferry.steps.shared.chat_profiles import current_profile
from clipferry.steps.shared.records import update_record

_MEMBERS_PER_PAGE = 100


def refresh_audience(table: Table, access: AccessPolicy, now: Clock, *, deadline: datetime) -> bool:
    """Comes before a preview counts the audience. Returns False if it must be called again."""
    is_relisted = relist_profiles(table, now, deadline=deadline, stores_one_page=False)
    return is_relisted and _drop_former_members(table, access, now, deadline)


def relist_profiles(
    table: Table, now: Clock, *, deadline: datetime, stores_one_page: bool = True
) -> bool:
    """Returns whether it has finished. If not, the next call goes on from where this one stopped.

    The table is gone through only once, since any stranger's message can lead here. A preview
    need not store that for a table of one page, and so leaves nothing behind if it is declined.
    """
    progress = table.get(Relisting, Relisting.new().id) or Relisting.new()
    while not progress.is_done:
        profiles, cursor = table.unlisted(ChatProfile, after=progress.cursor)
        for profile in (it for it in profiles if it.listing):
            with suppress(Conflict):  # The other writer has listed it.
                table.save(profile)
            if now() >= deadline:
                return False
        if not (cursor or progress.cursor or stores_one_page):
            break
        progress = update_record(table, progress, partial(Relisting.moved_to, cursor=cursor))
        if now() >= deadline:
            return progress.is_done
    return True


def _drop_former_members(
    table: Table, access: AccessPolicy, now: Clock, deadline: datetime
) -> bool:
    """Removing a group, or turning GroupMembers off, writes to none of the members' profiles."""

    def without_group(user: ChatProfile) -> ChatProfile:
        return user.but(group_id=None, is_known=user.is_known and access.serves(user, user))

    after = MEMBERS
    while page := table.listed(AUDIENCE, after=after, limit=_MEMBERS_PER_PAGE):
        prefix = page[0].position.removesuffix(page[0].id)
        group = current_profile(table, int(prefix.strip(f"{MEMBERS}:")), now())
        if access.serves_members and group.admits_members:
            after = f"{prefix}~"  # This sorts after every id, and so passes the whole group.
            continue
        members = [it for it in page if it.position.startswith(prefix)]
        for user in table.get_many([(ChatProfile, it.id) for it in members]).all(ChatProfile):
            update_record(table, user, without_group)
            if now() >= deadline:
                return False
        after = members[-1].position
    return True
