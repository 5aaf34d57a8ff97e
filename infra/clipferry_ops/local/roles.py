"""Holds each function's calls against its role in the template, and reports what AWS would deny.

It reads the part of IAM's language that the template uses. Anything else allows nothing, and in a
Deny denies, so that a gap here shows as a false alarm and never as a false pass.
"""

import re
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from clipferry_ops.local.permissions import AwsCall, Permission, permissions_for
from clipferry_ops.template import Template

DENIALS_LOG = Path("logs", "denied.log")
HOME_ACCESS_KEY = "HomeDownloader"
"""What a home downloader signs its calls to the local stack with."""


class Roles:
    """Takes a template whose resources exist. A function's access key is its logical id."""

    def __init__(self, template: Template) -> None:
        # Log groups and policies are not made locally, so their ids stand for them.
        names = {
            f"{logical_id}{attribute}": logical_id
            for logical_id in template.document["Resources"]
            for attribute in ("", ".Arn")
        }
        template = template.with_references(names | dict(template.references))
        self._region = template.references["AWS::Region"]
        self._account_id = template.references["AWS::AccountId"]
        self._partition_keys = {
            template.references[logical_id]: table["KeySchema"][0]["AttributeName"]
            for logical_id, table in template.resources("AWS::DynamoDB::Table").items()
        }
        self._statements = {
            logical_id: list(_statements(template, template.resolve(function["Role"])))
            for logical_id, function in template.resources("AWS::Serverless::Function").items()
            if "Role" in function
        }
        if policy := template.resources("AWS::IAM::ManagedPolicy").get("DownloadPolicy"):
            self._statements[HOME_ACCESS_KEY] = template.resolve(policy)["PolicyDocument"][
                "Statement"
            ]

    def allows(self, function: str, permission: Permission) -> bool:
        statements = self._statements[function]
        return {it["Effect"] for it in statements if _applies(it, permission)} == {"Allow"}

    def denials(self, call: AwsCall) -> list[str]:
        if call.access_key not in self._statements:  # The operator, or the stack itself.
            return []
        needed = permissions_for(
            call,
            region=self._region,
            account_id=self._account_id,
            partition_keys=self._partition_keys,
        )
        function = call.access_key
        return [f"{function} may not {it}" for it in needed if not self.allows(function, it)]


class Audit:
    """Writes each kind of denied call to the log once. The call itself has been served."""

    def __init__(self, template: Template, data_dir: Path) -> None:
        self._roles = Roles(template)
        self._log_path = data_dir / DENIALS_LOG
        self._log_path.parent.mkdir(parents=True, exist_ok=True)
        self._log_path.write_text("")
        self._reported: set[str] = set()
        self._lock = threading.Lock()

    def __call__(self, call: AwsCall) -> None:
        for denial in self._roles.denials(call):
            with self._lock, self._log_path.open("a", encoding="utf-8") as log:
                if denial not in self._reported:
                    self._reported.add(denial)
                    print(denial, file=log)
                    print(f"On AWS this would fail: {denial}", file=sys.stderr)


def _statements(template: Template, role_id: str) -> Iterator[dict[str, Any]]:
    role = template.resources("AWS::IAM::Role").get(role_id, {})
    policies = template.resolve(role.get("Policies", []))
    attached = template.resolve(role.get("ManagedPolicyArns", []))
    for logical_id, policy in template.resources("AWS::IAM::ManagedPolicy").items():
        if logical_id in attached or role_id in template.resolve(policy.get("Roles", [])):
            policies.append(template.resolve(policy))
    for policy in policies:
        yield from _listed(policy["PolicyDocument"]["Statement"])


def _applies(statement: dict[str, Any], permission: Permission) -> bool:
    when_unreadable: bool = statement["Effect"] == "Deny"
    if not {"Action", "Resource"} <= statement.keys():
        return when_unreadable
    if not (
        _matches(permission.action, statement["Action"], re.IGNORECASE)
        and _matches(permission.resource, statement["Resource"])
    ):
        return False
    keys = permission.leading_keys
    return all(
        all(_matches(key, patterns) for key in keys)
        if keys and (operator, name) == ("ForAllValues:StringLike", "dynamodb:LeadingKeys")
        else when_unreadable
        for operator, tests in statement.get("Condition", {}).items()
        for name, patterns in tests.items()
    )


def _matches(text: str, patterns: str | list[str], flags: int = 0) -> bool:
    either = "|".join(map(re.escape, _listed(patterns))).replace(r"\*", ".*").replace(r"\?", ".")
    return re.fullmatch(either, text, flags | re.DOTALL) is not None


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
