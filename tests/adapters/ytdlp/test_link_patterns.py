"""Skipping the patterns that cannot match never changes which extractor takes a link."""

import pytest
from yt_dlp import YoutubeDL
from yt_dlp.extractor.common import InfoExtractor

from clipferry.adapters.ytdlp.child.client import Client
from clipferry.adapters.ytdlp.child.guard import Guard
from clipferry.adapters.ytdlp.child.link_patterns import first_suitable


def test_every_extractor_is_still_offered_its_own_sample_links():
    extractors = Client(Guard([]))._ies
    assert list(extractors) == list(YoutubeDL({"quiet": True})._ies)
    for key, extractor in extractors.items():
        for sample in extractor.get_testcases(include_onlymatching=True):
            expected = key if extractor.suitable(sample["url"]) else None
            assert first_suitable({key: extractor}, sample["url"]) == expected


@pytest.mark.parametrize(
    ("pattern", "url"),
    [
        (r"a(?:bc)*?d", "ad"),
        (r"a(bc){0,2}?d", "ad"),
        (r"abc{0}d", "abd"),
        (r"a(?!bc)d|e", "ad"),
        (r"(?P<one>b)?(?(one)c|d)", "d"),
        (r"(?i)AB\.C", "aB.c"),
        (r"(?i)sk", "\u017f\u212a"),
        (r"a[)|]\x62.c", "a|bxc"),
        ("(?x)a b? # (c|d\n e[#]", "ae#"),
        (r"a b", "a b"),
    ],
)
def test_a_pattern_is_not_skipped_for_a_word_that_it_can_do_without(pattern, url):
    extractor = type("SampleIE", (InfoExtractor,), {"_VALID_URL": pattern})
    assert first_suitable({"Sample": extractor}, url) == "Sample"
