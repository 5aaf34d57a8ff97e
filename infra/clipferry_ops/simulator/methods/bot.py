"""The bot's own settings, and the two ways in which it gets updates."""

import re

from clipferry_ops.simulator.calls import Call, Json, Refusal, objects, optional, required
from clipferry_ops.simulator.state import WebhookState, World
from clipferry_ops.simulator.webhook import is_loopback

MAX_UPDATES = 100
MAX_POLL_SECONDS = 50
MAX_COMMANDS = 100
MAX_COMMAND_DESCRIPTION = 256
# Each description's longest length, and the error for a longer one.
_DESCRIPTION_LIMITS = {
    "description": (512, "BOT_DESC_INVALID"),
    "short_description": (120, "BOT_SHARETEXT_INVALID"),
}


def get_me(world: World, call: Call) -> Json:
    return world.bot.to_json() | {
        "can_join_groups": True,
        "can_read_all_group_messages": not world.privacy_mode,
        "supports_guest_queries": world.guest_mode,
        "supports_inline_queries": True,
    }


def get_updates(world: World, call: Call) -> list[Json]:
    _refuse_if_webhook(world)
    _remember_allowed_updates(world, call)
    offset = optional(call.params, "offset", int) or 0
    pending = world.pending_updates
    if offset < 0:
        del pending[:offset]
    else:
        # Only what was handed out can be confirmed, so a repeat of an old update gets through.
        pending[:] = [
            update
            for update in pending
            if update["update_id"] >= offset or not any(update is u for u in world.polled_updates)
        ]
    timeout = min(optional(call.params, "timeout", int) or 0, MAX_POLL_SECONDS)
    world.changed.notify_all()
    world.changed.wait_for(lambda: pending or world.webhook or world.is_closed, timeout)
    _refuse_if_webhook(world)
    limit = min(optional(call.params, "limit", int) or MAX_UPDATES, MAX_UPDATES)
    world.polled_updates = pending[:limit]
    return world.polled_updates


def set_webhook(world: World, call: Call) -> bool:
    url = required(call.params, "url", str)
    secret = optional(call.params, "secret_token", str)
    # Plain HTTP to this machine is what a self-hosted Bot API server allows too.
    if url and not url.startswith("https://") and not is_loopback(url):
        raise Refusal(400, "bad webhook: An HTTPS URL must be provided for webhook")
    if secret and not re.fullmatch(r"[A-Za-z0-9_-]{1,256}", secret):
        raise Refusal(400, "secret token contains unallowed characters")
    _remember_allowed_updates(world, call)
    delete_webhook(world, call)
    max_connections = optional(call.params, "max_connections", int) or WebhookState.max_connections
    world.webhook = WebhookState(url, secret, max_connections) if url else None
    return True


def delete_webhook(world: World, call: Call) -> bool:
    world.webhook = None
    world.webhook_error = {}
    if call.params.get("drop_pending_updates"):
        world.pending_updates.clear()
    return True


def get_webhook_info(world: World, call: Call) -> Json:
    info = {
        "url": world.webhook.url if world.webhook else "",
        "has_custom_certificate": False,
        "pending_update_count": len(world.pending_updates),
    }
    if world.webhook:
        info["max_connections"] = world.webhook.max_connections
    if world.allowed_updates:
        info["allowed_updates"] = world.allowed_updates
    return info | world.webhook_error


def set_my_commands(world: World, call: Call) -> bool:
    if len(required(call.params, "commands", list)) > MAX_COMMANDS:
        raise Refusal(400, "BOT_COMMANDS_TOO_MUCH")
    for command in objects(call.params, "commands"):
        if not re.fullmatch(r"[a-z0-9_]{1,32}", required(command, "command", str)):
            raise Refusal(400, "BOT_COMMAND_INVALID")
        if not 1 <= len(required(command, "description", str)) <= MAX_COMMAND_DESCRIPTION:
            raise Refusal(400, "BOT_COMMAND_DESCRIPTION_INVALID")
    if not call.params.keys() & {"scope", "language_code"}:
        world.commands = call.params["commands"]
    return True


def get_my_commands(world: World, call: Call) -> list[Json]:
    """Only the default list is kept."""
    return world.commands


def set_description(name: str, world: World, call: Call) -> bool:
    text = optional(call.params, name, str) or ""
    limit, error = _DESCRIPTION_LIMITS[name]
    if len(text) > limit:
        raise Refusal(400, error)
    world.descriptions[name, _language(call)] = text
    return True


def get_description(name: str, world: World, call: Call) -> Json:
    """Only the text of this very language. Falling back to the default is the apps' work."""
    return {name: world.descriptions.get((name, _language(call)), "")}


def _language(call: Call) -> str:
    language = optional(call.params, "language_code", str) or ""
    if not re.fullmatch(r"([a-z]{2})?", language):
        raise Refusal(400, "invalid language code specified")
    return language


def _refuse_if_webhook(world: World) -> None:
    if world.webhook:
        raise Refusal(
            409,
            "can't use getUpdates method while webhook is active; "
            "use deleteWebhook to delete the webhook first",
        )


def _remember_allowed_updates(world: World, call: Call) -> None:
    if (allowed := optional(call.params, "allowed_updates", list)) is not None:
        world.allowed_updates = allowed
