"""With GroupMembers on, serves the members of an allowed group in their private chats too.

Telegram is asked at each update, so the access ends as soon as the user leaves or the group is
removed. Telegram has no list of a user's groups, so the bot asks about each group in turn, and
remembers the one that it found.
"""

from datetime import timedelta

from clipferry.domain.chat.chat_profiles import AUDIENCE, UNREACHED_GROUPS, ChatProfile
from clipferry.domain.values import ChatId
from clipferry.steps.ports.errors import Defer
from clipferry.steps.shared.chat_profiles import group_of
from clipferry.steps.shared.records import update_record
from clipferry.steps.shared.relisting import relist_profiles
from clipferry.steps.worker.context import UpdateContext
from clipferry.steps.worker.dependencies import Worker

MAX_GROUPS_ASKED = 20  # Each is a call to Telegram, which any stranger can cause.
_MAX_GROUPS_READ = 500  # From each of the two lists.
_TIME_TO_RELIST = timedelta(seconds=1)
_TIME_TO_SEARCH = timedelta(seconds=6)  # With one more call that hangs, within the timeout.


def check_membership(context: UpdateContext) -> None:
    """Sets `context.is_member`, for a user whom nothing else would let in."""
    worker, user, now = context.worker, context.user, context.worker.now()
    if not (context.origin.is_private and worker.access.depends_on_groups(user)):
        return
    if user.conduct.bars(context.update.act, context.update.at):
        return
    group = group_of(worker.table, user, now)
    if group and _is_in(context, group):
        group_id = user.group_id
    elif user.may_search_groups(now):
        group_id = _find_group(context)
    elif user.group_id:
        group_id = None
    else:
        return
    context.user = context.chat = update_record(
        worker.table, user, lambda it: it.found_in(group_id, now)
    )
    context.is_member = group_id is not None


def _find_group(context: UpdateContext) -> ChatId | None:
    worker = context.worker
    deadline = worker.now() + _TIME_TO_SEARCH
    others = [it for it in _allowed_groups(worker) if it.chat_id != context.user.group_id]
    for group in others[:MAX_GROUPS_ASKED]:
        if worker.now() >= deadline:
            raise Defer("members_slow")
        # Anybody can subscribe to a channel, and its id looks like a group's.
        if _is_in(context, group) and worker.responder.is_group(group.chat_id):
            return group.chat_id
    return None


def _is_in(context: UpdateContext, group: ChatProfile) -> bool:
    return context.worker.responder.is_member(group.chat_id, context.origin.user_id)


def _allowed_groups(worker: Worker) -> list[ChatProfile]:
    """The groups that have used the bot most lately come first."""
    table = worker.table
    relist_profiles(table, worker.now, deadline=worker.now() + _TIME_TO_RELIST)
    # A group's id begins with a minus, so the audience lists its groups ahead of its users.
    listed = [
        *table.listed(AUDIENCE, limit=_MAX_GROUPS_READ),
        *table.listed(UNREACHED_GROUPS, limit=_MAX_GROUPS_READ),
    ]
    found = table.get_many([(ChatProfile, it.id) for it in listed if int(it.id) < 0])
    groups = [it for it in found.all(ChatProfile) if it.admits_members]
    return sorted(groups, key=lambda it: (str(it.active_on or ""), it.id), reverse=True)
