"""The AWS side: the quota, and who hears the alarms."""

from collections.abc import Iterator

from clipferry_ops.checks.findings import Finding, fail, ok, warn
from clipferry_ops.connection import Connection
from clipferry_ops.install.subscriptions import CONFIRM, TOPICS, read_subscribers
from clipferry_ops.template import Template

MIN_UNRESERVED = 100  # Lambda refuses a reservation that would leave the account less.

_RAISE_QUOTA = "ask Service Quotas for more Lambda concurrent executions"
_PARAMETERS = {"pages": "AlarmEmail", "notices": "NoticeEmail"}


def check_quota(connection: Connection, scale: str, *, holds_reserve: bool) -> Iterator[Finding]:
    slots = dict(Template.load().document["Mappings"]["Concurrency"][scale])
    limit = connection.client("lambda").get_account_settings()["AccountLimit"]
    free = limit["UnreservedConcurrentExecutions"]
    if reserved := slots.pop("SenderReserved"):
        needed = MIN_UNRESERVED + (0 if holds_reserve else reserved)
        fix = f"Deploy with `--parameter-overrides Scale=small`, or {_RAISE_QUOTA}."
    else:
        needed = sum(slots.values()) + 1  # One for ingress.
        fix = f"Free other functions' reserved concurrency, or {_RAISE_QUOTA}."
    text = f"Scale={scale} needs {needed} unreserved Lambda executions, and the account has {free}."
    yield ok("quota", text) if free >= needed else fail("quota", text, fix)


def check_alarms(connection: Connection) -> Iterator[Finding]:
    for topic, logical_id in TOPICS.items():
        if not connection.resources.get(logical_id):
            yield warn(topic, f"The stack has no {logical_id}.", "Deploy this release.")
            continue
        found = read_subscribers(connection, topic)
        if found.pending:
            text = f"Subscriptions that get nothing until they are confirmed: {len(found.pending)}."
            yield (warn if found.confirmed else fail)(topic, text, CONFIRM)
        elif found.confirmed:
            yield ok(topic, f"Confirmed subscriptions: {len(found.confirmed)}.")
        else:
            fix = f"Run `clipferry setup --email ADDRESS`, or deploy with {_PARAMETERS[topic]}."
            yield warn(topic, f"Nobody gets the {topic}.", fix)
