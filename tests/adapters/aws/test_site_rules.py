"""What the operator saves is what the functions read: whole, or not at all."""

import random
from datetime import timedelta
from itertools import count
from uuid import uuid4

import pytest
from botocore.exceptions import EndpointConnectionError

from clipferry.adapters.aws import site_rules
from clipferry.adapters.aws.site_rules import PART_BYTES, SsmSiteRules, parameters_in
from clipferry.adapters.formats import encode
from clipferry.domain.links.sites import SiteRule
from clipferry.steps.ports.errors import Outage
from clipferry_ops.connection import LocalConnection
from clipferry_ops.errors import CommandFailed
from clipferry_ops.local.aws import LocalAws
from clipferry_ops.sites import store
from clipferry_ops.sites.store import RuleStore


def rule_with_cookies(seed, size=9000):
    noise = "".join(random.Random(seed).choices([chr(code) for code in range(33, 127)], k=size))
    return SiteRule(domain="youtube.com", cookies=noise, max_parallel=seed)


OLD, NEW = rule_with_cookies(1), rule_with_cookies(2)


class Rules:
    """A stack's worth of parameters, an operator, and a function with a clock that can skip."""

    def __init__(self, aws):
        self.connection = LocalConnection(
            {"aws_url": aws.url, "region": aws.region, "resources": {}}
        )
        self.connection.name = uuid4().hex
        self.path = self.connection.parameter_name("sites")
        self.ssm, self.seconds = aws.client("ssm", access_key="operator"), 0
        self.connection.client = lambda _: self.ssm

    def save(self, rule):
        return RuleStore(self.connection).save(rule)

    def put(self, name, value):
        name = f"{self.path}/{name}"
        self.ssm.put_parameter(Name=name, Value=value, Type="SecureString", Overwrite=True)

    def parameters(self):
        return list(parameters_in(self.ssm, self.path, recursive=True))


@pytest.fixture(scope="module")
def aws():
    with LocalAws() as aws:
        yield aws


@pytest.fixture
def rules(aws, monkeypatch):
    rules = Rules(aws)
    monkeypatch.setenv("AWS_ENDPOINT_URL", aws.url)
    monkeypatch.setattr(site_rules, "monotonic", lambda: rules.seconds)
    return rules


@pytest.fixture
def reader(rules):
    return SsmSiteRules(rules.path)


def unreachable(**_):
    raise EndpointConnectionError(endpoint_url="ssm")


def test_the_largest_cookies_are_read_back_from_parameters_of_the_free_tier(rules, reader):
    largest = rule_with_cookies(1, size=64 * 1024)
    rules.save(largest)
    assert reader.current() == [largest]
    assert {one["Type"] for one in rules.parameters()} == {"SecureString"}
    assert max(len(one["Value"].encode()) for one in rules.parameters()) == PART_BYTES


def test_the_stored_form_of_parts_stays_readable(rules, reader):
    rules.put("x.com", '{"v":1,"edition":"0123456789abcdef","parts":2}')
    parts = [
        "eJwtzEsKhTAMRuG9/OOiOM1mStT4gNaUpEhF3LteuPPvnBsnaAiYNfN+gNC6STMCdo8j",
        "m8kMWji5BBTTdn1iq7VQ35dOGueShIaP+8YmHpOuv8u/kFaNp6oW2VYH3c/zAh6oJoM=",
    ]
    for number, part in enumerate(parts):
        rules.put(f"x.com/0123456789abcdef/{number}", part)
    assert reader.current() == [SiteRule(domain="x.com", proxy="http://p.example:1")]


def test_a_change_is_seen_after_thirty_seconds_and_unchanged_parts_are_read_once(rules, reader):
    calls = []
    reader._client.meta.events.register("before-send", lambda **_: calls.append(1))
    rules.save(OLD)
    reader.current()
    rules.save(NEW)
    rules.seconds = 30
    assert (reader.current(), len(calls)) == ([OLD], 2)
    rules.seconds = 31
    assert (reader.current(), len(calls)) == ([NEW], 4)
    rules.seconds = 62
    assert (reader.current(), len(calls)) == ([NEW], 5)


def test_between_any_two_writes_a_reader_sees_a_whole_rule(rules, reader):
    rules.save(OLD)
    seen = []

    def look(**_):
        seen.extend(stored.rule for stored in site_rules.read_rules(reader._client, rules.path))

    rules.ssm.meta.events.register("after-call", look)
    try:
        rules.save(NEW)
    finally:
        rules.ssm.meta.events.unregister("after-call", look)
    assert seen == [OLD] * seen.count(OLD) + [NEW] * seen.count(NEW)
    assert seen.count(OLD) > 3 <= seen.count(NEW)


def test_an_update_between_a_readers_two_calls_gives_it_the_new_rule(rules, reader):
    rules.save(OLD)
    calls = count()
    reader._client.meta.events.register("after-call", lambda **_: next(calls) or rules.save(NEW))
    assert reader.current() == [NEW]


def test_a_cleared_secret_is_gone_from_every_parameter_and_its_history(rules):
    rules.save(SiteRule(domain="x.com", proxy="http://user:hush@p.example:1"))
    rules.save(SiteRule(domain="x.com"))
    (left,) = rules.parameters()
    history = rules.ssm.get_parameter_history(Name=left["Name"], WithDecryption=True)
    assert "hush" not in str(history)


def test_abandoned_parts_go_but_not_those_that_may_still_be_in_the_writing(rules, monkeypatch):
    rules.put("youtube.com/0123456789abcdef/0", "half")
    parts = rules.save(OLD).pointer.parts
    assert len(rules.parameters()) == 1 + parts + 1
    monkeypatch.setattr(store, "_ABANDONED_AFTER", timedelta(0))
    parts = rules.save(NEW).pointer.parts
    assert len(rules.parameters()) == 1 + parts
    RuleStore(rules.connection).remove("youtube.com")
    assert rules.parameters() == []


@pytest.mark.parametrize(
    "value",
    [
        "hush",
        '{"v":1,"domain":"x.com","max_parallel":0,"proxy":"hush"}',
        '{"v":99,"domain":"x.com"}',
        '{"v":1,"edition":"0123456789abcdef","parts":1}',
    ],
)
def test_an_unreadable_rule_bars_its_own_site_only(rules, reader, value, logged, monkeypatch):
    monkeypatch.setattr(site_rules, "_TIME_TO_SETTLE", timedelta(0))
    other = SiteRule(domain="vimeo.com", proxy="http://p.example:1")
    rules.put("vimeo.com", encode(other))
    rules.put("x.com", value)
    assert reader.current() == [other, SiteRule(domain="x.com", is_barred=True)]
    assert [(line["message"], line["site"]) for line in logged()] == [
        ("site_rule_unreadable", "x.com")
    ]
    assert "hush" not in str(logged())
    with pytest.raises(CommandFailed, match=r"site remove x\.com"):
        RuleStore(rules.connection).editable("x.com")


def test_parts_that_lag_behind_a_new_pointer_bar_nothing(rules, reader):
    rules.save(OLD)
    reader.current()
    rules.put("youtube.com", '{"v":1,"edition":"0123456789abcdef","parts":1}')
    rules.seconds = 31
    assert reader.current() == [OLD]


def test_the_last_rules_are_served_through_an_outage(rules, reader):
    rules.save(OLD)
    reader.current()
    rules.save(NEW)
    reader._client.meta.events.register("before-call", unreachable)
    rules.seconds = 1000
    assert reader.current() == [OLD]
    reader._client.meta.events.unregister("before-call", unreachable)
    assert reader.current() == [OLD]
    rules.seconds = 1031
    assert reader.current() == [NEW]


def test_with_no_rules_read_yet_an_outage_makes_the_work_wait(reader):
    reader._client.meta.events.register("before-call", unreachable)
    with pytest.raises(Outage):
        reader.current()


def test_past_the_limit_no_site_is_added_but_any_can_be_changed(rules, reader):
    for number in range(store.MAX_SITES):
        rules.put(f"{number}.example", encode(SiteRule(domain=f"{number}.example")))
    with pytest.raises(CommandFailed, match="At most 50 sites"):
        rules.save(OLD)
    rules.save(SiteRule(domain="49.example", is_barred=True))
    assert [rule.domain for rule in reader.current() if rule.is_barred] == ["49.example"]
