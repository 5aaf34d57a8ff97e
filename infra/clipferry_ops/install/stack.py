"""What joins a stack to its bot: two secrets and two addresses."""

from typing import Any

from clipferry_ops.connection import Connection, LocalConnection
from clipferry_ops.errors import CommandFailed

TOKEN = "bot-token"
SECRETS = "webhook-secret"


def read_secret(connection: Connection, name: str) -> str:
    """Empty if it was never stored."""
    ssm = connection.client("ssm")
    try:
        answer = ssm.get_parameter(Name=connection.parameter_name(name), WithDecryption=True)
    except ssm.exceptions.ParameterNotFound:
        return ""
    return str(answer["Parameter"]["Value"]).strip()


def write_secret(connection: Connection, name: str, value: str) -> None:
    connection.client("ssm").put_parameter(
        Name=connection.parameter_name(name), Value=value, Type="SecureString", Overwrite=True
    )


def telegram_url(connection: Connection) -> str:
    return connection.parameters["TelegramApiUrl"]


def describe(connection: Connection) -> Any:
    answer = connection.client("cloudformation").describe_stacks(StackName=connection.name)
    return answer["Stacks"][0]


def webhook_url(connection: Connection) -> str:
    if isinstance(connection, LocalConnection):
        return connection.webhook_url
    stack = describe(connection)
    for output in stack.get("Outputs", []):
        if output["OutputKey"] == "WebhookUrl":
            return str(output["OutputValue"])
    raise CommandFailed(
        f"The stack {connection.name} ({stack['StackStatus']}) has no WebhookUrl output. "
        "It is not clipferry's, or its deploy has not succeeded: `clipferry doctor` says why."
    )
