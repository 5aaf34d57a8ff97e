"""A deployed stack as the CLI meets it: moto, and set answers for CloudFormation and Lambda."""

import json
import shlex
from contextlib import contextmanager
from itertools import count
from types import SimpleNamespace

import boto3
from botocore.awsrequest import AWSResponse
from moto import mock_aws
from typer.testing import CliRunner

from clipferry_ops.cli import app
from clipferry_ops.local.loopback import LoopbackServer, Response

_account_ids = count(900_000_000_000)


class Deployed:
    def __init__(self, telegram):
        self.telegram = telegram
        self.parameters = {"TelegramApiUrl": telegram.url, "Scale": "standard", "AdminIds": "7"}
        self.status, self.quota, self.readiness = "CREATE_COMPLETE", 964, 200
        self.resources, self.events, self.answers = {}, [], {}
        self.accepted = []
        self.ssm = boto3.client("ssm")

    def run(self, command, stdin=None):
        result = CliRunner().invoke(app, shlex.split(command), stdin, catch_exceptions=False)
        for secret in (self.telegram.token, *self.stored("webhook-secret").split()):
            assert secret not in result.output
        return result

    def store(self, name, value):
        path = f"/clipferry/clipferry/{name}"
        self.ssm.put_parameter(Name=path, Value=value, Type="SecureString", Overwrite=True)

    def stored(self, name):
        path = f"/clipferry/clipferry/{name}"
        found = self.ssm.get_parameters(Names=[path], WithDecryption=True)["Parameters"]
        return found[0]["Value"] if found else ""

    def answer_http(self, request):
        if request.target == "/readyz":
            return Response(self.readiness)
        offered = request.headers.get("x-telegram-bot-api-secret-token")
        if offered not in self.stored("webhook-secret").split():
            return Response(401)
        self.accepted.append(json.loads(request.body)["update_id"])
        return Response(200)

    def answer_aws(self, model, **_):
        """As botocore's Stubber does it, but in any order. A string is an error's code."""
        stack = {
            "StackName": "clipferry",
            "StackStatus": self.status,
            "Parameters": [
                {"ParameterKey": key, "ParameterValue": value}
                for key, value in self.parameters.items()
            ],
        }
        if not str(self.status).startswith(("ROLLBACK", "REVIEW", "CREATE_IN")):
            stack["Outputs"] = [{"OutputKey": "WebhookUrl", "OutputValue": self.url}]
        resources = [
            {"LogicalResourceId": name, "PhysicalResourceId": arn}
            for name, arn in self.resources.items()
        ]
        answer = {
            "DescribeStacks": {"Stacks": [stack]} if self.status else "ValidationError",
            "DescribeStackEvents": {"StackEvents": self.events},
            "ListStackResources": {"StackResourceSummaries": resources},
            "GetAccountSettings": {"AccountLimit": {"UnreservedConcurrentExecutions": self.quota}},
            **self.answers,
        }.get(model.name)
        if isinstance(answer, list):  # One for each call.
            answer = answer.pop(0)
        if isinstance(answer, str):
            return AWSResponse("", 400, {}, None), {"Error": {"Code": answer, "Message": "No."}}
        return answer and (AWSResponse("", 200, {}, None), answer)


def new_table(dynamodb):
    key = {"AttributeName": "pk"}
    dynamodb.create_table(
        TableName="records",
        KeySchema=[key | {"KeyType": "HASH"}],
        AttributeDefinitions=[key | {"AttributeType": "S"}],
        BillingMode="PAY_PER_REQUEST",
    )
    return "records"


@contextmanager
def _own_account(monkeypatch):
    """Plain mock_aws would wipe moto's state, which the other tests in this process share."""
    monkeypatch.delenv("AWS_ENDPOINT_URL", raising=False)
    monkeypatch.setenv("MOTO_ACCOUNT_ID", str(next(_account_ids)))
    mock = mock_aws()
    mock.start(reset=False)
    try:
        yield
    finally:
        mock.stop(remove_data=False)


@contextmanager
def deployed_stack(telegram, monkeypatch):
    with _own_account(monkeypatch):
        stack, shared = Deployed(telegram), boto3.Session()
        shared.events.register("before-call", stack.answer_aws)
        # One session for all commands: loading a service's model is most of a test's time.
        session = SimpleNamespace(client=shared.client, region_name=shared.region_name)
        monkeypatch.setattr(boto3, "Session", lambda **_: session)
        with LoopbackServer(stack.answer_http, max_body_bytes=2**20) as ingress:
            stack.url = f"{ingress.url}/webhook"
            yield stack
