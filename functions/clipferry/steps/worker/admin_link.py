"""Makes an admin of whoever opens the operator's one-time link."""

from dataclasses import replace

from clipferry.domain.chat.chat_profiles import ChatProfile
from clipferry.steps.shared.admins import read_admins
from clipferry.steps.shared.events import log_event
from clipferry.steps.shared.records import update_record
from clipferry.steps.worker.admin import admin_help
from clipferry.steps.worker.context import UpdateContext


def open_admin_link(context: UpdateContext, hashed: str) -> None:
    """The write is conditional, so of two people who open the link at once, one gets it."""
    worker, origin, words = context.worker, context.origin, context.words
    admins = update_record(
        worker.table,
        read_admins(worker.table),
        lambda it: it.opened(hashed, origin.user_id, origin.post, worker.now()),
    )
    if not (admins.was_opened_in(origin.post) and origin.user_id in admins.user_ids):
        log_event("admin_link_refused")
        context.reply(words.admin_link_stale)
        return
    log_event("admin_link_opened")
    context.worker = replace(worker, access=worker.access.with_admins(admins))
    context.record(user=ChatProfile.made_admin)
    context.reply(f"{words.admin_welcome}\n\n{admin_help(words)}")
