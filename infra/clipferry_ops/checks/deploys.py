"""How the last deploy ended and, from the stack's events, why it failed."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

from clipferry_ops.checks.findings import Finding, fail, ok, warn
from clipferry_ops.connection import Connection
from clipferry_ops.install.stack import describe

MIN_MEMORY_MB = 512  # The least that MaxMemoryMb takes, and the lowest cap that has been reported.

_BEGINNINGS = {"CREATE_IN_PROGRESS", "UPDATE_IN_PROGRESS", "DELETE_IN_PROGRESS"}
# CloudFormation gives up every resource that is under way when another one fails.
_CANCELLED = re.compile(r"Resource \w+ cancell?ed", re.IGNORECASE)
_CAP = re.compile(r"less\s+than\s+or\s+equal\s+to\s+(\d+)")


def check_deploy(connection: Connection) -> Iterator[Finding]:
    status = describe(connection)["StackStatus"]
    text = f"{connection.name} is {status}."
    if "ROLLBACK" not in status and "FAILED" not in status:
        is_busy = status.endswith("_IN_PROGRESS")
        yield warn("stack", text, "Wait, and run doctor again.") if is_busy else ok("stack", text)
        return

    cause, cure = _diagnose(_failures(connection))
    if status.endswith("_IN_PROGRESS"):
        yield warn("stack", f"{text} {cause}", "Wait, and run doctor again.")
    elif status == "UPDATE_ROLLBACK_COMPLETE":
        yield warn("stack", f"{text} The release before runs. {cause}", f"Now {cure}")
    elif status.startswith("UPDATE"):  # It holds data, so never advise deleting it.
        yield fail("stack", f"{text} {cause}", f"Roll it back in CloudFormation. Then {cure}")
    else:
        delete = f"Delete the stack first, with `sam delete --stack-name {connection.name}`."
        yield fail("stack", f"{text} {cause}", f"{delete} Then {cure}")


def _failures(connection: Connection) -> list[str]:
    """Those of the last deploy alone, oldest first. Its rollback can fill several pages."""

    def is_beginning(event: Any) -> bool:
        is_the_stacks = (
            event.get("LogicalResourceId") == connection.name
            or event.get("ResourceStatusReason") == "User Initiated"
        )
        return is_the_stacks and event["ResourceStatus"] in _BEGINNINGS

    pages = connection.client("cloudformation").get_paginator("describe_stack_events")
    newest_first = pages.paginate(StackName=connection.name).search("StackEvents")
    failures = [
        f"{event['LogicalResourceId']}: {event.get('ResourceStatusReason', 'failed')}"
        for event in takewhile(lambda it: not is_beginning(it), newest_first)
        if event["ResourceStatus"].endswith("_FAILED")
    ]
    return [failure for failure in reversed(failures) if not _CANCELLED.search(failure)]


def _diagnose(failures: Sequence[str]) -> tuple[str, str]:
    """The cause, and the clause that says how to deploy next.

    A new account can meet both of its limits in one deploy, so each is named wherever it stands.
    """
    if not failures:
        return "Its events in CloudFormation give the cause.", "mend the cause, and deploy again."
    limits, overrides, last_resort = [], [], ""
    # No API tells an account's memory cap. It shows only here, once a deploy has met it.
    if capped := next((it for it in failures if "MemorySize" in it), None):
        cap_mb = int(found[1]) if (found := _CAP.search(capped)) else MIN_MEMORY_MB
        figure = f" of {cap_mb} MB" if found else ""
        limits.append(f"The account has a Lambda memory cap{figure}.")
        overrides.append(f"MaxMemoryMb={max(cap_mb, MIN_MEMORY_MB)}")
        last_resort = " AWS Support can lift the cap."
    if any("ReservedConcurrentExecution" in it for it in failures):
        limits.append("The account's Lambda quota allows no reserved concurrency.")
        overrides.append("Scale=small")

    cause = " ".join([*limits, f"The first failure was {failures[0]}"])
    if not overrides:
        return cause, "mend the cause, and deploy again."
    deploy = f"deploy with `--parameter-overrides {' '.join(overrides)}`, beside any of your own."
    is_explained = failures[0] == capped or "ReservedConcurrentExecution" in failures[0]
    return cause, f"{'' if is_explained else 'mend the first failure, and '}{deploy}{last_resort}"
