"""What Telegram shows about the bot: in an empty chat with it, and on its profile."""

from clipferry.domain.views.wording import LANGUAGES, words_for
from clipferry_ops.install.bot import Bot

# By the name that the Bot API's field and our wording share, the end of its methods' names.
_METHODS = {"description": "MyDescription", "short_description": "MyShortDescription"}


def register_descriptions(bot: Bot) -> list[str]:
    """Returns the names of those that the operator has written, and that therefore stay."""
    return [name for name in _METHODS if not _register(bot, name)]


def _register(bot: Bot, name: str) -> bool:
    """Whether the default text, the one for every language without its own, is now ours."""

    def read(language: str) -> str:
        return str(bot.call(f"get{_METHODS[name]}", language_code=language)[name])

    def write(language: str, text: str) -> None:
        bot.call(f"set{_METHODS[name]}", language_code=language, **{name: text})

    our_default = getattr(words_for(None), name)
    if not (default := read("")):
        write("", our_default)
    is_ours = default in {"", our_default}

    for language, words in LANGUAGES.items():
        # A text for one language hides the default, which is the one that BotFather edits. So the
        # default's own language gets none, and our translations go once the operator has written.
        if (translation := getattr(words, name)) == our_default:
            continue
        current = read(language)
        if is_ours and current in {"", our_default}:
            write(language, translation)
        elif not is_ours and current == translation:
            write(language, "")
    return is_ours
