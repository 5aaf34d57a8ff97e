"""Reads the stack's settings for home downloaders, and tells an outage from a refusal."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from email.utils import parsedate_to_datetime
from typing import Any

from botocore import exceptions as aws

from clipferry.adapters.machine import now
from clipferry.handlers.settings import DownloaderSettings
from clipferry.steps.ports.errors import Outage
from clipferry_ops.connection import BAD_CREDENTIALS, aws_errors_explained
from clipferry_ops.errors import CommandFailed
from clipferry_ops.home.access import Access

_TIME_FOR_A_NEW_KEY = timedelta(minutes=1)  # IAM takes some seconds to make a key known.
_CLOCK_COMPLAINTS = ("Signature expired", "Signature not yet current")


@dataclass(frozen=True)
class HomeSettings:
    variables: Mapping[str, str]
    """Only the downloader's own, so that the parameter cannot set PATH on this machine."""
    downloader: DownloaderSettings
    yt_dlp_version: str | None
    """Of the stack's layer."""
    clock_error: timedelta
    """How far this machine's clock is ahead of AWS's."""


def read_settings(ssm: Any, access: Access) -> HomeSettings:
    """Raises Outage if waiting may help, and CommandFailed if only the operator can."""
    try:
        answer = ssm.get_parameter(Name=f"/clipferry/{access.stack}/home-settings")
    except (aws.ConnectionError, aws.HTTPClientError, aws.IncompleteReadError) as error:
        access.check_stack()
        raise Outage(type(error).__name__) from None
    except aws.ClientError as error:
        raise _meaning_of(error, access, ssm.meta.region_name) from None
    except aws.BotoCoreError:
        with aws_errors_explained():
            raise
    try:
        # The stack's AllowedSources name addresses in its network, and not in this one.
        stored = json.loads(answer["Parameter"]["Value"]) | {"ALLOWED_SOURCES": ""}
        downloader = DownloaderSettings.model_validate(stored)
    except (ValueError, TypeError):
        raise CommandFailed(
            f"The settings of the stack {access.stack} cannot be read. "
            "Install the release of clipferry that it was deployed from."
        ) from None
    names = map(str.upper, DownloaderSettings.model_fields)
    variables = {name: str(stored[name]) for name in names if name in stored}
    return HomeSettings(variables, downloader, stored.get("YT_DLP_VERSION"), _clock_error(answer))


def _meaning_of(error: aws.ClientError, access: Access, region: str) -> Exception:
    code, message = (str(error.response["Error"].get(key)) for key in ("Code", "Message"))
    if message.startswith(_CLOCK_COMPLAINTS):  # A board with no battery starts in the past.
        return Outage("this machine's clock is wrong")
    if code in ("ParameterNotFound", "ValidationException"):
        return CommandFailed(
            f"There is no stack {access.stack} in {region} that takes a home downloader. "
            "Check the stack, the region and the account, or deploy this release."
        )
    if code in BAD_CREDENTIALS or code.startswith("AccessDenied"):
        if access.created_at and abs(now() - access.created_at) < _TIME_FOR_A_NEW_KEY:
            return Outage("it does not know the new key yet")
        return CommandFailed(
            f"AWS refused the credentials for the stack {access.stack} in {region} ({code}). "
            f"{access.advice}"
        )
    return Outage(code)


def _clock_error(answer: Any) -> timedelta:
    try:
        return now() - parsedate_to_datetime(answer["ResponseMetadata"]["HTTPHeaders"]["date"])
    except (KeyError, ValueError, TypeError):
        return timedelta()
