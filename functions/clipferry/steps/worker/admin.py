"""Strangers asking for access, and the admins' commands about users and chats."""

from functools import partial

from clipferry.domain.chat.access import read_peer_id
from clipferry.domain.chat.buttons import Action, Button, Text, Verb
from clipferry.domain.chat.chat_profiles import MAX_DAILY_LINKS, AccessStatus, ChatProfile
from clipferry.domain.chat.pacing import MAX_PER_MINUTE
from clipferry.domain.chat.updates import MessageUpdate, Origin, Press
from clipferry.domain.jobs.queue_messages import Reply
from clipferry.domain.views.menus import look_up
from clipferry.domain.views.wording import Words, words_for
from clipferry.steps.shared.chat_profiles import cancel_jobs, current_profile, reset_usage
from clipferry.steps.shared.events import log_event
from clipferry.steps.shared.records import update_record
from clipferry.steps.worker.context import ProfileChange, UpdateContext


def refuse_stranger(context: UpdateContext, message: MessageUpdate) -> None:
    log_event("stranger_refused")
    if context.origin.is_private:
        words = context.words
        lines = [words.offer_not_served] if message.private_offer_id else []
        context.reply("\n".join([*lines, words.stranger.format(id=context.origin.user_id)]))
    if context.chat.standing is AccessStatus.STRANGER and not context.worker.access.is_open:
        # Mark the chat as asked only after queuing the notices, so that a crash cannot lose them.
        are_told = _ask_admins(context, message.chat_name)
        context.record(chat=lambda it: it.asking(message.at, are_admins_told=are_told))


def approve(context: UpdateContext, action: Action) -> str | None:
    worker, peer_id = context.worker, read_peer_id(action.subject)
    if not context.is_by_admin:
        return context.words.admins_only
    profile = current_profile(worker.table, peer_id, worker.now()) if peer_id else None
    if profile is None or profile.standing is AccessStatus.REMOVED:  # Removed since it asked.
        return context.words.stale_button
    allowed = update_record(worker.table, profile, partial(ChatProfile.allowed, now=worker.now()))
    place = Origin.chat(allowed.chat_id, allowed.language or context.origin.language)
    worker.outbound.send(Reply.to(place, words_for(place.language).welcome, purpose="welcome"))
    # The request stays above the result, since the profile has no name after a /forget.
    request = context.update.request if isinstance(context.update, Press) else ""
    result = _describe(context, allowed.but(name="") if request else allowed)
    context.revise(Text.of(f"{request}\n{result}".strip()), purpose="approved")
    return context.words.please_wait if profile.standing is AccessStatus.ALLOWED else None


def admin_help(words: Words) -> str:
    return words.admin_help.format(most=MAX_DAILY_LINKS, fastest=MAX_PER_MINUTE)


def _ask_admins(context: UpdateContext, name: str) -> bool:
    """Returns False if there is no admin yet, or they have had the day's requests.

    The chat's next message then tries again, and `clipferry admin list` shows it meanwhile.
    """
    worker, chat_id = context.worker, context.origin.chat_id
    if not worker.access.admin_ids:
        return False
    day = update_record(worker.table, context.day, lambda it: it.with_request(chat_id))
    if chat_id not in day.requests:
        return False
    admin_ids = sorted(worker.access.admin_ids)
    admins = worker.table.get_many([(ChatProfile, str(it)) for it in admin_ids])
    for admin_id in admin_ids:
        admin = admins.get(ChatProfile, str(admin_id))
        place = Origin.chat(admin_id, admin.language if admin else None)
        words = words_for(place.language)
        asks = words.user_asks if context.origin.is_private else words.group_asks
        button = Button.to(words.approve, Verb.APPROVE, str(chat_id))
        text = Text.of(asks.format(name=name, id=chat_id).strip(), button)
        worker.outbound.send(Reply.to(place, text, purpose=f"request:{chat_id}"))
    return True


def _describe(context: UpdateContext, profile: ChatProfile) -> str:
    access, now = context.worker.access, context.worker.now()
    quota = access.quota_of(profile) if profile.chat_id > 0 else profile.daily_links
    return look_up(profile, context.words, quota=quota, is_admin=access.is_admin(profile), now=now)


def _decide(context: UpdateContext, message: MessageUpdate) -> None:
    assert message.command is not None
    name, arguments = message.command.name, message.command.arguments.split()
    number = arguments.pop() if name in ("limit", "pace") and arguments else ""
    peer_id, rule = _target_id(context, message, arguments), _change_for(context, name, number)
    if peer_id is None or rule is None:
        context.reply(admin_help(context.words))
        return
    table, now = context.worker.table, context.worker.now()
    profile = update_record(table, current_profile(table, peer_id, now), rule)
    if name == "remove":
        # An update that crashed before it queued its job will not be served again.
        for job in cancel_jobs(table, profile):
            context.worker.advance(job)
    elif name == "release":
        reset_usage(table, profile, now)
    lines = [_describe(context, profile)]
    if name == "remove" and context.worker.access.is_admin(profile):
        lines.append(context.words.how_to_revoke.format(id=profile.id))
    context.reply("\n".join(lines))


def _target_id(context: UpdateContext, message: MessageUpdate, arguments: list[str]) -> int | None:
    if arguments:
        return read_peer_id(" ".join(arguments))
    if message.origin.is_private:
        return None
    if (replied := message.replied) is None:
        return message.origin.chat_id
    if posted := context.requester_of(replied):
        return posted.user_id
    return None if replied.author_id == context.worker.responder.bot_id() else replied.author_id


def _change_for(context: UpdateContext, name: str, number: str) -> ProfileChange | None:
    now = context.worker.now()
    if name == "limit":
        is_valid = number.isdecimal() and int(number) <= MAX_DAILY_LINKS
        return partial(ChatProfile.limited, daily_links=int(number), now=now) if is_valid else None
    if name == "pace":
        number = {"none": "0"}.get(number.lower(), number.lower())
        if number.isdecimal() and int(number) <= MAX_PER_MINUTE:
            return partial(ChatProfile.paced, per_minute=int(number), now=now)
        return partial(ChatProfile.paced, per_minute=None, now=now) if number == "default" else None
    rules: dict[str, ProfileChange] = {
        "allow": partial(ChatProfile.allowed, now=now),
        "remove": partial(ChatProfile.removed, now=now),
        "release": ChatProfile.released,
        "lookup": lambda profile: profile,
    }
    return rules[name]


ADMIN_COMMANDS = dict.fromkeys(("allow", "remove", "limit", "pace", "release", "lookup"), _decide)
