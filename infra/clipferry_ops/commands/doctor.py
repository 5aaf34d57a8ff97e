"""`clipferry doctor`: what is wrong, and how to mend it.

It does not use `on_stack`: bad credentials and a missing stack are among its findings.
"""

import json
from dataclasses import asdict
from enum import StrEnum
from typing import Annotated

import typer

from clipferry_ops.commands.base import (
    DEFAULT_STACK_NAME,
    EXIT_TROUBLE,
    DataDirOption,
    JsonOption,
    LocalOption,
    ProfileOption,
    RegionOption,
    StackOption,
    fail,
)
from clipferry_ops.terminal import printable

_COLOURS = {"ok": "green", "warn": "yellow", "fail": "red", "unknown": "red"}


class Scale(StrEnum):
    STANDARD = "standard"
    SMALL = "small"


def doctor(
    *,
    before_deploy: Annotated[
        bool, typer.Option("--before-deploy", help="The stack need not exist yet.")
    ] = False,
    scale: Annotated[
        Scale | None, typer.Option(help="Check the quota for this Scale, not the stack's.")
    ] = None,
    self_test: Annotated[
        bool, typer.Option("--self-test", help="Also send a generated clip through the stack.")
    ] = False,
    stack: StackOption = None,
    region: RegionOption = None,
    profile: ProfileOption = None,
    local: LocalOption = False,
    data_dir: DataDirOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check the account, the stack and the bot, and name each fix. Changes no setting.

    It cannot see whether inline feedback is on, nor a cap on memory before a
    deploy has met it. The self-test waits up to 60 s for each stage, and stops
    at the first that fails. Exits with 3 if a check fails or cannot be made.
    Warnings alone exit with 0.
    """
    from clipferry_ops.checks import rounds
    from clipferry_ops.checks.findings import Level, attempted

    if before_deploy and self_test:
        fail("--self-test needs a stack that runs, so it does not go with --before-deploy.")
    if not (local or data_dir):
        name = DEFAULT_STACK_NAME if stack is None else stack
        checks = rounds.on_aws(
            name,
            region=region,
            profile=profile,
            scale=scale,
            is_expected=not before_deploy,
            self_test=self_test,
        )
    elif stack or region or profile or scale or before_deploy:
        fail("A local stack takes no --stack, --region, --profile, --scale or --before-deploy.")
    else:
        checks = rounds.on_local(data_dir, self_test=self_test)

    findings = []
    for finding in attempted("stack", checks):
        findings.append(finding)
        if not as_json:
            level = typer.style(f"{finding.level:8}", fg=_COLOURS[finding.level])
            typer.echo(f"{level}{finding.check:15}{printable(finding.text)}")
            if finding.fix:
                typer.echo(f"{'':23}Fix: {printable(finding.fix)}")
    is_healthy = all(finding.level in {Level.OK, Level.WARN} for finding in findings)
    if as_json:
        result = {"is_healthy": is_healthy, "findings": [asdict(it) for it in findings]}
        typer.echo(json.dumps(result, indent=2))
    raise typer.Exit(0 if is_healthy else EXIT_TROUBLE)
