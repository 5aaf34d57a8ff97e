"""What any release stored, every later one reads whole. A released sample is never edited."""

import json
from pathlib import Path
from pkgutil import iter_modules

import pytest
from pydantic import TypeAdapter

from clipferry import domain
from clipferry.adapters.formats import FORMAT_VERSION, decode, encode
from clipferry.domain.broadcasts import Dispatch
from clipferry.domain.messages import ForDownloader, Outbound
from clipferry.domain.records import Record
from clipferry.domain.sites import SiteRule
from clipferry.domain.updates import Update

SAMPLES = Path(__file__).parents[1] / "fixtures" / "formats"


def record_kinds(base=Record):
    for kind in base.__subclasses__():
        if "KIND" in vars(kind) and kind.__module__.startswith("clipferry."):
            yield kind.KIND, kind
        yield from record_kinds(kind)


def kinds():
    for module in iter_modules(domain.__path__):
        __import__(f"clipferry.domain.{module.name}")
    queues = {
        "updates": Update,
        "downloads": ForDownloader,
        "outbound": Outbound,
        "broadcasts": Dispatch,
    }
    return {**queues, "site_rule": SiteRule, **dict(record_kinds())}


def holds(whole, part):
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("v*.json")), ids=lambda path: path.name)
def test_every_sample_is_read_with_nothing_lost(path):
    for name, samples in json.loads(path.read_text()).items():
        for sample in samples:
            read = decode(TypeAdapter(kinds()[name]), json.dumps(sample))
            assert holds(json.loads(encode(read)), sample | {"v": FORMAT_VERSION}), name


def test_the_current_version_has_a_sample_of_every_record_and_queue():
    paths = SAMPLES.glob(f"v{FORMAT_VERSION}[.-]*")
    assert {name for path in paths for name in json.loads(path.read_text())} == kinds().keys()
