"""The /settings menu, and its buttons."""

from clipferry.domain.chat.buttons import Action, Text
from clipferry.domain.chat.updates import MessageUpdate
from clipferry.domain.views.menus import SITES_BY_KEY, SITES_PAGE, settings_menu, sites_menu
from clipferry.steps.worker.context import ProfileChange, UpdateContext


def show_settings(context: UpdateContext, message: MessageUpdate) -> None:
    context.reply(_page(context) if context.is_by_chat_admin() else context.words.admins_only)


def turn_page(context: UpdateContext, action: Action) -> str | None:
    if refusal := _refusal(context, is_known=True):
        return refusal
    context.revise(_page(context, action.subject), purpose=f"page:{context.update.id}")
    return None


def change_setting(context: UpdateContext, action: Action) -> str | None:
    before, name, value = context.chat.settings, action.subject, action.number
    chosen = before.choosing(name, value)
    if refusal := _refusal(context, is_known=chosen is not None):
        return refusal
    toast = _change(context, lambda it: it.choosing(name, value))
    needs_right = context.chat.settings.replaces_links and not before.replaces_links
    if needs_right and not context.worker.responder.may_delete(context.origin.chat_id):
        return context.words.needs_delete_right
    return toast


def switch_site(context: UpdateContext, action: Action) -> str | None:
    site, is_on = SITES_BY_KEY.get(action.subject, ""), bool(action.number)
    if refusal := _refusal(context, is_known=bool(site) and not context.origin.is_private):
        return refusal
    return _change(context, lambda it: it.switching(site, is_on=is_on), SITES_PAGE)


def _refusal(context: UpdateContext, *, is_known: bool) -> str | None:
    if not is_known or context.origin.inline_id:
        return context.words.stale_button
    return None if context.is_by_chat_admin() else context.words.admins_only


def _change(context: UpdateContext, change: ProfileChange, page: str = "") -> str | None:
    before = context.chat.settings
    context.record(chat=change)
    context.revise(_page(context, page), purpose=f"settings:{context.chat.choices_made}")
    return context.words.please_wait if context.chat.settings == before else None


def _page(context: UpdateContext, name: str = "") -> Text:
    settings, is_private = context.chat.settings, context.origin.is_private
    if name == SITES_PAGE and not is_private:
        return sites_menu(settings, context.words)
    return settings_menu(settings, context.words, is_private=is_private)
