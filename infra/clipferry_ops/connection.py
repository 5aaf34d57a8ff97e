"""The way to one stack, deployed or local. Commands need not know which it is."""

import fcntl
import json
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from traceback import walk_tb
from typing import Any

import boto3
import botocore.session
from botocore import exceptions as aws
from botocore.config import Config
from botocore.parsers import ResponseParserError

from clipferry_ops.errors import CommandFailed

LOCAL_STACK_NAME = "local"

# Parameter Store throttles after a few writes a second, and a cookie file takes many.
_DEPLOYED = Config(
    connect_timeout=5, read_timeout=30, retries={"mode": "standard", "total_max_attempts": 6}
)
_LOCAL = Config(proxies={}, read_timeout=30, retries={"total_max_attempts": 1})
# A function can run for 15 minutes in silence, and a retry would run it again.
_INVOKING = Config(read_timeout=910, tcp_keepalive=True, retries={"total_max_attempts": 1})

BAD_CREDENTIALS = {
    "ExpiredToken",
    "ExpiredTokenException",
    "InvalidClientTokenId",
    "InvalidSignatureException",
    "SignatureDoesNotMatch",
    "UnrecognizedClientException",
}


class Connection:
    """To a deployed stack."""

    def __init__(self, name: str, session: Any, parameters: Mapping[str, str]) -> None:
        self.name = name
        self.parameters = parameters  # The template's, as the stack was given them.
        self._session = session

    def client(self, service: str) -> Any:
        return self._session.client(service, config=_DEPLOYED)

    def invoke(self, logical_id: str, event: str) -> bytes:
        """Runs a function once, and waits for its result."""
        client, name = self._function(logical_id)
        answer = client.invoke(FunctionName=name, Payload=event.encode())
        result: bytes = answer["Payload"].read()
        if "FunctionError" in answer:
            reason = json.loads(result).get("errorMessage", "no reason given")
            raise CommandFailed(f"{logical_id} failed ({reason}). Its log says where.")
        return result

    def _function(self, logical_id: str) -> tuple[Any, str]:
        client = self._session.client("lambda", config=_DEPLOYED.merge(_INVOKING))
        return client, self.resource(logical_id)

    def resource(self, logical_id: str) -> str:
        if found := self.resources.get(logical_id):
            return found
        raise CommandFailed(f"The stack {self.name} has no {logical_id}. Is it clipferry's?")

    def parameter_name(self, name: str) -> str:
        return f"/clipferry/{self.name}/{name}"

    @cached_property
    def resources(self) -> Mapping[str, str]:
        """A queue's URL, or a table's or bucket's name, by logical id."""
        pages = self.client("cloudformation").get_paginator("list_stack_resources")
        return {
            resource["LogicalResourceId"]: resource.get("PhysicalResourceId", "")
            for resource in pages.paginate(StackName=self.name).search("StackResourceSummaries")
        }


class LocalConnection(Connection):
    def __init__(self, description: Mapping[str, Any], data_dir: Path = Path()) -> None:
        # The user's real account, with its profile and files, must have no say here.
        bare = botocore.session.Session(
            session_vars={
                "profile": (None, None, None, None),
                "config_file": (None, None, os.devnull, None),
                "credentials_file": (None, None, os.devnull, None),
            }
        )
        bare.set_credentials("operator", "local")
        session = boto3.Session(botocore_session=bare, region_name=description["region"])
        super().__init__(LOCAL_STACK_NAME, session, description.get("parameters", {}))
        self._url = description["aws_url"]
        self._lambda_url = description.get("lambda_url", self._url)
        self.resources = description["resources"]
        self.webhook_url: str = description.get("webhook_url", "")
        self.data_dir = data_dir

    def client(self, service: str) -> Any:
        return self._session.client(service, endpoint_url=self._url, config=_LOCAL)

    def _function(self, logical_id: str) -> tuple[Any, str]:
        url, config = self._lambda_url, _LOCAL.merge(_INVOKING)
        return self._session.client("lambda", endpoint_url=url, config=config), logical_id


def connect_to_aws(name: str, *, region: str | None, profile: str | None) -> Connection:
    """Checks that the stack is there, or a mistyped name would get settings that nothing reads."""
    session: Any = boto3.Session(region_name=region, profile_name=profile)
    try:
        answer = session.client("cloudformation", config=_DEPLOYED).describe_stacks(StackName=name)
    except aws.ClientError as error:
        if error.response["Error"]["Code"] != "ValidationError":
            raise
        raise CommandFailed(
            f"There is no stack {name} in {session.region_name}. "
            "Check --stack, --region and --profile, or use --local."
        ) from None
    stack = answer["Stacks"][0]
    parameters = {it["ParameterKey"]: it["ParameterValue"] for it in stack.get("Parameters", [])}
    return Connection(stack["StackName"], session, parameters)  # `name` may be its ARN.


def connect_to_local(data_dir: Path | None) -> LocalConnection:
    """With no folder, to the one stack that is running in a temporary folder."""
    folders = [data_dir] if data_dir else sorted(Path(tempfile.gettempdir()).glob("clipferry-*"))
    running = {folder: found for folder in folders if (found := _running_stack(folder))}
    if len(running) > 1:
        choices = ", ".join(map(str, running))
        raise CommandFailed(f"Several local stacks are running. Pass --data-dir one of: {choices}")
    if not running:
        where = f"in {data_dir}" if data_dir else "in a temporary folder"
        raise CommandFailed(
            f"No local stack is ready {where}. Start `clipferry local`, or pass its --data-dir."
        )
    ((folder, description),) = running.items()
    return LocalConnection(description, folder)


def _running_stack(folder: Path) -> Any:
    """Secrets go to its address, so another user's file won't do, nor a killed stack's."""
    path = folder / "stack.json"
    with suppress(OSError, ValueError):
        if path.stat().st_uid == os.getuid() and _is_locked(folder / "stack.lock"):
            return json.loads(path.read_bytes())
    return None


def _is_locked(path: Path) -> bool:
    with path.open("rb") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


@contextmanager
def aws_errors_explained() -> Iterator[None]:
    """AWS's own message is passed on only where it cannot quote a value that we sent."""
    try:
        yield
    except aws.NoRegionError:
        raise CommandFailed("No AWS region is set. Pass --region, or use --local.") from None
    except aws.NoCredentialsError:
        raise CommandFailed("No AWS credentials found. Pass --profile, or use --local.") from None
    except aws.ParamValidationError:
        raise CommandFailed("AWS cannot take one of the values given. Is one empty?") from None
    except aws.BotoCoreError as error:
        raise CommandFailed(str(error)) from None
    except aws.ClientError as error:
        code, message = (str(error.response["Error"].get(key)) for key in ("Code", "Message"))
        if code in BAD_CREDENTIALS:
            advice = "Log in again, or pass --profile."
        elif code.startswith("AccessDenied"):
            advice = message
        else:
            advice = "Try again."
        raise CommandFailed(f"AWS refused {error.operation_name} ({code}). {advice}") from None
    except ResponseParserError:
        raise CommandFailed("The answer was not from AWS. Is a proxy in the way?") from None
    except (OSError, RuntimeError, ValueError) as error:
        # botocore raises these for a bad setting, such as an endpoint or a credential_process.
        if not _is_from_botocore(error):
            raise
        raise CommandFailed(
            f"Your AWS settings cannot be used ({error}). Check the profile and AWS_* variables."
        ) from None


def _is_from_botocore(error: Exception) -> bool:
    modules = (frame.f_globals.get("__package__") for frame, _ in walk_tb(error.__traceback__))
    return "botocore" in modules
