"""Which checks a stack gets, in the order in which their faults should be mended."""

from collections.abc import Iterator
from pathlib import Path

import boto3

from clipferry_ops.checks import account, deploys, routes, sites, telegram
from clipferry_ops.checks.findings import Finding, attempted, fail, ok
from clipferry_ops.checks.self_test import check_self_test
from clipferry_ops.connection import (
    Connection,
    aws_errors_explained,
    connect_to_aws,
    connect_to_local,
)
from clipferry_ops.errors import CommandFailed
from clipferry_ops.install import stack
from clipferry_ops.template import Template


def on_aws(
    name: str,
    *,
    region: str | None,
    profile: str | None,
    scale: str | None,
    is_expected: bool,
    self_test: bool,
) -> Iterator[Finding]:
    try:
        with aws_errors_explained():
            session = boto3.Session(region_name=region, profile_name=profile)
            bare = Connection(name, session, {})
            identity = bare.client("sts").get_caller_identity()
            bare.client("cloudformation")  # STS works without a region. This does not.
    except CommandFailed as error:
        yield fail("credentials", str(error), "Run `aws configure`, or `aws sso login`.")
        return
    yield ok("credentials", f"{identity['Arn']} in {session.region_name}.")

    try:
        connection = connect_to_aws(name, region=region, profile=profile)
    except CommandFailed as absent:
        scale = scale or Template.load().parameters["Scale"]
        yield from attempted("quota", account.check_quota(bare, scale, holds_reserve=False))
        if is_expected:
            yield fail("stack", str(absent), "If it is yet to be made: `sam build && sam deploy`.")
        return

    deployed = connection.parameters.get("Scale", "standard")
    described = stack.describe(connection)
    is_up = bool(described.get("Outputs"))
    holds_reserve = is_up and deployed == "standard"
    quota = account.check_quota(connection, scale or deployed, holds_reserve=holds_reserve)
    yield from attempted("quota", quota)
    options = ["--region", session.region_name, *(["--profile", profile] if profile else [])]
    yield from attempted("stack", deploys.check_deploy(connection, options))
    if not is_up and not deploys.has_succeeded(described["StackStatus"]):
        return
    url = stack.webhook_url(connection)
    yield from _in_service(connection, url, logs=None)
    yield from attempted("alarms", account.check_alarms(connection))
    if self_test:
        yield from attempted("self-test", check_self_test(connection))


def on_local(data_dir: Path | None, *, self_test: bool) -> Iterator[Finding]:
    connection = connect_to_local(data_dir)
    yield from _in_service(connection, connection.webhook_url, logs=connection.data_dir / "logs")
    if self_test:
        yield from attempted("self-test", check_self_test(connection))


def _in_service(connection: Connection, url: str, *, logs: Path | None) -> Iterator[Finding]:
    """Only a local stack has a folder of `logs`, and it polls."""
    yield from attempted("secret", telegram.check_secret(connection))
    yield from telegram.check_ready(url)
    yield from attempted("telegram", telegram.check_bot(connection, None if logs else url))
    yield from attempted("admins", telegram.check_admins(connection))
    yield from attempted("blocked sites", sites.check_blocks(connection, logs))
    yield from attempted("routes", routes.check_routes(connection))
    yield from attempted("cookies", sites.check_rules(connection))
