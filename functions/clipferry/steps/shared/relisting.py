"""Puts the profiles that an older release stored into the index lists that they belong to now.

A record joins a list only when it is written. Older releases listed no allowed chat until the bot
had served it, so a broadcast would pass over a user who has not written since their approval.
"""

from contextlib import suppress
from datetime import datetime
from functools import partial

from clipferry.domain.chat.chat_profiles import ChatProfile, Relisting
from clipferry.steps.ports.errors import Conflict
from clipferry.steps.ports.platform import Clock, Table
from clipferry.steps.shared.records import update_record


def relist_profiles(table: Table, now: Clock, *, deadline: datetime) -> bool:
    """Returns whether it has finished. If not, the next call goes on from where this one stopped.

    A table of one page takes one call, and is looked through each time. A larger one is gone
    through once, and its progress is stored.
    """
    progress = table.get(Relisting, Relisting.new().id) or Relisting.new()
    while not progress.is_done:
        profiles, cursor = table.unlisted(ChatProfile, after=progress.cursor)
        for profile in (it for it in profiles if it.listing):
            with suppress(Conflict):  # The other writer has listed it.
                table.save(profile)
            if now() >= deadline:
                return False
        if not (cursor or progress.cursor):
            break
        progress = update_record(table, progress, partial(Relisting.moved_to, cursor=cursor))
        if now() >= deadline:
            return progress.is_done
    return True
