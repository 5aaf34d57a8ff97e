"""The Bot API's methods and types, read from the signatures of python-telegram-bot.

That library mirrors Telegram's reference and keeps most of its own additions keyword-only. It is
imported by the first check that needs it, so that other tests do not pay for the import.

The pinned version covers Bot API 10.0, so a user's rich message, which came in 10.1, is unchecked.
"""

import inspect
import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cache
from importlib import import_module
from types import UnionType
from typing import NamedTuple, Union, get_args, get_origin, get_type_hints

ARRAY = "Array of "
_PLAIN_NAMES = {
    bool: "Boolean",
    datetime: "Integer",
    float: "Float",
    int: "Integer",
    str: "String",
    timedelta: "Integer",
}
# These fields tell a union's members apart, so a member's constructor sets them by itself.
_TAG_TYPES = {
    "date": "Integer",
    "force_reply": "Boolean",
    "remove_keyboard": "Boolean",
    "source": "String",
    "status": "String",
    "type": "String",
}
_TELEGRAMS_NAMES = {"from_user": "from"}
_NOT_TELEGRAMS = {"self", "filename", "filename_depr"}


class Field(NamedTuple):
    types: list[str]
    is_required: bool
    fixed_value: str | None = None


@cache
def method_names():
    """The library also has each method under Telegram's name, and only that is in camel case."""
    return {name for name in vars(_library().Bot) if re.fullmatch(r"[a-z]+([A-Z][a-z]*)+", name)}


@cache
def parameters_of(method):
    return _fields(getattr(_library().Bot, method))


@cache
def results_of(method):
    return _type_names(_hints(getattr(_library().Bot, method))["return"])


@cache
def members_of(type_name):
    """The types that a union such as ChatMember stands for. Any other type has none."""
    subclasses = getattr(_library(), type_name).__subclasses__()
    return [it.__name__ for it in subclasses if _is_telegrams(it)]


@cache
def fields_of(type_name):
    model = getattr(_library(), type_name)
    fields = _fields(model.__init__)
    for tag, kind in _TAG_TYPES.items():
        if hasattr(model, tag) and tag not in fields:
            fixed_value = str(getattr(_blank(model), tag)) if kind == "String" else None
            fields[tag] = Field([kind], is_required=True, fixed_value=fixed_value)
    return fields


def _library():
    return import_module("telegram")


def _is_telegrams(model):
    return inspect.isclass(model) and getattr(_library(), model.__name__, None) is model


def _blank(model):
    # A field that Telegram has lately made required has a default, which the model then refuses.
    names = inspect.signature(model).parameters.keys() - _NOT_TELEGRAMS
    return model(**dict.fromkeys(names, 0))


def _hints(function):
    # The library imports many of the names in its annotations only for type checkers.
    modules = ("telegram._utils.defaultvalue", "telegram._utils.types", "telegram")
    names = {name: it for module in modules for name, it in vars(import_module(module)).items()}
    return get_type_hints(function, localns=names)


def _fields(function):
    hints = _hints(function)
    return {
        _TELEGRAMS_NAMES.get(name, name): Field(_type_names(hints[name]), it.default is it.empty)
        for name, it in inspect.signature(function).parameters.items()
        if it.kind is it.POSITIONAL_OR_KEYWORD and name not in _NOT_TELEGRAMS
    }


def _type_names(hint):
    """Leaves out what only the library accepts, such as a single item where a list is due."""
    options = get_args(hint) if get_origin(hint) in (Union, UnionType) else [hint]
    if lists := [it for it in options if _is_list(it)]:
        return [ARRAY + name for it in lists for name in _type_names(get_args(it)[0])]
    models = [it.__name__ for it in options if _is_telegrams(it)]
    if "InputFile" in models:
        return ["InputFile", "String"]
    plain = [_PLAIN_NAMES[it] for it in options if it in _PLAIN_NAMES]
    # Beside a model, a string is the library's shorthand for it. An edit does return either True
    # or a Message.
    return models + [name for name in dict.fromkeys(plain) if not models or name == "Boolean"]


def _is_list(hint):
    return get_origin(hint) in (Sequence, list) or get_args(hint)[-1:] == (...,)
