"""Times, months, references and sites, as an operator types or pastes them."""

from datetime import UTC, datetime

import pytest

from clipferry.domain.jobs.tallies import MAX_REPORT_DAYS
from clipferry_ops.commands.usage import MAX_DAYS
from clipferry_ops.errors import CommandFailed
from clipferry_ops.failures import read_site, shown_link
from clipferry_ops.jobs import read_reference
from clipferry_ops.times import read_month, read_since

NOW = datetime(2030, 3, 20, 12, 0, tzinfo=UTC)
SPELLINGS = {
    "2030-03-20 10:30": [
        *("90m", "1h30m", "1h 30min", "1.5h", "1,5 H", "-90m", " 90 minutes ago ", "5400s"),
        *("1 hour and 30 minutes", "10:30", "10:30 am", "today 10:30", "'2030-03-20 10:30'"),
        *("2030-03-20T10:30:00Z", "2030-03-20 10:30:00 UTC", "2030-03-20\u00a010:30"),
        *("2030-03-20 12:30+02:00", "2030-03-20 12:30 UTC+2", "2030-03-20 05:30 GMT-5"),
        *("2030-03-20 10:30:00,000+0000", "20.03.2030 10:30", "3/20/2030 10:30", "03-20 10:30:00"),
        *("Wednesday 20 March, 2030 10:30:00 UTC", "20300320T103000Z"),
        *("1900233000", "1900233000000"),
    ],
    "2030-03-19 00:00": ["yesterday", "36h", "1d12h", "2030-03-19", "2030/03/19", "19 Mar"],
    "2030-03-02 00:00": ["2030-03-02", "2 March 2030", "03-02 00:00:00"],
    "2030-03-13 12:00": ["1w", "7 days"],
}


@pytest.mark.parametrize("meant", SPELLINGS)
def test_a_time_is_read_however_it_is_typed(meant):
    read = {text: f"{read_since(text, NOW):%F %H:%M}" for text in SPELLINGS[meant]}
    assert read == dict.fromkeys(SPELLINGS[meant], meant)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *((it, "Cannot read") for it in ("", "2", "1h30", "soon", "2030-02-30", "999999999w")),
        ("01/02/2030", "2030-01-02 or 2030-02-01"),
        ("2030-03-20 10:30 CST", "CST"),
        *((it, "Cannot read") for it in ("1,000s", "1,000 seconds", "1.125h", "1 000 min ago")),
        *((it, "future") for it in ("13:00", "Mar 20 13:00", "wed 13:00", "2030-12-31")),
    ],
)
def test_a_time_that_is_unclear_is_refused_with_its_cause(text, cause):
    with pytest.raises(CommandFailed, match=cause):
        read_since(text, NOW)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("12-31 23:00:00", "2026-12-31 23:00"),
        ("Dec 31", "2026-12-31 00:00"),
        ("Jan 2", "2027-01-02 00:00"),
        ("friday", "2027-01-01 00:00"),
        ("last Sun 6pm", "2026-12-27 18:00"),
        ("Saturday", "2027-01-02 00:00"),
        ("2026-12", "2026-12-01 00:00"),
        ("december", "2026-12-01 00:00"),
        ("january", "2027-01-01 00:00"),
    ],
)
def test_what_a_time_leaves_out_is_taken_from_the_past(text, meant):
    assert f"{read_since(text, datetime(2027, 1, 2, 12, tzinfo=UTC)):%F %H:%M}" == meant


def test_a_month_is_read_however_it_is_typed():
    for text in ("last", "Last month", "2030-02", "2030/2", "02/2030", "Feb", "February 2030"):
        assert [f"{it:%F}" for it in read_month(text, NOW)] == ["2030-02-01", "2030-03-01"], text
    assert read_month("december", NOW)[0] == datetime(2029, 12, 1, tzinfo=UTC)
    for text in ("2", "2030", "2030-13", "next"):
        with pytest.raises(CommandFailed, match="--month takes"):
            read_month(text, NOW)


def test_usage_reaches_as_far_back_as_tallies_last():
    assert MAX_DAYS == MAX_REPORT_DAYS


def test_a_reference_is_read_however_it_is_pasted():
    for text in (
        *("1A2B3C4D", " ref: 1a2b3c4d\n", "(ref\u00a01a2b3c4d).", "`1a2b3c4d`", "#1a2b3c4d"),
        *("job_id=1a2b3c4d", "Something broke on my side. (ref 1a2b3c4d)"),
    ):
        assert read_reference(text) == "1a2b3c4d", text
    for text in ("1a2b", "https://example.com/1a2b3c4d", "1a2b3c4z"):
        assert read_reference(text) is None, text
    with pytest.raises(CommandFailed, match="several"):
        read_reference("(ref 1a2b3c4d) (ref 5a2b3c4d)")


def test_a_site_goes_by_any_of_its_domains_and_a_link_shows_no_login():
    for text in ("YouTube.com", "youtu.be", " https://m.youtube.com/watch?v=1"):
        assert read_site(text) == "youtube.com"
    assert shown_link("https://me:p@ss@a.example/x@y") == "https://***@a.example/x@y"
    assert shown_link("https://tok3n@a.example/a") == "https://***@a.example/a"
    assert shown_link("https://a.example:81/@me") == "https://a.example:81/@me"
