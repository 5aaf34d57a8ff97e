"""The commands that Telegram offers when a user types a slash."""

from clipferry.domain.views.wording import LANGUAGES, words_for
from clipferry_ops.install.bot import Bot

_FORMS = ("video", "audio", "clip", "gif", "subs", "file")
_COMMANDS_BY_SCOPE = {
    "all_private_chats": (*_FORMS, "settings", "forget", "help"),
    "all_group_chats": (*_FORMS, "delete", "settings", "help"),
}


def register_menu(bot: Bot) -> None:
    for language in ("", *LANGUAGES):  # The empty one is for every other language.
        texts = words_for(language).command_menu
        for scope, names in _COMMANDS_BY_SCOPE.items():
            commands = [{"command": name, "description": texts[name]} for name in names]
            bot.call(
                "setMyCommands", commands=commands, scope={"type": scope}, language_code=language
            )
