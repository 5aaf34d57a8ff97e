"""How the last deploy ended and, from the stack's events, why it failed."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Any

from clipferry_ops.checks.findings import Finding, fail, ok, warn
from clipferry_ops.connection import Connection
from clipferry_ops.install.stack import describe
from clipferry_ops.template import Template

MIN_MEMORY_MB = 512  # The least that MaxMemoryMb takes, and the lowest cap that has been reported.

_BEGINNINGS = {"CREATE_IN_PROGRESS", "UPDATE_IN_PROGRESS", "DELETE_IN_PROGRESS"}
# CloudFormation gives up every resource that is under way when another one fails.
_CANCELLED = re.compile(r"Resource \w+ cancell?ed", re.IGNORECASE)
_CAP = re.compile(r"less\s+than\s+or\s+equal\s+to\s+(\d+)")


def has_succeeded(status: str) -> bool:
    return status.endswith("_COMPLETE") and "ROLLBACK" not in status


def check_deploy(connection: Connection, options: Sequence[str]) -> Iterator[Finding]:
    """The `options` give `sam` the region and the profile."""
    described = describe(connection)
    status = described["StackStatus"]
    # Doctor checks nothing more on a stack that is not up, and that must not pass for health.
    busy = warn if described.get("Outputs") else fail
    text = f"{connection.name} is {status}."
    where = shlex.join(["--stack-name", connection.name, *options])
    if status == "REVIEW_IN_PROGRESS":  # It stays so until somebody runs a change set.
        fix = f"Run `sam deploy {where}` with your own options, and confirm the change set."
        yield fail("stack", f"{text} No deploy has begun.", fix)
        return
    if "ROLLBACK" not in status and "FAILED" not in status:
        is_busy = status.endswith("_IN_PROGRESS")
        yield busy("stack", text, "Wait, and run doctor again.") if is_busy else ok("stack", text)
        return

    cause, cure = _diagnose(_failures(connection), where, connection.parameters)
    if status.endswith("_IN_PROGRESS"):
        yield busy("stack", f"{text} {cause}", "Wait, and run doctor again.")
    elif status == "UPDATE_ROLLBACK_COMPLETE":
        yield warn("stack", f"{text} The release before runs. {cause}", f"Now {cure}")
    elif status.startswith("UPDATE"):  # It holds data, so never advise deleting it.
        yield fail("stack", f"{text} {cause}", f"Roll it back in CloudFormation. Then {cure}")
    else:
        delete = f"Delete the stack first, with `sam delete {where}`."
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


def _diagnose(
    failures: Sequence[str], where: str, parameters: Mapping[str, str]
) -> tuple[str, str]:
    """The cause, and the clause that says how to deploy next.

    A new account can meet both of its limits in one deploy, so each is named wherever it stands.
    """
    if not failures:
        return "Its events in CloudFormation give the cause.", "mend the cause, and deploy again."
    limits, overrides, last_resort = [], {}, ""
    # No API tells an account's memory cap. It shows only here, once a deploy has met it.
    if capped := next((it for it in failures if "MemorySize" in it), None):
        cap_mb = int(found[1]) if (found := _CAP.search(capped)) else MIN_MEMORY_MB
        figure = f" of {cap_mb} MB" if found else ""
        limits.append(f"The account has a Lambda memory cap{figure}.")
        overrides["MaxMemoryMb"] = str(max(cap_mb, MIN_MEMORY_MB))
        last_resort = " AWS Support can lift the cap."
    if any("ReservedConcurrentExecution" in it for it in failures):
        limits.append("The account's Lambda quota allows no reserved concurrency.")
        overrides["Scale"] = "small"

    cause = " ".join([*limits, f"The first failure was {failures[0]}"])
    if not overrides:
        return cause, "mend the cause, and deploy again."
    deploy = _deploy_clause(where, parameters, overrides)
    is_explained = failures[0] == capped or "ReservedConcurrentExecution" in failures[0]
    return cause, f"{'' if is_explained else 'mend the first failure, and '}{deploy}{last_resort}"


def _deploy_clause(where: str, parameters: Mapping[str, str], cures: Mapping[str, str]) -> str:
    """The option replaces samconfig.toml's list, and a deleted stack remembers no parameter. So
    the command repeats each one that is not at its default."""
    template = Template.load()
    declared = template.document["Parameters"]
    chosen = {
        name: value
        for name, value in parameters.items()
        if name in declared and name not in cures and value != template.parameters[name]
    }
    hidden = [name for name in chosen if declared[name].get("NoEcho")]
    shown = {name: value for name, value in chosen.items() if name not in hidden}
    overrides = shlex.join(_override(*it) for it in {**shown, **cures}.items())
    clause = f"run `sam deploy {where} --parameter-overrides {overrides}`."
    if hidden:
        clause += f" Add {' and '.join(hidden)} if you use that, since CloudFormation hides it."
    return clause


def _override(name: str, value: str) -> str:
    """sam splits the shell's words again at spaces, so such a value needs quotes of its own."""
    if value and not re.search(r"""[\s"']""", value):
        return f"{name}={value}"
    escaped = value.replace('"', r"\"")
    return f'{name}="{escaped}"'
