"""The custom resource empties the bucket on a delete only, and always answers."""

import json
from importlib import import_module
from types import SimpleNamespace
from uuid import uuid4

import pytest

from clipferry_ops.local.aws import LocalAws
from clipferry_ops.local.loopback import LoopbackServer, Response
from clipferry_ops.template import Template

IDS = {"StackId": "stack", "RequestId": "request", "LogicalResourceId": "BucketEmptying"}


@pytest.fixture(scope="module")
def aws():
    with LocalAws() as aws:
        yield aws


@pytest.fixture
def bucket(aws, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", aws.url)
    s3, name = aws.client("s3"), uuid4().hex
    s3.create_bucket(Bucket=name)
    for key in ("blobs/a", "releases/b"):
        s3.put_object(Bucket=name, Key=key, Body=b"x")
    return SimpleNamespace(name=name, count=lambda: s3.list_objects_v2(Bucket=name)["KeyCount"])


def answer_to(request_type, bucket_name, *, time_left_ms=900_000, **more):
    function = Template.load().resources("AWS::Lambda::Function")["TeardownFunction"]
    module, _, name = function["Handler"].rpartition(".")
    requests = []
    with LoopbackServer(lambda it: requests.append(it) or Response(200), max_body_bytes=4096) as s3:
        event = IDS | more | {"RequestType": request_type, "ResponseURL": s3.url}
        event["ResourceProperties"] = {"BucketName": bucket_name}
        context = SimpleNamespace(get_remaining_time_in_millis=lambda: time_left_ms)
        getattr(import_module(module), name)(event, context)
    (request,) = requests
    assert (request.method, request.headers["content-type"]) == ("PUT", "")
    return json.loads(request.body)


def test_only_a_delete_empties_the_bucket_and_the_id_never_changes(bucket):
    created = answer_to("Create", bucket.name)
    known = {"PhysicalResourceId": created["PhysicalResourceId"]}
    assert created == IDS | known | {"Status": "SUCCESS"}
    assert (answer_to("Update", bucket.name, **known), bucket.count()) == (created, 2)
    assert (answer_to("Delete", bucket.name, **known), bucket.count()) == (created, 0)


def test_a_bucket_that_is_already_gone_holds_nothing_up(bucket):
    assert answer_to("Delete", "no-such-bucket")["Status"] == "SUCCESS"


def test_it_answers_before_its_time_runs_out(bucket):
    answer = answer_to("Delete", bucket.name, time_left_ms=1000)
    assert answer["Status"] == "FAILED"
    assert "Delete the stack again" in answer["Reason"]


def test_it_answers_whatever_goes_wrong(bucket):
    assert answer_to("Delete", "not a name")["Status"] == "FAILED"
