"""Every stored type, and what is in it."""

from enum import Enum
from importlib import import_module
from pkgutil import walk_packages
from typing import Annotated, Literal, get_args, get_origin

from clipferry import domain
from clipferry.domain.broadcasts import BroadcastSend
from clipferry.domain.chat.updates import Update
from clipferry.domain.jobs.queue_messages import ForDownloader, Outbound
from clipferry.domain.links.sites import SiteRule
from clipferry.domain.records import Record
from clipferry.domain.trials import ForHome


def kinds():
    """By the name that its samples have."""
    for module in walk_packages(domain.__path__, "clipferry.domain."):
        import_module(module.name)
    queues = {
        "updates": Update,
        "downloads": ForDownloader,
        "home_queue": ForHome,
        "outbound": Outbound,
        "broadcasts": BroadcastSend,
    }
    return {**queues, "site_rule": SiteRule, **dict(_record_kinds(Record))}


def vocabulary(kind, path=""):
    """The path of each field and the name of each enum value that is written as format 1."""
    if get_origin(kind) is Literal:
        yield from (f"{path}={value}" for value in get_args(kind))
    elif isinstance(kind, type) and issubclass(kind, Enum):
        yield from (
            f"{path}={member.value}" for member in kind if getattr(member, "added_in", 1) == 1
        )
    for argument in get_args(kind)[: 1 if get_origin(kind) is Annotated else None]:
        yield from vocabulary(argument, path)
    for name, field in getattr(kind, "model_fields", {}).items():
        if not field.exclude and not field.json_schema_extra:
            yield f"{path}/{name}"
            yield from vocabulary(field.annotation, f"{path}/{name}")


def _record_kinds(base):
    for kind in base.__subclasses__():
        if "KIND" in vars(kind) and kind.__module__.startswith("clipferry."):
            yield kind.KIND, kind
        yield from _record_kinds(kind)
