"""Which limits on parts a stored result holds for, whichever release stored it."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from pydantic import TypeAdapter

from clipferry.adapters.formats import decode, encode
from clipferry.domain.failures import Reason
from clipferry.domain.media.caches import LinkEntry
from clipferry.domain.media.files import Kind, Media, MediaFile, Shape
from clipferry.domain.media.groups import pack
from clipferry.domain.media.results import MAX_RESULTS, CachedResult
from clipferry.domain.media.specs import MAX_ITEMS, MAX_PARTS
from clipferry.domain.media.titles import MAX_TITLE_UNITS, file_name

NOW = datetime(2026, 12, 1, tzinfo=UTC)
SOON = NOW + timedelta(minutes=1)
LINKS = TypeAdapter(LinkEntry)
TITLE = "я" * MAX_TITLE_UNITS


def media(parts, items=1, **facts):
    file = MediaFile(
        key=f"blobs/{'b' * 64}/{'f' * 64}",
        kind=Kind.VIDEO,
        name=file_name(TITLE, "mp4", suffix=" 10-50"),
        size_bytes=50_000_000,
        shape=Shape(width=1920, height=1080, duration_seconds=1234.567891),
        parts=parts,
    )
    files = [file.but(part=n + 1) for _ in range(items) for n in range(parts)]
    parcels = pack(files, max_bytes=1)
    return Media(title=TITLE, performer=TITLE, host="a.b", parcels=parcels, stored_at=NOW, **facts)


def suited(text):
    (result,) = decode(LINKS, text).results(NOW)
    limits = [it for it in range(1, MAX_PARTS + 1) if result.suits(it)]
    return limits[0], limits[-1]


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(
    ("fields", "limits"),
    [
        ({"media": media(4, is_reduced=True).model_dump(mode="json")}, (4, MAX_PARTS)),
        ({"media": media(1, items_failed=1).model_dump(mode="json")}, (1, 10)),
        ({"refusal": {"reason": "too_large", "at": str(NOW)}}, (1, 10)),
        ({"refusal": {"reason": "too_slow", "at": str(NOW)}}, (1, 10)),
        ({"refusal": {"reason": "removed", "at": str(NOW)}}, (1, MAX_PARTS)),
    ],
)
def test_under_a_fixed_ten_only_what_parts_may_have_stopped_is_bound(version, fields, limits):
    if version == 2:
        fields = {"listed_results": [fields | {"until": str(SOON), "max_parts": 10}]}

    assert suited(json.dumps({"v": version, "id": "l", "expires_at": str(SOON)} | fields)) == limits


@pytest.mark.parametrize("limit", [3, 10, 24, MAX_PARTS])
def test_a_result_is_read_back_with_the_limit_that_it_was_given(limit):
    refusal = CachedResult.refusing(Reason.TOO_LARGE, NOW)
    for result in (CachedResult(until=SOON, media=media(1)), refusal):
        entry = LinkEntry.empty("l", NOW).adding([result.holding_up_to(limit)], NOW)

        assert suited(encode(entry)) == (1, limit)


@pytest.mark.parametrize("parts", [5, 20, MAX_PARTS])
def test_an_entry_fits_in_an_item_of_the_table(parts):
    entry, result = (
        LinkEntry.empty("l", NOW),
        CachedResult(until=SOON, media=media(parts, MAX_ITEMS)),
    )
    for limit in range(MAX_RESULTS):
        entry = entry.adding([result.holding_up_to(MAX_PARTS - limit)], NOW)

    assert entry.results(NOW)
    assert len(encode(entry)) < 400_000
