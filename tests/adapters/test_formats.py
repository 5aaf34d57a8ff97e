"""What any release stored, every later one reads whole, and a rollback harms nothing.

A released sample is never edited.
"""

import json
from pathlib import Path

import pytest
from pydantic import TypeAdapter

from clipferry.adapters.formats import Corrupt, NewerFormat, decode, encode, newest_version
from tests.support.formats import kinds, vocabulary

FIXTURES = Path(__file__).parents[1] / "fixtures" / "formats"
FORMATS = {name: TypeAdapter(kind) for name, kind in kinds().items()}
SAMPLES = [
    (name, sample)
    for path in sorted(FIXTURES.glob("v*.json"))
    for name, samples in json.loads(path.read_text()).items()
    for sample in samples
]
# These hold names and times, where other objects hold fields.
MAPPINGS = ("recent", "extractor_args")
# The release that knew only format 1 left a sample of each type that it reads.
FIRST_TYPES = {name for path in FIXTURES.glob("v1*.json") for name in json.loads(path.read_text())}


def read(name, fields):
    return decode(FORMATS[name], json.dumps(fields))


def first_sample(name):
    return next(sample for kind, sample in SAMPLES if kind == name)


def holds(whole, part):
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def with_unknown_fields(value):
    if isinstance(value, list):
        return list(map(with_unknown_fields, value))
    if not isinstance(value, dict):
        return value
    known = {key: it if key in MAPPINGS else with_unknown_fields(it) for key, it in value.items()}
    return known | {"later": {"list": [1, "two"]}}


def test_every_sample_is_written_back_whole_in_its_own_version():
    for name, sample in SAMPLES:
        assert holds(json.loads(encode(read(name, sample))), sample), name


def test_every_type_has_a_sample_in_each_of_its_versions():
    versions = {
        (name, version)
        for name, kind in kinds().items()
        for version in range(1, newest_version(kind) + 1)
    }

    assert {(name, sample["v"]) for name, sample in SAMPLES} == versions


def test_what_is_written_as_format_1_has_only_what_its_release_knows():
    """The list was made from that release's models. A new field must be declared with added_in."""
    released = set((FIXTURES / "vocabulary-1.txt").read_text().split())
    known = {name: kind for name, kind in kinds().items() if name in FIRST_TYPES}

    assert {word for name, kind in known.items() for word in vocabulary(kind, name)} == released


def test_a_later_releases_fields_are_kept_at_every_depth():
    for name, sample in SAMPLES:
        later = with_unknown_fields(sample)
        assert holds(json.loads(encode(read(name, later).but())), later), name


def test_a_job_that_begins_again_keeps_a_later_releases_fields():
    job = read("job", first_sample("job") | {"stage": "done", "failure": "network", "later": 1})

    assert json.loads(encode(job.reopened(job.created_at)))["later"] == 1


def test_a_job_that_begins_again_keeps_an_id_that_it_would_no_longer_be_given():
    job = read("job", first_sample("job") | {"id": "old", "stage": "done", "failure": "network"})

    assert job.reopened(job.created_at).id == "old"


def test_a_trace_context_is_not_kept_as_a_field():
    message = read("downloads", first_sample("downloads") | {"trail": {"parent": "a"}})

    assert "trail" not in json.loads(encode(message))


def test_each_type_is_newer_past_its_own_version():
    for name, sample in SAMPLES:
        with pytest.raises(NewerFormat):
            read(name, sample | {"v": newest_version(type(read(name, sample))) + 1})


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("job", {"stage": "at_home"}),
        ("job", {"failure": "proxy_dead"}),
        ("job", {"wish": {"form": "subtitles"}}),
        ("peer", {"standing": "admin"}),
        ("updates", {"kind": "guest_message"}),
        ("job", {"v": 2, "origin": "reshaped"}),
    ],
)
def test_an_unknown_value_is_newer(name, change):
    with pytest.raises(NewerFormat):
        read(name, first_sample(name) | change)


@pytest.mark.parametrize("change", [{"stage": 5}, {"origin": "?"}, {"v": "one"}, {"v": None}])
def test_a_value_of_the_wrong_type_is_corrupt(change):
    with pytest.raises(Corrupt):
        read("job", first_sample("job") | change)
