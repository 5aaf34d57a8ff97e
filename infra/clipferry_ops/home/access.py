"""How a home downloader reaches its stack. Its credentials cannot ask CloudFormation the way."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from botocore.config import Config
from botocore.session import Session

from clipferry_ops.connection import connect_to_local
from clipferry_ops.errors import CommandFailed
from clipferry_ops.home.credentials_file import Credentials
from clipferry_ops.local.roles import HOME_ACCESS_KEY

# A heartbeat that gets no answer is better sent anew than waited for.
_BRIEF = Config(connect_timeout=5, read_timeout=8, retries={"total_max_attempts": 1})


@dataclass(frozen=True)
class Access:
    stack: str
    environment: Mapping[str, str] = field(repr=False)
    """A whole environment, in which botocore finds the account and the region."""
    advice: str
    """What to do if AWS refuses the credentials."""
    created_at: datetime | None = None
    check_stack: Callable[[], object] = lambda: None
    """Raises CommandFailed if the stack is known to have ended."""

    def adopt(self) -> None:
        """Makes it this process's environment, so that it signs its calls as its workers do."""
        os.environ.clear()
        os.environ.update(self.environment)


def brief_clients(*services: str) -> list[Any]:
    session = Session()
    return [session.create_client(service, config=_BRIEF) for service in services]


def with_file(credentials: Credentials) -> Access:
    environment = _with_key(
        credentials.access_key_id, credentials.secret_access_key, credentials.region
    )
    advice = "They may have been revoked. Make new ones with `clipferry home credentials`."
    return Access(credentials.stack, environment, advice, credentials.created_at)


def with_profile(stack: str, *, region: str | None, profile: str | None) -> Access:
    environment = dict(os.environ)
    if region:
        environment["AWS_DEFAULT_REGION"] = region
    if profile:  # botocore would prefer a key in the environment to a profile that is named there.
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_DEFAULT_PROFILE"):
            environment.pop(name, None)
        environment["AWS_PROFILE"] = profile
    return Access(stack, environment, "Log in again, or pass --credentials.")


def to_local(data_dir: Path | None) -> Access:
    """It signs with the key whose calls the local stack holds against DownloadPolicy."""
    connection = connect_to_local(data_dir)
    sqs = connection.client("sqs").meta
    environment = _with_key(HOME_ACCESS_KEY, "local", sqs.region_name) | {
        "AWS_ENDPOINT_URL": sqs.endpoint_url,
        "no_proxy": urlsplit(sqs.endpoint_url).hostname,
    }

    def check_stack() -> None:
        """A local stack never comes back: the next one has another port, and nothing stored."""
        with suppress(CommandFailed):
            if connect_to_local(connection.data_dir).webhook_url == connection.webhook_url:
                return
        raise CommandFailed("The local stack has stopped.")

    return Access(connection.name, environment, "Restart the stack.", check_stack=check_stack)


def _with_key(key_id: str, secret: str, region: str) -> dict[str, str]:
    """No profile or token of the user's may stand in for the key."""
    kept = ("AWS_CA_BUNDLE", "AWS_ENDPOINT_URL")
    return {
        name: value
        for name, value in os.environ.items()
        if name in kept or not name.startswith("AWS_")
    } | {
        "AWS_ACCESS_KEY_ID": key_id,
        "AWS_SECRET_ACCESS_KEY": secret,
        "AWS_DEFAULT_REGION": region,
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_EC2_METADATA_DISABLED": "true",
    }
