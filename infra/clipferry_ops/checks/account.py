"""The AWS side: the quota, the deploy, and who hears the alarms."""

from collections.abc import Iterator
from itertools import takewhile

from clipferry_ops.checks.findings import Finding, fail, ok, warn
from clipferry_ops.connection import Connection
from clipferry_ops.install.stack import describe
from clipferry_ops.template import Template

MIN_UNRESERVED = 100  # Lambda refuses a reservation that would leave the account less.

_RAISE_QUOTA = "ask Service Quotas for more Lambda concurrent executions"
_TOPICS = {"PagesTopic": ("pages", "AlarmEmail"), "NoticesTopic": ("notices", "NoticeEmail")}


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


def check_deploy(connection: Connection) -> Iterator[Finding]:
    status = describe(connection)["StackStatus"]
    text = f"{connection.name} is {status}."
    if status.endswith("_IN_PROGRESS"):
        yield warn("stack", text, "Wait for it, and run doctor again.")
    elif "ROLLBACK" in status or "FAILED" in status:
        cause = _first_failure(connection)
        # No API tells an account's memory cap. It shows only here, once a deploy has met it.
        is_capped = "MemorySize" in cause
        fix = "Ask AWS Support to lift Lambda's memory cap" if is_capped else "Mend the cause"
        if status == "UPDATE_ROLLBACK_COMPLETE":
            yield warn("stack", f"{text} The release before runs. {cause}", f"{fix}, and deploy.")
        elif status.startswith("UPDATE"):  # It holds data, so never advise deleting it.
            yield fail("stack", f"{text} {cause}", f"{fix}, and roll it back in CloudFormation.")
        else:
            yield fail("stack", f"{text} {cause}", f"{fix}, run `sam delete`, and deploy again.")
    else:
        yield ok("stack", text)


def _first_failure(connection: Connection) -> str:
    """Of the last deploy. The later ones are only its consequences."""
    answer = connection.client("cloudformation").describe_stack_events(StackName=connection.name)
    newest_first = takewhile(
        lambda event: event.get("ResourceStatusReason") != "User Initiated", answer["StackEvents"]
    )
    causes = [
        f"{event['LogicalResourceId']}: {event.get('ResourceStatusReason', 'failed')}"
        for event in newest_first
        if event["ResourceStatus"].endswith("_FAILED")
    ]
    return causes[-1] if causes else "Its events in CloudFormation give the cause."


def check_alarms(connection: Connection) -> Iterator[Finding]:
    pages = connection.client("sns").get_paginator("list_subscriptions_by_topic")
    for logical_id, (check, parameter) in _TOPICS.items():
        if not (topic := connection.resources.get(logical_id)):
            yield warn(check, f"The stack has no {logical_id}.", "Deploy this release.")
            continue
        arns = list(pages.paginate(TopicArn=topic).search("Subscriptions[].SubscriptionArn"))
        confirmed = sum(arn.startswith("arn:") for arn in arns)
        if pending := arns.count("PendingConfirmation"):
            text = f"Subscriptions that get nothing until they are confirmed: {pending}."
            fix = "Open the link in the message from AWS Notifications. Look in spam too."
            yield (warn if confirmed else fail)(check, text, fix)
        elif confirmed:
            yield ok(check, f"Confirmed subscriptions: {confirmed}.")
        else:
            fix = f"Deploy with {parameter}, or subscribe to {topic}."
            yield warn(check, f"Nobody gets the {check}.", fix)
