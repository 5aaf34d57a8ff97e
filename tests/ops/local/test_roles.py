"""The check of each function's calls against its role can fail, and fails for the right calls."""

from contextlib import suppress
from copy import deepcopy
from dataclasses import replace

import pytest
from botocore.exceptions import ClientError

from clipferry_ops.local.aws import LocalAws
from clipferry_ops.local.permissions import Permission
from clipferry_ops.local.resources import create_resources
from clipferry_ops.local.roles import DENIALS_LOG, Audit, Roles
from clipferry_ops.template import Template
from tests.support.stack import assert_roles_allowed_every_call


@pytest.fixture(scope="module")
def aws():
    with LocalAws() as aws:
        yield aws


@pytest.fixture(scope="module")
def template(aws):
    return create_resources(Template.load(), aws)


@pytest.fixture
def call(aws, template, tmp_path):
    """Makes a call as a function, and says what its role denies of it."""

    def call(function, operation, **request):
        aws.audit = Audit(template, tmp_path)
        service, method = operation.split(".")
        with suppress(ClientError):
            getattr(aws.client(service, access_key=f"{function}Function"), method)(**request)
        return (tmp_path / DENIALS_LOG).read_text()

    yield call
    (tmp_path / DENIALS_LOG).unlink()  # These denials were wanted.


def key(text):
    return {"pk": {"S": text}}


def test_the_downloader_may_not_read_the_token(call, tmp_path):
    token = {"Name": "/clipferry/local/bot-token"}
    assert call("Sender", "ssm.get_parameter", **token) == ""
    assert_roles_allowed_every_call(tmp_path)

    call("Downloader", "ssm.get_parameter", **token)
    with pytest.raises(AssertionError, match="DownloaderFunction may not ssm:GetParameter"):
        assert_roles_allowed_every_call(tmp_path)


def test_a_managed_policy_counts_for_the_roles_that_have_it(call):
    headers = {"Name": "/clipferry/local/otlp-headers"}
    assert call("Downloader", "ssm.get_parameter", **headers) == ""
    assert "otlp-headers" in call("Updater", "ssm.get_parameter", **headers)


def test_a_write_is_held_to_the_leading_keys_and_reported_without_its_id(call):
    def put(text):
        return call("Downloader", "dynamodb.put_item", TableName="local-Table", Item=key(text))

    assert put("job#1") == ""
    assert put("release#secret").endswith("table/local-Table release#…\n")


def test_every_key_of_a_batch_counts(call):
    def get(*keys):
        items = {"local-Table": {"Keys": [key(it) for it in keys]}}
        return call("Downloader", "dynamodb.batch_get_item", RequestItems=items)

    assert get("job#1", "pause#all") == ""
    assert "dynamodb:BatchGetItem" in get("job#1", "peer#1")


def test_a_batch_needs_the_action_that_iam_knows_it_by(call, template):
    entries = [{"Id": "1", "MessageBody": "b", "MessageGroupId": "g"}]
    batch = {"QueueUrl": template.references["OutboundQueue"], "Entries": entries}
    assert call("Downloader", "sqs.send_message_batch", **batch) == ""
    assert "sqs:SendMessage on" in call("Ingress", "sqs.send_message_batch", **batch)

    writes = {"local-Table": [{"PutRequest": {"Item": key("job#1")}}]}
    assert "BatchWriteItem" in call("Downloader", "dynamodb.batch_write_item", RequestItems=writes)


def test_an_index_is_a_resource_of_its_own(call):
    assert call("Worker", "dynamodb.query", TableName="local-Table", IndexName="lists") == ""
    assert "dynamodb:Query" in call("Worker", "dynamodb.query", TableName="local-Table")


def test_objects_are_held_to_their_prefix_and_a_miss_needs_a_listing(call, template):
    bucket = template.references["Bucket"]
    assert call("Downloader", "s3.put_object", Bucket=bucket, Key="blobs/a") == ""
    assert "s3:PutObject" in call("Downloader", "s3.put_object", Bucket=bucket, Key="releases/a")
    assert call("Sender", "s3.head_object", Bucket=bucket, Key="blobs/missing") == ""
    missing = call("Ingress", "s3.get_object", Bucket=bucket, Key="blobs/missing")
    assert "s3:ListBucket" in missing


@pytest.mark.parametrize(
    ("statements", "is_allowed"),
    [
        ([{}], True),
        ([{"Action": "SQS:Send*"}], True),
        ([{"Resource": "QUEUE"}], False),
        ([{}, {"Effect": "Deny"}], False),
        ([{"Condition": {"Bool": {"aws:Unknown": "true"}}}], False),
        ([{}, {"Effect": "Deny", "Condition": {"Bool": {"aws:Unknown": "true"}}}], False),
    ],
)
def test_what_is_denied_or_not_understood_is_not_allowed(template, statements, is_allowed):
    document = deepcopy(template.document)
    policy = document["Resources"]["IngressRole"]["Properties"]["Policies"][0]["PolicyDocument"]
    allow = {"Effect": "Allow", "Action": "sqs:SendMessage", "Resource": "queue"}
    policy["Statement"] = [allow | statement for statement in statements]
    roles = Roles(replace(template, document=document))

    assert roles.allows("IngressFunction", Permission("sqs:SendMessage", "queue")) is is_allowed


def test_every_function_has_a_role_that_lets_lambda_poll_its_queues(template):
    roles = Roles(template)
    for name, function in template.resources("AWS::Serverless::Function").items():
        assert "Role" in function
        for event in function.get("Events", {}).values():
            if event["Type"] == "SQS":
                queue = template.resolve(event["Properties"]["Queue"])
                for action in ("ReceiveMessage", "DeleteMessage", "GetQueueAttributes"):
                    assert roles.allows(name, Permission(f"sqs:{action}", queue))
